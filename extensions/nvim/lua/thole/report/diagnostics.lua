--- Reports the problems that Neovim shows in each open file.
local client = require('thole.client')

local M = {}

local stale = {} ---@type table<integer, true>

---@param buf integer
function M.changed(buf)
  stale[buf] = true
end

---@param uri_of fun(buf: integer): string? The URI of an open file.
function M.send(uri_of)
  -- If vim.diagnostic is not loaded, there are no diagnostics, and loading it would only cost time.
  for buf in pairs(package.loaded['vim.diagnostic'] and stale or {}) do
    local uri = uri_of(buf)
    if uri and vim.api.nvim_buf_is_valid(buf) then
      local found = vim.tbl_map(function(problem)
        return { line = problem.lnum, severity = problem.severity, message = problem.message }
      end, vim.diagnostic.get(buf))
      client.notify('thole/diagnostics', { uri = uri, diagnostics = found })
    end
  end
  stale = {}
end

return M
