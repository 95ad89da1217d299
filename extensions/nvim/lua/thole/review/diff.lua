--- Shows a changed file beside its base, in Neovim's diff mode.
local client = require('thole.client')
local comments = require('thole.review.comments')
local windows = require('thole.ui.windows')

local M = {}

---@param name string
---@param text string
---@return integer
local function scratch(name, text)
  local buf = vim.api.nvim_create_buf(false, true)
  -- Like Neovim when it reads a file, drop the byte order mark, and the carriage returns if every line has one.
  text = text:gsub('^\239\187\191', '')
  text = (text:find('^\n') or text:find('[^\r]\n')) and text or text:gsub('\r\n', '\n')
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, vim.split(text:gsub('\n$', ''), '\n', { plain = true }))
  vim.bo[buf].modifiable, vim.bo[buf].bufhidden = false, 'wipe'
  windows.name(buf, name)
  return buf
end

--- The window that shows one side of the diff.
---@param side 'base'|'now'
---@return integer?
local function window_of(side)
  return vim.iter(windows.mains()):find(function(win)
    return vim.w[win].thole_side == side
  end)
end

---@param session thole.api.Session
---@param file thole.api.ChangedFile
---@param comment? thole.api.Comment Where to put the cursor, which otherwise goes to the first change.
function M.show(session, file, comment)
  local tab, old_path = vim.api.nvim_get_current_tabpage(), file.old_path or file.path
  local base = client.call(session, 'session/base_text', { path = old_path })
  if vim.api.nvim_get_current_tabpage() ~= tab then
    return
  end
  vim.cmd.diffoff({ bang = true })
  local empty = vim.api.nvim_create_buf(false, true)
  local right = window_of('now')
    or vim.iter(windows.mains()):find(windows.unused)
    or windows.split(empty, 'right', false)
  local left = window_of('base') or vim.api.nvim_open_win(empty, false, { split = 'left', win = right })
  vim.w[left].thole_side, vim.w[right].thole_side = 'base', 'now'
  vim.api.nvim_win_set_buf(left, empty)
  vim.api.nvim_win_set_buf(right, empty)

  local path, binary = vim.fs.joinpath(session.dir, file.path), file.binary or base.binary
  local before = scratch('thole://base/' .. old_path, base.binary and '(not text)' or base.text)
  vim.b[before].thole_session = { id = session.id }
  vim.b[before].thole_base = vim.fs.joinpath(session.dir, old_path)
  vim.bo[before].filetype = not binary and vim.filetype.match({ filename = old_path, buf = before }) or ''
  local after
  if file.binary or vim.fn.getftype(path) ~= 'file' then
    local link = vim.uv.fs_readlink(path)
    after = scratch('thole://now/' .. file.path, link or file.status ~= 'deleted' and '(not text)' or '')
  else
    after = require('thole.buffers').load(path)
    vim.bo[after].buflisted = true
  end
  for win, buf in pairs({ [left] = before, [right] = after }) do
    vim.api.nvim_win_set_buf(win, buf)
    vim.api.nvim_win_call(win, vim.cmd.diffthis)
    comments.draw(buf)
  end
  vim.api.nvim_buf_delete(empty, { force = true })

  vim.api.nvim_set_current_win(comment and comment.base and left or right)
  vim.api.nvim_win_set_cursor(0, { comment and math.min(comment.start_line or 1, vim.fn.line('$')) or 1, 0 })
  if not comment and vim.fn.diff_hlID(1, 1) == 0 then
    vim.cmd('silent! normal! ]c')
  end
  vim.cmd('normal! zv')
end

return M
