--- Shows the daemon's panes as terminal buffers that run `thole attach`.
local client = require('thole.client')
local config = require('thole.config')
local flow = require('thole.flow')
local notice = require('thole.ui.notice')
local overview = require('thole.overview')
local windows = require('thole.ui.windows')

local M = {}

---@alias thole.PaneRef { id: integer, host?: string }
---@alias thole.Terminal { pane: integer, host?: string, pid: integer }

---@class thole.Pane
---@field id integer
---@field host? string
---@field kind string
---@field title string
---@field state string
---@field session_id integer
---@field session string

--- The statuses of a program that has finished, or that Thole has ended, as on closing its session.
local harmless = { [0] = true, [129] = true, [143] = true }

local statuses = {} ---@type table<string, integer> How each pane has ended.
local attached = {} ---@type table<integer, thole.Terminal>

--- The terminal buffers that show a pane.
---@return table<integer, thole.Terminal>
function M.attached()
  return attached
end

--- The live panes of every host.
---@return thole.Pane[]
function M.all()
  local panes = {}
  for _, session in ipairs(overview.sessions()) do
    for _, tab in ipairs(session.tabs) do
      local place = { host = session.host, session_id = session.id, session = session.name }
      panes[#panes + 1] = tab.id and vim.tbl_extend('keep', tab, place)
    end
  end
  return panes
end

---@param buf integer
---@param pane thole.PaneRef
local function note(buf, pane)
  attached[buf] = { pane = pane.id, host = pane.host, pid = vim.b[buf].terminal_job_pid }
  vim.b[buf].thole_pane = pane.id
end

--- Notes a terminal that runs `thole attach`, which the user or a session file started.
---@param buf integer
local function adopt(buf)
  local host, id = vim.api.nvim_buf_get_name(buf):match('^term://.*thole attach (%S-):?(%d+)%f[^%w:]')
  if id and vim.b[buf].terminal_job_pid then
    note(buf, { id = assert(tonumber(id)), host = host ~= '' and host or nil })
  end
end

--- A pane's buffer goes when the pane ends, but stays to be read after a failure, and so does a task's.
---@param buf integer
---@param pane thole.PaneRef
local function close_unless_failed(buf, pane)
  local name = overview.on(pane.host, pane.id)
  -- The event is awaited, since a call would start a daemon that is being stopped.
  flow.wait(2000, function()
    return statuses[name] ~= nil
  end)
  if not harmless[statuses[name] or 0] then
    notice.info(('pane %s ended with status %d'):format(name, statuses[name]), vim.log.levels.WARN)
  else
    windows.delete(buf)
  end
end

--- Makes the current buffer a terminal that shows a pane.
---@param program string
---@param pane thole.Pane
---@param session thole.Session
local function attach(program, pane, session)
  local buf = vim.api.nvim_get_current_buf()
  vim.b[buf].thole_session = overview.bare(session)
  vim.fn.jobstart({ program, 'attach', overview.on(pane.host, pane.id), '--no-detach-key' }, {
    term = true,
    cwd = vim.fn.isdirectory(vim.fn.getcwd()) == 0 and '/' or nil,
    on_exit = function(_, code)
      if code == 0 and pane.kind ~= 'task' and vim.api.nvim_buf_is_loaded(buf) then
        flow.run(close_unless_failed, buf, pane)
      end
    end,
  })
  note(buf, pane)

  -- Under its given name, a session file would run `thole` without its arguments.
  local place = overview.on(pane.host, session.name)
  windows.name(buf, ('thole://%s/%s-%d'):format(place, pane.title:match('%w+') or 'pane', pane.id))
end

--- Shows a pane and gives it the keyboard.
---@param ref thole.PaneRef
---@param mods? vim.api.keyset.cmd.mods
function M.show(ref, mods)
  local function showing()
    return vim.iter(pairs(attached)):find(function(_, terminal)
      return terminal.pane == ref.id and terminal.host == ref.host
    end)
  end
  local program, missing = config.program()
  if not program then
    return notice.error(missing)
  end
  local pane, session
  if not showing() then
    pane = client.call({ host = ref.host }, 'pane/attach', { pane = ref.id })
    pane.host = ref.host
    -- The overview may not have told of a new session yet.
    flow.wait(2000, function()
      session = overview.session(ref.host, pane.session_id)
      return session ~= nil
    end)
    session = session or flow.quit(('the session of pane %d is closed'):format(ref.id))
  end
  local buf = showing()
  windows.enter(buf or vim.api.nvim_create_buf(true, false), function(other)
    return vim.b[other].thole_pane ~= nil
  end, mods)
  if not buf then
    attach(program, pane, session)
  end
  vim.cmd.startinsert()
end

---@param invocation thole.Invocation
function M.new(invocation)
  local session = overview.current()
  local pane = client.call(session, 'pane/new', { command = invocation.args })
  M.show({ id = pane.id, host = session.host }, invocation.mods)
end

--- The pane with an id, or the one that the user picks.
---@param prompt string
---@param ref? string
---@return thole.Pane
local function choose(prompt, ref)
  if ref then
    local host, id = overview.split(ref)
    if not id:match('^%d+$') then
      flow.quit(('there is no pane %s; :Thole open lists them'):format(ref))
    end
    return vim.tbl_extend(
      'force',
      client.call({ host = host }, 'pane/attach', { pane = tonumber(id) }),
      { host = host }
    )
  end
  local panes = client.list(client.call({}, 'pane/list'))
  if #panes == 0 then
    flow.quit('there are no panes; :Thole new starts one')
  end
  return flow.pick(prompt, 'pane', panes, function(pane)
    return ('%s  %s  (pane %d, %s)'):format(overview.on(pane.host, pane.session), pane.title, pane.id, pane.state)
  end)
end

---@param invocation thole.Invocation
function M.open(invocation)
  M.show(choose('Open pane', invocation.args[1]), invocation.mods)
end

---@param invocation thole.Invocation
function M.kill(invocation)
  local pane = choose('End pane', invocation.args[1])
  if
    flow.pick(('End %s, with all that it runs?'):format(pane.title), 'confirm', { 'End it', 'Cancel' }) ~= 'Cancel'
  then
    local killed = client.call({ host = pane.host }, 'pane/kill', { pane = pane.id })
    if killed.message then
      notice.report(killed.message)
    end
  end
end

function M.start()
  client.on('thole/event', function(event)
    if event.type == 'pane.ended' then
      statuses[overview.on(event.host, event.pane)] = event.data.exit_code
    end
  end)
  vim.api.nvim_create_autocmd({ 'TermOpen', 'TermClose', 'BufWipeout' }, {
    group = vim.api.nvim_create_augroup('thole.panes', {}),
    callback = function(event)
      if event.event == 'TermOpen' then
        adopt(event.buf)
      else
        attached[event.buf] = nil
      end
    end,
  })
  vim.iter(vim.api.nvim_list_bufs()):each(adopt)
end

return M
