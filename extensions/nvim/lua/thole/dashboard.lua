--- The side bar with the tree of hosts, projects, sessions and tabs.
local approvals = require('thole.approvals')
local client = require('thole.client')
local flow = require('thole.flow')
local notice = require('thole.ui.notice')
local overview = require('thole.overview')
local page = require('thole.ui.page')
local servers = require('thole.servers')

local M = {}

local NAME = 'sessions'

local states = {
  attention = { mark = '●', group = 'TholeAttention', word = 'needs you' },
  busy = { mark = '◐', group = 'TholeBusy', word = 'busy' },
  idle = { mark = '○', group = 'TholeDim', word = '' },
}
local server_groups = { running = 'TholeOk', starting = 'TholeBusy', exited = 'TholeFailed', stopped = 'TholeDim' }

local folded = {} ---@type table<string, true>

---@class thole.Tree
---@field rows (string|thole.Row)[]
---@field width integer
---@field current? thole.Session That of the tab page.

---@param tree thole.Tree
---@param id string
---@param item table
---@param left thole.Line
---@param right thole.Line
local function add(tree, id, item, left, right)
  if folded[id] then
    table.insert(left, { ' …', 'TholeDim' })
  end
  table.insert(tree.rows, { id = id, item = item, line = page.spread(tree.width, left, right) })
end

--- Adds what is in a session. Only the current one lists the servers that are stopped.
---@param tree thole.Tree
---@param session thole.Session
---@param id string
---@param requests thole.Request[]
local function add_content(tree, session, id, requests)
  local function child(key, item, mark, title, right)
    item.session, item.fold = session, id
    add(tree, id .. '/' .. key, item, { { '     ' .. mark[1] .. ' ', mark[2] }, { title } }, { right })
  end
  for _, request in ipairs(requests) do
    child(request.id, { request = request }, { '?', 'TholeAttention' }, request.agent, { 'asks', 'TholeAttention' })
  end
  for _, tab in ipairs(session.tabs) do
    local state = states[tab.state] or states.idle
    if tab.kind == 'browser' then
      child('page', { tab = tab }, { '◇', 'TholeDim' }, tab.title, { 'page', 'TholeDim' })
    elseif tab.kind ~= 'server' then
      local right = state.word == '' and { tab.id and tab.kind or 'outside', 'TholeDim' } or { state.word, state.group }
      child(tab.id or tab.title, { tab = tab }, { state.mark, state.group }, tab.title, right)
    end
  end
  for _, server in ipairs(client.list(session.servers)) do
    local group, stopped = server_groups[server.state], server.state == 'stopped'
    if not stopped or session == tree.current then
      local mark = { stopped and '▹' or '▸', group }
      child('server ' .. server.name, { server = server }, mark, server.name, { servers.summary(server), group })
    end
  end
end

---@param tree thole.Tree
---@param session thole.Session
local function add_session(tree, session)
  local id = overview.on(session.host, session.id)
  local requests = vim.tbl_filter(function(request)
    return request.host == session.host and request.session_id == session.id
  end, approvals.waiting())
  local state = #requests > 0 and states.attention or states[session.state] or states.idle
  local left =
    { { '   ' .. state.mark .. ' ', state.group }, { session.name, session == tree.current and 'TholeCurrent' or nil } }
  left[3] = session.branch and session.branch ~= session.name and { ' ' .. session.branch, 'TholeDim' } or nil
  local lines = session.lines
  add(tree, id, { session = session, fold = id }, left, lines and lines.files > 0 and page.changes(lines) or {})
  if not folded[id] then
    add_content(tree, session, id, requests)
  end
end

---@param tree thole.Tree
---@param host? string
---@return boolean any
local function add_projects(tree, host)
  local before = #tree.rows
  for _, project in ipairs(overview.projects()) do
    if project.host == host then
      local id = overview.on(host, project.dir)
      local item = { project = project, session = project.sessions[1], fold = id }
      add(
        tree,
        id,
        item,
        { { ' ' .. project.name, 'TholeTitle' } },
        { { project.trusted and '' or 'untrusted', 'TholeDim' } }
      )
      for _, session in ipairs(folded[id] and {} or project.sessions) do
        add_session(tree, session)
      end
      table.insert(tree.rows, '')
    end
  end
  return #tree.rows > before
end

--- Adds a few dim lines.
---@param tree thole.Tree
---@param text string
---@param item? table
local function add_note(tree, text, item)
  for _, line in ipairs(vim.list_slice(notice.wrap(text, tree.width - 2), 1, 3)) do
    table.insert(tree.rows, { item = item, line = { { ' ' .. line, 'TholeDim' } } })
  end
  table.insert(tree.rows, '')
end

