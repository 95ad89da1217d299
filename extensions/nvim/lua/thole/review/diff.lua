--- Shows a changed file beside its base, in Neovim's diff mode.
local client = require('thole.client')
local comments = require('thole.review.comments')
local windows = require('thole.ui.windows')

local M = {}

--- Sets a buffer's text, unless it has that text already.
---@param buf integer
---@param text string
local function fill(buf, text)
  -- Like Neovim when it reads a file, drop the byte order mark, and the carriage returns if every line has one.
  text = text:gsub('^\239\187\191', '')
  text = (text:find('^\n') or text:find('[^\r]\n')) and text or text:gsub('\r\n', '\n')
  local lines = vim.split(text:gsub('\n$', ''), '\n', { plain = true })
  if not vim.deep_equal(lines, vim.api.nvim_buf_get_lines(buf, 0, -1, true)) then
    vim.bo[buf].modifiable = true
    vim.api.nvim_buf_set_lines(buf, 0, -1, true, lines)
  end
  vim.bo[buf].modifiable = false
end

---@param name string
---@param text string
---@return integer
local function scratch(name, text)
  local buf = vim.api.nvim_create_buf(false, true)
  fill(buf, text)
  vim.bo[buf].bufhidden = 'wipe'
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

---@class thole.OpenDiff
---@field session thole.api.Session
---@field file thole.api.ChangedFile
---@field scope? string
---@field before integer The buffer of the old side.
---@field after integer The buffer of the new side.

local open ---@type thole.OpenDiff?

---@return thole.OpenDiff?
local function current()
  return open and vim.api.nvim_buf_is_loaded(open.before) and vim.api.nvim_buf_is_loaded(open.after) and open or nil
end

--- What the diff in the current window shows, for a keep or an undo.
---@param range? [integer, integer] The default is the cursor's line.
---@return thole.api.ShownDiff?
---@return thole.api.Subject?
function M.shown(range)
  local diff, buf = current(), vim.api.nvim_get_current_buf()
  if not diff or not vim.wo.diff or buf ~= diff.before and buf ~= diff.after then
    return nil
  end
  local function text(side)
    return table.concat(vim.api.nvim_buf_get_lines(side, 0, -1, true), '\n')
  end
  local first, last = unpack(range or { vim.fn.line('.'), vim.fn.line('.') })
  local shown = { scope = diff.scope, path = diff.file.path, old_path = diff.file.old_path, base = buf == diff.before }
  shown.old, shown.new, shown.start_line, shown.end_line = text(diff.before), text(diff.after), first, last
  return shown, { session_id = diff.session.id }
end

--- Reads both sides again. The old side changes after a keep or a merge.
function M.refresh()
  local diff = current()
  if not diff or client.problem() then
    return
  end
  local params = { scope = diff.scope, path = diff.file.path, old_path = diff.file.old_path }
  local old = client.try(diff.session, 'review/text', params)
  if not old or old.binary or current() ~= diff then
    return
  end
  fill(diff.before, old.text)
  local path = vim.fs.joinpath(diff.session.dir, diff.file.path)
  if vim.bo[diff.after].buftype == '' and vim.fn.getftype(path) == 'file' then
    require('thole.buffers').reload(diff.after)
  elseif vim.bo[diff.after].buftype ~= '' then
    local now = client.try(diff.session, 'session/file_text', { path = path })
    if now and not now.binary and current() == diff then
      fill(diff.after, now.text)
    end
  end
  comments.fetch(diff.session.id)
  for _, win in ipairs(current() == diff and vim.fn.win_findbuf(diff.before) or {}) do
    vim.api.nvim_win_call(win, vim.cmd.diffupdate)
  end
end

---@param session thole.api.Session
---@param file thole.api.ChangedFile
---@param comment? thole.api.Comment Where to put the cursor, which otherwise goes to the first change.
---@param scope? string
function M.show(session, file, comment, scope)
  local tab, old_path = vim.api.nvim_get_current_tabpage(), file.old_path or file.path
  local base = client.call(session, 'review/text', { scope = scope, path = file.path, old_path = file.old_path })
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
  vim.b[before].thole_diff = { scope = scope, new_path = file.old_path and path }
  vim.bo[before].filetype = not binary and vim.filetype.match({ filename = old_path, buf = before }) or ''
  local after
  if file.binary or vim.fn.getftype(path) ~= 'file' then
    local link = vim.uv.fs_readlink(path)
    after = scratch('thole://now/' .. file.path, link or file.status ~= 'deleted' and '(not text)' or '')
  else
    after = require('thole.buffers').load(path)
    vim.bo[after].buflisted = true
  end
  open = { session = session, file = file, scope = scope, before = before, after = after }
  for win, buf in pairs({ [left] = before, [right] = after }) do
    vim.api.nvim_win_set_buf(win, buf)
    vim.api.nvim_win_call(win, vim.cmd.diffthis)
  end
  comments.draw(before)
  comments.draw(after)
  vim.api.nvim_buf_delete(empty, { force = true })

  vim.api.nvim_set_current_win(comment and comment.base and left or right)
  vim.api.nvim_win_set_cursor(0, { comment and math.min(comment.start_line or 1, vim.fn.line('$')) or 1, 0 })
  if not comment and vim.fn.diff_hlID(1, 1) == 0 then
    vim.cmd('silent! normal! ]c')
  end
  vim.cmd('normal! zv')
end

return M
