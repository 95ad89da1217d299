--- `:Thole` and its palette, both from one table.
local notice = require('thole.ui.notice')

local M = {}

--- What the user had before them on giving a command. A palette may stay open while that changes.
---@class thole.Invocation
---@field args string[]
---@field mods? vim.api.keyset.cmd.mods
---@field requests thole.Request[]

---@class thole.Command
---@field name string
---@field title string Its line in the palette.
---@field run fun(invocation: thole.Invocation)
---@field complete? fun(lead: string): string[]

---@param name thole.Verdict
---@param title string
---@return thole.Command
local function verdict(name, title)
  return {
    name = name,
    title = title,
    run = function(invocation)
      require('thole.approvals').answer(name, invocation.requests)
    end,
  }
end

---@type thole.Command[]
local commands = {
  verdict('approve', 'Approve permission'),
  verdict('deny', 'Deny permission'),
  verdict('always', 'Always for this project'),
  {
    name = 'details',
    title = 'Show permission details',
    run = function()
      require('thole.approvals').details()
    end,
  },
  {
    name = 'new',
    title = 'New pane',
    run = function(invocation)
      require('thole.panes').new(invocation.args, invocation.mods)
    end,
    complete = function(lead)
      return vim.fn.getcompletion(lead, 'shellcmd')
    end,
  },
  {
    name = 'open',
    title = 'Open pane',
    run = function(invocation)
      require('thole.panes').open(invocation.args[1], invocation.mods)
    end,
  },
}

---@param name string
---@return thole.Command?
local function find(name)
  return vim.iter(commands):find(function(command)
    return command.name == name
  end)
end

---@param invocation thole.Invocation
local function palette(invocation)
  vim.ui.select(commands, {
    prompt = 'Thole',
    kind = 'thole.command',
    format_item = function(command)
      return command.title
    end,
  }, function(command)
    if command then
      command.run(invocation)
    end
  end)
end

---@param call vim.api.keyset.create_user_command.command_args
function M.run(call)
  local name, command = call.fargs[1] or 'palette', find(call.fargs[1])
  ---@type thole.Invocation
  local invocation = {
    args = vim.list_slice(call.fargs, 2),
    mods = call.smods,
    requests = require('thole.approvals').shown(),
  }
  if name == 'palette' then
    palette(invocation)
  elseif command then
    command.run(invocation)
  else
    notice.error(('there is no command "%s"; :Thole lists them'):format(name))
  end
end

---@param lead string The word being completed.
---@param line string The command line up to the cursor.
---@return string[]
function M.complete(lead, line)
  local name = line:match('T%a*%s+(%S+)%s')
  if name then
    local command = find(name)
    return command and command.complete and command.complete(lead) or {}
  end
  local names = {}
  for _, command in ipairs(commands) do
    if vim.startswith(command.name, lead) then
      table.insert(names, command.name)
    end
  end
  return names
end

return M
