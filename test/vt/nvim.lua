-- Sends standard input to a terminal in Neovim of the given size, and prints its lines once they show END.
vim.o.lines, vim.o.columns = 100, 200 -- A window is never larger than the editor.
local buffer = vim.api.nvim_create_buf(false, true)
---@type vim.api.keyset.win_config
local window = { relative = 'editor', row = 0, col = 0, width = tonumber(arg[1]), height = tonumber(arg[2]) }
vim.api.nvim_open_win(buffer, true, window)
vim.api.nvim_chan_send(vim.api.nvim_open_term(buffer, { force_crlf = false }), io.read('*a'))

---@return string
local function text()
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), '\n')
end

vim.wait(60000, function()
  return text():find('END') ~= nil
end)
io.write(text())
