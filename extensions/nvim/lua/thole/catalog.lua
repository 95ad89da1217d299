--- Every `:Thole` command, in the palette's order.

---@class thole.Command
---@field name string One or two words after `:Thole`.
---@field action? thole.api.ActionID The daemon's action, which also gives the command its title.
---@field title? string The line in the palette of a command that has no action.
---@field run? string `MODULE.FUNCTION`, which runs in a flow, in place of the action. It gets the invocation and the action.
---@field args? 'name'|'session'|'program' A name or a session is one argument, even with spaces in it.
---@field global? boolean The command does not act on what the window shows.

-- stylua: ignore
---@type thole.Command[]
return {
  { name = 'approve', action = 'request.approve', global = true },
  { name = 'deny', action = 'request.deny', global = true },
  { name = 'always', action = 'request.always', global = true },
  { name = 'details', action = 'request.details', global = true },
  { name = 'answer', action = 'request.answer', global = true },
  { name = 'terminal', action = 'request.terminal', global = true },
  { name = 'next', action = 'attention.next', global = true },
  { name = 'dashboard', title = 'Show sessions', run = 'dashboard.toggle' },
  { name = 'session new', action = 'session.new', args = 'name' },
  { name = 'session open', action = 'session.open', args = 'session', global = true },
  { name = 'session rename', action = 'session.rename', args = 'name' },
  { name = 'session setup', action = 'session.setup', args = 'session' },
  { name = 'session close', action = 'session.close', args = 'session' },
  { name = 'session restore', action = 'session.restore', args = 'name' },
  { name = 'session resume', action = 'session.resume', args = 'session' },
  { name = 'agent', action = 'agent.start' },
  { name = 'new', action = 'pane.new', args = 'program' },
  { name = 'open', action = 'pane.open', global = true },
  { name = 'kill', action = 'pane.end', global = true },
  { name = 'send', action = 'send.reference', run = 'send.lines' },
  { name = 'send diagnostics', action = 'send.problems', run = 'send.lines' },
  { name = 'review', action = 'review.open', args = 'session' },
  { name = 'comment', title = 'Comment on these lines…', run = 'review.comments.write' },
  { name = 'keep', action = 'review.keep_hunk', run = 'review.decide' },
  { name = 'keep file', action = 'review.keep_file', run = 'review.decide' },
  { name = 'keep all', action = 'review.keep_all', run = 'review.decide' },
  { name = 'undo', action = 'review.undo_hunk', run = 'review.decide' },
  { name = 'undo file', action = 'review.undo_file', run = 'review.decide' },
  { name = 'undo all', action = 'review.undo_all', run = 'review.decide' },
  { name = 'redo', action = 'review.redo', run = 'review.decide' },
  { name = 'turns', action = 'review.scope' },
  { name = 'checkpoint show', action = 'checkpoint.show' },
  { name = 'checkpoint restore', action = 'checkpoint.restore' },
  { name = 'send review', action = 'review.send', run = 'review.send' },
  { name = 'message edit', action = 'message.edit', global = true },
  { name = 'message send', action = 'message.send', global = true },
  { name = 'message remove', action = 'message.remove', global = true },
  { name = 'server start', action = 'server.start' },
  { name = 'server restart', action = 'server.restart' },
  { name = 'server stop', action = 'server.stop' },
  { name = 'server logs', action = 'server.log' },
  { name = 'task', action = 'task.run' },
  { name = 'runs', title = 'Agent runs', run = 'runs.list' },
  { name = 'diagnose', action = 'run.diagnose' },
  { name = 'browser', action = 'browser.open' },
  { name = 'screenshot', title = 'Take screenshot of the page', run = 'browser.screenshot' },
  { name = 'shared', action = 'share.open' },
  { name = 'trust', action = 'project.trust' },
  { name = 'consent', action = 'project.revoke_consent' },
  { name = 'install mcp', action = 'agent.install_mcp', global = true },
  { name = 'install hooks', action = 'agent.install_hooks', global = true },
  { name = 'uninstall mcp', action = 'agent.uninstall_mcp', global = true },
  { name = 'uninstall hooks', action = 'agent.uninstall_hooks', global = true },
  { name = 'host add', action = 'host.add', global = true },
  { name = 'host remove', action = 'host.remove', global = true },
}
