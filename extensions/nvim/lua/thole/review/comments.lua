--- Shows the daemon's review comments in the buffers of their files. A mark follows each comment's lines
--- through edits, and the daemon is told the new lines when the file is saved.
local client = require('thole.client')
local flow = require('thole.flow')
local notice = require('thole.ui.notice')

local M = {}

---@class thole.Mark
---@field session integer
---@field comment thole.api.Comment As the daemon had it when the mark was set.
---@field id integer The extmark that spans the comment's lines.

local namespace = vim.api.nvim_create_namespace('thole.comments')
local padding = vim.api.nvim_create_namespace('thole.comments.padding')
local comments = {} ---@type table<integer, thole.api.Comment[]> By session, for those that have any.
local marks = {} ---@type table<integer, table<string, thole.Mark>> By buffer, and then by comment.

--- The lines that a mark spans now.
---@param buf integer
---@param mark thole.Mark
---@return integer first
---@return integer last
local function lines_of(buf, mark)
  local at = vim.api.nvim_buf_get_extmark_by_id(buf, namespace, mark.id, { details = true })
  if not at[1] then
    return mark.comment.start_line or 1, mark.comment.end_line or 1
  end
  return at[1] + 1, math.max(assert(at[3]).end_row, at[1]) + 1
end

--- The lines to show a comment on. The daemon finds the comment's lines in the saved file, so the mark is used only
--- while the buffer has unsaved edits.
---@param buf integer
---@param comment thole.api.Comment
---@return integer first
---@return integer last
local function place_of(buf, comment)
  local mark = marks[buf] and marks[buf][comment.id]
  if mark and vim.bo[buf].modified then
    return lines_of(buf, mark)
  end
  local count = vim.api.nvim_buf_line_count(buf)
  return math.min(comment.start_line or 1, count), math.min(comment.end_line or 1, count)
end

--- The line of window `to` that a diff shows beside `line` of window `from`. If a filler line is there, the result is
--- the nearest real line above it.
---@param from integer A window.
---@param line integer
---@param to integer A window.
---@return integer
local function line_beside(from, line, to)
  local row = vim.api.nvim_win_call(from, function()
    local sum = line
    for each = 1, line do
      sum = sum + vim.fn.diff_filler(each)
    end
    return sum
  end)
  return vim.api.nvim_win_call(to, function()
    for each = 1, vim.fn.line('$') do
      row = row - 1 - vim.fn.diff_filler(each)
      if row <= 0 then
        return row == 0 and each or math.max(each - 1, 1)
      end
    end
    return vim.fn.line('$')
  end)
end

--- Pads the other side of a diff with a blank line for each line of a buffer's comments, so that the sides stay level.
---@param buf integer
---@param heights [integer, integer][] Each comment's last line, and its number of lines.
local function level(buf, heights)
  local from = vim.iter(vim.fn.win_findbuf(buf)):find(function(win)
    return vim.wo[win].diff and vim.w[win].thole_side ~= nil
  end)
  for _, to in ipairs(from and vim.api.nvim_tabpage_list_wins(vim.api.nvim_win_get_tabpage(from)) or {}) do
    local other = vim.api.nvim_win_get_buf(to)
    if other ~= buf and vim.wo[to].diff then
      vim.api.nvim_buf_clear_namespace(other, padding, 0, -1)
      for _, height in ipairs(heights) do
        local blank = { virt_lines = vim.fn['repeat']({ { { ' ' } } }, height[2]) }
        vim.api.nvim_buf_set_extmark(other, padding, line_beside(from, height[1], to) - 1, 0, blank)
      end
    end
  end
end

