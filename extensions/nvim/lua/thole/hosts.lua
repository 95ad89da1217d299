--- Adds and removes other hosts.
local client = require('thole.client')
local flow = require('thole.flow')
local notice = require('thole.ui.notice')
local overview = require('thole.overview')

local M = {}

---@param invocation thole.Invocation
function M.add(invocation)
  local target = invocation.args[2] or vim.trim(flow.input('Destination, as you give it to ssh'))
  local name = invocation.args[1] or vim.trim(flow.input('A short name for it', target:match('(%a[%w-]*)[^@/]*$')))
  notice.info(('connecting to %s…'):format(target))
  client.call({}, 'host/add', { name = name, target = target })
  notice.info(('%s is online; :Thole session open opens a folder there'):format(name))
end

---@param invocation thole.Invocation
function M.remove(invocation)
  if #overview.hosts() == 0 then
    flow.quit('there are no hosts; :Thole host add adds one')
  end
  local name = invocation.args[1]
    or flow.pick('Remove host', 'host', overview.hosts(), function(host)
      return ('%s  (%s)'):format(host.name, host.target)
    end).name
  client.call({}, 'host/remove', { name = name })
  notice.info(('removed %s; what runs there goes on'):format(name))
end

return M
