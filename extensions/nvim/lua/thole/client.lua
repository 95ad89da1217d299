--- The connection to the daemon, through `thole lsp`.
---
--- That process is called the bridge. It outlives the daemon, and repeats the plugin's reports to the next one.
--- This module uses Neovim's JSON-RPC transport instead of `vim.lsp.start`, so that the user's configuration
--- does not treat Thole as a language server.
local config = require('thole.config')
local flow = require('thole.flow')
local notice = require('thole.ui.notice')
local rpc = require('vim.lsp.rpc')

local M = {}

local FIRST_RETRY_MS, LAST_RETRY_MS = 100, 30000

local bridge ---@type vim.lsp.rpc.PublicClient?
local ready = false
local problem = 'not started' ---@type string?
local retry_ms = FIRST_RETRY_MS
local retry = assert(vim.uv.new_timer())
local listeners = {} ---@type table<string, fun(params: any)[]>
local handlers = {} ---@type table<string, fun(params: any): any>
local unanswered = {} ---@type table<fun(err: lsp.ResponseError?, result: any), true>
local streams = {} ---@type table<integer, fun(value: any)> By the call's token.
local last_token = 0
local folders = {} ---@type lsp.WorkspaceFolder[]

---@param method string
---@param params any
local function emit(method, params)
  for _, listener in ipairs(listeners[method] or {}) do
    listener(params)
  end
end

--- Listens to a notification from the daemon, or to one of the plugin's own: `connected`, `disconnected`,
--- and `opened`, which says that a new bridge has started and needs all reports again.
---@param method string
---@param listener fun(params: any)
function M.on(method, listener)
  listeners[method] = listeners[method] or {}
  table.insert(listeners[method], listener)
end

--- Sets the handler of a request from the daemon. The handler runs in a coroutine, so it may yield.
---@param method string
---@param handler fun(params: any): any
function M.handle(method, handler)
  handlers[method] = handler
end

--- Whether the bridge accepts notifications. While the daemon is stopped, the bridge keeps them for the next daemon.
---@return boolean
function M.ready()
  return ready
end

--- Why the daemon cannot be reached, if it cannot.
---@return string?
function M.problem()
  return problem
end

---@param method string
---@param params table
function M.notify(method, params)
  if bridge and ready then
    bridge.notify(method, params)
  end
end

--- Where a call acts: a host, by default this machine, and a session there, by its id or its directory.
---@alias thole.Target { host?: string, id?: integer, dir?: string }|thole.api.Session

--- Calls one of the daemon's methods. If the daemon is stopped, the call starts it.
---@param target thole.Target
---@param method thole.api.Method
---@param params table
---@param done fun(result: any, failure: string?)
---@param each? fun(value: any) Gets each value that the method streams.
---@return fun() cancel After this, neither callback is called.
function M.request(target, method, params, done, each)
  last_token = last_token + 1
  local own, token, sent, id = bridge, last_token, false, nil
  local added =
    { host = target.host, session_id = target.id, session = target.dir, partialResultToken = each and token }
  params, streams[token] = vim.tbl_extend('keep', params, added), each
  local function answer(err, result)
    if unanswered[answer] then
      unanswered[answer], streams[token] = nil, nil
      done(result ~= vim.NIL and result or nil, err and err.message)
    end
  end
  unanswered[answer] = true
  if own and ready then
    sent, id = own.request('thole/' .. method, next(params) and params or vim.empty_dict(), answer, function()
      -- A stopping daemon cancels its calls, and Neovim runs only this callback for a cancelled call.
      vim.schedule_wrap(answer)({ message = 'the daemon went away during the call; try again' })
    end)
  end
  if not sent then
    answer({ message = ('not connected (%s); see :checkhealth thole'):format(problem or 'the bridge is ending') })
  end
  return function()
    if own and unanswered[answer] then
      unanswered[answer], streams[token] = nil, nil
      own.notify('$/cancelRequest', { id = id })
    end
  end
end

--- Makes a call in a flow.
---@param target thole.Target
---@param method thole.api.Method
---@param params? table
---@return any result
---@return string? failure
function M.try(target, method, params)
  return flow.await(function(done)
    M.request(target, method, params or {}, done)
  end)
end

