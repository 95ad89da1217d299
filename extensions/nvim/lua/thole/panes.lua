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

--- The kinds of pane that the user reads and seldom types in. They share a window of their own.
local printing = { task = true, server = true, setup = true }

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
  require('thole.ui.tabline').use()
end

--- Tells a pane that its terminal has gained or lost the focus, as a terminal would. Neovim itself reports the focus
--- only when Terminal mode starts or ends. The pane takes the size of the terminal that gains the focus.
---@param buf integer
---@param focused boolean
local function report_focus(buf, focused)
  if attached[buf] and vim.b[buf].thole_reading then
    pcall(vim.api.nvim_chan_send, vim.bo[buf].channel, focused and '\27[I' or '\27[O') -- It may just have exited.
  end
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
---@param code integer The exit status of `thole attach`.
local function close_unless_failed(buf, pane, code)
  local name = M.on_host(pane.host, pane.id)
  -- Asking for the status would restart a daemon that is stopping, so wait for the event that reports it.
  flow.wait(2000, function()
    return statuses[name] ~= nil
  end)
  if not harmless[statuses[name] or 0] then
    notice.info(('pane %s ended with status %d'):format(name, statuses[name]), vim.log.levels.WARN)
  elseif statuses[name] or code == 0 then
    windows.delete(buf)
  end
end

--- Makes the current buffer a terminal that shows a pane.
---@param program string
---@param session thole.api.Session
---@param pane thole.api.Pane|thole.api.Tab
local function attach(program, session, pane)
  local buf, ref = vim.api.nvim_get_current_buf(), { id = pane.id, host = session.host }
  vim.b[buf].thole_printing = printing[pane.kind]
  vim.b[buf].thole_session = { id = session.id, host = session.host }
  vim.fn.jobstart({ program, 'attach', M.on_host(ref.host, ref.id), '--no-detach-key', '--exit-status' }, {
    term = true,
    cwd = vim.fn.isdirectory(vim.fn.getcwd()) == 0 and '/' or nil,
    on_exit = function(_, code)
      if pane.kind ~= 'task' and vim.api.nvim_buf_is_loaded(buf) then
        flow.run(close_unless_failed, buf, ref, code)
      end
    end,
  })
  note(buf, ref)

  -- With the default term:// name, a Vim session file would run `thole` without its arguments.
  local place = M.on_host(ref.host, session.name)
  windows.name(buf, ('thole://%s/%s-%d'):format(place, pane.title:match('%w+') or 'pane', pane.id))
end

--- Whether a window shows a pane's screen, and has not been scrolled back.
---@param win integer
---@return boolean
local function shows_screen(win)
  return attached[vim.api.nvim_win_get_buf(win)] ~= nil and vim.fn.line('w$', win) == vim.fn.line('$', win)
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
  local screens = vim.tbl_filter(shows_screen, vim.api.nvim_tabpage_list_wins(0))
  windows.enter(buf or vim.api.nvim_create_buf(true, false), function(other)
    return vim.b[other].thole_pane ~= nil and vim.b[other].thole_printing == printing[pane.kind]
  end, mods, printing[pane.kind] and 'below')
  -- The panes' windows may have shrunk. Neovim keeps a terminal's screen in view only while the cursor is on the last
  -- line.
  for _, win in ipairs(screens) do
    vim.api.nvim_win_set_cursor(win, { vim.fn.line('$', win), 0 })
  end
  if not buf then
    attach(program, session, pane)
  end
  vim.cmd.startinsert()
end

function M.start()
  client.on('thole/event', function(event)
    if event.type == 'pane.ended' then
      statuses[M.on_host(event.host, event.pane)] = event.data.exit_code
    elseif event.type == 'session.changed' then
      require('thole.ui.tabline').rename(event.host, event.data)
    end
  end)
  local group = vim.api.nvim_create_augroup('thole.panes', {})
  vim.api.nvim_create_autocmd({ 'BufEnter', 'FocusGained', 'BufLeave', 'FocusLost' }, {
    group = group,
    callback = function(event)
      report_focus(vim.api.nvim_get_current_buf(), event.event == 'BufEnter' or event.event == 'FocusGained')
    end,
  })
  -- `thole attach` asks for the terminal's colours once it has begun to read keys. Wait for that request, because an
  -- earlier focus report would be echoed as text.
  vim.api.nvim_create_autocmd('TermRequest', {
    group = group,
    callback = function(event)
      if attached[event.buf] and not vim.b[event.buf].thole_reading then
        vim.b[event.buf].thole_reading = true
        report_focus(event.buf, event.buf == vim.api.nvim_get_current_buf())
      end
    end,
  })
  vim.api.nvim_create_autocmd({ 'TermOpen', 'TermClose', 'BufWipeout' }, {
    group = group,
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
