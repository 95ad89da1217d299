--- Makes, opens, renames, closes and restores sessions. An open one is a tab page in its directory.
local client = require('thole.client')
local flow = require('thole.flow')
local notice = require('thole.ui.notice')
local overview = require('thole.overview')
local panes = require('thole.panes')
local windows = require('thole.ui.windows')

local M = {}

---@param session thole.Session
---@return string
local function label(session)
  local branch = session.branch and session.branch ~= session.name and '  on ' .. session.branch or ''
  return overview.on(session.host, session.project.name .. '/' .. session.name) .. branch
end

--- Goes to the tab page of a session, if it has one.
---@param session thole.Session
---@return boolean found
local function go_to_tab(session)
  for _, tab in ipairs({ vim.api.nvim_get_current_tabpage(), unpack(vim.api.nvim_list_tabpages()) }) do
    local own = overview.of_tab(tab)
    if own and overview.same(own, session) and not vim.t[tab].thole_review then
      vim.api.nvim_set_current_tabpage(tab)
      return true
    end
  end
  return false
end

--- Goes to the tab page of a session, and makes one if need be. The dashboard comes along.
---@param session thole.Session
---@return boolean made
local function enter(session)
  local dashboard = require('thole.ui.page').visible('sessions')
  if go_to_tab(session) then
    return false
  end
  windows.tab(session)
  if dashboard then
    require('thole.dashboard').open()
    vim.cmd.wincmd('p')
  end
  return true
end

--- Shows the Neovim that runs in a remote session, and starts one if need be.
---@param session thole.Session
---@param tabs thole.Tab[]
local function edit_on_host(session, tabs)
  local running = vim.iter(tabs):find(function(tab)
    return tab.id and tab.title == 'nvim'
  end) or client.call(session, 'pane/new', { command = { 'nvim' }, title = 'nvim' })
  enter(session)
  panes.show({ id = running.id, host = session.host })
end

--- Goes to a session. A new tab page shows its agent, or else its folder.
---@param session thole.Session
function M.show(session)
  client.call(session, 'session/open') -- After a reboot, this brings its tabs back.
  session = overview.session(session.host, session.id) or session
  local tabs = client.call(session, 'session/info').tabs -- The overview may be a moment behind.
  if session.host then
    return edit_on_host(session, tabs)
  end
  local agent = vim.iter(tabs):rfind(function(tab)
    return tab.id and tab.kind == 'agent'
  end)
  if not enter(session) then
    vim.api.nvim_set_current_win(windows.mains()[1] or 0)
  elseif agent then
    panes.show(agent)
  else
    vim.cmd.edit('.')
  end
end

--- Answers `thole DIR`.
---@param session thole.Session
function M.focus(session)
  go_to_tab(session)
  local pane = vim.env.TMUX_PANE
  if pane and vim.fn.executable('tmux') == 1 then
    vim.system({ 'tmux', 'select-window', '-t', pane, ';', 'select-pane', '-t', pane })
  end
end

--- Opens the session of a folder that the user types.
---@param host? string
function M.open_folder(host)
  local dir = flow.input(host and 'Folder on ' .. host or 'Folder')
  M.show(overview.find(host and host .. ':' .. dir or vim.fs.abspath(dir)))
end

---@param invocation thole.Invocation
function M.open(invocation)
  if invocation.text ~= '' then
    return M.show(overview.find(invocation.text))
  end
  local choices = {}
  for _, session in ipairs(overview.sessions()) do
    table.insert(choices, { text = label(session), session = session })
  end
  for _, worktree in ipairs(client.list(client.call({}, 'worktree/list'))) do
    local text = ('%s/%s  (a worktree with no session)'):format(worktree.project.name, vim.fs.basename(worktree.dir))
    table.insert(choices, { text = text, dir = worktree.dir })
  end
  for _, place in ipairs(overview.reachable()) do
    table.insert(
      choices,
      { text = place.host and 'A folder on ' .. place.host .. '…' or 'A folder…', host = place.host }
    )
  end
  local choice = flow.pick('Open session', 'session', choices, function(each)
    return each.text
  end)
  if choice.session or choice.dir then
    M.show(choice.session or overview.find(choice.dir))
  else
    M.open_folder(choice.host)
  end
