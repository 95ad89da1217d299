--- Keeps a review's comments until they are sent: in a file, so that they outlast Neovim, and as marks
--- in the buffers, so that they move with their lines.
local flow = require('thole.flow')

local M = {}

---@class thole.Comment
---@field id string
---@field path string
---@field base? boolean
---@field start_line integer
---@field end_line integer
---@field text string

local namespace = vim.api.nvim_create_namespace('thole.comments')
local marks = {} ---@type table<string, { buf: integer, span: integer, text: integer }>

---@param session thole.Session
---@return string
local function file_of(session)
  return ('%s/thole/review-%s.json'):format(
    vim.fn.stdpath('state'),
    vim.fn.sha256(session.id .. session.dir):sub(1, 16)
  )
end

--- A session's comments, at the lines where they now are.
---@param session thole.Session
---@return thole.Comment[]
function M.list(session)
  local file = file_of(session)
  local ok, all = pcall(vim.json.decode, vim.fn.filereadable(file) == 1 and vim.fn.readblob(file) or '[]')
  if not ok then
    error(('%s is damaged (%s); mend or delete it'):format(file, all), 0)
  end
  for _, comment in ipairs(all) do
    local mark = marks[comment.id]
    local at = mark
      and vim.api.nvim_buf_is_loaded(mark.buf)
      and vim.api.nvim_buf_get_extmark_by_id(mark.buf, namespace, mark.span, { details = true })
    if at and at[1] then
      comment.start_line, comment.end_line = at[1] + 1, math.max(assert(at[3]).end_row, at[1]) + 1
    end
  end
  return all
end

---@param session thole.Session
---@param all thole.Comment[]
local function store(session, all)
  local file = file_of(session)
  if #all == 0 then
    return vim.fs.rm(file, { force = true })
  end
  vim.fn.mkdir(vim.fs.dirname(file), 'p', '0o700')
  vim.fn.writefile({ vim.json.encode(all) }, file .. '.new')
  assert(vim.uv.fs_rename(file .. '.new', file))
end

---@param id string
local function unmark(id)
  if marks[id] and vim.api.nvim_buf_is_valid(marks[id].buf) then
    vim.api.nvim_buf_del_extmark(marks[id].buf, namespace, marks[id].span)
    vim.api.nvim_buf_del_extmark(marks[id].buf, namespace, marks[id].text)
  end
  marks[id] = nil
end

---@param buf integer
---@param comment thole.Comment
---@return boolean
local function is_in(buf, comment)
  return comment.path == (comment.base and vim.b[buf].thole_base or not comment.base and vim.api.nvim_buf_get_name(buf))
end

--- Shows the comments that belong in a buffer, and keeps their lines in step with its saves.
---@param session thole.Session
---@param buf integer
function M.draw(session, buf)
  local last, width = vim.api.nvim_buf_line_count(buf), vim.api.nvim_win_get_width(vim.fn.win_findbuf(buf)[1] or 0)
  for _, comment in ipairs(M.list(session)) do
    if is_in(buf, comment) then
      unmark(comment.id)
      local lines = vim.tbl_map(function(line)
        return { { '┃ ' .. line .. ' ', 'TholeComment' } }
      end, require('thole.ui.notice').wrap(comment.text, math.max(width - 12, 10)))
      local first_row, last_row = math.min(comment.start_line, last) - 1, math.min(comment.end_line, last) - 1
      local span = { end_row = last_row, end_right_gravity = true, sign_text = '┃', sign_hl_group = 'TholeAttention' }
      marks[comment.id] = {
        buf = buf,
        span = vim.api.nvim_buf_set_extmark(buf, namespace, first_row, 0, span),
        text = vim.api.nvim_buf_set_extmark(buf, namespace, last_row, 0, { virt_lines = lines }),
      }
    end
  end
  vim.api.nvim_create_autocmd('BufWritePost', {
    group = vim.api.nvim_create_augroup('thole.comments.' .. buf, {}),
    buffer = buf,
    callback = function()
      store(session, M.list(session))
    end,
  })
end

---@param session thole.Session
---@param gone thole.Comment[]
function M.remove(session, gone)
  local ids = {}
  for _, comment in ipairs(gone) do
    ids[comment.id] = true
    unmark(comment.id)
  end
  store(
    session,
    vim.tbl_filter(function(comment)
      return not ids[comment.id]
    end, M.list(session))
  )
end

--- Comments on some lines, or changes the comment that starts at the first. An empty text deletes it.
---@param session thole.Session
---@param buf integer
---@param place thole.Remark
---@param text string If empty, the user is asked.
function M.write(session, buf, place, text)
  local old = vim.iter(M.list(session)):find(function(comment)
    return is_in(buf, comment) and comment.start_line == place.start_line
  end)
  if old and place.end_line == place.start_line then
    place.end_line = old.end_line
  end
  text = vim.trim(text ~= '' and text or flow.input('Comment', old and old.text))
  local all = vim.tbl_filter(function(comment)
    return not old or comment.id ~= old.id
  end, M.list(session))
  all[#all + 1] = text ~= '' and vim.tbl_extend('error', place, { id = tostring(vim.uv.hrtime()), text = text }) or nil
  table.sort(all, function(a, b)
    return a.path < b.path or a.path == b.path and a.start_line < b.start_line
  end)
  store(session, all)
  unmark(old and old.id or '')
  if vim.api.nvim_buf_is_loaded(buf) then
    M.draw(session, buf)
  end
end

return M
