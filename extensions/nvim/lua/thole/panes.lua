--- Shows the daemon's panes as terminal buffers that run `thole attach`.
local client = require('thole.client')
local config = require('thole.config')
local notice = require('thole.ui.notice')

local M = {}

---@class thole.Pane
---@field id integer
---@field title string
---@field state string
---@field session string
---@field exit_code? integer

local attached = {} ---@type table<integer, { pane: integer, pid: integer }>

--- The terminal buffers that show a pane.
---@return table<integer, { pane: integer, pid: integer }>
function M.attached()
  return attached
end

--- Notes a terminal that runs `thole attach`, which the user or a session file started.
---@param buf integer
local function adopt(buf)
  local pane = tonumber(vim.api.nvim_buf_get_name(buf):match('^term://.*thole attach (%d+)'))
  if pane and vim.b[buf].terminal_job_pid then
    attached[buf] = { pane = pane, pid = vim.b[buf].terminal_job_pid }
    vim.b[buf].thole_pane = pane
  end
end

--- Goes to the window for a pane: where the command's modifiers say, else one that shows a pane or
--- nothing, else a new one.
---@param buf integer
---@param mods? vim.api.keyset.cmd.mods
local function enter(buf, mods)
  local unused = vim.api.nvim_buf_get_name(0) == '' and vim.bo.buftype == '' and not vim.bo.modified
  local reusable = vim
    .iter({ vim.api.nvim_get_current_win(), unpack(vim.api.nvim_tabpage_list_wins(0)) })
    :find(function(win)
      return vim.b[vim.api.nvim_win_get_buf(win)].thole_pane ~= nil
    end)
  if mods and (mods.vertical or mods.horizontal or mods.split ~= '' or mods.tab ~= -1) then
    vim.cmd.split({ mods = mods })
  elseif vim.fn.bufwinid(buf) ~= -1 then
    vim.api.nvim_set_current_win(vim.fn.bufwinid(buf))
  elseif reusable then
    vim.api.nvim_set_current_win(reusable)
  elseif not unused then
    vim.api.nvim_open_win(buf, true, { split = config.get().split, win = -1 })
  end
  vim.api.nvim_win_set_buf(0, buf)
end

---@param name string
local function wipe_named(name)
  for _, buf in ipairs(vim.api.nvim_list_bufs()) do
    if vim.api.nvim_buf_get_name(buf) == name then
      vim.api.nvim_buf_delete(buf, { force = true })
    end
  end
end

--- Makes the current buffer a terminal that shows a pane. It goes when the pane ends, but stays to be
--- read after a failure.
---@param program string
---@param id integer
local function attach(program, id)
  local buf = vim.api.nvim_get_current_buf()
  ---@param pane thole.Pane
  local function close_unless_failed(pane)
    if pane.exit_code and pane.exit_code ~= 0 then
      notice.info(('pane %d ended with status %d'):format(id, pane.exit_code), vim.log.levels.WARN)
    elseif vim.api.nvim_buf_is_valid(buf) then
      vim.api.nvim_buf_delete(buf, { force = true })
    end
  end
  vim.fn.jobstart({ program, 'attach', tostring(id), '--no-detach-key' }, {
    term = true,
    on_exit = function(_, code)
      if code == 0 and vim.api.nvim_buf_is_loaded(buf) then
        client.call('pane/attach', { pane = id }, close_unless_failed)
      end
    end,
  })
  attached[buf] = { pane = id, pid = vim.b[buf].terminal_job_pid }
  vim.b[buf].thole_pane = id

  -- Under its given name, a session file would run `thole` without its arguments. Renaming leaves a
  -- buffer of that name behind.
  local given, name = vim.api.nvim_buf_get_name(buf), 'thole://pane-' .. id
  wipe_named(name)
  vim.api.nvim_buf_set_name(buf, name)
  wipe_named(given)
end

--- Shows a pane and gives it the keyboard.
---@param id integer
---@param mods? vim.api.keyset.cmd.mods
function M.show(id, mods)
  local program, missing = config.program()
  if not program then
    return notice.error(missing)
  end
  local buf = vim.iter(pairs(attached)):find(function(_, terminal)
    return terminal.pane == id
  end)
  enter(buf or vim.api.nvim_create_buf(true, false), mods)
  if not buf then
    attach(program, id)
  end
  vim.cmd.startinsert()
end

--- Starts a pane in the session of the working directory.
---@param command string[] Empty for the user's shell.
---@param mods? vim.api.keyset.cmd.mods
function M.new(command, mods)
  client.call('pane/new', { session = vim.fn.getcwd(), command = command }, function(pane)
    M.show(pane.id, mods)
  end)
end

--- Shows the pane with an id, or the one that the user picks.
---@param id? string
---@param mods? vim.api.keyset.cmd.mods
function M.open(id, mods)
  client.call('pane/list', {}, function(panes)
    ---@param pane thole.Pane?
    local function show(pane)
      if pane then
        M.show(pane.id, mods)
      end
    end
    if id then
      local pane = vim.iter(panes):find(function(listed)
        return tostring(listed.id) == id
      end)
      if not pane then
        notice.error(('there is no pane %s; :Thole open lists them'):format(id))
      end
      return show(pane)
    elseif #panes == 0 then
      return notice.info('there are no panes; :Thole new starts one')
    end
    vim.ui.select(panes, {
      prompt = 'Open pane',
      kind = 'thole.pane',
      format_item = function(pane)
        return ('%s  %s  (pane %d, %s)'):format(pane.session, pane.title, pane.id, pane.state)
      end,
    }, show)
  end)
end

function M.start()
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
