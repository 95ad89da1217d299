--- The list of a project's runs.
local actions = require('thole.actions')
local page = require('thole.ui.page')

local M = {}

--- The keys that act on a run, in the list and in a run's output.
---@return table<string, thole.Key>
function M.keys()
  return {
    D = actions.key('Have the agent diagnose the run', 'run.diagnose'),
    E = actions.key('Open its errors in the quickfix list', 'run.errors'),
    X = actions.key('Cancel the run', 'run.cancel'),
  }
end

function M.list()
  local session, keys = require('thole.context').session(), M.keys()
  keys.O = actions.key('Show older runs', 'run.older')
  require('thole.ui.tree').open({ name = 'runs', place = 'below', session = session, keys = keys }, {
    view = 'runs',
    footer = function()
      return { page.hint('Enter output', 'E errors', 'D diagnose', 'X cancel', 'q close') }
    end,
  })
end

return M
