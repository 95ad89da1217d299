--- What Enter does in the browser's page: it clicks, types, selects or answers a dialog.
local client = require('thole.client')
local flow = require('thole.flow')
local outline = require('thole.browser.outline')

local M = {}

local typed_into = { textbox = true, searchbox = true, spinbutton = true, slider = true, combobox = true }

--- Fetches an element's whole value and options, which the outline cuts short.
---@param session thole.api.Session
---@param element thole.Element
---@return thole.Element
local function in_full(session, element)
  for line in vim.gsplit(client.call(session, 'browser/snapshot', { ref = element.ref }).text, '\n') do
    local first = outline.elements(line)[1]
    if first and first.ref == element.ref then
      return first
    end
  end
  return element
end

--- Asks for a field's new text. A password is not shown, and stays out of Neovim's history.
---@param session thole.api.Session
---@param element thole.Element
---@return string
local function ask_text(session, element)
  local name = (element.name or element.role):gsub('%c', ' ')
  if element.states:find(' type=password') or element.value == '•••' then
    return flow.secret(name) or flow.stop()
  end
  local value = element.value
  if value and vim.endswith(value, '…') then
    value = in_full(session, element).value
  end
  -- A value that is still cut short is not offered for editing, because the rest would be lost.
  return flow.input(name, value and not vim.endswith(value, '…') and value or nil) or flow.stop()
end

---@param session thole.api.Session
---@param element thole.Element
function M.element(session, element)
  local ref, states = element.ref, element.states
  local takes_text = typed_into[element.role] or states:find(' editable') or states:find(' type=')
  if element.options then
    local label = flow.pick(element.name or 'Option', 'option', in_full(session, element).options or {}) or flow.stop()
    client.call(session, 'browser/select', { ref = ref, values = { label } })
  elseif takes_text and not states:find(' type=file') then
    client.call(session, 'browser/type', { ref = ref, text = ask_text(session, element) })
  else
    client.call(session, 'browser/click', { ref = ref })
  end
end

--- Asks the user what the page wants to know, such as a file or a login.
---@param session thole.api.Session
function M.answer(session)
  require('thole.actions').run({ action = 'browser.answer', subject = { host = session.host, session_id = session.id } })
end

--- Has the user pick a tab, and selects or closes it.
---@param session thole.api.Session
---@param tabs thole.api.PageTab[]
---@param action 'select'|'close'
function M.tab(session, tabs, action)
  local tab = flow.pick('Tab to ' .. action, 'tab', tabs, function(each)
    return each.title .. (each.current and '  (current)' or '')
  end) or flow.stop()
  client.call(session, 'browser/tabs', { action = action, id = tab.id })
end

---@param session thole.api.Session
---@param dialog thole.api.PageDialog
function M.dialog(session, dialog)
  local accept = dialog.type == 'alert'
    or (flow.pick('Answer the page', 'confirm', { 'OK', 'Cancel' }) or flow.stop()) == 'OK'
  local text = accept and dialog.type == 'prompt' and (flow.input('Answer', dialog.default) or flow.stop()) or nil
  client.call(session, 'browser/dialog', { accept = accept, text = text })
end

return M