end

---@param result { notes?: string[] }
---@param done string
local function report(result, done)
  notice.report(table.concat({ done, unpack(client.list(result.notes)) }, '\n'))
end

---@param invocation thole.Invocation
function M.new(invocation)
  local from = overview.current()
  local project = overview.on(from.host, from.project.name)
  local name = invocation.text ~= '' and invocation.text or flow.input('Name of the new session in ' .. project)
  local launch = require('thole.agents').ask_launch(from, true)
  notice.info(('making %s…'):format(name))
  local made = client.call(from, 'session/new', vim.tbl_extend('error', launch, { name = name }))
  made.host = from.host
  local pane = made.agent_pane or made.setup_pane
  if pane then
    enter(made)
    panes.show({ id = pane, host = made.host })
  else
    M.show(made)
  end
  report(made, 'made ' .. label(made))
end

---@param invocation thole.Invocation
function M.rename(invocation)
  local session = overview.current()
  local name = invocation.text ~= '' and invocation.text or flow.input('New name', session.name)
  notice.info(
    ('%s is now called %s'):format(session.name, client.call(session, 'session/rename', { name = name }).name)
  )
end

--- Says what a close would meet and do.
---@param session thole.Session
---@param check table
---@return string
local function consequences(session, check)
  local lines = { ('Closing %s ends its panes and servers.'):format(session.name) }
  if check.worktree then
    local branch = check.branch and ' and the branch ' .. check.branch .. ' go' or ' goes'
    table.insert(lines, ('Its worktree%s to the trash; :Thole session restore undoes that.'):format(branch))
  end
  table.insert(lines, #client.list(check.blockers) > 0 and 'It has:' or 'No work would be lost.')
  for _, blocker in ipairs(client.list(check.blockers)) do
    table.insert(lines, '• ' .. blocker)
  end
  lines[#lines + 1] = check.obstacle and 'Its worktree has to stay: ' .. check.obstacle
  return table.concat(lines, '\n')
end

--- Shows a check and closes the session if the user says so. It asks again about work done meanwhile.
---@param session thole.Session
---@param check table
local function confirm_close(session, check)
  local blocked, choices = #client.list(check.blockers) > 0, {}
  if not check.obstacle then
    table.insert(choices, { text = blocked and 'Close anyway' or 'Close', force = blocked })
  end
  if check.worktree or check.obstacle then
    table.insert(choices, { text = 'Close, but keep the worktree', force = blocked, keep = true })
  end
  table.insert(choices, blocked and 1 or #choices + 1, { text = 'Cancel' })
  notice.report(consequences(session, check))
  local choice = flow.pick(('Close %s?'):format(session.name), 'confirm', choices, function(each)
    return each.text
  end)
  if choice.text == 'Cancel' then
    return
  end
  local params = { force = choice.force, fingerprint = check.fingerprint, keep_worktree = choice.keep }
  local closed, failure = client.try(session, 'session/close', params)
  if not failure then
    return notice.report(closed.message)
  end
  local now = client.try(session, 'session/close_check')
  if not now or now.fingerprint == check.fingerprint then
    flow.fail(failure)
  end
  return confirm_close(session, now)
end

---@param invocation thole.Invocation
function M.close(invocation)
  local session = invocation.text ~= '' and overview.find(invocation.text) or overview.current()
  confirm_close(session, client.call(session, 'session/close_check'))
end

---@param invocation thole.Invocation
function M.restore(invocation)
  local host, name = overview.split(invocation.text)
  ---@type { name?: string, id?: integer }
  local which = { name = name }
  if name == '' then
    local closed = overview.gather('session/closed')
    if #closed == 0 then
      flow.quit('there is no closed session to restore')
    end
    local session = flow.pick('Restore session', 'session', closed, function(each)
      return ('%s  (closed %s)'):format(label(each), require('thole.ui.time').ago(each.closed))
    end)
    host, which = session.host, { id = session.id }
  end
  local restored = client.call({ host = host }, 'session/restore', which)
  restored.host = host
  M.show(restored)
  report(restored, 'restored ' .. label(restored))
end

return M
