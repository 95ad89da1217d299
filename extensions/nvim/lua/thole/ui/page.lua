--- Read-only buffers of the plugin's own, named `thole://NAME`.
local M = {}

local buffers = {} ---@type table<string, integer>

--- Replaces the text of a page, if it is open.
---@param name string
---@param lines string[]
function M.update(name, lines)
  local buf = buffers[name]
  if buf and vim.api.nvim_buf_is_loaded(buf) then
    vim.bo[buf].modifiable = true
    vim.api.nvim_buf_set_lines(buf, 0, -1, true, lines)
    vim.bo[buf].modifiable = false
  end
end

---@param name string
function M.close(name)
  if buffers[name] and vim.api.nvim_buf_is_valid(buffers[name]) then
    vim.api.nvim_buf_delete(buffers[name], { force = true })
  end
  buffers[name] = nil
end

--- Opens a page at the bottom and goes to it. `q` closes it.
---@param name string
---@param lines string[]
function M.open(name, lines)
  M.close(name)
  local buf = vim.api.nvim_create_buf(false, true)
  buffers[name] = buf
  vim.api.nvim_buf_set_name(buf, 'thole://' .. name)
  M.update(name, lines)
  local win = vim.api.nvim_open_win(buf, true, { split = 'below', win = -1, style = 'minimal' })
  -- With 'breakindent', an agent's text cannot reach the margin where headings stand.
  for option, value in pairs({ wrap = true, breakindent = true, smoothscroll = true, foldenable = false }) do
    vim.wo[win][0][option] = value
  end
  vim.bo[buf].bufhidden, vim.bo[buf].filetype = 'wipe', 'thole'
  vim.keymap.set('n', 'q', function()
    M.close(name)
  end, { buffer = buf, desc = 'Close this page' })
end

return M
