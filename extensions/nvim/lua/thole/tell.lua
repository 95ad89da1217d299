--- Hands the session's agent a place in a file, or its problems. The daemon words the message.
local client = require('thole.client')
local flow = require('thole.flow')
local notice = require('thole.ui.notice')
local overview = require('thole.overview')

local M = {}

---@alias thole.Remark { path?: string, start_line?: integer, end_line?: integer, base?: boolean, text?: string }

--- The most problems in one message. An agent can ask for the rest.
local MAX_PROBLEMS = 30

--- The file in the window, or the one whose base a review shows there.
---@param range? [integer, integer]
---@return thole.Remark
---@return thole.Session
function M.place(range)
  local base, first, last = vim.b.thole_base, unpack(range or {})
  if not base and not require('thole.report.documents').file(0) then
    flow.quit('this window shows no file; go to one first')
  end
  local path = base or vim.api.nvim_buf_get_name(0)
  local session = overview.current()
  if session.host then
    flow.fail(('this file is on this machine, and the agents of %s are on %s'):format(session.name, session.host))
  end
  return { path = path, base = base and true, start_line = first, end_line = last }, session
end

--- Leaves a message that no agent could take for the user to paste.
---@param session string
---@param text string
function M.copy(session, text)
  local clipboard = vim.fn.has('clipboard') == 1
  vim.fn.setreg('"', text)
  if clipboard then
    vim.fn.setreg('+', text)
  end
  local where = clipboard and 'on the clipboard' or 'in the unnamed register'
  notice.report(('no agent in a pane of %s can take it now, so it is %s'):format(session, where))
end

--- Types a message to the agent and goes there, for the user to go on from it.
---@param session thole.Session
---@param kind 'reference'|'diagnostics'|'text'
---@param remarks thole.Remark[]
function M.send(session, kind, remarks)
  local told = client.call(session, 'agent/tell', { kind = kind, remarks = remarks })
  if told.pane then
    require('thole.panes').show({ id = told.pane, host = session.host })
  else
    M.copy(session.name, told.text)
  end
end

---@param invocation thole.Invocation
function M.reference(invocation)
  local place, session = M.place(invocation.range)
  M.send(session, 'reference', { place })
end

---@param invocation thole.Invocation
function M.diagnostics(invocation)
  local buf, first, last = vim.api.nvim_get_current_buf(), unpack(invocation.range or { 1, vim.fn.line('$') })
  local place, session = M.place()
  local problems = vim.tbl_filter(function(problem)
    return problem.lnum < last and (problem.end_lnum or problem.lnum) + 1 >= first
  end, vim.diagnostic.get(buf))
  if #problems == 0 then
    flow.quit(invocation.range and 'these lines have no diagnostics' or 'this file has no diagnostics')
  end
  table.sort(problems, function(a, b)
    return a.severity < b.severity or a.severity == b.severity and a.lnum < b.lnum
  end)
  local remarks = vim.tbl_map(function(problem)
    return { path = place.path, start_line = problem.lnum + 1, text = problem.message }
  end, vim.list_slice(problems, 1, MAX_PROBLEMS))
  if #problems > MAX_PROBLEMS then
    table.insert(remarks, { path = place.path, text = ('and %d more'):format(#problems - MAX_PROBLEMS) })
  end
  M.send(session, 'diagnostics', remarks)
end

return M
