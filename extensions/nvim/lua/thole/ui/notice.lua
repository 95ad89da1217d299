--- Messages to the user.
local M = {}

local BOX_WIDTH, NOTICE_MS = 76, 2000

local namespace = vim.api.nvim_create_namespace('thole.notice')
local box = -1
local in_progress = false

--- Cuts text to a width on the screen, ending it with an ellipsis if it was longer.
---@param text string
---@param width integer
---@return string text
---@return boolean cut
function M.fit(text, width)
  -- Only the head is measured, because the text can be a whole script.
  local head = text:sub(1, width * 8)
  if #head == #text and vim.api.nvim_strwidth(head) <= width then
    return text, false
  end
  head = vim.fn.strcharpart(head, 0, width, true)
  while head ~= '' and vim.api.nvim_strwidth(head) >= width do
    head = vim.fn.slice(head, 0, -1)
  end
  return head .. '…', true
end

--- The text of some coloured spans.
---@param spans? thole.api.Span[]
---@return string
function M.plain(spans)
  return vim.iter(spans or {}):fold('', function(text, span)
    return text .. span.text
  end)
end

--- Breaks text into lines that fit a width, at spaces if possible.
---@param text string
---@param width integer
---@return string[]
function M.wrap(text, width)
  local lines = {}
  for paragraph in vim.gsplit(text, '\n') do
    local rest = paragraph:gsub('%c', ' ')
    repeat
      local line, cut = M.fit(rest, math.max(width, 4))
      if cut then
        line = line:sub(1, -#'…' - 1)
        line = line:match('^(.*%S) ') or line
      end
      table.insert(lines, line)
      rest = rest:sub(#line + 1):gsub('^ +', '')
    until rest == ''
  end
  return lines
end

--- Shows a message, cut to one line. A longer message would raise "Press ENTER", which takes the next key.
---@param text string
---@param level? integer
function M.info(text, level)
  M.progress(nil)
  -- A second message before the next redraw would also raise "Press ENTER", so redraw first.
  if not vim.fn.mode():match('^[cr]') then
    vim.cmd.redraw()
  end
  vim.notify((M.fit('Thole: ' .. text:gsub('%c', ' '), vim.v.echospace)), level or vim.log.levels.INFO)
  -- In these modes Neovim writes the mode's name over the message.
  if vim.o.showmode and vim.fn.mode():match('^[itRvV\22]') then
    M.box(text, level and 'TholeAttention')
  end
end

--- Shows what a command is waiting for. With nil, it clears the text. The text stays out of the message history.
---@param text? string
function M.progress(text)
  if (text or in_progress) and vim.fn.mode() ~= 'c' then
    vim.api.nvim_echo({ { text and M.fit('Thole: ' .. text .. '…', vim.v.echospace) or '' } }, false, {})
    vim.cmd.redraw()
  end
  in_progress = text ~= nil
end

--- Closes the box.
function M.dismiss()
  vim.on_key(nil, namespace)
  if vim.api.nvim_win_is_valid(box) then
    vim.api.nvim_win_close(box, true)
  end
end

--- Shows text in a box that never takes the keyboard. Escape or `:` closes it, and so does any other key
--- once the user has had time to notice it.
---@param text string
---@param group? string The colour of its border.
function M.box(text, group)
  M.dismiss()
  local lines, width = M.wrap(text:sub(1, 20000), math.min(BOX_WIDTH, vim.o.columns - 6)), 8
  local top = require('thole.ui.bar').height()
  local room = math.max(vim.o.lines - top - 5, 2)
  if #lines > room then
    lines = vim.list_extend(vim.list_slice(lines, 1, room - 1), { ('… and %d more lines'):format(#lines - room + 1) })
  end
  for i, line in ipairs(lines) do
    lines[i], width = ' ' .. line, math.max(width, vim.api.nvim_strwidth(line) + 2)
  end
  local buf = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, lines)
  vim.bo[buf].bufhidden = 'wipe'
  -- stylua: ignore
  box = vim.api.nvim_open_win(buf, false, {
    relative = 'editor', anchor = 'NE', row = top + 1, col = vim.o.columns, zindex = 180,
    width = width, height = #lines,
    style = 'minimal', border = 'rounded', title = ' Thole ', focusable = false, noautocmd = true,
  })
  for name, value in pairs({
    winhighlight = 'FloatBorder:' .. (group or 'TholeDim') .. ',NormalFloat:Normal',
    diff = false,
    scrollbind = false,
  }) do
    vim.api.nvim_set_option_value(name, value, { win = box, scope = 'local' })
  end
  local own, shown = box, vim.uv.now()
  vim.on_key(function(key, typed)
    if typed ~= '' and (key == ':' and vim.fn.mode() == 'n' or key == '\27' or vim.uv.now() - shown > NOTICE_MS) then
      vim.schedule(function()
        if box == own then
          M.dismiss()
        end
      end)
    end
  end, namespace)
end

--- Shows a whole message. A message that does not fit on one line is also shown in a box.
---@param text string
---@param level? integer
function M.report(text, level)
  text = vim.trim(text)
  M.info(text:match('[^\n]*'), level)
  if text:find('\n') or select(2, M.fit('Thole: ' .. text, vim.v.echospace)) then
    M.box(text, level and 'TholeAttention')
  end
end

--- Shows a whole message as a warning.
---@param text string
function M.error(text)
  M.report(text, vim.log.levels.WARN)
end

return M
