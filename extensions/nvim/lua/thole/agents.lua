--- Starts coding agents, and puts Thole's tools and hooks into them.
local client = require('thole.client')
local flow = require('thole.flow')
local notice = require('thole.ui.notice')
local overview = require('thole.overview')

local M = {}

---@alias thole.Agent { id: string, name: string, found: boolean, mcp: boolean, hooks: boolean, host?: string }
---@alias thole.Part 'mcp'|'hooks'

local NONE_FOUND = 'no coding agent was found on the PATH of your login shell'
local part_names = { mcp = 'MCP server', hooks = 'hooks' }

---@param agent thole.Agent
---@return boolean
local function found(agent)
  return agent.found
end

--- Asks which agent to start on a session's host, and for its first prompt.
---@param session thole.Session
---@param optional boolean Whether to go on without an agent is a choice.
---@return { agent?: string, prompt?: string }
function M.ask_launch(session, optional)
  local agents = vim.tbl_filter(found, client.list(client.call({ host = session.host }, 'agent/list')))
  agents[#agents + 1] = optional and { name = 'No agent' } or nil
  if #agents == 0 then
    flow.quit(NONE_FOUND)
  end
  local agent = #agents == 1 and agents[1]
    or flow.pick('Agent', 'agent', agents, function(each)
      return each.name
    end)
  return agent.id and { agent = agent.id, prompt = flow.input('First prompt for ' .. agent.name .. ', or none') } or {}
end

---@param invocation thole.Invocation
function M.start(invocation)
  local session, args = overview.current(), invocation.args
  local launch = args[1] and { agent = args[1], prompt = table.concat(args, ' ', 2) } or M.ask_launch(session, false)
  local pane = client.call(session, 'agent/start', launch)
  require('thole.panes').show({ id = pane.id, host = session.host }, invocation.mods)
end

--- Has the user pick an agent, and then one of the machines that have it, if there are hosts.
---@param prompt string
---@param part thole.Part
---@param remove boolean Whether an agent counts that has the part, though its program is gone.
---@return thole.Agent
local function pick_installation(prompt, part, remove)
  local names, places, has_hosts = {}, {}, #overview.hosts() > 0
  for _, agent in ipairs(overview.gather('agent/list')) do
    if agent.found or remove and agent[part] then
      names[#names + 1] = not places[agent.name] and agent.name or nil
      places[agent.name] = vim.list_extend(places[agent.name] or {}, { agent })
    end
  end
  if #names == 0 then
    flow.quit(NONE_FOUND)
  end
  local name = flow.pick(prompt, 'agent', names, function(each)
    return each .. (not has_hosts and places[each][1][part] and '  (installed)' or '')
  end)
  return not has_hosts and places[name][1]
    or flow.pick(name .. ' on which host?', 'host', places[name], function(each)
      return (each.host or 'This machine') .. (each[part] and '  (installed)' or '')
    end)
end

---@param part thole.Part
---@param remove boolean
local function change(part, remove)
  local prompt = remove and "Remove Thole's %s from" or "Install Thole's %s in"
  local agent = pick_installation(prompt:format(part_names[part]), part, remove)
  notice.info(
    ('%s %s…'):format(remove and 'uninstalling from' or 'installing in', overview.on(agent.host, agent.name))
  )
  notice.report(
    client.call({ host = agent.host }, 'agent/install', { agent = agent.id, part = part, remove = remove }).message
  )
end

---@param part thole.Part
function M.install(_, part)
  change(part, false)
end

---@param part thole.Part
function M.uninstall(_, part)
  change(part, true)
end

return M
