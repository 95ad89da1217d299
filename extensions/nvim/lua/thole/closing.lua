--- Takes away what showed a session, once a close has removed its files. Unsaved buffers stay,
--- and can still be written.
local client = require('thole.client')
local overview = require('thole.overview')
local windows = require('thole.ui.windows')

local M = {}

--- Neovim's own working directory under the name that it had, since it moves to the trash with a worktree.
local global_dir = ''

--- The project's directory for each worktree that a close has removed.
local projects = {} ---@type table<string, string>

--- Whether Neovim's directory has gone to the trash with a worktree, by the line that a close leaves in `.git`.
---@return boolean
local function in_trash()
  local link = vim.fs.find('.git', { upward = true, type = 'file' })[1]
  return link ~= nil and vim.startswith(vim.fn.readfile(link, '', 1)[1] or '', 'gitdir: closed')
end

--- Lets a buffer of a removed worktree be written to its own path, from where a restore takes it in.
---@param buf integer
local function prepare_write(buf)
  local path = vim.api.nvim_buf_get_name(buf)
  local removed, project = vim.iter(projects):find(function(dir)
    return vim.startswith(path, dir .. '/') and not vim.uv.fs_stat(dir .. '/.git')
  end)
  -- Neovim writes to the buffer's short name, which follows the directory. It may not have heard of the close.
  local misled = vim.fs.abspath(vim.fn.bufname(buf)) ~= path and in_trash()
  if misled then
    -- The write needs a short name, which the buffer has only in a directory above its file.
    vim.fn.chdir('/')
    vim.schedule(function()
      vim.fn.chdir(project or vim.fs.abspath('~'))
    end)
  end
  if removed or misled then
    vim.fn.mkdir(vim.fs.dirname(path), 'p')
  end
end

---@param session thole.Session
local function leave(session)
  if not session.host and session.kind == 'worktree' then
    projects[session.dir] = session.project.dir
  end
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
  vim.api.nvim_create_autocmd('BufWritePre', {
    group = group,
    callback = function(event)
      prepare_write(event.buf)
    end,
  })
  client.on('thole/event', function(event)
    if event.type == 'session.closed' and (event.host or vim.fn.isdirectory(event.data.dir) == 0) then
      leave(vim.tbl_extend('force', event.data, { host = event.host }))
    end
  end)
end

return M
