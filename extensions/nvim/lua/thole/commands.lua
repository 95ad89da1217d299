--- `:Thole`, its palette and the `<Plug>` mappings, all from the table in `thole.catalog`.
local catalog = require('thole.catalog')
local flow = require('thole.flow')
local notice = require('thole.ui.notice')

local M = {}

--- What the user had before them on giving a command. A palette may stay open while that changes.
---@class thole.Invocation
---@field args string[]
---@field text string The arguments as one text.
---@field mods? vim.api.keyset.cmd.mods
---@field range? [integer, integer] The lines that were selected or given.
---@field requests thole.Request[]

--- The command that the first words name, the longest name first.
---@param words string[]
---@return thole.Command?
---@return string[] rest
local function find(words)
  for length = math.min(#words, 2), 1, -1 do
    local name = table.concat(words, ' ', 1, length)
    for _, command in ipairs(catalog) do
      if command.name == name then
        return command, vim.list_slice(words, length + 1)
      end
    end
  end
  return nil, {}
end

--- The commands whose names begin with a word.
---@param word? string
---@return thole.Command[]
local function family(word)
  return vim.tbl_filter(function(command)
    return not word or vim.startswith(command.name, word .. ' ')
  end, catalog)
end

---@param command thole.Command
---@param invocation thole.Invocation
local function execute(command, invocation)
  local module, name = command.run:match('^(.*)%.(.*)$')
  require('thole.' .. module)[name](invocation, command.with)
end

---@param commands thole.Command[]
---@param invocation thole.Invocation
local function palette(commands, invocation)
  local command = flow.pick('Thole', 'command', commands, function(each)
    return each.title
  end)
  execute(command, invocation)
end

--- The lines that a command is about. A mapping is run in Visual mode, which this ends.
---@param call vim.api.keyset.create_user_command.command_args
---@return [integer, integer]?
local function range_of(call)
  if vim.fn.mode():match('^[vV\22]') then
    local anchor, cursor = vim.fn.line('v'), vim.fn.line('.')
    vim.cmd.normal({ '\27', bang = true })
    return { math.min(anchor, cursor), math.max(anchor, cursor) }
  end
  return call.range > 0 and { call.line1, call.line2 } or nil
end

---@param call vim.api.keyset.create_user_command.command_args
function M.run(call)
  local words = call.fargs
  local command, args = find(words)
  ---@type thole.Invocation
  local invocation = {
    args = args,
    text = table.concat(args, ' '),
    mods = call.smods,
    range = range_of(call),
    requests = require('thole.approvals').shown(),
  }
  if command then
    flow.run(execute, command, invocation)
  elseif #words <= 1 and #family(words[1]) > 0 then
    flow.run(palette, family(words[1]), invocation)
  else
    notice.error(('there is no command "%s"; :Thole lists them'):format(table.concat(words, ' ')))
  end
end

---@param lead string The word being completed.
---@param line string The command line up to the cursor.
---@return string[]
function M.complete(lead, line)
  local words = vim.split(line:sub(1, #line - #lead):match('T%a*%s(.*)') or '', '%s+', { trimempty = true })
  local command, args = find(words)
  local found = command and command.complete and #args == 0 and command.complete(lead) or {}
  for _, each in ipairs(#words <= 1 and family(words[1]) or {}) do
    local word = vim.split(each.name, ' ')[#words + 1]
    found[#found + 1] = not vim.list_contains(found, word) and word or nil
  end
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, found)
end

function M.start()
  vim.api.nvim_set_keymap('', '<Plug>(thole-palette)', '<Cmd>Thole<CR>', { noremap = true })
  for _, command in ipairs(catalog) do
    local lhs = ('<Plug>(thole-%s)'):format(command.name:gsub(' ', '-'))
    vim.api.nvim_set_keymap(
      '',
      lhs,
      ('<Cmd>Thole %s<CR>'):format(command.name),
      { noremap = true, desc = command.title }
    )
  end
end

return M