--- Shows the comments that belong in a buffer.
---@param buf integer
function M.draw(buf)
  local base, found = vim.b[buf].thole_base, {}
  local path, scope = base or vim.api.nvim_buf_get_name(buf), (vim.b[buf].thole_diff or {}).scope
  for session, list in pairs(comments) do
    for _, comment in ipairs(list) do
      if comment.path == path and not comment.base == not base and comment.scope == scope then
        table.insert(found, { session = session, comment = comment, lines = { place_of(buf, comment) } })
      end
    end
  end
  vim.api.nvim_buf_clear_namespace(buf, namespace, 0, -1)
  marks[buf] = {}
  local width = vim.api.nvim_win_get_width(vim.fn.win_findbuf(buf)[1] or 0)
  local heights = {}
  for _, mark in ipairs(found) do
    local first_row, last_row = mark.lines[1] - 1, mark.lines[2] - 1
    local text = vim.tbl_map(function(line)
      return { { '┃ ' .. line .. ' ', 'TholeComment' } }
    end, notice.wrap((mark.comment.gone and '(text is gone) ' or '') .. mark.comment.text, math.max(width - 12, 10)))
    local span = { end_row = last_row, end_right_gravity = true, sign_text = '┃', sign_hl_group = 'TholeAttention' }
    mark.id = vim.api.nvim_buf_set_extmark(buf, namespace, first_row, 0, span)
    vim.api.nvim_buf_set_extmark(buf, namespace, last_row, 0, { virt_lines = text, strict = false })
    marks[buf][mark.comment.id] = mark
    table.insert(heights, { mark.lines[2], #text })
  end
  if not vim.wo[vim.fn.win_findbuf(buf)[1] or 0].diff then
    vim.api.nvim_buf_clear_namespace(buf, padding, 0, -1)
  end
  level(buf, heights)
end

---@param session integer
---@param list thole.api.Comment[]
local function take(session, list)
  if #list > 0 or comments[session] then
    comments[session] = #list > 0 and list or nil
    vim.iter(vim.api.nvim_list_bufs()):filter(vim.api.nvim_buf_is_loaded):each(M.draw)
  end
end

--- Fetches a session's comments. It ignores a failure, because each command that needs the comments reports its own.
---@param session integer
local function fetch(session)
  local list = not client.problem() and client.try({ id = session }, 'comment/list')
  if list then
    take(session, list)
  end
end

M.fetch = fetch

--- Tells the daemon of the comments whose lines have moved.
---@param only? integer A buffer. The default is every buffer.
function M.store_lines(only)
  local moved = vim.defaulttable(function()
    return {}
  end)
  for buf, own in pairs(only and { [only] = marks[only] } or marks) do
    for id, mark in pairs(own) do
      local first, last = lines_of(buf, mark)
      if first ~= mark.comment.start_line or last ~= mark.comment.end_line then
        table.insert(moved[mark.session], { id = id, start_line = first, end_line = last })
      end
    end
  end
  for session, list in pairs(moved) do
    take(session, client.call({ id = session }, 'comment/put', { comments = list, moved = true }))
  end
end

--- Adds a comment on some lines, or edits the comment that starts on the first line. Empty text deletes the comment.
---@param invocation thole.Invocation
function M.write(invocation)
  local buf, line = vim.api.nvim_get_current_buf(), vim.fn.line('.')
  local place, session = require('thole.context').place(invocation.range or { line, line })
  local comment = vim.tbl_extend('keep', place, vim.b.thole_diff or {}) --[[@as thole.api.Comment]]
  local old_text
  for id, mark in pairs(marks[buf] or {}) do
    local first, last = lines_of(buf, mark)
    if first == place.start_line then
      comment.id, comment.end_line, old_text = id, place.end_line == first and last or place.end_line, mark.comment.text
    end
  end
  local lines = vim.api.nvim_buf_get_lines(buf, comment.start_line - 1, comment.end_line, false)
  comment.quote = vim.bo[buf].modified and table.concat(lines, '\n') .. '\n' or nil
  comment.text = #invocation.args > 0 and table.concat(invocation.args, ' ') or flow.input('Comment', old_text)
  if comment.text then
    take(session.id or 0, client.call(session, 'comment/put', { comments = { comment } }))
  end
end

--- Loads the comments of sessions on this machine, after importing those that an older plugin stored.
---@param sessions thole.api.Session[]
local function load(sessions)
  require('thole.review.import').run(sessions)
  for _, session in ipairs(sessions) do
    fetch(session.id)
  end
end

function M.start()
  local loaded = false
  client.on('disconnected', function()
    loaded = false
  end)
  client.on('thole/status', function(view)
    -- Usually no session has comments. Skip the calls then, so that connecting stays cheap.
    if not loaded and (view.review or next(comments) or require('thole.review.import').pending()) then
      flow.run(function()
        load(vim.tbl_filter(function(session)
          return not session.host
        end, client.try({}, 'session/list') or {}))
        for buf in pairs(marks) do
          if not vim.bo[buf].modified and not client.problem() then -- It may have been saved while the daemon was away.
            M.store_lines(buf)
          end
        end
      end)
    end
    loaded = true
  end)
  client.on('thole/event', function(event)
    if event.host then
      return
    elseif event.type == 'comments.changed' then
      flow.run(fetch, event.session_id)
    elseif event.type == 'session.opened' then
      flow.run(load, { event.data })
    elseif event.type == 'session.closed' then
      take(event.data.id, {})
    end
  end)
  vim.api.nvim_create_autocmd({ 'BufReadPost', 'BufWritePost', 'BufUnload' }, {
    group = vim.api.nvim_create_augroup('thole.comments', {}),
    callback = function(event)
      if event.event ~= 'BufWritePost' then
        marks[event.buf] = nil
      elseif not client.problem() then
        flow.run(M.store_lines, event.buf)
      end
      if event.event == 'BufReadPost' and next(comments) then
        M.draw(event.buf)
        for session in pairs(comments) do
          flow.run(fetch, session) -- The text may have moved.
        end
      end
    end,
  })
end

return M
