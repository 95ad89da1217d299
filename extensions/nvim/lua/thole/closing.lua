--- Takes away what showed a session, once a close has removed its files. Unsaved buffers stay.
local client = require('thole.client')
local overview = require('thole.overview')
local windows = require('thole.ui.windows')

local M = {}

--- Neovim's own working directory under the name that it had, since it moves to the trash with a worktree.
local global_dir = ''

---@param session thole.Session
local function leave(session)
  ---@param path string
  ---@return boolean
  local function removed(path)
    return not session.host and vim.startswith(path .. '/', session.dir .. '/')
  end
  for _, tab in ipairs(vim.api.nvim_list_tabpages()) do
    local own, number = vim.t[tab].thole_session, vim.api.nvim_tabpage_get_number(tab)
    if own and overview.same(own, session) then
      if #vim.api.nvim_list_tabpages() == 1 then
        windows.tab(not session.host and { dir = session.project.dir } or nil)
      end
      vim.cmd.tabclose({ tostring(number), bang = true })
    elseif removed(vim.fn.haslocaldir(-1, number) == 1 and vim.fn.getcwd(-1, number) or global_dir) then
      vim.api.nvim_win_call(vim.api.nvim_tabpage_get_win(tab), function()
        vim.cmd.tcd({ session.project.dir, magic = { file = false } })
      end)
    end
  end
  for _, info in ipairs(vim.fn.getbufinfo()) do
    if info.changed == 0 and removed(info.name) then
      windows.delete(info.bufnr)
    end
  end
end

function M.start()
  local function note()
    global_dir = vim.fn.getcwd(-1, -1)
  end
  note()
  local group = vim.api.nvim_create_augroup('thole.closing', {})
  vim.api.nvim_create_autocmd('DirChanged', { group = group, pattern = 'global', callback = note })
  client.on('thole/event', function(event)
    if event.type == 'session.closed' and (event.host or vim.fn.isdirectory(event.data.dir) == 0) then
      leave(vim.tbl_extend('force', event.data, { host = event.host }))
    end
  end)
end

return M
