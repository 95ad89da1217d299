-- Attaches a language server, inside Neovim, that knows two symbols and one problem.

---@param first integer
---@param last integer
---@return lsp.Range
local function lines(first, last)
  return { start = { line = first, character = 0 }, ['end'] = { line = last, character = 3 } }
end

local answers = {
  initialize = { capabilities = { documentSymbolProvider = true } },
  ['textDocument/documentSymbol'] = {
    { name = 'Outer', kind = 5, range = lines(0, 2), children = { { name = 'inner', kind = 6, range = lines(1, 1) } } },
  },
}

vim.lsp.start({
  name = 'outline',
  cmd = function(editor)
    return {
      request = function(method, _, done)
        vim.schedule(function()
          done(nil, answers[method])
        end)
        return true, 1
      end,
      notify = function(method)
        if method == 'initialized' then
          editor.notification('textDocument/publishDiagnostics', {
            uri = vim.uri_from_bufnr(0),
            diagnostics = { { range = lines(1, 1), severity = 2, message = 'two is too many' } },
          })
        end
        return true
      end,
      is_closing = function()
        return false
      end,
      terminate = function() end,
    }
  end,
})
