--- Starts and stops dev servers, and shows their logs.
local client = require('thole.client')
local flow = require('thole.flow')
local log = require('thole.ui.log')
local notice = require('thole.ui.notice')
local overview = require('thole.overview')

local M = {}

--- A server's ports while it listens, and else its state.
---@param server thole.Server
---@return string
function M.summary(server)
  local ports = client.list(server.ports)
  if server.state == 'running' and #ports > 0 then
    return ':' .. table.concat(ports, ' :')
  end
  return server.state == 'exited' and server.exit_code and 'exit ' .. server.exit_code or server.state
end

--- The server that is named, or under the cursor, or the only one, or picked.
---@param invocation thole.Invocation
---@param prompt string
---@return thole.Session
---@return string name
local function choose(invocation, prompt)
  local item = require('thole.ui.page').item()
  local session, name = overview.current(), invocation.args[1] or item.server and item.server.name
  if name then
    return session, name
  end
  local listed = client.call(session, 'server/list')
  local servers = client.list(listed.servers)
  if #servers == 0 then
    flow.fail(table.concat(vim.list_extend(client.list(listed.problems), { listed.message }), '\n'))
  end
  local server = #servers == 1 and servers[1]
    or flow.pick(prompt, 'server', servers, function(each)
      return ('%s  (%s)  %s'):format(each.name, M.summary(each), each.command)
    end)
  return session, server.name
end

---@param session thole.Session
---@param name string
function M.show_log(session, name)
  local title = ('%s/%s.log'):format(overview.on(session.host, session.name), name)
  log.open({ name = title, place = 'below', session = session }, function()
    local got = client.call(session, 'server/logs', { name = name, lines = log.MAX_LINES })
    return log.lines(got.text .. (got.unfinished or ''), name .. ' has printed nothing yet.'), true
  end)
end

---@param invocation thole.Invocation
---@param verb 'start'|'restart'
function M.start(invocation, verb)
  local session, name = choose(invocation, 'Server to ' .. verb)
  notice.info(('starting %s…'):format(name))
  local server = client.call(session, 'server/' .. verb, { name = name })
  if server.address then
    notice.info(('%s is at %s; :Thole browser opens it'):format(name, server.address))
  else
    notice.error(('%s: %s; :Thole server logs shows what it printed'):format(name, server.message or M.summary(server)))
  end
end

---@param invocation thole.Invocation
function M.stop(invocation)
  local session, name = choose(invocation, 'Server to stop')
  client.call(session, 'server/stop', { name = name })
  notice.info('stopped ' .. name)
end

---@param invocation thole.Invocation
function M.logs(invocation)
  M.show_log(choose(invocation, 'Logs of'))
end

return M
