--- Sets a project's trust, and shows and revokes what its agents may do without asking.
local client = require('thole.client')
local flow = require('thole.flow')
local notice = require('thole.ui.notice')
local overview = require('thole.overview')

local M = {}

local allows = {
  control = 'control the session',
  browser = 'drive the built-in browser',
  evaluate = 'run JavaScript in the page',
  terminal = 'read and type in terminals',
}

function M.trust()
  local session = overview.current()
  local name, choices = overview.on(session.host, session.project.name), { true, false }
  local trusted = flow.pick(('Trust %s?'):format(name), 'confirm', choices, function(yes)
    return yes and 'Trust it: agents may run its tasks and servers' or 'Do not trust it'
  end)
  local trust = client.call({ host = session.host }, 'trust/set', { project = session.dir, trusted = trusted })
  local steps = trusted and client.list(trust.accepted) or {}
  local accepted = #steps > 0 and '. A new session takes these steps without asking:\n• ' or ''
  notice.report(
    ('%s is %s%s%s'):format(name, trusted and 'trusted' or 'untrusted', accepted, table.concat(steps, '\n• '))
  )
end

function M.consent()
  local session = overview.current()
  local project, given =
    overview.on(session.host, session.project.name), client.list(client.call(session, 'consent/list'))
  if #given == 0 then
    flow.quit(('agents in %s have no consent, so they ask first'):format(project))
  end
  local scope = flow.pick('Revoke consent in ' .. project, 'consent', given, function(each)
    return ('%s: %s  (%s)'):format(each.scope, allows[each.scope], each.session and 'in ' .. each.session or 'always')
  end).scope
  client.call(session, 'consent/revoke', { scope = scope })
  notice.info(('agents in %s must ask again to %s'):format(project, allows[scope]))
end

return M
