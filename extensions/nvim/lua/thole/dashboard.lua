--- The side bar with the tree of hosts, projects, sessions and panes.
local actions = require('thole.actions')
local context = require('thole.context')
local page = require('thole.ui.page')
local titles = require('thole.titles_gen')
local tree = require('thole.ui.tree')

local M = {}

local NAME = 'sessions'

-- stylua: ignore
---@type table<string, thole.api.ActionID>
local action_keys = {
  A = 'session.new', r = 'session.rename', u = 'session.restore', a = 'agent.start', t = 'pane.new', d = 'review.open',
  b = 'browser.open', s = 'server.restart', ['!'] = 'task.run', S = 'share.open', T = 'project.trust',
  C = 'project.revoke_consent', U = 'session.sync', L = 'session.land', P = 'pull.open', F = 'pull.feedback',
}

--- Opens the side bar and goes to it.
function M.open()
  local keys = { R = page.key('Agent runs', require('thole.runs').list) }
  for lhs, action in pairs(action_keys) do
    keys[lhs] = actions.key(titles[action], action)
  end
  tree.open({ name = NAME, place = 'side', keys = keys }, {
    view = 'sessions',
    subject = function()
      return context.of_tab(vim.api.nvim_get_current_tabpage())
    end,
    default_action = function(subject)
      return subject.closed_id and 'session.restore' or 'session.open'
    end,
    footer = function()
      return { page.hint('A new session', 'a agent', 'g? keys') }
    end,
  })
end

--- Goes to the side bar, or closes it if the cursor is already there.
function M.toggle()
  if page.buffer(NAME) == vim.api.nvim_get_current_buf() then
    page.close(NAME)
  else
    M.open()
  end
end

return M
