--- Every command, in the palette's order.

---@class thole.Command
---@field name string One or two words after `:Thole`.
---@field title string Its line in the palette.
---@field run string `MODULE.FUNCTION`, which is run as a flow with the invocation and `with`.
---@field with? any
---@field complete? fun(lead: string): string[] Gives the first argument.

---@return string[]
local function sessions()
  local overview = require('thole.overview')
  return vim.tbl_map(function(session)
    return (overview.on(session.host, session.name):gsub(' ', '\\ '))
  end, overview.sessions())
end

---@return string[]
local function panes()
  return vim.tbl_map(function(pane)
    return require('thole.overview').on(pane.host, pane.id)
  end, require('thole.panes').all())
end

---@return string[]
local function hosts()
  return vim.tbl_map(function(host)
    return host.name
  end, require('thole.overview').hosts())
end

---@param lead string
---@return string[]
local function programs(lead)
  return vim.fn.getcompletion(lead, 'shellcmd')
end

-- stylua: ignore
---@type thole.Command[]
return {
  { name = 'approve', title = 'Approve permission', run = 'approvals.answer', with = 'approve' },
  { name = 'deny', title = 'Deny permission', run = 'approvals.answer', with = 'deny' },
  { name = 'always', title = 'Always for this project', run = 'approvals.answer', with = 'always' },
  { name = 'details', title = 'Show permission details', run = 'approvals.details' },
  { name = 'next', title = 'Go to next pane that needs me', run = 'overview.next' },
  { name = 'dashboard', title = 'Show sessions', run = 'dashboard.toggle' },
  { name = 'session new', title = 'New session…', run = 'sessions.new' },
  { name = 'session open', title = 'Open session…', run = 'sessions.open', complete = sessions },
  { name = 'session rename', title = 'Rename session…', run = 'sessions.rename' },
  { name = 'session close', title = 'Close session…', run = 'sessions.close', complete = sessions },
  { name = 'session restore', title = 'Restore session…', run = 'sessions.restore' },
  { name = 'agent', title = 'Start agent…', run = 'agents.start' },
  { name = 'new', title = 'New pane', run = 'panes.new', complete = programs },
  { name = 'open', title = 'Open pane…', run = 'panes.open', complete = panes },
  { name = 'kill', title = 'End pane…', run = 'panes.kill', complete = panes },
  { name = 'send', title = 'Send selection or file to agent', run = 'tell.reference' },
  { name = 'send diagnostics', title = 'Send diagnostics to agent', run = 'tell.diagnostics' },
  { name = 'review', title = 'Review changes', run = 'review.open', complete = sessions },
  { name = 'comment', title = 'Comment on these lines…', run = 'review.comment' },
  { name = 'send review', title = 'Send review to agent', run = 'review.send' },
  { name = 'server start', title = 'Start server…', run = 'servers.start', with = 'start' },
  { name = 'server restart', title = 'Restart server…', run = 'servers.start', with = 'restart' },
  { name = 'server stop', title = 'Stop server…', run = 'servers.stop' },
  { name = 'server logs', title = 'Show server logs…', run = 'servers.logs' },
  { name = 'task', title = 'Run task…', run = 'runs.task' },
  { name = 'runs', title = 'Agent runs', run = 'runs.list' },
  { name = 'diagnose', title = 'Diagnose failed run…', run = 'runs.diagnose' },
  { name = 'browser', title = 'Open browser', run = 'browser.open' },
  { name = 'screenshot', title = 'Take screenshot of the page', run = 'browser.screenshot' },
  { name = 'shared', title = 'Show shared files…', run = 'show.pick' },
  { name = 'trust', title = 'Trust project…', run = 'permissions.trust' },
  { name = 'consent', title = 'See and revoke consent…', run = 'permissions.consent' },
  { name = 'install mcp', title = 'Install agent MCP server…', run = 'agents.install', with = 'mcp' },
  { name = 'install hooks', title = 'Install agent hooks…', run = 'agents.install', with = 'hooks' },
  { name = 'uninstall mcp', title = 'Uninstall agent MCP server…', run = 'agents.uninstall', with = 'mcp' },
  { name = 'uninstall hooks', title = 'Uninstall agent hooks…', run = 'agents.uninstall', with = 'hooks' },
  { name = 'host add', title = 'Add host…', run = 'hosts.add' },
  { name = 'host remove', title = 'Remove host…', run = 'hosts.remove', complete = hosts },
}
