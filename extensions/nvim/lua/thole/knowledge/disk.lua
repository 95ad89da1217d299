--- Tells the language servers about files that have changed on disk and are not open. On Linux, Neovim does
--- not watch files for the servers, so they would not notice an agent's edits.
local buffers = require('thole.buffers')
local client = require('thole.client')

local M = {}

local CREATED, CHANGED, DELETED = 1, 2, 3

--- By server and path, the state in which each file was last announced.
local announced = setmetatable({}, { __mode = 'k' }) ---@type table<vim.lsp.Client, table<string, string>>

---@param server vim.lsp.Client
---@param paths string[] Files that differ from the base commit. Files announced earlier are checked too.
local function tell(server, paths)
  -- A server reads a loaded file from its buffer and not from disk, even if the file was loaded only for an
  -- earlier question. So reload the buffers.
  vim.iter(vim.tbl_keys(server.attached_buffers)):each(buffers.reload)
  local known, changes = announced[server] or {}, {}
  announced[server] = known
  for _, path in ipairs(vim.list_extend(vim.tbl_keys(known), paths)) do
    local stat = vim.uv.fs_stat(path)
    local state = stat and ('%d.%d %d'):format(stat.mtime.sec, stat.mtime.nsec, stat.size) or 'gone'
    if state ~= known[path] and vim.fn.bufloaded(path) == 0 then
      local kind = not stat and DELETED or (known[path] or 'gone') == 'gone' and CREATED or CHANGED
      known[path] = state
      table.insert(changes, { uri = vim.uri_from_fname(path), type = kind })
    end
  end
  if #changes > 0 then
    server:notify('workspace/didChangeWatchedFiles', { changes = changes })
  end
end

--- Tells the buffers' language servers which files have changed in the buffers' sessions.
---@param bufs integer[]
function M.announce(bufs)
  local servers_by_dir = {} ---@type table<string, vim.lsp.Client[]>
  for _, buf in ipairs(bufs) do
    local servers = vim.lsp.get_clients({ bufnr = buf })
    local path = #servers > 0 and vim.api.nvim_buf_is_valid(buf) and vim.api.nvim_buf_get_name(buf)
    local dir = path and (client.try({}, 'session/at', { path = path }) or {}).dir
    if dir then
      servers_by_dir[dir] = vim.list_extend(servers_by_dir[dir] or {}, servers)
    end
  end
  for dir, servers in pairs(servers_by_dir) do
    local paths, told = {}, {}
    for _, file in ipairs((client.try({ dir = dir }, 'session/changes') or {}).files or {}) do
      vim.list_extend(paths, { dir .. '/' .. file.path, file.old_path and dir .. '/' .. file.old_path })
    end
    for _, server in ipairs(servers) do
      if not told[server] then
        told[server] = true
        tell(server, paths)
      end
    end
  end
end

return M
