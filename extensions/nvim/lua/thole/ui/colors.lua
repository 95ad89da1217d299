--- The plugin's highlight groups. Each links to a group that every colour scheme has.
local M = {}

local links = {
  TholeBar = 'Pmenu',
  TholeBarLabel = 'Search',
  TholeBarCommand = 'Special',
  TholeSharedLine = 'CursorLine',
  TholeNote = 'DiagnosticVirtualTextInfo',
  TholeComment = 'DiagnosticVirtualTextWarn',
  TholeHost = 'Statement',
  TholeTitle = 'Title',
  TholeCurrent = 'Directory',
  TholeDim = 'Comment',
  TholeKey = 'Special',
  TholeAttention = 'DiagnosticWarn',
  TholeBusy = 'DiagnosticInfo',
  TholeOk = 'DiagnosticOk',
  TholeFailed = 'DiagnosticError',
  TholeAdded = 'Added',
  TholeRemoved = 'Removed',
}

local function define()
  for group, link in pairs(links) do
    vim.api.nvim_set_hl(0, group, { link = link, default = true })
  end
  vim.api.nvim_set_hl(0, 'TholeBarTitle', { bold = true, cterm = { bold = true }, default = true })
end

function M.start()
  define()
  vim.api.nvim_create_autocmd(
    'ColorScheme',
    { group = vim.api.nvim_create_augroup('thole.colors', {}), callback = define }
  )
end

return M
