--- Reports the user's last place in a file. That place remains while the keyboard is elsewhere, such as in a terminal.
local client = require('thole.client')
local documents = require('thole.report.documents')
local selection = require('thole.report.selection')
local symbol = require('thole.report.symbol')

local M = {}

---@class thole.Place
---@field buf integer
---@field win integer
---@field cursor integer[] As `nvim_win_get_cursor()` gives it.
---@field position lsp.Position
---@field selections? lsp.Range[]

local place ---@type thole.Place?
local outdated = false -- The text has changed since the place was noted.
local time = 0
local sent ---@type table?

--- The window of the file that the user is in. If the user is on the old side of a diff, it is the window with the
--- real file.
---@return integer?
function M.file_window()
  local current = vim.api.nvim_get_current_win()
  for _, win in ipairs({ current, unpack(vim.wo.diff and vim.api.nvim_tabpage_list_wins(0) or {}) }) do
    if (win == current or vim.wo[win].diff) and documents.file(vim.api.nvim_win_get_buf(win)) then
      return win
    end
  end
end

--- Notes where the cursor is, if it is in a file.
---@param acted integer When the user last acted.
function M.note(acted)
  local win = M.file_window()
  if not win and place and outdated and vim.list_contains(vim.fn.win_findbuf(place.buf), place.win) then
    win, acted = place.win, time
  elseif not win then
    return
  end
  outdated = false
  local buf, cursor = vim.api.nvim_win_get_buf(win), vim.api.nvim_win_get_cursor(win)
  ---@type thole.Place
  local now = {
    buf = buf,
    win = win,
    cursor = cursor,
    position = selection.position(buf, cursor[1] - 1, cursor[2]),
    selections = win == vim.api.nvim_get_current_win() and selection.current() or nil,
  }
  if not vim.deep_equal(now, place) then
    place, time = now, acted
  end
end

--- Notes that a buffer's text has changed. An agent may change it while the user is elsewhere.
---@param buf integer
function M.outdate(buf)
  selection.outdate(buf)
  if place and place.buf == buf then
    outdated, place.selections = true, nil
  end
end

--- Updates the time of the noted place, so that the daemon counts this editor as the one used last.
---@param acted integer
function M.confirm(acted)
  time = acted
end

--- The buffer of the noted place.
---@return integer?
function M.buffer()
  return place and place.buf
end

--- Sends the noted place, once the daemon has the text that it refers to.
---@param again fun() Called when the symbol at the cursor becomes known later.
function M.send(again)
  local uri = documents.uri(M.buffer())
  if not place or not uri or not vim.api.nvim_buf_is_loaded(place.buf) then
    sent = nil
    return
  elseif documents.behind(place.buf) then
    return
  end
  local report = { time = time, uri = uri, position = place.position, selections = place.selections }
  if not documents.too_large(place.buf) then
    report.symbol = symbol.at(place.buf, place.cursor[1] - 1, place.cursor[2], again)
  end
  if not vim.deep_equal(report, sent) then
    sent = report
    client.notify('thole/cursor', report)
  end
end

--- Forgets what the daemon was told.
function M.reset()
  sent = nil
end

return M
