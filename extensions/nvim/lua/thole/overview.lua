--- Keeps the daemon's overview of projects, sessions and tabs, and says who needs the user.
local approvals = require('thole.approvals')
local client = require('thole.client')
local flow = require('thole.flow')
local notice = require('thole.ui.notice')

local M = {}

---@class thole.Tab
---@field id? integer Only a pane has one.
---@field kind string
---@field title string
---@field state string

---@class thole.Server
---@field name string
---@field state 'stopped'|'starting'|'running'|'exited'
---@field pane? integer
---@field ports? integer[]
---@field address? string
---@field command string
---@field exit_code? integer

--- Only a session in the overview has the fields from `state` on.
---@class thole.Session: thole.Target
---@field id integer
---@field name string
---@field dir string
---@field project { name: string, dir: string }
---@field kind 'main'|'worktree'|'folder'
---@field branch? string
---@field state? string
---@field tabs? thole.Tab[]
---@field lines? { files: integer, added: integer, removed: integer }
---@field servers? thole.Server[]

---@alias thole.Project { name: string, dir: string, host?: string, trusted: boolean, sessions: thole.Session[] }
---@alias thole.Host { name: string, target: string, online: boolean, error?: string }
---@alias thole.TabRef { session_id: integer, host?: string, pane?: integer, title: string }
---@alias thole.Overview { projects: thole.Project[], attention: thole.TabRef[], busy: integer, hosts?: thole.Host[] }

local NOTHING = { projects = {}, attention = {}, busy = 0 }

local now = NOTHING ---@type thole.Overview
local detailed = false -- Whether a page has asked for changed lines and servers.
local visited ---@type string? The tab that `next` went to last.

--- Writes what is on a host as the command line does: `HOST:REF`, or `REF` for this machine.
---@param host string?
---@param ref string|integer
---@return string
function M.on(host, ref)
  return host and host .. ':' .. ref or tostring(ref)
end

--- Reads `HOST:REF`. A path has no host.
---@param text string
---@return string? host
---@return string ref
function M.split(text)
  local host, ref = text:match('^([^:/]+):(.*)$')
  return host, ref or text
end

---@param a { id: integer, host?: string }
---@param b { id: integer, host?: string }
---@return boolean
function M.same(a, b)
  return a.id == b.id and a.host == b.host
end

---@return thole.Project[]
function M.projects()
  return now.projects
end

---@return thole.Host[]
function M.hosts()
  return client.list(now.hosts)
end

