--- Draws any of the daemon's views in a page, and runs the actions of its rows.
local actions = require('thole.actions')
local client = require('thole.client')
local notice = require('thole.ui.notice')
local page = require('thole.ui.page')

local M = {}

---@class thole.Tree
---@field view thole.api.ViewName
---@field footer fun(view: thole.api.View): thole.Row[] The lines below the rows, which name the keys.
---@field subject? fun(): thole.api.Subject The default is the page's session.
---@field default_action? fun(subject: thole.api.Subject): thole.api.ActionID For Enter on a row that names no action.
---@field is_current? fun(row: thole.api.Row): boolean

-- stylua: ignore
---@type table<thole.api.Tone, string>
local groups = {
  dim = 'TholeDim', attention = 'TholeAttention', busy = 'TholeBusy', ok = 'TholeOk', failed = 'TholeFailed',
  added = 'TholeAdded', changed = 'TholeBusy', removed = 'TholeRemoved',
}
-- stylua: ignore
---@type table<thole.api.Icon, string> Any other icon is a circle.
local marks = {
  host = '◆', offline = '⊘', project = '', trash = '', user = '', server = '▸', browser = '◇', request = '?',
  attention = '●', busy = '◐', passed = '✓', failed = '✗', cancelled = '–', added = 'A', modified = 'M',
  deleted = 'D', renamed = 'R', comment = '┃', more = '…',
}

local folds = {} ---@type table<string, boolean> What the user has folded or unfolded, by the row's id.

---@param row thole.api.Row
---@return boolean
local function is_folded(row)
  return row.children ~= nil and vim.F.if_nil(folds[row.id], row.collapsed, false)
end

---@param spans? thole.api.Span[]
---@return thole.Line
local function coloured(spans)
  return vim.tbl_map(function(span)
    return { span.text, groups[span.tone] }
  end, spans or {})
end

