--- Moves the review comments that older versions of the plugin kept in Neovim's state folder to the daemon.
local client = require('thole.client')
local notice = require('thole.ui.notice')

local M = {}

---@return string
local function folder()
  return vim.fn.stdpath('state') .. '/thole'
end

--- Whether any file of old comments is left to import.
---@return boolean
function M.pending()
  return vim.iter(vim.fs.dir(folder())):any(function(name)
    return name:match('^review%-.*%.json$') ~= nil
  end)
end

--- Reads a file's comments. Their ids are the same each time, so importing a file twice adds nothing.
---@param file string
---@return thole.api.Comment[]
local function read(file)
  local stored = vim.json.decode(vim.fn.readblob(file))
  assert(vim.islist(stored), 'it holds no list')
  for _, comment in ipairs(stored) do
    comment.id = 'nvim-' .. comment.id
  end
  return stored
end

--- Imports the files of some sessions. A file is deleted only once the daemon has its comments.
---@param sessions thole.api.Session[]
function M.run(sessions)
  local failures = {}
  for _, session in ipairs(sessions) do
    local file = ('%s/review-%s.json'):format(folder(), vim.fn.sha256(session.id .. session.dir):sub(1, 16))
    if vim.uv.fs_stat(file) and not client.problem() then
      local ok, stored = pcall(read, file)
      local failure = not ok and 'it is damaged' or select(2, client.try(session, 'comment/put', { comments = stored }))
      if failure then
        table.insert(failures, ('The review comments in %s were not imported: %s.'):format(file, failure))
      else
        vim.uv.fs_unlink(file)
      end
    end
  end
  if #failures > 0 then
    notice.error(table.concat(failures, '\n') .. '\nRepair or delete the file, and restart Neovim.')
  end
end

return M
