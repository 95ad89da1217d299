--- The bar across the top of the screen. It cannot take the keyboard, shows in every tab page,
--- and comes back if something closes it.
local M = {}

---@alias thole.Line [string, string?][] Pieces of text, each with its highlight group.

local namespace = vim.api.nvim_create_namespace('thole.bar')
local content ---@type (fun(width: integer): thole.Line[])?
local buf, win = -1, -1

---@param lines thole.Line[]
local function fill(lines)
  if not vim.api.nvim_buf_is_loaded(buf) then
    buf = vim.api.nvim_create_buf(false, true)
    vim.bo[buf].undolevels = -1
  end
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, vim.fn['repeat']({ '' }, #lines))
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  for row, line in ipairs(lines) do
    vim.api.nvim_buf_set_extmark(buf, namespace, row - 1, 0, {
      virt_text = line,
      virt_text_pos = 'overlay',
      hl_mode = 'combine',
    })
  end
end

local function draw()
  -- The bar would cover the first lines of an edit or a plan that the user is reading.
  local lines = content and not vim.b.thole_request and content(vim.o.columns) or {}
  local here = vim.list_contains(vim.api.nvim_tabpage_list_wins(0), win) and vim.api.nvim_win_get_buf(win) == buf
  if vim.api.nvim_win_is_valid(win) and (#lines == 0 or not here) then
    vim.api.nvim_win_close(win, true)
  end
  if #lines > 0 then
    fill(lines)
    local place = { relative = 'editor', row = 0, col = 0, width = vim.o.columns, height = #lines }
    if here then
      vim.api.nvim_win_set_config(win, place)
    else
      local manner = { focusable = false, style = 'minimal', border = 'none', zindex = 190, noautocmd = true }
      win = vim.api.nvim_open_win(buf, false, vim.tbl_extend('error', place, manner))
      for name, value in pairs({ winhighlight = 'Normal:TholeBar', winblend = 0, diff = false, scrollbind = false }) do
        vim.api.nvim_set_option_value(name, value, { win = win, scope = 'local' })
      end
    end
  end
  -- Neovim does not redraw by itself while a command is being typed.
  if vim.fn.mode() == 'c' then
    vim.cmd.redraw()
  end
end

--- How many lines at the top of the screen the bar covers.
---@return integer
function M.height()
  return vim.api.nvim_win_is_valid(win) and vim.api.nvim_win_get_height(win) or 0
end

--- Shows the bar, or with nil removes it.
---@param lines? fun(width: integer): thole.Line[] Gives the content for a width.
function M.show(lines)
  content = lines
  local group = vim.api.nvim_create_augroup('thole.bar', {})
  if content then
    vim.api.nvim_create_autocmd({ 'TabEnter', 'VimResized', 'WinClosed', 'BufWinLeave', 'BufEnter' }, {
      group = group,
      callback = function()
        vim.schedule(draw)
      end,
    })
  end
  draw()
end

return M
