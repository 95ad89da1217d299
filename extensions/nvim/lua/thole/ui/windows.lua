--- Opens and closes windows so that a side bar stays at the left edge and keeps its width.
local M = {}

M.SIDE_WIDTH = 36

---@param win integer
---@return boolean
local function is_side(win)
  return vim.b[vim.api.nvim_win_get_buf(win)].thole_place == 'side'
end

--- The windows of this tab page that can show a file. The current and the previous window come first.
---@return integer[]
function M.mains()
  local all, seen = { vim.fn.win_getid(), vim.fn.win_getid(vim.fn.winnr('#')) }, { [0] = true }
  return vim.tbl_filter(function(win)
    local fresh = not seen[win]
    seen[win] = true
    if not fresh or vim.fn.win_gettype(win) ~= '' or vim.wo[win].winfixbuf then
      return false
    end
    return vim.b[vim.api.nvim_win_get_buf(win)].thole_place ~= 'below'
  end, vim.list_extend(all, vim.api.nvim_tabpage_list_wins(0)))
end

--- Opens a window along a whole edge.
---@param buf integer
---@param edge 'left'|'right'|'above'|'below'
---@param enter boolean
---@return integer
function M.split(buf, edge, enter)
  local side = vim.iter(vim.api.nvim_tabpage_list_wins(0)):find(is_side)
  local width = side and #M.mains() > 0 and vim.api.nvim_win_get_width(side) or M.SIDE_WIDTH
  local view = side and vim.api.nvim_win_call(side, vim.fn.winsaveview)
  local win = vim.api.nvim_open_win(buf, enter, { split = edge, win = -1 })
  vim.wo[win].winfixbuf, vim.wo[win].winfixwidth = false, false
  if side then
    vim.api.nvim_win_set_config(side, { split = 'left', win = -1, width = width })
    vim.api.nvim_win_call(side, function()
      vim.fn.winrestview(view)
    end)
  end
  return win
end

--- Whether a window shows nothing, as the first window does when Neovim is started without a file.
---@param win integer
---@return boolean
function M.unused(win)
  local buf = vim.api.nvim_win_get_buf(win)
  return vim.api.nvim_buf_get_name(buf) == '' and vim.bo[buf].buftype == '' and not vim.bo[buf].modified
end

--- Goes to a buffer. It prefers a window that shows the buffer, in any tab page. Next it reuses a window that
--- shows a similar buffer or nothing. Otherwise it opens a new window.
---@param buf integer
---@param alike fun(buf: integer): boolean Whether another buffer counts as similar.
---@param mods? vim.api.keyset.cmd.mods Modifiers such as `:tab`, which always make a new window.
---@param edge? 'below' Where a new window opens, instead of on the side that the user has chosen.
function M.enter(buf, alike, mods, edge)
  local mains = M.mains()
  local reusable = vim.iter(mains):find(function(win)
    return alike(vim.api.nvim_win_get_buf(win))
  end) or vim.iter(mains):find(M.unused)
  if mods and (mods.vertical or mods.horizontal or mods.split ~= '' or mods.tab ~= -1) then
    vim.cmd.split({ mods = mods })
  elseif vim.fn.bufwinid(buf) ~= -1 then
    vim.api.nvim_set_current_win(vim.fn.bufwinid(buf))
  elseif vim.fn.win_findbuf(buf)[1] then
    vim.api.nvim_set_current_win(vim.fn.win_findbuf(buf)[1])
  elseif reusable then
    vim.api.nvim_set_current_win(reusable)
  else
    local chosen = assert(require('thole.config').get().split, 'the split option has a default')
    M.split(buf, edge or chosen, true)
  end
  vim.api.nvim_win_set_buf(0, buf)
end

--- Opens an empty tab page for a session, with the session's directory as its working directory.
---@param session? thole.Target
function M.tab(session)
  vim.cmd.stopinsert()
  vim.cmd('$tabnew')
  vim.bo.bufhidden = 'wipe'
  vim.t.thole_session = session and session.id and { id = session.id, host = session.host, name = session.name }
  require('thole.ui.tabline').use()
  if session and not session.host then
    vim.cmd.tcd({ session.dir, magic = { file = false } })
  end
end

--- Names a buffer, and deletes any other buffer that has the name.
---@param buf integer
---@param name string
function M.name(buf, name)
  local given = vim.api.nvim_buf_get_name(buf)
  local function wipe(named)
    for _, other in ipairs(vim.api.nvim_list_bufs()) do
      if other ~= buf and named ~= '' and vim.api.nvim_buf_get_name(other) == named then
        vim.api.nvim_buf_delete(other, { force = true })
      end
    end
  end
  wipe(name)
  vim.api.nvim_buf_set_name(buf, name)
  wipe(given) -- Renaming leaves a buffer of the old name behind.
end

--- Deletes a buffer. If only the side bar would remain, the buffer's window stays open and becomes empty.
---@param buf integer
function M.delete(buf)
  local mains = M.mains()
  if #mains == 1 and vim.api.nvim_win_get_buf(mains[1]) == buf and vim.fn.winnr('$') > 1 then
    local empty = vim.api.nvim_create_buf(true, false)
    vim.bo[empty].bufhidden = 'wipe'
    vim.api.nvim_win_set_buf(mains[1], empty)
  end
  if vim.api.nvim_buf_is_valid(buf) then
    vim.api.nvim_buf_delete(buf, { force = true })
  end
end

return M
