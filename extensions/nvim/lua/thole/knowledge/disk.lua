--- Tells the language servers of files that have changed on disk without being open. On Linux, Neovim
--- watches none for them, so they would judge the open files against what an agent has long replaced.
local client = require('thole.client')
local overview = require('thole.overview')

local M = {}

local CREATED, CHANGED, DELETED = 1, 2, 3

--- By server and path, the state in which each file was last announced.
local announced = setmetatable({}, { __mode = 'k' }) ---@type table<vim.lsp.Client, table<string, string>>

---@param server vim.lsp.Client
---@param paths string[] Files that differ from the base. One that did before may have changed back.
local function tell(server, paths)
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

--- Brings the servers of some buffers up to date with their sessions' changes.
---@param bufs integer[]
function M.announce(bufs)
  local audiences = {} ---@type table<string, table<vim.lsp.Client, true>>
  for _, buf in ipairs(bufs) do
    local dir = (overview.owner(vim.api.nvim_buf_get_name(buf)) or {}).dir
    for _, server in ipairs(dir and vim.lsp.get_clients({ bufnr = buf }) or {}) do
      audiences[dir] = audiences[dir] or {}
      audiences[dir][server] = true
    end
  end
  for dir, audience in pairs(audiences) do
    local paths = {}
    for _, file in ipairs(client.list((client.try({ dir = dir }, 'session/changes') or {}).files)) do
      vim.list_extend(paths, { dir .. '/' .. file.path, file.old_path and dir .. '/' .. file.old_path })
    end
    for server in pairs(audience) do
      tell(server, paths)
    end
  end
end

return M
