--- Receives the daemon's questions for the language servers, and tracks which files the servers have yet to check.
local client = require('thole.client')

local M = {}

M.unchecked = {} ---@type table<string, true> The files that a server was sent and has not yet checked.
M.last_change = -math.huge -- When a server was last told of any change.

local changes = { ['textDocument/didOpen'] = true, ['textDocument/didChange'] = true }

function M.start()
  client.handle('thole/ping', function() end)
  for _, kind in ipairs({ 'problems', 'lookup' }) do
    client.handle('thole/' .. kind, function(question)
      return require('thole.knowledge.' .. kind).answer(question)
    end)
  end
  local group = vim.api.nvim_create_augroup('thole.knowledge', {})
  vim.api.nvim_create_autocmd('LspNotify', {
    group = group,
    callback = function(event)
      if changes[event.data.method] then
        M.last_change, M.unchecked[event.data.params.textDocument.uri] = vim.uv.now(), true
      elseif event.data.method == 'workspace/didChangeWatchedFiles' then
        M.last_change = vim.uv.now()
      end
    end,
  })
  vim.api.nvim_create_autocmd('DiagnosticChanged', {
    group = group,
    callback = function(event)
      if next(M.unchecked) and vim.api.nvim_buf_is_valid(event.buf) then
        M.unchecked[vim.uri_from_bufnr(event.buf)] = nil
      end
    end,
  })
end

return M
