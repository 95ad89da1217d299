--- Tells the daemon when Neovim waits for a `:!` command or at "Press ENTER". It can answer no question
--- then, so a close goes by the last report. That is allowed only while the report is known to be right.
local documents = require('thole.report.documents')
local screen = require('thole.report.screen')

local M = {}

local POLL_MS = 50

local timer = assert(vim.uv.new_timer())

--- Whether a report names every unsaved buffer, and an edit to any buffer would be noticed.
---@return boolean
local function all_watched()
  return not vim.iter(vim.fn.getbufinfo({ bufloaded = 1 })):any(function(info)
    if documents.uri(info.bufnr) then
      return documents.too_large(info.bufnr)
    end
    return info.changed == 1 and documents.file(info.bufnr) ~= nil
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

--- Watches for a wait until Neovim is free again. A full report must have been sent just before.
function M.watch()
  if all_watched() then
    timer:start(POLL_MS, POLL_MS, poll)
    vim.schedule(M.cancel)
  end
end

return M
