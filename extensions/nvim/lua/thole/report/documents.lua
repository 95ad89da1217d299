--- Knows which buffers are the user's open files, and keeps the daemon's copy of their text.
---
--- An edit only updates two counts: the unchanged lines at the top and at the bottom. The lines between are
--- sent later, a piece at a time, so typing and opening cost no more in a long file than in a short one.
local client = require('thole.client')
local diagnostics = require('thole.report.diagnostics')

local M = {}

--- The protocol's limit on a synced file.
M.MAX_BYTES = 4 * 1024 * 1024
local PIECE_LINES = 2000

---@class thole.Document
---@field uri string
---@field language string
---@field version integer
---@field sent integer How many lines the daemon has.
---@field lines integer How many lines the buffer has, as its change events tell.
---@field head? integer How many lines at the top are up to date in the daemon. Nil when all are.
---@field tail integer The same, at the bottom.

local synced = {} ---@type table<integer, thole.Document>
local open = {} ---@type table<integer, string> The URI of each open file.
local uris = {} ---@type table<string, string|false> A cache by buffer name, which avoids file system calls.

--- The URI of the file that a buffer holds. Help, terminals, file trees and prompts hold none.
---@param buf integer
---@return string?
function M.file(buf)
  local name = vim.api.nvim_buf_get_name(buf)
  if vim.bo[buf].buftype ~= '' or name:sub(1, 1) ~= '/' then
    return nil
  end
  if uris[name] == nil then
    uris[name] = vim.fn.isdirectory(name) == 0 and vim.uri_from_fname(name)
  end
  return uris[name] or nil
end

--- A buffer's URI, if the last call of `survey` found it open.
---@param buf integer?
---@return string?
function M.uri(buf)
  return open[buf]
end

--- Whether some of a buffer's text has yet to be sent.
---@param buf integer
---@return boolean
function M.behind(buf)
  return synced[buf] ~= nil and synced[buf].head ~= nil
end

---@param buf integer
---@return boolean
function M.too_large(buf)
  return vim.api.nvim_buf_get_offset(buf, vim.api.nvim_buf_line_count(buf)) > M.MAX_BYTES
end

---@param buf integer
local function close(buf)
  client.notify('textDocument/didClose', { textDocument = { uri = synced[buf].uri } })
  synced[buf] = nil
end

---@param buf integer
---@param changed fun(buf: integer)
local function attach(buf, changed)
  ---@type thole.Document
  local doc = { uri = open[buf], language = vim.bo[buf].filetype, version = 0, sent = 0, lines = 0, head = 0, tail = 0 }
  synced[buf] = doc
  client.notify('textDocument/didOpen', {
    textDocument = { uri = doc.uri, languageId = doc.language, version = 0, text = '' },
  })
  vim.api.nvim_buf_attach(buf, false, {
    on_lines = function(_, _, _, first, old_end, new_end)
      if synced[buf] ~= doc then
        return true
      end
      doc.lines = doc.lines + new_end - old_end
      local below = math.max(doc.lines - new_end, 0)
      doc.tail = doc.head and math.min(doc.tail, below) or below
      doc.head = math.min(doc.head or first, first)
      changed(buf)
    end,
    on_reload = function()
      doc.head, doc.tail = 0, 0
      changed(buf)
    end,
    on_detach = function()
      if synced[buf] == doc then
        close(buf)
      end
    end,
  })
end

--- Finds the open files, and starts or stops syncing them.
---@param changed fun(buf: integer) Called when a text has changed.
---@return { uri: string, unsaved: boolean }[]
function M.survey(changed)
  local files, before = {}, open
  open = {}
  for _, info in ipairs(vim.fn.getbufinfo()) do
    open[info.bufnr] = (info.listed == 1 or #info.windows > 0) and M.file(info.bufnr) or nil
    if open[info.bufnr] then
      table.insert(files, { uri = open[info.bufnr], unsaved = info.changed == 1 })
    end
  end
  for buf, doc in pairs(synced) do
    if open[buf] ~= doc.uri or vim.bo[buf].filetype ~= doc.language then
      close(buf)
    end
  end
  for buf, uri in pairs(open) do
    local unsynced = not synced[buf] and vim.api.nvim_buf_is_loaded(buf) and not M.too_large(buf)
    if unsynced then
      attach(buf, changed)
    end
    if unsynced or before[buf] ~= uri then
      diagnostics.changed(buf)
    end
  end
  return files
end

---@param buf integer
local function send_piece(buf)
  local doc = synced[buf]
  if M.too_large(buf) then
    return close(buf)
  end
  doc.lines = vim.api.nvim_buf_line_count(buf)
  local first = math.min(doc.head or 0, doc.lines, doc.sent)
  local tail = math.min(doc.tail, doc.lines - first, doc.sent - first)
  local old_end, new_end = doc.sent - tail, doc.lines - tail
  doc.head = nil
  if new_end > first + PIECE_LINES then
    new_end = first + PIECE_LINES
    old_end, doc.head = math.min(old_end, new_end), new_end
  end
  local lines = vim.api.nvim_buf_get_lines(buf, first, new_end, true)
  table.insert(lines, '')
  doc.sent, doc.version = doc.sent + new_end - old_end, doc.version + 1
  local range = { start = { line = first, character = 0 }, ['end'] = { line = old_end, character = 0 } }
  client.notify('textDocument/didChange', {
    textDocument = { uri = doc.uri, version = doc.version },
    contentChanges = { { range = range, text = table.concat(lines, '\n') } },
  })
end

---@return integer?
local function any_behind()
  return vim.iter(pairs(synced)):find(M.behind)
end

--- Sends one piece of changed text.
---@param urgent integer? The buffer that goes first.
---@return boolean more
function M.send(urgent)
  local buf = urgent and M.behind(urgent) and urgent or any_behind()
  if buf then
    send_piece(buf)
  end
  return any_behind() ~= nil
end

--- Forgets what the daemon was told.
function M.reset()
  synced, open = {}, {}
end

return M
