--- Answers `thole/problems`, once the language servers have checked the current text.
local buffers = require('thole.buffers')
local documents = require('thole.report.documents')
local flow = require('thole.flow')
local knowledge = require('thole.knowledge')
local servers = require('thole.knowledge.servers')

local M = {}

--- PUBLISH_MS limits the wait for problems, because some servers publish nothing for a clean file.
--- DEPENDANTS_MS is how long after a change a server may still be checking the files that depend on it.
local PUBLISH_MS, DEPENDANTS_MS = 4000, 1500

---@param buf integer
---@return boolean
local function covered(buf)
  -- A server that only offers completion, such as an AI assistant's, finds no problems.
  return vim.iter(vim.lsp.get_clients({ bufnr = buf })):any(function(server)
    return server:supports_method('textDocument/definition', buf)
      or server:supports_method('textDocument/diagnostic', buf)
  end)
end

--- Waits for the servers that publish their problems, and pulls the problems from the other servers. Neovim
--- itself pulls problems only for the files in view.
---@param bufs integer[]
---@return thole.Answer[] pulled
local function catch_up(bufs)
  vim.iter(bufs):each(buffers.reload)
  require('thole.knowledge.disk').announce(bufs)
  local uris, asked, pulled = {}, {}, {}
  for _, buf in ipairs(vim.tbl_filter(vim.api.nvim_buf_is_loaded, bufs)) do
    local uri = vim.uri_from_bufnr(buf)
    local answers = servers.ask(buf, 'textDocument/diagnostic', vim.empty_dict)
    vim.list_extend(pulled, answers)
    uris[#uris + 1] = #answers < #vim.lsp.get_clients({ bufnr = buf }) and uri or nil
    -- Wait for a hover, because a server answers a hover only once it has loaded the project.
    if #bufs == 1 or knowledge.unchecked[uri] or vim.bo[buf].modified then
      vim.list_extend(
        asked,
        servers.ask(buf, 'textDocument/hover', function()
          return { position = { line = 0, character = 0 } }
        end)
      )
    end
  end
  servers.await(vim.list_extend(asked, pulled))
  for _, answer in ipairs(asked) do
    if answer.pending or answer.failure and vim.list_contains(pulled, answer) then
      error(('%s: %s'):format(answer.server.name, answer.failure), 0)
    end
  end
  flow.sleep(0) -- Neovim fires LspNotify only in the next turn of its event loop.
  flow.wait(#uris > 0 and PUBLISH_MS or 0, function()
    return vim.uv.now() - knowledge.last_change >= DEPENDANTS_MS
      and not vim.iter(uris):any(function(uri)
        return knowledge.unchecked[uri]
      end)
  end)
  for _, uri in ipairs(uris) do
    knowledge.unchecked[uri] = nil
  end
  return pulled
end

---@param question { uri?: string }
---@return table
function M.answer(question)
  local bufs = question.uri and { servers.prepare(question.uri) }
    or vim.tbl_filter(function(buf)
      return vim.api.nvim_buf_is_loaded(buf) and documents.file(buf) ~= nil
    end, vim.api.nvim_list_bufs())
  servers.await_start(bufs)
  local pulled = catch_up(vim.tbl_filter(covered, bufs))
  local files, seen, superseded = {}, {}, {}
  for _, buf in ipairs(vim.tbl_filter(vim.api.nvim_buf_is_valid, bufs)) do
    files[buf] = { uri = documents.file(buf), covered = covered(buf), diagnostics = {} }
  end
  ---@param buf integer
  ---@param line integer
  ---@param problem vim.Diagnostic|lsp.Diagnostic
  local function add(buf, line, problem)
    local uri, key =
      vim.api.nvim_buf_is_valid(buf) and documents.file(buf), ('%d %d %s'):format(buf, line, problem.message)
    if uri and not seen[key] then
      seen[key], files[buf] = true, files[buf] or { uri = uri, covered = true, diagnostics = {} }
      local entry =
        { line = line, severity = problem.severity or 1, message = problem.message, source = problem.source }
      table.insert(files[buf].diagnostics, entry)
    end
  end
  for _, answer in ipairs(pulled) do
    superseded[answer.buf .. ' ' .. answer.server.id] = true
    for _, problem in ipairs(answer.result and answer.result.items or {}) do
      add(answer.buf, problem.range.start.line, problem)
    end
  end
  for _, problem in ipairs(vim.diagnostic.get(question.uri and bufs[1] or nil)) do
    -- Neovim keeps the problems that it pulled from a server in the namespace nvim.lsp.NAME.ID.PROVIDER.
    local puller = vim.diagnostic.get_namespace(problem.namespace).name:match('lsp%.[^.]*%.(%d+)%.')
    if not superseded[problem.bufnr .. ' ' .. (puller or '')] then
      add(problem.bufnr, problem.lnum, problem)
    end
  end
  return { files = vim.tbl_values(files) }
end

return M
