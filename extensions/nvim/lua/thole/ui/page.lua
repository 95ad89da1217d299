--- Pages: the plugin's read-only buffers, named `thole://NAME`. A page lasts as long as a window shows it.
local flow = require('thole.flow')
local notice = require('thole.ui.notice')
local windows = require('thole.ui.windows')

local M = {}

--- A coloured line of a page.
---@class thole.Row
---@field line thole.Line
---@field id? string The cursor stays with the row of this id when others come and go.
---@field item? thole.api.Row The row of a view that the line shows.
---@field parent? thole.api.Row
---@field current? boolean

--- A key of a page. `does` describes it. `run` runs in a flow, with the item under the cursor or else an empty table.
---@alias thole.Key { does: string, run: fun(item: table) }

---@class thole.PageSpec
---@field name string
---@field place 'side'|'below'|'main'
---@field filetype? string
---@field wrap? boolean
---@field session? thole.Target The session that commands act on in this page.
---@field keys? table<string, thole.Key>
---@field mods? vim.api.keyset.cmd.mods

---@class thole.Page
---@field buf integer
---@field rows (string|thole.Row)[]
---@field prints string[] Each row's text and colours as one string, to find the rows that have changed.

local namespace = vim.api.nvim_create_namespace('thole.page')
local pages = {} ---@type table<string, thole.Page>

-- stylua: ignore
local plain_window = {
  number = false, relativenumber = false, signcolumn = 'no', foldcolumn = '0', statuscolumn = '', colorcolumn = '',
  list = false, spell = false, foldenable = false, diff = false, scrollbind = false, cursorbind = false,
  fillchars = 'eob: ', smoothscroll = true, linebreak = true,
  breakindent = true, -- Wrapped lines stay indented, so that an agent's text cannot pose as a heading.
}

--- The buffer of a page, if it is open.
---@param name string
---@return integer?
function M.buffer(name)
  return pages[name] and vim.api.nvim_buf_is_loaded(pages[name].buf) and pages[name].buf or nil
end

--- Whether this tab page shows a page.
---@param name string
---@return boolean
function M.visible(name)
  return M.buffer(name) ~= nil and vim.fn.bufwinid(pages[name].buf) ~= -1
end

--- The width of a page that is visible.
---@param name string
---@return integer
function M.width(name)
  return vim.api.nvim_win_get_width(vim.fn.bufwinid(pages[name].buf))
end

--- The row under the cursor. It is an empty table on plain text, and outside a page.
---@return thole.Row
function M.row()
  local page = pages[vim.b.thole_page]
  local row = page and page.rows[vim.fn.line('.')]
  return type(row) == 'table' and row or { line = {} }
end

---@param does string
---@param run fun(item: table)
---@return thole.Key
function M.key(does, run)
  return { does = does, run = run }
end

--- Moves the cursor to the row with an id. The page must be in the current window.
---@param name string
---@param id string
function M.go(name, id)
  for number, row in ipairs(pages[name].rows) do
    if type(row) == 'table' and row.id == id then
      return vim.api.nvim_win_set_cursor(0, { number, 0 })
    end
  end
end

--- Makes a line with one part at the left edge and one at the right. The left part is cut to fit the width.
---@param width integer
---@param left thole.Line
---@param right thole.Line
---@return thole.Line
function M.spread(width, left, right)
  local room, line = width - 1, {}
  for _, piece in ipairs(right) do
    room = room - vim.api.nvim_strwidth(piece[1])
  end
  for _, piece in ipairs(left) do
    if room > 3 or #line == 0 then
      local text = notice.fit(piece[1], math.max(room - 1, 1))
      table.insert(line, { text, piece[2] })
      room = room - vim.api.nvim_strwidth(text)
    end
  end
  table.insert(line, { (' '):rep(room) })
  return vim.list_extend(line, right)
end

--- Makes a row that names keys.
---@param ... string A key and what it does, such as `q close`.
---@return thole.Row
function M.hint(...)
  local line = {}
  for _, hint in ipairs({ ... }) do
    local key, does = hint:match('^(%S+)(.*)')
    vim.list_extend(line, { { ' ' .. key, 'TholeKey' }, { does .. ' ', 'TholeDim' } })
  end
  return { line = line }
end

---@param row string|thole.Row
---@return string
local function print_of(row)
  if type(row) == 'string' then
    return row
  end
  local parts = {}
  for i, piece in ipairs(row.line) do
    parts[i] = piece[1] .. '\0' .. (piece[2] or '')
  end
  return table.concat(parts, '\0')
end