--- Adds dim text, wrapped to a few lines.
---@param lines (string|thole.Row)[]
---@param width integer
---@param indent string
---@param text string
local function add_text(lines, width, indent, text)
  for _, line in ipairs(vim.list_slice(notice.wrap(text, width - #indent - 1), 1, 4)) do
    table.insert(lines, { line = { { indent .. line, 'TholeDim' } } })
  end
end

--- A row's description. A part is dropped if there is room for only a few of its letters.
---@param row thole.api.Row
---@param room integer The columns for the description and the status.
---@return string
local function description_in(row, room)
  for _, span in ipairs(row.status or {}) do
    room = room - vim.api.nvim_strwidth(span.text)
  end
  local shown = ''
  for part in vim.gsplit(row.description or '', ' · ', { plain = true, trimempty = true }) do
    local longer = shown .. (shown == '' and ' ' or ' · ') .. part
    if row.status and vim.api.nvim_strwidth(longer) > room and room - vim.api.nvim_strwidth(shown) < 12 then
      break
    end
    shown = longer
  end
  return shown
end

---@param tree thole.Tree
---@param view thole.api.View
---@param width integer
---@return (string|thole.Row)[]
local function render(tree, view, width)
  local title = { { ' ' .. (view.title or 'Thole'), 'TholeTitle' } }
  local lines = { { line = page.spread(width, title, coloured(view.summary)) }, '' }
  ---@param row thole.api.Row
  ---@param indent string
  ---@param parent? thole.api.Row
  local function add(row, indent, parent)
    if row.label == '' then
      return add_text(lines, width, indent, row.description or '')
    end
    local heading, current = not parent and not row.open, row.current or tree.is_current and tree.is_current(row)
    local mark = marks[row.icon] or (row.icon and not heading and '○' or '')
    local group = current and 'TholeCurrent' or row.icon == 'host' and 'TholeHost' or heading and 'TholeTitle' or nil
    local start, folded = indent .. (mark ~= '' and mark .. ' ' or ''), is_folded(row) and ' …' or ''
    local left = {
      { start, groups[row.tone] or 'TholeDim' },
      { row.label, group },
      { description_in(row, width - 2 - vim.api.nvim_strwidth(start .. row.label .. folded)) .. folded, 'TholeDim' },
    }
    local line = page.spread(width, left, coloured(row.status))
    table.insert(lines, { id = row.id, item = row, parent = parent, current = current, line = line })
    for _, child in ipairs(not is_folded(row) and row.children or {}) do
      add(child, indent .. '  ', row)
    end
    if heading then
      table.insert(lines, '')
    end
  end
  for _, row in ipairs(view.rows) do
    add(row, ' ')
  end
  if view.message then
    add_text(lines, width, ' ', view.message)
  end
  if lines[#lines] ~= '' then
    table.insert(lines, '')
  end
  return vim.list_extend(lines, client.problem() and { page.hint('Enter connect', 'q close') } or tree.footer(view))
end

--- The line for the cursor in a page that has just opened. It is the line of the current row, or else of the first
--- row that Enter opens.
---@param tree thole.Tree
---@param lines (string|thole.Row)[]
---@return integer
local function starting_line(tree, lines)
  local first
  for number, line in ipairs(lines) do
    local row = type(line) == 'table' and line or { line = {} }
    if row.current then
      return number
    end
    first = first or row.item and (row.item.open or tree.default_action) and number
  end
  return first or 1
end

---@param name string
---@param tree thole.Tree
---@param draw fun()
---@return table<string, thole.Key>
local function tree_keys(name, tree, draw)
  local function fold()
    local line = page.row()
    local row = line.item and (line.item.children and line.item or line.parent)
    if row then
      folds[row.id] = not is_folded(row)
      page.go(name, row.id)
      draw()
    end
  end
  return {
    ['<CR>'] = page.key('Open', function(row)
      local action = row.open or row.subject and tree.default_action and tree.default_action(row.subject)
      if client.problem() then
        client.call({}, 'daemon/status') -- Any call starts the daemon.
      elseif action then
        actions.run({ action = action, subject = row.subject })
      else
        fold()
      end
    end),
    X = page.key('Close, end, stop or delete', function(row)
      if row['end'] then
        actions.run({ action = row['end'], subject = row.subject })
      end
    end),
    K = page.key('Show more about the row', function(row)
      if row.tooltip then
        notice.box(row.tooltip)
      end
    end),
    ['<Tab>'] = page.key('Fold or unfold', fold),
  }
end

--- Opens a page that follows a view, and goes to it.
---@param spec thole.PageSpec
---@param tree thole.Tree
---@return fun() draw Draws the page again, for when `is_current` has changed.
function M.open(spec, tree)
  local name, watched, fresh = spec.name, nil, not page.visible(spec.name)
  local subject = tree.subject or function()
    return { host = spec.session.host, session_id = spec.session.id }
  end
  local latest ---@type thole.api.View?
  local function draw()
    local view = client.problem() and { rows = {}, message = 'Not connected: ' .. client.problem() } or latest
    if view and page.visible(name) then
      local lines, win = render(tree, view, page.width(name)), vim.fn.bufwinid(page.buffer(name) or -1)
      page.update(name, lines)
      if fresh and #view.rows > 0 then
        fresh = false
        vim.api.nvim_win_set_cursor(win, { starting_line(tree, lines), 0 })
      end
    end
  end
  ---@param view thole.api.View
  local function take(view)
    latest = view
    draw()
  end
  spec.keys = vim.tbl_extend('force', tree_keys(name, tree, draw), spec.keys or {})
  page.open(spec)
  require('thole.ui.live').feed(name, {
    start = function()
      watched = subject()
      return client.request({}, 'view/watch', { view = tree.view, subject = watched }, function(_, failure)
        take({ rows = {}, message = failure })
      end, take)
    end,
    outdated = function()
      return not vim.deep_equal(watched, subject())
    end,
    draw = draw,
  })
  return draw
end

return M
