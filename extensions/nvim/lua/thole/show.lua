--- Shows the files that agents share, and leaves the keyboard where it is.
local client = require('thole.client')
local config = require('thole.config')
local notice = require('thole.ui.notice')

local M = {}

local namespace = vim.api.nvim_create_namespace('thole.show')
local last = { win = -1, buf = -1 }

--- Finds a window for a shared file, never the current one. It prefers a window that shows the file, then
--- the window of the last shared file, and otherwise opens a new one.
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
---@param shared thole.api.Shown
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

---@param shared thole.api.Shown
function M.show(shared)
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

function M.start()
  client.handle('thole/show', M.show)
  client.on('window/showMessage', function(params)
    notice.error(params.message)
  end)
end

return M
