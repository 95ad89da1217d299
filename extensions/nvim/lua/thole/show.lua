--- Shows the files that agents share, and leaves the keyboard where it is.
local client = require('thole.client')
local config = require('thole.config')
local flow = require('thole.flow')
local notice = require('thole.ui.notice')

local M = {}

---@class thole.Shared
---@field uri string
---@field kind 'text'|'image'|'video'|'audio'|'html'|'pdf'|'other'
---@field line? integer
---@field note? string
---@field agent? string Absent when the user shared the file.

local namespace = vim.api.nvim_create_namespace('thole.show')
local last = { win = -1, buf = -1 }

--- A window for a shared file, other than the one that has the keyboard: one that shows the file,
--- else the one that still shows the last shared file, else a new one.
---@param buf integer
---@return integer
local function window_for(buf)
  local reusable
  for _, win in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    local shown = vim.api.nvim_win_get_buf(win)
    if win ~= vim.api.nvim_get_current_win() and shown == buf then
      return win
    elseif win ~= vim.api.nvim_get_current_win() and win == last.win and shown == last.buf then
      reusable = not vim.bo[shown].modified and win
    end
  end
  if reusable then
    vim.api.nvim_win_set_buf(reusable, buf)
  end
  local side = vim.o.columns / (vim.fn.winnr('$') + 1) >= 50 and 'left' or 'above'
  last = { buf = buf, win = reusable or require('thole.ui.windows').split(buf, side, false) }
  return last.win
end

---@param path string
---@param shared thole.Shared
local function show_text(path, shared)
  local buf = require('thole.buffers').load(path)
  vim.bo[buf].buflisted = true
  local win, line = window_for(buf), math.min(shared.line or 1, vim.api.nvim_buf_line_count(buf))
  vim.api.nvim_win_set_cursor(win, { line, 0 })
  vim.api.nvim_win_call(win, function()
    vim.fn.winrestview({ topline = math.max(line - math.floor(vim.api.nvim_win_get_height(win) / 2), 1) })
    pcall(vim.cmd.foldopen, { bang = true, range = { line } })
  end)
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  local note = shared.note and (shared.agent and shared.agent .. ': ' or '') .. shared.note
  vim.api.nvim_buf_set_extmark(buf, namespace, line - 1, 0, {
    line_hl_group = shared.line and 'TholeSharedLine',
    virt_lines = note and { { { note, 'TholeNote' } } },
  })
  vim.api.nvim_create_autocmd({ 'InsertEnter', 'BufHidden' }, {
    buffer = buf,
    once = true,
    callback = function()
      vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
    end,
  })
end

---@param shared thole.Shared
local function show(shared)
  local path, viewer = vim.uri_to_fname(shared.uri), config.get().viewer
  local note = shared.note and ': ' .. shared.note or ''
  if shared.kind == 'text' then
    show_text(path, shared)
  elseif viewer then
    viewer(path, shared.kind)
  elseif shared.kind ~= 'other' then -- The system might run a file of an unknown kind.
    local _, err = vim.ui.open(path)
    note = err and ' (no viewer found)' .. note or note
  end
  notice.info(('%s shared %s%s'):format(shared.agent or 'you', vim.fn.fnamemodify(path, ':~:.'), note))
end

--- Shows again one of the files that were shared in a session.
function M.pick()
  local session = require('thole.overview').current()
  local shares = vim.iter(client.list(client.call(session, 'share/list'))):rev():totable()
  if #shares == 0 then
    flow.quit(('nothing has been shared in %s'):format(session.name))
  end
  local share = flow.pick('Shared in ' .. session.name, 'share', shares, function(each)
    local about = ('%s, %s'):format(each.agent or 'you', require('thole.ui.time').ago(each.time))
    return ('%s  (%s)  %s'):format(vim.fs.basename(each.source), about, each.note or '')
  end)
  if share.host then -- Sharing it again brings it to this machine.
    return client.call(session, 'session/share', { path = share.path, line = share.line, note = share.note })
  end
  local live = share.kind == 'text' and not session.host and vim.fn.filereadable(share.source) == 1
  share.uri = vim.uri_from_fname(live and share.source or share.path)
  show(share)
end

function M.start()
  client.handle('thole/show', show)
end

return M
