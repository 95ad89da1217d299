--- `:Thole`, its palette and the `<Plug>` mappings, all from the table in `thole.catalog`.
local catalog = require('thole.catalog')
local flow = require('thole.flow')
local notice = require('thole.ui.notice')
local titles = require('thole.titles_gen')

local M = {}

local COMPLETE_MS = 500

--- The state of the editor when the user gave a command. It is saved because it may change while the palette is open.
---@class thole.Invocation
---@field args string[]
---@field mods? vim.api.keyset.cmd.mods
---@field range? [integer, integer] The lines that were selected or given.
---@field seen { shown: string[], lost_request_at?: integer }

---@param command thole.Command
---@return string
local function title_of(command)
  return command.title or titles[command.action]
end

--- The command that the first words name. A name of two words wins over a name of one.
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
---@param args string[]
---@return string[]
local function arguments(command, args)
  if #args == 0 or command.args ~= 'name' and command.args ~= 'session' then
    return args
  end
  local text = table.concat(args, ' ')
  -- The daemon does not know Neovim's working directory.
  return { command.args == 'session' and text:match('^[~.]') and vim.fs.abspath(vim.fs.normalize(text)) or text }
end

---@param command thole.Command
---@param invocation thole.Invocation
local function execute(command, invocation)
  if command.run then
    local module, name = command.run:match('^(.*)%.(.*)$')
    return require('thole.' .. module)[name](invocation, command.action)
  end
  local context = require('thole.context')
  require('thole.actions').run({
    action = command.action,
    args = arguments(command, invocation.args),
    current = context.of_tab(vim.api.nvim_get_current_tabpage()),
    subject = not command.global and context.subject() or nil,
    shown = invocation.seen.shown,
    lost_request_at = invocation.seen.lost_request_at,
  }, invocation.mods)
end

---@param commands thole.Command[]
---@param invocation thole.Invocation
local function palette(commands, invocation)
  execute(flow.pick('Thole', 'command', commands, title_of) or flow.stop(), invocation)
end

--- The lines that a command is about. A mapping runs in Visual mode, so this also leaves that mode.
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
  local invocation = { args = args, mods = call.smods, range = range_of(call), seen = require('thole.status').seen() }
  if command then
    flow.run(execute, command, invocation)
  elseif #words <= 1 and #family(words[1]) > 0 then
    flow.run(palette, family(words[1]), invocation)
  else
    notice.error(('There is no command "%s". :Thole lists the commands.'):format(table.concat(words, ' ')))
  end
end

--- The values of a command's first argument. Neovim wants them at once, so this waits briefly for the daemon.
---@param command thole.Command
---@param lead string
---@return string[]
local function first_arguments(command, lead)
  local client, values = require('thole.client'), nil
  if command.args == 'program' then
    return vim.fn.getcompletion(lead, 'shellcmd')
  elseif command.action and not client.problem() then
    client.request({}, 'view/complete', { action = command.action }, function(result)
      values = result or {}
    end)
    vim.wait(COMPLETE_MS, function()
      return values ~= nil
    end, 1)
  end
  return vim.tbl_map(function(value)
    return (value:gsub(' ', '\\ '))
  end, values or {})
end

---@param lead string The word being completed.
---@param line string The command line up to the cursor.
---@return string[]
function M.complete(lead, line)
  local words = vim.split(line:sub(1, #line - #lead):match('T%a*%s(.*)') or '', '%s+', { trimempty = true })
  local command, args = find(words)
  local found = command and #args == 0 and first_arguments(command, lead) or {}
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
    local options = { noremap = true, desc = title_of(command) }
    vim.api.nvim_set_keymap('', lhs, ('<Cmd>Thole %s<CR>'):format(command.name), options)
  end
end

return M
