--- After a close has removed a session's files, this module closes the session's tab pages and buffers. Unsaved
--- buffers stay, and can still be written.
local client = require('thole.client')
local windows = require('thole.ui.windows')

local M = {}

--- The global working directory as it was last set. `getcwd()` would follow a worktree into the trash.
local global_dir = ''

--- The project's directory for each worktree that a close has removed.
local projects = {} ---@type table<string, string>

--- Whether the working directory is in a closed worktree. Its `.git` file then starts with `gitdir: closed`.
---@return boolean
local function in_trash()
  local link = vim.fs.find('.git', { upward = true, type = 'file' })[1]
  return link ~= nil and vim.startswith(vim.fn.readfile(link, '', 1)[1] or '', 'gitdir: closed')
end

--- Makes a buffer of a removed worktree save to its original path, where a restore will find the file.
---@param buf integer
local function prepare_write(buf)
  local path = vim.api.nvim_buf_get_name(buf)
  local removed, project = vim.iter(projects):find(function(dir)
    return vim.startswith(path, dir .. '/') and not vim.uv.fs_stat(dir .. '/.git')
  end)
  -- Neovim writes to the buffer's relative name, which leads into the trash if the plugin has missed the close.
  local misled = vim.fs.abspath(vim.fn.bufname(buf)) ~= path and in_trash()
  if misled then
    -- Changing to a directory above the file makes Neovim work out the relative name again.
    vim.fn.chdir('/')
    vim.schedule(function()
      vim.fn.chdir(project or vim.fs.abspath('~'))
    end)
  end
  if removed or misled then
    vim.fn.mkdir(vim.fs.dirname(path), 'p')
  end
end

---@param session thole.api.Session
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
    if own and own.id == session.id and own.host == session.host then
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
