--- Loads a file for an agent's question, and sends the question to the user's language servers.
local buffers = require('thole.buffers')
local flow = require('thole.flow')

local M = {}

---@alias thole.Answer { server: vim.lsp.Client, buf: integer, result?: any, failure?: string, pending?: boolean }

--- How long a server may take to attach to a file, to initialize, and to answer.
local ATTACH_MS, READY_MS, ANSWER_MS = 1500, 8000, 10000
--- How long a file that was loaded for a question stays loaded, in case there is another question.
local KEEP_MS = 120000

local borrowed = {} ---@type table<integer, integer> When each file that the user has not opened was last asked about.

---@param buf integer
local function unload_if_unused(buf)
  if borrowed[buf] and vim.uv.now() - borrowed[buf] >= KEEP_MS then
    borrowed[buf] = nil
    local info = vim.fn.getbufinfo(buf)[1]
    if info and info.listed == 0 and info.changed == 0 and #info.windows == 0 then
      vim.api.nvim_buf_delete(buf, { unload = true })
    end
  end
end

--- Waits until the servers of some buffers have started.
---@param bufs integer[]
function M.await_start(bufs)
  local starting
  flow.wait(READY_MS, function()
    starting = vim.iter(vim.lsp.get_clients({ _uninitialized = true })):find(function(server)
      return not server.initialized
        and vim.iter(bufs):any(function(buf)
          return server.attached_buffers[buf]
        end)
    end)
    return not starting
  end)
  if starting then
    error(starting.name .. ' is still starting; try again shortly', 0)
  end
end

--- The buffer of a file, once its servers are ready.
---@param uri string
---@return integer
function M.prepare(uri)
  for other in pairs(borrowed) do
    -- Unload a deleted file. The servers treat a file as existing for as long as its buffer is loaded.
    if vim.api.nvim_buf_is_loaded(other) and not vim.uv.fs_stat(vim.api.nvim_buf_get_name(other)) then
      borrowed[other] = -math.huge
      unload_if_unused(other)
    end
  end
  local path = vim.uri_to_fname(uri)
  local fresh, buf = vim.fn.bufloaded(path) == 0, buffers.load(path)
  if fresh or borrowed[buf] then
    borrowed[buf] = vim.uv.now()
    vim.defer_fn(function()
      unload_if_unused(buf)
    end, KEEP_MS)
  end
  flow.wait(fresh and ATTACH_MS or 0, function()
    return #vim.lsp.get_clients({ bufnr = buf, _uninitialized = true }) > 0
  end)
  M.await_start({ buf })
  return buf
end

--- Sends a request to each of a buffer's servers that supports the method. Neovim first sends those servers any edits
--- that it has delayed.
---@param buf integer
---@param method string
---@param params fun(server: vim.lsp.Client): table The parameters, without the document.
---@return thole.Answer[] answers They are filled in as they come.
function M.ask(buf, method, params)
  return vim.tbl_map(function(server)
    local answer = { server = server, buf = buf, pending = true, failure = 'it is still busy; try again shortly' }
    local document = { textDocument = { uri = vim.uri_from_bufnr(buf) } }
    server:request(method, vim.tbl_extend('error', document, params(server)), function(err, result)
      answer.pending, answer.result, answer.failure = false, result ~= vim.NIL and result or nil, err and err.message
    end, buf)
    return answer
  end, vim.lsp.get_clients({ bufnr = buf, method = method }))
end

---@param answers thole.Answer[]
function M.await(answers)
  flow.wait(ANSWER_MS, function()
    return not vim.iter(answers):any(function(answer)
      return answer.pending
    end)
  end)
end

return M