---@param width integer
---@return (string|thole.Row)[]
local function rows(width)
  ---@type thole.Tree
  local tree = {
    width = width,
    rows = { { line = page.spread(width, { { ' Thole', 'TholeTitle' } }, overview.summary()) }, '' },
    current = overview.of_tab(vim.api.nvim_get_current_tabpage()),
  }
  if client.problem() then
    add_note(tree, 'Not connected: ' .. client.problem())
    return vim.list_extend(tree.rows, { page.hint('Enter connect', 'q close') })
  elseif not add_projects(tree) then
    add_note(tree, 'No session is open on this machine. Start an agent to open one.')
  end
  for _, host in ipairs(overview.hosts()) do
    local state = host.online and { 'online', 'TholeOk' } or { 'offline', 'TholeFailed' }
    local name = notice.fit(host.name, math.max(width - 16, 4))
    local rule = ('─'):rep(width - vim.api.nvim_strwidth(name) - #state[1] - 7)
    local left = { { ' ─ ', 'TholeDim' }, { name, 'TholeHost' }, { ' ' .. rule, 'TholeDim' } }
    add(tree, 'host ' .. host.name, { host = host }, left, { state })
    if not add_projects(tree, host.name) then
      add_note(
        tree,
        host.online and 'Enter opens a folder there.' or (host.error or 'Connecting…'):match('[^\n]*$'),
        { host = host }
      )
    end
  end
  return vim.list_extend(tree.rows, { page.hint('A new session', 'a agent', 'g? keys') })
end

local function draw()
  if page.visible(NAME) then
    page.update(NAME, rows(page.width(NAME)))
  end
end

---@param item table
local function activate(item)
  local session, tab = item.session, item.tab
  if client.problem() then
    client.call({}, 'overview/refresh')
  elseif item.host and item.host.online then
    require('thole.sessions').open_folder(item.host.name)
  elseif item.host then
    flow.fail(('%s is offline: %s'):format(item.host.name, item.host.error or 'connecting'))
  elseif item.request then
    approvals.details()
  elseif item.server then
    servers.show_log(session, item.server.name)
  elseif tab and tab.kind == 'browser' then
    vim.cmd('Thole browser')
  elseif tab then
    overview.visit({ host = session.host, session_id = session.id, pane = tab.id, title = tab.title })
  elseif session then
    require('thole.sessions').show(session)
  end
end

---@param item table
local function finish(item)
  if item.host then
    flow.quit(':Thole host remove removes a host')
  elseif item.server then
    vim.cmd('Thole server stop')
  elseif item.request then
    flow.quit(':Thole deny denies a request')
  elseif item.tab and item.tab.kind == 'browser' then
    client.call(item.session, 'browser/close')
  elseif item.tab then
    return item.tab.id and vim.cmd('Thole kill ' .. overview.on(item.session.host, item.tab.id))
  elseif item.session and not item.project then
    vim.cmd('Thole session close')
  end
end

---@return table<string, thole.Key>
local function keys()
  local all = {
    ['<CR>'] = page.key('Open', activate),
    X = page.key('Close, end or stop', finish),
    ['<Tab>'] = page.key('Fold or unfold', function(item)
      if item.fold then
        folded[item.fold] = not folded[item.fold] or nil
        page.go(NAME, item.fold)
        draw()
      end
    end),
  }
  -- stylua: ignore
  local commands = {
    A = 'session new', r = 'session rename', u = 'session restore', a = 'agent', t = 'new', d = 'review', b = 'browser',
    s = 'server restart', ['!'] = 'task', R = 'runs', S = 'shared', T = 'trust', C = 'consent',
  }
  for lhs, name in pairs(commands) do
    local command = vim.iter(require('thole.catalog')):find(function(each)
      return each.name == name
    end)
    all[lhs] = page.key(command.title, function(item)
      -- With no session in the row, the command would take one of this machine.
      if item.host and name ~= 'session restore' then
        flow.quit(('choose a session first; Enter opens a folder on %s'):format(item.host.name))
      end
      vim.cmd('Thole ' .. name)
    end)
  end
  return all
end

--- Opens the side bar and goes to it.
function M.open()
  local fresh, shown = not page.buffer(NAME), page.visible(NAME)
  page.open({ name = NAME, place = 'side', keys = keys() })
  draw()
  local current = overview.of_tab(vim.api.nvim_get_current_tabpage())
  if not shown then
    vim.api.nvim_win_set_cursor(0, { 3, 0 })
    page.go(NAME, current and overview.on(current.host, current.id) or '')
  end
  if fresh then
    overview.want_details()
  end
end

--- Goes to the side bar, or from there closes it.
function M.toggle()
  if page.buffer(NAME) == vim.api.nvim_get_current_buf() then
    page.close(NAME)
  else
    M.open()
  end
end

local group = vim.api.nvim_create_augroup('thole.dashboard', {})
vim.api.nvim_create_autocmd('User', { group = group, pattern = { 'TholeOverview', 'TholeApprovals' }, callback = draw })
vim.api.nvim_create_autocmd(
  { 'TabEnter', 'DirChanged', 'WinResized' },
  { group = group, callback = vim.schedule_wrap(draw) }
)

return M