--- This machine, and the hosts that are online.
---@return thole.Target[]
function M.reachable()
  local places = { {} }
  for _, host in ipairs(M.hosts()) do
    places[#places + 1] = host.online and { host = host.name } or nil
  end
  return places
end

--- Calls a method that gives a list on every machine in reach, and marks each entry with its host.
--- A host that fails is named, and leaves the others to choose from.
---@param method string
---@return table[]
function M.gather(method)
  local all = {}
  for _, place in ipairs(M.reachable()) do
    local entries, failure = (place.host and client.try or client.call)(place, method)
    if failure then
      notice.info(failure, vim.log.levels.WARN)
    end
    for _, entry in ipairs(client.list(entries)) do
      table.insert(all, vim.tbl_extend('force', entry, place))
    end
  end
  return all
end

---@return thole.Session[]
function M.sessions()
  local all = {}
  for _, project in ipairs(now.projects) do
    vim.list_extend(all, project.sessions)
  end
  return all
end

---@param host string?
---@param id integer?
---@return thole.Session?
function M.session(host, id)
  return vim.iter(M.sessions()):find(function(session)
    return session.id == id and session.host == host
  end)
end

--- A session without what is in it, to be kept in a variable.
---@param session thole.Session
---@return thole.Session
function M.bare(session)
  local s = session
  return { id = s.id, name = s.name, dir = s.dir, host = s.host, project = s.project, kind = s.kind }
end

--- The session on this machine that holds a path.
---@param path string
---@return thole.Session?
function M.owner(path)
  local real, found = vim.fn.resolve(path) .. '/', nil
  for _, session in ipairs(M.sessions()) do
    -- The session of the home folder stands only for itself.
    local holds = not session.host and session.dir ~= vim.env.HOME and vim.startswith(real, session.dir .. '/')
    found = holds and (not found or #session.dir > #found.dir) and session or found
  end
  return found
end

--- The session of a tab page: the remote one that it was opened for, else that of its directory.
---@param tab integer
---@return thole.Session?
function M.of_tab(tab)
  local own = vim.t[tab].thole_session
  if own and own.host then
    return M.session(own.host, own.id)
  end
  return M.owner(vim.fn.getcwd(-1, vim.api.nvim_tabpage_get_number(tab)))
end

--- The session of a name or a folder, perhaps after `HOST:`. A folder's is opened if need be.
---@param text string
---@return thole.Session
function M.find(text)
  local host, ref = M.split(text)
  ref = not host and ref:match('^[~.]') and vim.fs.abspath(vim.fs.normalize(ref)) or ref
  return vim.tbl_extend('force', client.call({ host = host, dir = ref }, 'session/open'), { host = host })
end

--- The session that a command means: that of the row, pane, page or file in the window, else that of
--- the tab page.
---@return thole.Session
function M.current()
  local own = require('thole.ui.page').item().session or vim.b.thole_session
  if own then
    return M.session(own.host, own.id) or own
  end
  local tab = vim.t.thole_session
  own = require('thole.report.documents').file(0) and M.owner(vim.api.nvim_buf_get_name(0))
    or tab and tab.host and (M.session(tab.host, tab.id) or flow.fail(tab.host .. ' is offline'))
    or M.find(vim.fn.getcwd())
  return M.session(own.host, own.id) or own
end

--- Has the daemon look up changed lines and servers, and follow them from now on.
function M.want_details()
  detailed = true
  if not client.problem() then
    client.request({}, 'overview/refresh', {}, function() end)
  end
end

--- Counts those who need the user, and those at work.
---@return thole.Line
function M.summary()
  local needy, line = #now.attention + #approvals.waiting(), {}
  if needy > 0 then
    table.insert(line, { needy .. (needy == 1 and ' needs you' or ' need you'), 'TholeAttention' })
  end
  if now.busy > 0 then
    table.insert(line, { (needy > 0 and ' · ' or '') .. now.busy .. ' busy', 'TholeDim' })
  end
  return line
end

---@return string
function M.status()
  return table.concat(vim.tbl_map(function(piece)
    return piece[1]
  end, M.summary()))
end

---@param tab thole.TabRef
---@return string
local function key(tab)
  return M.on(tab.host, tab.session_id .. '/' .. (tab.pane or tab.title))
end

---@param tab thole.TabRef
---@return string
local function describe(tab)
  local session = M.session(tab.host, tab.session_id)
  return ('%s in %s'):format(tab.title, M.on(tab.host, session and session.name or '?'))
end

--- Goes to a tab's pane, which then no longer needs the user.
---@param tab thole.TabRef
---@param mods? vim.api.keyset.cmd.mods
function M.visit(tab, mods)
  if not tab.pane then
    local session = M.session(tab.host, tab.session_id)
    client.call(session or flow.stop(), 'agent/seen')
    flow.quit(describe(tab) .. ' runs in a terminal outside Thole; go to it there')
  end
  require('thole.panes').show({ id = tab.pane, host = tab.host }, mods)
  client.call({ host = tab.host }, 'pane/seen', { pane = tab.pane })
end

--- Goes to the pane that has needed the user longest, or after that to the next.
---@param invocation thole.Invocation
function M.next(invocation)
  local tab = now.attention[vim.fn.index(vim.tbl_map(key, now.attention), visited or '') + 2] or now.attention[1]
  if not tab and #approvals.waiting() > 0 then
    return approvals.details()
  elseif not tab then
    return notice.info('nobody needs you')
  end
  visited = key(tab)
  M.visit(tab, invocation.mods)
end

---@param overview thole.Overview
local function take(overview)
  local before, status = vim.tbl_map(key, now.attention), M.status()
  now = overview
  for _, session in ipairs(M.sessions()) do
    session.tabs = client.list(session.tabs)
  end
  local newest = now.attention[#now.attention]
  if newest and not vim.list_contains(before, key(newest)) and vim.fn.mode() ~= 'c' then
    notice.info(describe(newest) .. ' needs you (:Thole next)')
  end
  vim.api.nvim_exec_autocmds('User', { pattern = 'TholeOverview', modeline = false })
  if M.status() ~= status then
    vim.cmd.redrawstatus({ bang = true })
  end
end

function M.start()
  client.on('thole/overview', take)
  client.on('closed', function()
    take(NOTHING)
  end)
  client.on('opened', function()
    if detailed then
      M.want_details()
    end
  end)
  client.on('thole/connection', function(state)
    if not state.connected then
      take(NOTHING)
    elseif detailed then
      M.want_details()
    end
  end)
  vim.api.nvim_create_autocmd('BufWritePost', {
    group = vim.api.nvim_create_augroup('thole.overview', {}),
    callback = function(event)
      -- A call would start a daemon that the user has stopped.
      if detailed and not client.problem() then
        client.request({}, 'overview/refresh', { path = event.match }, function() end)
      end
    end,
  })
  client.handle('thole/focus', function(session)
    require('thole.sessions').focus(session)
  end)
end

return M
