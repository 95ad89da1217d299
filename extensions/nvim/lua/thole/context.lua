--- Finds what a command is about: the row, pane, page or file in the window, or else the tab page.
--- The functions that ask the daemon must run in a flow.
local client = require('thole.client')
local documents = require('thole.report.documents')
local flow = require('thole.flow')

local M = {}

--- The open session that holds a path on this machine.
---@param path string
---@return thole.api.Session?
function M.session_at(path)
  return client.call({}, 'session/at', { path = path })
end

--- What a tab page stands for: the remote session that it was opened for, or else its working directory.
---@param tab integer
---@return thole.api.Subject
function M.of_tab(tab)
  local own = vim.t[tab].thole_session
  if own and own.host then
    return { host = own.host, session_id = own.id }
  end
  return { path = vim.fn.getcwd(-1, vim.api.nvim_tabpage_get_number(tab)) }
end

---@return thole.api.Subject
function M.subject()
  local subject = (require('thole.ui.page').row().item or {}).subject or vim.b.thole_subject
  if subject then
    return subject
  end
  local tab = M.of_tab(vim.api.nvim_get_current_tabpage())
  local fallback = tab.host and tab or { path = vim.fn.getcwd() }
  local session = vim.b.thole_session or documents.file(0) and M.session_at(vim.api.nvim_buf_get_name(0))
  return session and { host = session.host, session_id = session.id } or fallback
end

--- The session of the subject. A folder's session is opened if necessary.
---@return thole.Target
function M.session()
  local subject = M.subject()
  if subject.session_id then
    return { host = subject.host, id = subject.session_id }
  end
  local dir = subject.path or subject.project or flow.stop('Choose a session first.')
  return { host = subject.host, id = client.call({ host = subject.host, dir = dir }, 'session/open').id }
end

--- Some lines of the file in the window, or of the old version that a review shows there.
---@param range? [integer, integer] Without it, the whole file.
---@return thole.api.Remark
---@return thole.Target session
function M.place(range)
  local base, first, last = vim.b.thole_base, unpack(range or {})
  if not base and not documents.file(0) then
    flow.stop('This window shows no file. Go to one first.')
  end
  local path = base or vim.api.nvim_buf_get_name(0)
  local session = M.session()
  if session.host then
    flow.stop('This file is on this machine, but the session of this tab page is on ' .. session.host)
  end
  return { path = path, base = base and true, start_line = first, end_line = last }, session
end

return M
