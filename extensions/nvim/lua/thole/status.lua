--- Shows the daemon's status view: the bar of waiting requests, the status line's text, and who needs the user.
local client = require('thole.client')
local notice = require('thole.ui.notice')

local M = {}

local BAR_REQUESTS, BAR_DETAILS = 3, 3
--- The least time between two `TholeOverview` events.
local OVERVIEW_MS = 150
--- The kinds of the daemon's events that fire `TholeOverview`.
local overview_events = { session = true, pane = true, tabs = true, server = true, host = true, trust = true }

local view = { rows = {} } ---@type thole.api.View
local requests = {} ---@type thole.api.Row[]
local before_command ---@type thole.api.Row[]? The requests on the screen when the user began to type a command.
local lost_request_at ---@type integer?
local overview_timer = assert(vim.uv.new_timer())

---@param width integer
---@return thole.Line[]
local function bar_lines(width)
  local lines, label, partial = {}, ' Thole ', #requests > BAR_REQUESTS
  local indent = (' '):rep(#label + 1)
  ---@param text string
  ---@return string
  local function fit(text)
    local fitted, cut = notice.fit(text, math.max(width - #indent, 1))
    partial = partial or cut
    return fitted
  end
  for _, request in ipairs(vim.list_slice(requests, 1, BAR_REQUESTS)) do
    table.insert(lines, { { label, 'TholeBarLabel' }, { ' ' }, { fit(request.label), 'TholeBarTitle' } })
    local details, room = request.children or {}, #requests == 1 and BAR_DETAILS or 1
    for _, detail in ipairs(vim.list_slice(details, 1, room)) do
      -- The bar covers the top of the windows, so each of several requests takes one line if it can.
      if #requests > 1 and not select(2, notice.fit(indent .. request.label .. '  ' .. detail.label, width)) then
        table.insert(lines[#lines], { '  ' .. detail.label })
      else
        table.insert(lines, { { indent .. fit(detail.label) } })
      end
    end
    partial = partial or #details > room
  end
  local offered, hint = {}, { { indent } }
  for _, request in ipairs(requests) do
    for _, action in ipairs(request.actions or {}) do
      offered[action:match('%a*$')] = true
    end
  end
  offered.details, offered.always = offered.details or partial, offered.always and not partial
  offered.terminal = offered.terminal and not offered.deny
  for _, name in ipairs({ 'approve', 'answer', 'deny', 'always', 'terminal', 'details' }) do
    if offered[name] then
      vim.list_extend(hint, { { #hint > 1 and '  ' or '' }, { ':Thole ' .. name, 'TholeBarCommand' } })
    end
  end
  if partial then
    table.insert(
      hint,
      { #requests > BAR_REQUESTS and (' shows all %d requests'):format(#requests) or ' shows the rest' }
    )
  end
  table.insert(lines, hint)
  return lines
end

---@param name string
local function fire(name)
  vim.api.nvim_exec_autocmds('User', { pattern = name, modeline = false })
end

local function overview_changed()
  if not overview_timer:is_active() then
    overview_timer:start(OVERVIEW_MS, 0, function()
      vim.schedule_wrap(fire)('TholeOverview')
    end)
  end
end

---@param new thole.api.View
local function show(new)
  local known, old_requests, old_text = {}, requests, M.text()
  for _, row in ipairs(view.rows) do
    known[row.id] = true
  end
  view, requests = new, {}
  local newcomer
  for _, row in ipairs(view.rows) do
    if row.subject.request then
      table.insert(requests, row)
    elseif not known[row.id] then
      newcomer = row.notice
    end
  end
  if newcomer and vim.fn.mode() ~= 'c' then
    notice.info(newcomer.text .. ' :Thole next goes there.')
  end
  if not vim.deep_equal(requests, old_requests) then
    require('thole.ui.bar').show(#requests > 0 and bar_lines or nil)
    fire('TholeApprovals')
  end
  if M.text() ~= old_text then
    vim.cmd.redrawstatus({ bang = true })
  end
  overview_changed()
end

--- The text for a status line.
---@return string
function M.text()
  return notice.plain(view.summary)
end

--- Returns the requests that the user saw, so that the daemon can tell which one the user means.
---@return { shown: string[], lost_request_at?: integer }
function M.seen()
  local shown = vim.tbl_map(function(row)
    return row.subject.request
  end, before_command or requests)
  return { shown = shown, lost_request_at = lost_request_at }
end

function M.start()
  client.on('thole/status', show)
  client.on('thole/event', function(event)
    if overview_events[event.type:match('%a*')] then
      overview_changed()
    end
  end)
  client.on('disconnected', function()
    if #requests > 0 then
      local seconds, microseconds = vim.uv.gettimeofday()
      lost_request_at = seconds * 1000 + math.floor(microseconds / 1000)
    end
    show({ rows = {} })
  end)
  vim.api.nvim_create_autocmd({ 'CmdlineEnter', 'CmdlineLeave' }, {
    group = vim.api.nvim_create_augroup('thole.status', {}),
    pattern = ':',
    callback = function(event)
      if event.event == 'CmdlineEnter' then
        before_command = requests
        return
      end
      -- The command runs after CmdlineLeave. By then the user may have begun to type the next one.
      vim.schedule(function()
        if vim.fn.getcmdtype() ~= ':' then
          before_command = nil
        end
      end)
    end,
  })
end

return M
