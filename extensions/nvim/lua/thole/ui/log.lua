--- Pages that show a program's output, and follow it while they are in view.
local client = require('thole.client')
local flow = require('thole.flow')
local page = require('thole.ui.page')

local M = {}

M.MAX_LINES = 2000

--- The editor protocol has no stream of output.
local FOLLOW_MS = 1000

local readers = {} ---@type table<string, function> The one that feeds each page.

---@param text string
---@param empty string What to say if there is none.
---@return (string|thole.Row)[]
function M.lines(text, empty)
  return text == '' and { { line = { { empty, 'TholeDim' } } } }
    or vim.split(text:gsub('\n$', ''), '\n', { plain = true })
end

--- Opens a page at its end. A cursor that is left there stays there.
---@param spec thole.PageSpec
---@param read fun(): table, boolean Gives the rows, and whether there may be more.
function M.open(spec, read)
  local rows, live = read()
  local buf = page.open(vim.tbl_extend('keep', spec, { wrap = true }), rows)
  vim.api.nvim_win_set_cursor(0, { #rows, 0 })
  readers[spec.name] = read
  flow.run(function()
    while live and page.buffer(spec.name) == buf and readers[spec.name] == read do
      -- A call would start a daemon that the user has stopped.
      if flow.sleep(FOLLOW_MS) and page.visible(spec.name) and not client.problem() then
        rows, live = read()
        local win = vim.fn.bufwinid(buf)
        local at_end = win ~= -1 and vim.fn.line('.', win) == vim.fn.line('$', win)
        page.update(spec.name, rows)
        if at_end then
          vim.api.nvim_win_set_cursor(win, { vim.fn.line('$', win), 0 })
        end
      end
    end
  end)
end

return M
