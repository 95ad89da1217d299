--- Reviews a session's changes in a tab page: a list of the files, and the diff of one.
local client = require('thole.client')
local comments = require('thole.review.comments')
local flow = require('thole.flow')
local notice = require('thole.ui.notice')
local overview = require('thole.overview')
local page = require('thole.ui.page')

local M = {}

---@alias thole.ChangedFile { path: string, old_path?: string, status: string, added: integer, removed: integer, binary?: boolean }

local NAME = 'review'

local letters = {
  added = { 'A', 'TholeAdded' },
  untracked = { 'A', 'TholeAdded' },
  modified = { 'M', 'TholeBusy' },
  renamed = { 'R', 'TholeBusy' },
  deleted = { 'D', 'TholeRemoved' },
}

--- What the list shows, once it has been opened.
---@type { session: thole.Session, changes: table, lines?: table, shown?: string }
local review

---@param width integer
---@return (string|thole.Row)[]
local function rows(width)
  local session, changes = review.session, review.changes
  local all = { { line = page.spread(width, { { ' ' .. session.name, 'TholeTitle' } }, page.changes(changes)) }, '' }
  local left = comments.list(session)
  local count = #left
  ---@param file? thole.ChangedFile Without one, the comments on files that have not changed.
  local function add_comments(file)
    left = vim.tbl_filter(function(comment)
      local path = comment.path:sub(#session.dir + 2)
      if file and path ~= file.path and path ~= file.old_path then
        return true
      end
      local where = ('   %s%d '):format(file and '' or vim.fs.basename(path) .. ':', comment.start_line)
      local line = page.spread(width, { { where, 'TholeDim' }, { comment.text, 'TholeAttention' } }, {})
      table.insert(all, { id = comment.id, item = { file = file or { path = path }, comment = comment }, line = line })
      return false
    end, left)
  end
  local files = client.list(changes.files)
  for _, file in ipairs(files) do
    local folder, letter = file.path:match('(.*)/'), letters[file.status] or letters.modified
    local name = { ' ' .. vim.fs.basename(file.path), file.path == review.shown and 'TholeCurrent' or nil }
    local size = file.binary and { { 'binary', 'TholeDim' } } or page.changes(file)
    local line =
      page.spread(width, { { ' ' .. letter[1], letter[2] }, name, folder and { ' ' .. folder, 'TholeDim' } }, size)
    table.insert(all, { id = file.path, item = { file = file }, line = line })
    add_comments(file)
  end
  add_comments()
  if #files + count == 0 then
    return vim.list_extend(all, { { line = { { ' Nothing has changed.', 'TholeDim' } } }, '', page.hint('q close') })
  elseif changes.omitted then
    table.insert(all, { line = { { (' and %d more'):format(changes.omitted), 'TholeDim' } } })
  end
  local send = count > 0 and 'S send ' .. notice.count(count, 'comment') or 'g? keys'
  return vim.list_extend(all, {
    '',
    { line = { { ' :Thole comment', 'TholeKey' }, { ' on a line', 'TholeDim' } } },
    page.hint('Enter diff', send),
  })
end

local function draw()
  if page.visible(NAME) then
    page.update(NAME, rows(page.width(NAME)))
  end
end

local refresh = flow.serial(function()
  local own = review
  own.changes = client.try(own.session, 'session/changes') or own.changes
  draw()
end)

---@param item { file?: thole.ChangedFile, comment?: thole.Comment }
local function show(item)
  local own = review
  if item.file then
    require('thole.review.diff').show(own.session, item.file, item.comment)
    own.shown = item.file.path
    draw()
  end
end

---@param session thole.Session
local function send(session)
  local given = comments.list(session)
  if #given == 0 then
    flow.quit(('there are no comments in %s; :Thole comment leaves one'):format(session.name))
  end
  local told = client.call(session, 'agent/tell', { kind = 'review', remarks = given })
  if not told.pane then
    return require('thole.tell').copy(session.name, told.text)
  end
  comments.remove(session, given)
  draw()
  notice.info(('sent %s to the agent in %s'):format(notice.count(#given, 'comment'), session.name))
end

---@type table<string, thole.Key>
local keys = {
  ['<CR>'] = page.key('Show the diff', show),
  S = page.key('Send the comments to the agent', function()
    send(review.session)
  end),
  X = page.key('Delete the comment', function(item)
    comments.remove(review.session, { item.comment })
    draw()
  end),
  q = page.key('Close the review, and keep its comments', function()
    vim.cmd.diffoff({ bang = true })
    vim.cmd(vim.fn.tabpagenr('$') > 1 and 'tabclose' or 'close')
  end),
}

---@param invocation thole.Invocation
function M.open(invocation)
  local session = invocation.text ~= '' and overview.find(invocation.text) or overview.current()
  if session.host then
    flow.fail(
      ('the files of %s are on %s: :Thole session open starts Neovim there, for the review'):format(
        session.name,
        session.host
      )
    )
  end
  local changes = client.call(session, 'session/changes')
  if changes.base == '' then
    flow.quit(('%s has no commit to compare with'):format(session.name))
  end
  for _, tab in ipairs(vim.api.nvim_list_tabpages()) do
    if vim.t[tab].thole_review and #vim.api.nvim_list_tabpages() > 1 then
      vim.cmd.tabclose({ tostring(vim.api.nvim_tabpage_get_number(tab)), bang = true })
    end
  end
  review = { session = session, changes = changes }
  require('thole.ui.windows').tab(session)
  vim.t.thole_review = true
  page.open({ name = NAME, place = 'side', session = session, keys = keys })
  draw()
  vim.api.nvim_win_set_cursor(0, { 3, 0 })
  overview.want_details()
  show({ file = client.list(changes.files)[1] })
end

---@param invocation thole.Invocation
function M.comment(invocation)
  local line, buf = vim.fn.line('.'), vim.api.nvim_get_current_buf()
  local place, session = require('thole.tell').place(invocation.range or { line, line })
  comments.write(session, buf, place, invocation.text)
  draw()
end

function M.send()
  send(vim.t.thole_review and review.session or overview.current())
end

local group = vim.api.nvim_create_augroup('thole.review', {})
vim.api.nvim_create_autocmd('User', {
  group = group,
  pattern = 'TholeOverview',
  callback = function()
    local now = page.buffer(NAME) and overview.session(nil, review.session.id)
    if now and not vim.deep_equal(now.lines, review.lines) then
      review.lines = now.lines
      refresh()
    end
  end,
})
vim.api.nvim_create_autocmd({ 'TabEnter', 'WinResized' }, { group = group, callback = vim.schedule_wrap(draw) })

return M
