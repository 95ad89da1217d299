--- Tracks the selection in the current buffer. After Visual mode ends, the selection is kept until the cursor moves or
--- the text changes.
local M = {}

--- A taller block selection is cut to this many lines, which is still more than an agent is given.
local MAX_BLOCK_LINES = 2000

local kinds = { v = 'v', V = 'V', ['\22'] = '\22', s = 'v', S = 'V', ['\19'] = '\22' }

local selecting ---@type integer? The buffer in which Visual mode began, while its text is unchanged.
local kept = {} ---@type table<integer, { ranges: lsp.Range[], cursor: integer[] }>

--- The protocol's position of a byte in a line, both counted from 0.
---@param buf integer
---@param row integer
---@param byte integer
---@return lsp.Position
function M.position(buf, row, byte)
  local line = vim.api.nvim_buf_get_lines(buf, row, row + 1, false)[1] or ''
  return { line = row, character = vim.str_utfindex(line, 'utf-16', math.min(byte, #line), false) }
end

---@param from integer[] As `getpos()` gives it.
---@param to integer[]
---@param kind string
---@return lsp.Range[]
local function ranges(from, to, kind)
  if from[2] > to[2] or (from[2] == to[2] and from[3] > to[3]) then
    from, to = to, from
  end
  local first, last = from[2] - 1, to[2] - 1
  if kind == 'V' then
    return { { start = { line = first, character = 0 }, ['end'] = M.position(0, last, vim.v.maxcol) } }
  elseif kind == 'v' then
    local exclusive = vim.o.selection == 'exclusive' and not vim.deep_equal(from, to)
    local width = exclusive and 0 or #vim.fn.matchstr(vim.fn.getline(to[2]), '.', to[3] - 1)
    return { { start = M.position(0, first, from[3] - 1), ['end'] = M.position(0, last, to[3] - 1 + width) } }
  end
  to[2] = math.min(to[2], first + MAX_BLOCK_LINES)
  local to_line_end = vim.fn.getcurpos()[5] == vim.v.maxcol
  return vim.tbl_map(function(row)
    local line = row[1][2] - 1
    return {
      start = M.position(0, line, row[1][3] - 1),
      ['end'] = M.position(0, line, to_line_end and vim.v.maxcol or row[2][3]),
    }
  end, vim.fn.getregionpos(from, to, { type = kind, eol = true }))
end

--- Notes a change of mode, and returns whether it entered or left Visual or Select mode.
---@param change string `old:new`, as ModeChanged matches it.
---@return boolean
function M.follow_mode(change)
  local was, is = kinds[change:sub(1, 1)], kinds[change:match(':(.)')]
  local buf = vim.api.nvim_get_current_buf()
  if is then
    selecting = buf
  elseif was and selecting == buf and vim.bo.buftype == '' then
    kept[buf] = {
      ranges = ranges(vim.fn.getpos("'<"), vim.fn.getpos("'>"), was),
      cursor = vim.api.nvim_win_get_cursor(0),
    }
  end
  return (was or is) ~= nil
end

---@return lsp.Range[]?
function M.current()
  local buf, kind = vim.api.nvim_get_current_buf(), kinds[vim.fn.mode()]
  if kind then
    return ranges(vim.fn.getpos('v'), vim.fn.getpos('.'), kind)
  end
  local last = kept[buf]
  if last and vim.deep_equal(last.cursor, vim.api.nvim_win_get_cursor(0)) then
    return last.ranges
  end
  kept[buf] = nil
end

--- Drops the selection of a buffer whose text has changed.
---@param buf integer
function M.outdate(buf)
  kept[buf], selecting = nil, selecting ~= buf and selecting or nil
end

return M