--- Makes a call in a flow. A failure is shown to the user, and ends the flow.
---@param target thole.Target
---@param method thole.api.Method
---@param params? table
---@return any
function M.call(target, method, params)
  local result, failure = M.try(target, method, params)
  return failure and flow.stop(failure) or result
end

--- The working directories of the tab pages and of the current window.
---@return lsp.WorkspaceFolder[]
local function working_folders()
  local dirs = { [vim.fn.getcwd()] = true }
  for tab = 1, vim.fn.tabpagenr('$') do
    dirs[vim.fn.getcwd(-1, tab)] = true
  end
  dirs[''] = nil -- A directory that was deleted has no name.
  local found = {}
  for dir in vim.spairs(dirs) do
    table.insert(found, { uri = vim.uri_from_fname(dir), name = vim.fs.basename(dir) })
  end
  return found
end

---@param these lsp.WorkspaceFolder[]
---@param those lsp.WorkspaceFolder[]
---@return lsp.WorkspaceFolder[]
local function without(these, those)
  return vim.tbl_filter(function(folder)
    return not vim.iter(those):any(function(other)
      return other.uri == folder.uri
    end)
  end, these)
end

--- Tells the daemon of working directories that were added or removed.
function M.report_folders()
  local now = working_folders()
  if ready and not vim.deep_equal(now, folders) then
    local event = { added = without(now, folders), removed = without(folders, now) }
    M.notify('workspace/didChangeWorkspaceFolders', { event = event })
    folders = now
  end
end

--- Ends the bridge, and does not start it again.
---@param reason? string
function M.stop(reason)
  retry:stop()
  if bridge then
    bridge.terminate()
  end
  bridge, ready, problem = nil, false, reason or 'stopped'
  for answer in pairs(unanswered) do
    answer({ code = 3, message = problem .. '; try again' })
  end
  emit('disconnected')
end

---@param reason string
local function start_later(reason)
  M.stop(reason)
  retry:start(retry_ms, 0, vim.schedule_wrap(M.start))
  retry_ms = math.min(retry_ms * 2, LAST_RETRY_MS)
end

---@param own vim.lsp.rpc.PublicClient
local function initialize(own)
  folders = working_folders()
  own.request('initialize', {
    processId = vim.uv.os_getpid(),
    clientInfo = { name = 'Neovim', version = tostring(vim.version()) },
    rootUri = vim.NIL,
    capabilities = { workspace = { workspaceFolders = true } },
    workspaceFolders = folders,
    initializationOptions = { plugin = true, views = true },
  }, function(err)
    if bridge ~= own then
      return
    elseif err then
      return start_later(err.message)
    end
    ready, problem, retry_ms = true, nil, FIRST_RETRY_MS
    own.notify('initialized', vim.empty_dict())
    emit('opened')
    emit('connected')
  end)
end

--- Starts the bridge if it is not running, and restarts it whenever it ends.
function M.start()
  if bridge or vim.v.exiting ~= vim.NIL then
    return
  end
  local program, missing = config.program()
  if not program then
    return start_later(missing)
  end
  local ok, own
  ok, own = pcall(rpc.start, { program, 'lsp' }, {
    notification = function(method, params)
      if bridge == own then
        emit(method, params)
      end
    end,
    server_request = function(method, params)
      if not handlers[method] then
        return nil, rpc.rpc_response_error(require('vim.lsp.protocol').ErrorCodes.MethodNotFound)
      end
      return handlers[method](params) or vim.NIL
    end,
    on_exit = vim.schedule_wrap(function(code, signal)
      if bridge == own then
        start_later(('`thole lsp` ended with status %d'):format(signal == 0 and code or 128 + signal))
      end
    end),
    on_error = function(_, err)
      notice.error(tostring(err))
    end,
  }, { cwd = '/' })
  if not ok then
    return start_later(tostring(own))
  end
  bridge, problem = own, 'connecting'
  initialize(own)
end

M.on('thole/connection', function(state)
  problem = not state.connected and (state.message or 'the daemon has stopped') or nil
  emit(state.connected and 'connected' or 'disconnected')
end)

M.on('$/progress', function(progress)
  if streams[progress.token] then
    streams[progress.token](progress.value)
  end
end)

return M
