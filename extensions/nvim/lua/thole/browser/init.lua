--- Shows a session's browser as its outline, in a page that follows it while it is in view.
local act = require('thole.browser.act')
local client = require('thole.client')
local flow = require('thole.flow')
local notice = require('thole.ui.notice')
local outline = require('thole.browser.outline')
local overview = require('thole.overview')
local page = require('thole.ui.page')

local M = {}

---@class thole.BrowserView
---@field session thole.Session
---@field state { version: integer, url?: string, title?: string, dialog?: table, lines?: string[] }
---@field cancel? fun() Set while a request for the next change is under way.

--- The lines above the outline.
local HEAD_LINES = 3

local views = {} ---@type table<string, thole.BrowserView> By the page's name.

---@param state table
---@param trouble? string
---@return (string|thole.Row)[]
local function rows(state, trouble)
  if trouble or not state.url then
    return {
      { line = { { ' ' .. (trouble or 'No page is open.'), 'TholeDim' } } },
      '',
      page.hint('o open an address', 'q close'),
    }
  end
  local all = {
    { line = { { state.title and state.title .. '  ' or '', 'TholeTitle' }, { state.url, 'TholeDim' } } },
    page.hint('Enter use', 'o address', 'g? keys'),
    '',
  }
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
  return vim.list_extend(all, client.list(state.lines))
end

--- Asks for the next change of each page that is in view, and calls off the asking for the others.
local function follow()
  for name, view in pairs(views) do
    -- A call would start a daemon that the user has stopped.
    local wanted = page.visible(name) and not client.problem()
    if client.problem() then
      view.state = { version = 0 }
      page.update(name, rows({}, 'Not connected: ' .. client.problem()))
    end
    if view.cancel and not wanted then
      view.cancel()
      view.cancel = nil
    elseif wanted and not view.cancel then
      view.cancel = client.request(
        view.session,
        'browser/follow',
        { after = view.state.version },
        function(state, failure)
          local moved = state and state.url ~= view.state.url
          view.cancel, view.state = nil, state or { version = 0 }
          page.update(name, rows(view.state, failure))
          for _, win in ipairs(moved and vim.fn.win_findbuf(page.buffer(name) or -1) or {}) do
            vim.api.nvim_win_set_cursor(win, { math.min(HEAD_LINES + 1, vim.fn.line('$', win)), 0 })
          end
          -- After a failure, the next overview is the time to try again.
          if state then
            follow()
          end
        end
      )
    end
    views[name] = page.buffer(name) and view or nil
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
        act.element(view.session, element)
      end
    end),
    ['<Tab>'] = page.key('Go to the next element', function()
      jump('')
    end),
    ['<S-Tab>'] = page.key('Go to the previous element', function()
      jump('b')
    end),
    o = page.key('Open an address', function()
      client.call(view.session, 'browser/navigate', { url = flow.input('Address', view.state.url or '/') })
    end),
    p = page.key('Press a key, such as Enter or Escape', function()
      client.call(view.session, 'browser/press', { key = flow.input('Key', 'Enter') })
    end),
    a = page.key('Send the element to the agent', function()
      local element = element_here() or flow.quit('there is no element on this line')
      local text = ('the %s [%s] in the browser'):format(element.role, element.ref)
      require('thole.tell').send(view.session, 'text', { { text = text } })
    end),
    s = page.key('Take a screenshot', M.screenshot),
    r = call('Reload', 'browser/reload'),
    ['<'] = call('Go back', 'browser/back'),
    ['>'] = call('Go forward', 'browser/forward'),
  }
end

--- The address to open: the given one, that of the server under the cursor, or with no page open that of
--- a server that runs.
---@param session thole.Session
---@param given? string
---@return string?
local function address(session, given)
  local showing = vim.iter(session.tabs or {}):any(function(tab)
    return tab.kind == 'browser'
  end)
  if given or showing then
    return given
  end
  local running = vim.iter(client.list(client.call(session, 'server/list').servers)):find(function(server)
    return server.address ~= nil
  end)
  return running and running.address
end

---@param invocation thole.Invocation
function M.open(invocation)
  local server = page.item().server
  local session = overview.current()
  local url = address(session, invocation.args[1] or server and server.address)
  local name = ('%s/browser-%d'):format(overview.on(session.host, session.name), session.id)
  local view = page.buffer(name) and views[name] or { session = session, state = { version = 0 } }
  local spec =
    { name = name, place = 'main', filetype = 'tholeoutline', wrap = true, session = session, mods = invocation.mods }
  spec.keys = keys(view)
  vim.b[page.open(spec, view.state.version == 0 and rows({}, 'Loading…') or nil)].thole_browser = true
  views[name], vim.wo[0][0].breakindentopt = view, 'shift:4'
  follow()
  if url then
    client.call(session, 'browser/navigate', { url = url })
  end
end

--- Takes a screenshot, which comes as a shared file. With the argument `full` it is of the whole page.
---@param invocation { args?: string[] }
function M.screenshot(invocation)
  local extent = (invocation.args or {})[1]
  if extent and extent ~= 'full' then
    flow.fail(':Thole screenshot takes "full" or nothing')
  end
  notice.info('taking a screenshot…')
  client.call(overview.current(), 'browser/screenshot', { share = true, full_page = extent == 'full' })
end

local group = vim.api.nvim_create_augroup('thole.browser', {})
vim.api.nvim_create_autocmd('User', { group = group, pattern = 'TholeOverview', callback = vim.schedule_wrap(follow) })
vim.api.nvim_create_autocmd(
  { 'TabEnter', 'BufWinEnter', 'WinClosed' },
  { group = group, callback = vim.schedule_wrap(follow) }
)

return M
