--- Reports the open files, the panes in view and what has the keyboard.
local client = require('thole.client')
local cursor = require('thole.report.cursor')
local panes = require('thole.panes')

local M = {}

local sent ---@type table?
local waiting = false

---@return 'code'|'terminal'|'browser'|'none'
local function focus()
  if vim.bo.buftype == 'terminal' then
    return 'terminal'
  elseif vim.b.thole_browser then
    return 'browser'
  end
  return cursor.file_window() and 'code' or 'none'
end

--- What the user has in front, if it is not a file. In a terminal, a tree or a prompt, it returns the value that
--- was reported last.
---@return 'untitled'|'other'|nil
local function front()
  if cursor.file_window() then
    return nil
  elseif vim.bo.buftype == '' then
    local unnamed = vim.api.nvim_buf_get_name(0) == ''
    -- A pane starts as an empty buffer with no name.
    return not unnamed and 'other' or vim.bo.modified and 'untitled' or sent and sent.front
  end
  return (vim.bo.buftype == 'help' or vim.bo.filetype == 'man') and 'other' or sent and sent.front
end

---@param files { uri: string, unsaved: boolean }[]
---@param time integer
---@param active boolean
---@param suspended boolean
function M.send(files, time, active, suspended)
  local report = { time = time, active = active, focus = focus(), files = files, terminals = {} }
  report.suspended, report.front = suspended or nil, front()
  for buf, terminal in vim.spairs(panes.attached()) do
    table.insert(report.terminals, vim.tbl_extend('error', terminal, { visible = vim.fn.bufwinid(buf) ~= -1 }))
    if buf == vim.api.nvim_get_current_buf() then
      report.pane, report.host = terminal.pane, terminal.host
    end
  end
  if report.focus == 'browser' then
    report.browser, report.host = vim.b.thole_session.id, vim.b.thole_session.host
  end
  if not vim.deep_equal(report, sent) then
    sent, waiting = report, false
    client.notify('thole/screen', report)
  end
end

--- Repeats the last report, to say that Neovim has started or stopped waiting at a prompt. It is safe in any
--- callback.
---@param now boolean
function M.set_waiting(now)
  if sent and waiting ~= now then
    waiting, sent.suspended = now, now or nil
    client.notify('thole/screen', sent)
  end
end

--- Forgets what the daemon was told.
function M.reset()
  sent = nil
end

return M
