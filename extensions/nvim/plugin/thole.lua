-- This file is all that runs while Neovim starts. The rest loads after the first screen is drawn.
if vim.g.loaded_thole or vim.g.vscode then
  return
end
vim.g.loaded_thole = true

if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('Thole needs Neovim 0.11 or later', vim.log.levels.WARN)
  return
end

vim.api.nvim_create_user_command('Thole', function(call)
  require('thole.commands').run(call)
end, {
  desc = 'Thole: sessions, agents and their requests',
  nargs = '*',
  range = true,
  complete = function(lead, line, column)
    return require('thole.commands').complete(lead, line:sub(1, column))
  end,
})

-- A Neovim without an interface cannot show a request, so it does not connect.
local function follow_interface()
  vim.defer_fn(function()
    require('thole').follow_interface()
  end, 1)
end

vim.api.nvim_create_autocmd({ 'UIEnter', 'UILeave' }, {
  group = vim.api.nvim_create_augroup('thole', {}),
  callback = follow_interface,
})
if vim.v.vim_did_enter == 1 then
  follow_interface()
end
