--- Shows a session as a tab page whose working directory is the session's.
local client = require('thole.client')
local context = require('thole.context')
local panes = require('thole.panes')
local windows = require('thole.ui.windows')

local M = {}

--- Goes to the tab page of a session, if it has one.
---@param session thole.api.Session
---@return boolean found
local function go_to_tab(session)
  for _, tab in ipairs({ vim.api.nvim_get_current_tabpage(), unpack(vim.api.nvim_list_tabpages()) }) do
    if vim.api.nvim_tabpage_is_valid(tab) and not vim.t[tab].thole_review then
      local subject = context.of_tab(tab)
      local id = subject.session_id or (context.session_at(subject.path or '') or {}).id
      if subject.host == session.host and id == session.id and vim.api.nvim_tabpage_is_valid(tab) then
        vim.api.nvim_set_current_tabpage(tab)
        return true
      end
    end
  end
  return false
end

--- Goes to the tab page of a session, or opens one. If the dashboard was in view, a new tab page shows it
--- too.
---@param session thole.api.Session
---@return boolean made Whether the tab page is new.
function M.enter(session)
  local dashboard = require('thole.ui.page').visible('sessions')
  if go_to_tab(session) then
    return false
  end
  windows.tab(session)
  if dashboard then
    require('thole.dashboard').open()
    vim.cmd.wincmd('p')
  end
  return true
end

--- Goes to a session. A new tab page shows its agent, or else its folder. A remote session shows as a
--- Neovim that runs on its host.
---@param shown thole.api.SessionToShow
function M.show(shown)
  local session = shown.session
  local tab = vim.iter(shown.tabs):rfind(function(each)
    return each.id and (session.host and each.title == 'nvim' or not session.host and each.kind == 'agent')
  end)
  if session.host then
    tab = tab or client.call(session, 'pane/new', { command = { 'nvim' }, title = 'nvim' })
  end
  local made = M.enter(session)
  if tab and (made or session.host) then
    panes.show(session, tab)
  elseif made then
    vim.cmd.edit('.')
  else
    vim.api.nvim_set_current_win(windows.mains()[1] or 0)
  end
end

--- Brings a session to the front, as `thole DIR` asks.
---@param session thole.api.Session
function M.focus(session)
  require('thole.flow').run(go_to_tab, session)
  local pane = vim.env.TMUX_PANE
  if pane and vim.fn.executable('tmux') == 1 then
    vim.system({ 'tmux', 'select-window', '-t', pane, ';', 'select-pane', '-t', pane })
  end
end

return M