--- Replaces the lines from `first` up to `last`, counted from 0, by rows.
---@param buf integer
---@param first integer
---@param last integer
---@param rows (string|thole.Row)[]
local function write(buf, first, last, rows)
  local lines, marks = {}, {}
  for i, row in ipairs(rows) do
    lines[i] = type(row) == 'string' and row or ''
    for _, piece in ipairs(type(row) == 'table' and row.line or {}) do
      local start = #lines[i]
      lines[i] = lines[i] .. piece[1]:gsub('%c', ' ')
      if piece[2] then
        table.insert(marks, { first + i - 1, start, { end_col = #lines[i], hl_group = piece[2] } })
      end
    end
  end
  vim.api.nvim_buf_clear_namespace(buf, namespace, first, last)
  vim.bo[buf].modifiable = true
  vim.api.nvim_buf_set_lines(buf, first, last, false, lines)
  vim.bo[buf].modifiable = false
  for _, mark in ipairs(marks) do
    vim.api.nvim_buf_set_extmark(buf, namespace, mark[1], mark[2], mark[3])
  end
end

--- Replaces the rows of a page, if it is open. Only the rows that differ are written to the buffer.
---@param name string
---@param rows (string|thole.Row)[]
function M.update(name, rows)
  local page = pages[name]
  if not M.buffer(name) then
    return
  end
  rows = #rows > 0 and rows or { '' }
  local views, before, old, new = {}, page.rows, page.prints, vim.tbl_map(print_of, rows)
  for _, win in ipairs(vim.fn.win_findbuf(page.buf)) do
    views[win] = vim.api.nvim_win_call(win, vim.fn.winsaveview)
  end
  local head, tail, shorter = 0, 0, math.min(#old, #new)
  while head < shorter and old[head + 1] == new[head + 1] do
    head = head + 1
  end
  while tail < shorter - head and old[#old - tail] == new[#new - tail] do
    tail = tail + 1
  end
  page.rows, page.prints = rows, new
  if head + tail < math.max(#old, #new) then
    write(page.buf, head, #old - tail, vim.list_slice(rows, head + 1, #new - tail))
  end
  for win, view in pairs(views) do
    local row = before[view.lnum]
    vim.api.nvim_win_call(win, function()
      view.lnum = view.lnum > #old - tail and #old > 1 and view.lnum + #new - #old or view.lnum
      vim.fn.winrestview(view)
      if type(row) == 'table' and row.id and row.id ~= (rows[view.lnum] or {}).id then
        M.go(name, row.id)
      end
    end)
  end
end

---@param name string
function M.close(name)
  local buf = M.buffer(name)
  if buf == vim.api.nvim_get_current_buf() then
    vim.cmd('silent! wincmd p')
  end
  if buf then
    windows.delete(buf)
  end
end

---@param spec thole.PageSpec
---@return integer
local function create(spec)
  local buf = vim.api.nvim_create_buf(false, true)
  pages[spec.name] = { buf = buf, rows = { '' }, prints = { '' } }
  vim.api.nvim_buf_set_name(buf, 'thole://' .. spec.name)
  vim.bo[buf].bufhidden, vim.bo[buf].undolevels, vim.bo[buf].modifiable = 'wipe', -1, false
  vim.b[buf].thole_place, vim.b[buf].thole_page = spec.place, spec.name
  vim.api.nvim_create_autocmd('BufUnload', {
    buffer = buf,
    callback = function()
      pages[spec.name] = nil
    end,
  })
  return buf
end

---@param buf integer
---@param spec thole.PageSpec
local function enter(buf, spec)
  if spec.place == 'side' and vim.fn.bufwinid(buf) == -1 then
    vim.api.nvim_open_win(buf, true, { split = 'left', win = -1, width = windows.SIDE_WIDTH })
    vim.wo[0][0].winfixwidth, vim.wo.winfixbuf = true, true
  elseif spec.place == 'below' and vim.fn.bufwinid(buf) == -1 then
    vim.api.nvim_win_set_height(windows.split(buf, 'below', true), math.max(math.floor(vim.o.lines / 3), 5))
  else
    windows.enter(buf, function(other)
      return vim.b[other].thole_place == 'main'
    end, spec.mods)
  end
  for option, value in pairs(plain_window) do
    vim.wo[0][0][option] = value
  end
  -- Neovim's own status line has no room for the name in a narrow window.
  if vim.go.statusline == vim.api.nvim_get_option_info2('statusline', {}).default then
    vim.wo[0][0].statusline = ' %f'
  end
  vim.wo[0][0].wrap, vim.wo[0][0].cursorline = spec.wrap == true, spec.keys ~= nil and spec.keys['<CR>'] ~= nil
end

--- Opens a page and goes to it. `q` closes it, and `g?` lists its keys.
---@param spec thole.PageSpec
---@param rows? (string|thole.Row)[]
---@return integer buf
function M.open(spec, rows)
  local buf = M.buffer(spec.name) or create(spec)
  vim.b[buf].thole_session = spec.session and { id = spec.session.id, host = spec.session.host }
  enter(buf, spec)
  vim.cmd.stopinsert()
  local keys = vim.tbl_extend('keep', spec.keys or {}, {
    q = M.key('Close', function()
      M.close(spec.name)
    end),
  })
  keys['g?'] = M.key('List the keys', function()
    local lines = {}
    for lhs, key in vim.spairs(keys) do
      table.insert(lines, ('%-8s %s'):format(lhs, key.does))
    end
    notice.box(table.concat(lines, '\n'))
  end)
  for lhs, key in pairs(keys) do
    vim.keymap.set('n', lhs, function()
      flow.run(key.run, M.row().item or {})
    end, { buffer = buf, desc = key.does, nowait = true })
  end
  -- The filetype is set last, so that the user's FileType autocommands can override keys and options.
  vim.bo[buf].filetype = spec.filetype or 'thole'
  if rows then
    M.update(spec.name, rows)
  end
  return buf
end

return M
