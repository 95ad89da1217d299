--- Labels the tab pages for a user who has no 'tabline'. Neovim's default labels would shorten `thole://fix/codex-1` to
--- `t//f/codex-1`.
local notice = require('thole.ui.notice')

local M = {}

---@param tab integer
---@return string
local function label(tab)
  local buf = vim.api.nvim_win_get_buf(vim.api.nvim_tabpage_get_win(tab))
  local name = vim.api.nvim_buf_get_name(buf)
  local session, tail = vim.t[tab].thole_session, name:gsub('/+$', ''):match('[^/]*$')
  local text = tail == '' and '[No Name]' or tail
  local place = session and session.name or vim.b[buf].thole_pane and name:match('^thole://(.+)/')
  local modified = vim.iter(vim.api.nvim_tabpage_list_wins(tab)):any(function(win)
    return vim.bo[vim.api.nvim_win_get_buf(win)].modified
  end)
  return (modified and '+ ' or '') .. (place and place ~= text and place .. ' · ' or '') .. text
end

--- The value of 'tabline'.
---@return string
function M.draw()
  local tabs, line = vim.api.nvim_list_tabpages(), ''
  local width = math.max(math.floor(vim.o.columns / #tabs) - 2, 6)
  for number, tab in ipairs(tabs) do
    local group = tab == vim.api.nvim_get_current_tabpage() and 'TabLineSel' or 'TabLine'
    local text = notice.fit(vim.fn.strtrans(label(tab)), width):gsub('%%', '%%%%')
    line = line .. ('%%#%s#%%%dT %s '):format(group, number, text)
  end
  return line .. '%#TabLineFill#%T'
end

--- Gives a session's tab pages its new name.
---@param host string?
---@param session thole.api.Session
function M.rename(host, session)
  for _, tab in ipairs(vim.api.nvim_list_tabpages()) do
    local shown = vim.t[tab].thole_session
    if shown and shown.id == session.id and shown.host == host and shown.name ~= session.name then
      vim.t[tab].thole_session = { id = session.id, host = host, name = session.name }
      vim.cmd.redrawtabline()
    end
  end
end

--- Sets 'tabline' to these labels, unless the user or another plugin has set it.
function M.use()
  if vim.o.tabline == '' then
    vim.o.tabline = "%!v:lua.require'thole.ui.tabline'.draw()"
  end
end

return M
