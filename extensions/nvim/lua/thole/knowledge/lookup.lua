--- Answers `thole/lookup`: locations, a hover text or symbols.
local servers = require('thole.knowledge.servers')

local M = {}

--- Converts a server's answer to plain locations with UTF-16 columns, which the daemon expects.
---@param result lsp.Location|lsp.Location[]|lsp.LocationLink[]
---@param encoding 'utf-8'|'utf-16'|'utf-32'
---@return lsp.Location[]
local function locations(result, encoding)
  local found = vim.islist(result) and result or { result }
  if encoding == 'utf-16' then
    return vim.tbl_map(function(at)
      return { uri = at.targetUri or at.uri, range = at.targetSelectionRange or at.range }
    end, found)
  end
  return vim.tbl_map(function(item)
    local start = { line = item.lnum - 1, character = vim.str_utfindex(item.text, 'utf-16', item.col - 1, false) }
    return { uri = vim.uri_from_fname(item.filename), range = { start = start, ['end'] = start } }
  end, vim.lsp.util.locations_to_items(found, encoding))
end

--- Asks for an outline, or searches the symbols of every server. The daemon finds each name's column by itself.
---@param question { kind: string, uri?: string, query?: string }
---@return table
local function symbols(question)
  local answers = {}
  if question.kind == 'outline' then
    local buf = servers.prepare(question.uri)
    require('thole.knowledge.disk').announce({ buf })
    answers = servers.ask(buf, 'textDocument/documentSymbol', function()
      return {}
    end)
  else
    for _, server in ipairs(vim.lsp.get_clients({ method = 'workspace/symbol' })) do
      local answer = { server = server, pending = true }
      answer.pending = server:request('workspace/symbol', { query = question.query }, function(_, result)
        answer.pending, answer.result = false, result ~= vim.NIL and result or nil
      end)
      table.insert(answers, answer)
    end
  end
  servers.await(answers)
  local found = {}
  for _, answer in ipairs(answers) do
    vim.list_extend(found, answer.result or {})
  end
  return { covered = #found > 0, symbols = found }
end

---@param question { kind: string, uri: string, position: lsp.Position, query?: string }
---@return table
function M.answer(question)
  if question.kind == 'outline' or question.kind == 'symbols' then
    return symbols(question)
  end
  local method = question.kind == 'implementations' and 'implementation' or question.kind
  local buf, at = servers.prepare(question.uri), question.position
  require('thole.knowledge.disk').announce({ buf })
  local line = vim.api.nvim_buf_get_lines(buf, at.line, at.line + 1, false)[1] or ''
  local byte = vim.str_byteindex(line, 'utf-16', at.character, false)
  local answers = servers.ask(buf, 'textDocument/' .. method, function(server)
    return {
      position = { line = at.line, character = vim.str_utfindex(line, server.offset_encoding, byte, false) },
      context = question.kind == 'references' and { includeDeclaration = true } or nil,
    }
  end)
  servers.await(answers)
  local found, hover, failure = {}, {}, nil
  for _, answer in ipairs(answers) do
    if answer.failure then
      failure = ('%s: %s'):format(answer.server.name, answer.failure)
    elseif answer.result and question.kind == 'hover' then
      vim.lsp.util.convert_input_to_markdown_lines(answer.result.contents, hover)
    elseif answer.result and #found == 0 then
      found = locations(answer.result, answer.server.offset_encoding)
    end
  end
  if failure and #found + #hover == 0 then
    error(failure, 0)
  end
  return { covered = #answers > 0, locations = found, hover = table.concat(hover, '\n') }
end

return M
