--- Tells the daemon when Neovim waits for a `:!` command or at "Press ENTER". Neovim cannot answer questions
--- then, so the daemon relies on the last report when it closes a session. For that reason, this module
--- reports a wait only while the last report is known to be accurate.
local documents = require('thole.report.documents')
local screen = require('thole.report.screen')

local M = {}

local POLL_MS = 50

local timer = assert(vim.uv.new_timer())

--- Whether a report names every unsaved buffer. Reports leave out buffers that are both hidden and unlisted.
---@return boolean
function M.all_reported()
  return not vim.iter(vim.fn.getbufinfo({ bufmodified = 1 })):any(function(info)
    return info.listed == 0 and #info.windows == 0 and documents.file(info.bufnr) ~= nil
  end)
end

--- Whether an edit to any open file would be noticed at once.
---@return boolean
local function all_synced()
  return not vim.iter(vim.fn.getbufinfo({ bufloaded = 1 })):any(function(info)
    return documents.uri(info.bufnr) ~= nil and documents.too_large(info.bufnr)
  end)
end

local function poll()
  local mode = vim.api.nvim_get_mode().mode
  if mode == '!' or mode == 'r' or mode == 'rm' then
    timer:stop()
    screen.set_waiting(true)
  end
end

--- Says that the last report may no longer be right.
function M.cancel()
  timer:stop()
  screen.set_waiting(false)
end

--- Polls for a `:!` command or "Press ENTER", until Neovim runs scheduled callbacks again.
--- The caller must have just sent a full report.
function M.watch()
  if M.all_reported() and all_synced() then
    timer:start(POLL_MS, POLL_MS, poll)
    vim.schedule(M.cancel)
  end
end

return M
