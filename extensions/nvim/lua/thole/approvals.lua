--- Shows the requests that wait for the user, and answers them on the user's command.
local client = require('thole.client')
local flow = require('thole.flow')
local notice = require('thole.ui.notice')

local M = {}

---@class thole.Request
---@field id string
---@field scope string
---@field agent string
---@field title string
---@field host? string
---@field session_id integer
---@field session string
---@field project string
---@field details string[]

---@alias thole.Verdict 'approve'|'deny'|'always'

local BAR_REQUESTS, BAR_DETAILS = 3, 3
--- For this long after a request has gone by itself, the user may still mean that one and not its successor.
local MISTAKABLE_MS = 15000

---@type table<thole.Verdict, { verb: string, done: string }>
local verdicts = {
  approve = { verb = 'Approve', done = 'approved' },
  deny = { verb = 'Deny', done = 'denied' },
  always = { verb = 'Always approve', done = 'approved for this project' },
}

local waiting = {} ---@type thole.Request[]
local before_command ---@type thole.Request[]? What was in view when the user began the present command.
local answered_here ---@type string?
local mistakable_until = 0

---@param request thole.Request
---@return string
local function heading(request)
  local place = request.session == request.project and request.session or request.project .. '/' .. request.session
  return ('[%s] %s'):format(request.host and request.host .. ':' .. place or place, request.title)
end

---@param width integer
---@return thole.Line[]
local function bar_lines(width)
  local lines, label, partial = {}, ' Thole ', #waiting > BAR_REQUESTS
  local indent = (' '):rep(#label + 1)
  ---@param text string
  ---@return string
  local function fit(text)
    local fitted, cut = notice.fit(text, math.max(width - #indent, 1))
    partial = partial or cut
    return fitted
  end
  for _, request in ipairs(vim.list_slice(waiting, 1, BAR_REQUESTS)) do
    table.insert(lines, { { label, 'TholeBarLabel' }, { ' ' }, { fit(heading(request)), 'TholeBarTitle' } })
    local room = #waiting == 1 and BAR_DETAILS or 1
    for _, detail in ipairs(vim.list_slice(request.details, 1, room)) do
      table.insert(lines, { { indent .. fit(detail) } })
    end
    partial = partial or #request.details > room
  end
  local hint = { { indent }, { ':Thole approve', 'TholeBarCommand' }, { '  ' }, { ':Thole deny', 'TholeBarCommand' } }
  if partial then
    local more = #waiting > BAR_REQUESTS and ('all %d requests'):format(#waiting) or 'the rest'
    vim.list_extend(hint, { { '  ' }, { ':Thole details', 'TholeBarCommand' }, { ' shows ' .. more } })
  elseif waiting[1].scope ~= 'confirm' then
    vim.list_extend(hint, { { '  ' }, { ':Thole always', 'TholeBarCommand' } })
  end
  table.insert(lines, hint)
  return lines
end

---@return string[]
local function page_lines()
  local lines = {}
  for _, request in ipairs(waiting) do
    table.insert(lines, heading(request))
    for _, detail in ipairs(request.details) do
      -- A script's newlines come as escapes. They stay in sight, since one may be part of a string.
      for i, line in ipairs(vim.split(detail:gsub('\\n', '%0\n'), '\n', { plain = true })) do
        table.insert(lines, (i == 1 and '  • ' or '    ') .. line)
      end
    end
    table.insert(lines, '')
  end
  return lines
end

---@param requests thole.Request[]
local function show(requests)
  if #requests + #waiting == 0 then
    return
  end
  for _, old in ipairs(waiting) do
    local stays = vim.iter(requests):any(function(request)
      return request.id == old.id
    end)
    if not stays and old.id ~= answered_here then
      mistakable_until = vim.uv.now() + MISTAKABLE_MS
    end
  end
  waiting = requests
  require('thole.ui.bar').show(#waiting > 0 and bar_lines or nil)
  -- The page stays open: closing it would move the keyboard.
  require('thole.ui.page').update('requests', #waiting > 0 and page_lines() or { 'No request is waiting.' })
  vim.api.nvim_exec_autocmds('User', { pattern = 'TholeApprovals', modeline = false })
  vim.cmd.redrawstatus({ bang = true })
end

---@return thole.Request[]
function M.waiting()
  return waiting
end

--- The requests that the user can mean: one that came while a command was being typed is not among them.
---@return thole.Request[]
function M.shown()
  return before_command or waiting
end

--- Answers one of the requests that the user saw, asking which if there are several, or if an approval
--- may be meant for one that has just gone.
---@param invocation thole.Invocation
---@param verdict thole.Verdict
function M.answer(invocation, verdict)
  local shown = invocation.requests
  if #shown == 0 then
    flow.quit(#waiting == 0 and 'no request is waiting' or 'the request has only just come: read it, then answer')
  end
  local certain = #shown == 1 and (verdict == 'deny' or vim.uv.now() >= mistakable_until)
  local request = certain and shown[1]
    or flow.pick(verdicts[verdict].verb .. ' which request?', 'request', shown, function(each)
      return heading(each) .. ': ' .. table.concat(each.details, '; ')
    end)
  local params = { id = request.id, approve = verdict ~= 'deny', always = verdict == 'always' }
  answered_here = request.id
  client.call({ host = request.host }, 'approval/answer', params)
  notice.info(verdicts[verdict].done .. ': ' .. heading(request))
end

--- Opens the whole text of the waiting requests.
function M.details()
  if #waiting == 0 then
    return notice.info('no request is waiting')
  end
  require('thole.ui.page').open({ name = 'requests', place = 'below', wrap = true }, page_lines())
end

function M.start()
  client.on('thole/approvals', function(params)
    show(params.requests)
  end)
  client.on('closed', function()
    show({})
  end)
  vim.api.nvim_create_autocmd({ 'CmdlineEnter', 'CmdlineLeave' }, {
    group = vim.api.nvim_create_augroup('thole.approvals', {}),
    pattern = ':',
    callback = function(event)
      if event.event == 'CmdlineEnter' then
        before_command = waiting
        return
      end
      -- The command runs after CmdlineLeave, and the next one may have been begun by then.
      vim.schedule(function()
        if vim.fn.getcmdtype() ~= ':' then
          before_command = nil
        end
      end)
    end,
  })
end

return M
