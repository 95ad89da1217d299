--- Pushes what the user sees to the daemon. An event only marks a report as stale. The reports go out
--- together once Neovim has nothing else to do.
local client = require('thole.client')
local cursor = require('thole.report.cursor')
local diagnostics = require('thole.report.diagnostics')
local documents = require('thole.report.documents')
local prompt = require('thole.report.prompt')
local screen = require('thole.report.screen')
local selection = require('thole.report.selection')
local symbol = require('thole.report.symbol')
local unsaved = require('thole.report.unsaved')

local M = {}

--- While the user only types, how often the daemon is told that this editor is the one in use.
local TYPING_REPORT_MS = 500

local acted = 0 -- When the user last did something here, in Unix milliseconds.
local confirmed = 0
local screen_stale = true
local active = true
local suspended = false
local scheduled = false
local next_turn = assert(vim.uv.new_timer())

local function user_acted()
  local seconds, microseconds = vim.uv.gettimeofday()
  acted = seconds * 1000 + math.floor(microseconds / 1000)
end

---@param buf integer
local function text_changed(buf)
  prompt.cancel()
  cursor.outdate(buf)
  M.soon()
end

--- Sends everything that is stale now. Of a long text it sends only the next piece.
function M.flush()
  scheduled = false
  if not client.ready() then
    return
  end
  cursor.note(acted)
  if screen_stale then
    screen_stale = false
    client.report_folders()
    screen.send(documents.survey(text_changed), acted, active, suspended)
  end
  if documents.send(cursor.buffer()) then
    -- A timer, unlike vim.schedule, lets Neovim handle keys and redraw between two pieces.
    next_turn:start(1, 0, M.soon)
  end
  cursor.send(M.soon)
  diagnostics.send(documents.uri)
end

--- Asks for a flush. It is safe in any callback.
function M.soon()
  if not scheduled then
    scheduled = true
    vim.schedule(M.flush)
  end
end

local function screen_changed()
  prompt.cancel()
  screen_stale = true
  M.soon()
end

local function report_before_waiting()
  screen_stale = true
  M.flush()
  prompt.watch()
end

local function confirm_use()
  confirmed = acted
  cursor.confirm(acted)
  M.soon()
end

function M.start()
  local group = vim.api.nvim_create_augroup('thole.report', {})
  ---@param events string|string[]
  ---@param callback fun(event: vim.api.keyset.create_autocmd.callback_args)
  ---@param pattern? string|string[]
  local function on(events, callback, pattern)
    vim.api.nvim_create_autocmd(events, { group = group, callback = callback, pattern = pattern })
  end

  on({ 'BufAdd', 'BufDelete', 'BufWipeout', 'BufReadPost', 'BufFilePost', 'BufWritePost', 'FileType' }, screen_changed)
  on({ 'BufEnter', 'BufWinEnter', 'WinEnter', 'WinClosed', 'TabEnter', 'DirChanged' }, screen_changed)
  on({ 'BufModifiedSet', 'TermOpen', 'TermClose' }, screen_changed)
  on('OptionSet', screen_changed, { 'buftype', 'buflisted', 'modified' })
  on({ 'FocusGained', 'VimResume' }, function()
    active, suspended = true, false
    user_acted()
    confirm_use()
    screen_changed()
  end)
  on({ 'FocusLost', 'VimSuspend' }, function(event)
    active, screen_stale = false, true
    suspended = suspended or (event.event == 'VimSuspend' and prompt.all_reported())
    M.flush()
  end)
  -- Note the cursor's place at once, because keys that were typed ahead may move to another window before a flush.
  on({ 'CursorMoved', 'CursorMovedI' }, function()
    cursor.note(acted)
    M.soon()
  end)
  on('ModeChanged', function(event)
    if selection.follow_mode(event.match) then
      cursor.note(acted)
      M.soon()
    end
  end)
  -- A command may end at "Press ENTER", where no scheduled callback runs, so report before the command.
  on('CmdlineEnter', M.flush, ':')
  on('CmdlineLeave', report_before_waiting, ':')
  on('BufWritePost', function()
    -- A hidden buffer is written in a temporary window, which is not what the user sees.
    if vim.fn.win_gettype() ~= 'autocmd' then
      report_before_waiting()
    end
  end)
  on({ 'LspAttach', 'BufUnload' }, function(event)
    symbol.forget(event.buf)
    M.soon()
  end)
  on('DiagnosticChanged', function(event)
    diagnostics.changed(event.buf)
    M.soon()
  end)
  vim.on_key(function(_, typed)
    prompt.cancel()
    if typed ~= '' then
      user_acted()
      if acted - confirmed > TYPING_REPORT_MS then
        confirm_use()
      end
    end
  end)

  unsaved.start()
  user_acted()
  client.on('opened', function()
    documents.reset()
    screen.reset()
    cursor.reset()
    screen_changed()
  end)
end

return M
