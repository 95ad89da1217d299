--- Shows the outline of a session's web page, and keeps it up to date while it is in view.
local act = require('thole.browser.act')
local client = require('thole.client')
local flow = require('thole.flow')
local notice = require('thole.ui.notice')
local outline = require('thole.browser.outline')
local page = require('thole.ui.page')

local M = {}

---@alias thole.BrowserView { session: thole.api.Session, state: thole.api.PageOutline, pressed?: boolean }

--- The lines above the outline.
local HEAD_LINES = 3

local NO_PAGE = { version = 0, lines = {} }

--- Lists the tabs, if there are several.
---@param tabs thole.api.PageTab[]
---@return string|thole.Row
local function tab_line(tabs)
  local line = {}
  for _, tab in ipairs(tabs) do
    local label = ('%d %s'):format(tab.id, vim.fn.strcharpart(tab.title, 0, 24))
    table.insert(line, tab.current and { '[' .. label .. '] ', 'TholeTitle' } or { label .. '  ', 'TholeDim' })
  end
  table.insert(line, { ' t switch, x close', 'TholeDim' })
  return #tabs > 1 and { line = line } or ''
end

---@param state thole.api.PageOutline
---@param trouble? string
---@return (string|thole.Row)[]
local function rows(state, trouble)
  if state.failure and not trouble then
    local head = { { line = { { state.failure.cause, 'TholeAttention' } } }, page.hint('o try again', 'q close'), '' }
    return vim.list_extend(head, vim.split(state.failure.log or '', '\n'))
  elseif trouble or not state.url then
    return {
      { line = { { ' ' .. (trouble or 'No page is open.'), 'TholeDim' } } },
      '',
      page.hint('o open an address', 'q close'),
    }
  end
  local all = {
    { line = { { state.title and state.title .. '  ' or '', 'TholeTitle' }, { state.url, 'TholeDim' } } },
    page.hint('Enter use', 'o address', 'g? keys'),
    tab_line(state.tabs or {}),
  }
  if state.question and state.question.kind == 'login' then
    table.insert(all, { line = { { (state.question.title or '') .. '. Enter here signs in.', 'TholeAttention' } } })
  end
  if state.dialog then
    table.insert(all, {
      line = {
        { ('The page has opened a dialog (%s). Enter answers it.'):format(state.dialog.type), 'TholeAttention' },
      },
    })
    for line in vim.gsplit(state.dialog.message, '\n') do
      table.insert(all, '  ' .. vim.json.encode(line))
    end
  end
  return vim.list_extend(all, state.lines)
end

--- Draws the page at each change, until the returned function is called or the daemon reports a failure.
---@param name string
---@param view thole.BrowserView
---@param feed thole.Feed
---@return fun() cancel
local function follow(name, view, feed)
  local cancel
  local function ask(after)
    cancel = client.request(view.session, 'browser/follow', { after = after }, function(state, failure)
      local moved = state and state.url ~= view.state.url
      local asked = state and after ~= 0 and state.question
      -- Open a picker for the page's question only if the user caused the question by pressing a key in this buffer.
      if asked and asked.kind ~= 'login' and asked.id ~= (view.state.question or {}).id and view.pressed then
        view.pressed = false
        if vim.api.nvim_get_current_buf() == page.buffer(name) then
          flow.run(act.answer, view.session)
        end
      end
      view.state, feed.failed = state or NO_PAGE, not state
      page.update(name, rows(view.state, failure))
      for _, win in ipairs(moved and vim.fn.win_findbuf(page.buffer(name) or -1) or {}) do
        vim.api.nvim_win_set_cursor(win, { math.min(HEAD_LINES + 1, vim.fn.line('$', win)), 0 })
      end
      if state then
        ask(state.version)
      end
    end)
  end
  ask(0)
  return function()
    cancel()
  end
end

---@return thole.Element?
local function element_here()
  return vim.fn.line('.') > HEAD_LINES and outline.at(vim.fn.getline('.'), vim.fn.col('.')) or nil
end

--- Goes to the next or the previous element.
---@param flags string
local function jump(flags)
  vim.fn.search([=[\v\a+( "([^"\\]|\\.)*")? \[e\d+\]]=], flags .. 'w', 0, 200, function()
    local element = element_here()
    return not element or element.column ~= vim.fn.col('.')
  end)
end

---@param view thole.BrowserView
---@return table<string, thole.Key>
local function keys(view)
  local subject = { host = view.session.host, session_id = view.session.id }
  local function call(does, method, params)
    return page.key(does, function()
      client.call(view.session, method, params)
    end)
  end
  return {
    ['<CR>'] = page.key('Click, type or choose', function()
      local element = element_here()
      if view.state.dialog then
        act.dialog(view.session, view.state.dialog)
      elseif element then
        view.pressed = true
        act.element(view.session, element)
      elseif view.state.question and view.state.question.kind == 'login' then
        act.answer(view.session)
      end
    end),
    ['<Tab>'] = page.key('Go to the next element', function()
      jump('')
    end),
    ['<S-Tab>'] = page.key('Go to the previous element', function()
      jump('b')
    end),
    o = page.key('Open an address', function()
      local address = flow.input('Address', view.state.url or '/') or flow.stop()
      require('thole.actions').run({ action = 'browser.open', subject = subject, args = { address } })
    end),
    p = page.key('Press a key, such as Enter or Escape', function()
      client.call(view.session, 'browser/press', { key = flow.input('Key', 'Enter') or flow.stop() })
    end),
    a = page.key('Send the element to the agent', function()
      local element = element_here() or flow.stop('There is no element on this line.')
      local text = ('the %s [%s] in the browser'):format(element.role, element.ref)
      require('thole.actions').run({ action = 'send.text', subject = subject, remarks = { { text = text } } })
    end),
    t = page.key('Switch to another tab', function()
      act.tab(view.session, view.state.tabs or {}, 'select')
    end),
    x = page.key('Close a tab', function()
      act.tab(view.session, view.state.tabs or {}, 'close')
    end),
    s = page.key('Take a screenshot', M.screenshot),
    r = call('Reload', 'browser/reload'),
    ['<'] = call('Go back', 'browser/back'),
    ['>'] = call('Go forward', 'browser/forward'),
  }
end

---@param session thole.api.Session
---@param mods? vim.api.keyset.cmd.mods
function M.show(session, mods)
  local name = ('%s/browser-%d'):format(require('thole.panes').on_host(session.host, session.name), session.id)
  local view, is_new = { session = session, state = NO_PAGE }, not page.buffer(name)
  local spec = { name = name, place = 'main', filetype = 'tholeoutline', wrap = true, session = session, mods = mods }
  spec.keys = keys(view)
  vim.b[page.open(spec, is_new and rows(NO_PAGE, 'Loading…') or nil)].thole_browser = true
  vim.wo[0][0].breakindentopt = 'shift:4'
  require('thole.ui.live').feed(name, {
    start = function(feed)
      return follow(name, view, feed)
    end,
    draw = function()
      if client.problem() then
        page.update(name, rows(NO_PAGE, 'Not connected: ' .. client.problem()))
      end
    end,
  })
end

--- Takes a screenshot, which arrives as a shared file. The argument `full` takes the whole page.
---@param invocation { args?: string[] }
function M.screenshot(invocation)
  local extent = (invocation.args or {})[1]
  if extent and extent ~= 'full' then
    flow.stop(':Thole screenshot takes "full" or nothing')
  end
  notice.progress('Taking a screenshot')
  client.call(require('thole.context').session(), 'browser/screenshot', { share = true, full_page = extent == 'full' })
end

return M
