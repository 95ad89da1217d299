--- Shows the daemon's panes as terminal buffers that run `thole attach`.
local client = require('thole.client')
local config = require('thole.config')
local flow = require('thole.flow')
local notice = require('thole.ui.notice')
local windows = require('thole.ui.windows')

local M = {}

---@alias thole.PaneRef { id: integer, host?: string }
---@alias thole.Terminal { pane: integer, host?: string, pid: integer }

--- The exit statuses of a program that succeeded, or that Thole ended with SIGHUP or SIGTERM.
local harmless = { [0] = true, [129] = true, [143] = true }

local statuses = {} ---@type table<string, integer> The exit status of each pane that has ended.
local attached = {} ---@type table<integer, thole.Terminal>

--- The terminal buffers that show a pane.
---@return table<integer, thole.Terminal>
function M.attached()
  return attached
end

--- Writes a name on a host as the command line takes it: `HOST:NAME`, or `NAME` for this machine.
---@param host string?
---@param name string|integer
---@return string
function M.on_host(host, name)
  return host and host .. ':' .. name or tostring(name)
end

---@param buf integer
---@param pane thole.PaneRef
local function note(buf, pane)
  attached[buf] = { pane = pane.id, host = pane.host, pid = vim.b[buf].terminal_job_pid }
  vim.b[buf].thole_pane = pane.id
end

--- Treats a terminal as a pane's if the user, or a Vim session file, has started `thole attach` in it.
---@param buf integer
local function adopt(buf)
  local host, id = vim.api.nvim_buf_get_name(buf):match('^term://.*thole attach (%S-):?(%d+)%f[^%w:]')
  if id and vim.b[buf].terminal_job_pid then
    note(buf, { id = assert(tonumber(id)), host = host ~= '' and host or nil })
  end
end

--- Deletes the buffer of a pane that has ended. After a failure the buffer stays, so that the user can read it.
---@param buf integer
---@param pane thole.PaneRef
local function close_unless_failed(buf, pane)
  local name = M.on_host(pane.host, pane.id)
  -- Asking for the status would restart a daemon that is stopping, so wait for the event that reports it.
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
---@param session thole.api.Session
---@param pane thole.api.Pane|thole.api.Tab
local function attach(program, session, pane)
  local buf, ref = vim.api.nvim_get_current_buf(), { id = pane.id, host = session.host }
  vim.b[buf].thole_session = { id = session.id, host = session.host }
  vim.fn.jobstart({ program, 'attach', M.on_host(ref.host, ref.id), '--no-detach-key' }, {
    term = true,
    cwd = vim.fn.isdirectory(vim.fn.getcwd()) == 0 and '/' or nil,
    on_exit = function(_, code)
      if code == 0 and pane.kind ~= 'task' and vim.api.nvim_buf_is_loaded(buf) then
        flow.run(close_unless_failed, buf, ref)
      end
    end,
  })
  note(buf, ref)

  -- With the default term:// name, a Vim session file would run `thole` without its arguments.
  local place = M.on_host(ref.host, session.name)
  windows.name(buf, ('thole://%s/%s-%d'):format(place, pane.title:match('%w+') or 'pane', pane.id))
end

--- Shows a pane and gives it the keyboard.
---@param session thole.api.Session
---@param pane thole.api.Pane|thole.api.Tab
---@param mods? vim.api.keyset.cmd.mods
function M.show(session, pane, mods)
  local program, missing = config.program()
  if not program then
    return notice.error(missing)
  end
  local buf = vim.iter(pairs(attached)):find(function(_, terminal)
    return terminal.pane == pane.id and terminal.host == session.host
  end)
  windows.enter(buf or vim.api.nvim_create_buf(true, false), function(other)
    return vim.b[other].thole_pane ~= nil
  end, mods)
  if not buf then
    attach(program, session, pane)
  end
  vim.cmd.startinsert()
end

function M.start()
  client.on('thole/event', function(event)
    if event.type == 'pane.ended' then
      statuses[M.on_host(event.host, event.pane)] = event.data.exit_code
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
