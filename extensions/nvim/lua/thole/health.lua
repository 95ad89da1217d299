--- `:checkhealth thole`.
local client = require('thole.client')
local config = require('thole.config')

local M = {}

local function check_program()
  local program, missing = config.program()
  if not program then
    return vim.health.error(missing)
  end
  local result = vim.system({ program, 'version' }, { text = true }):wait(5000)
  if result.code == 0 then
    vim.health.ok(('%s: %s'):format(program, vim.trim(result.stdout)))
  else
    vim.health.error(('`%s version` failed: %s'):format(program, result.stderr or ''), 'Install Thole again.')
  end
end

local function check_symbols()
  local seen = {}
  for _, info in ipairs(vim.fn.getbufinfo({ buflisted = 1, bufloaded = 1 })) do
    local buf, language = info.bufnr, vim.bo[info.bufnr].filetype
    if language ~= '' and not seen[language] and require('thole.report.documents').file(buf) then
      seen[language] = true
      local server = vim.lsp.get_clients({ bufnr = buf, method = 'textDocument/documentSymbol' })[1]
      local source = vim.treesitter.get_parser(buf, nil, { error = false }) and 'tree-sitter' or server and server.name
      if source then
        vim.health.ok(('%s: the symbol under the cursor comes from %s'):format(language, source))
      else
        vim.health.info(
          ('%s: no parser or language server, so agents get the lines around the cursor'):format(language)
        )
      end
    end
  end
end

--- Calls a method that returns a list, and waits for it. It reports a failure, and then returns an empty list.
---@param method thole.api.Method
---@return table[]
local function list(method)
  local entries, failure = nil, 'the daemon is slow to answer' ---@type table[]?, string?
  client.request({}, method, {}, function(result, err)
    entries, failure = result or {}, err
  end)
  vim.wait(5000, function()
    return entries ~= nil
  end)
  if failure then
    vim.health.warn(('%s failed: %s'):format(method, failure))
  end
  return entries or {}
end

local function check_agents()
  local found = vim.tbl_filter(function(agent)
    return agent.found
  end, list('agent/list'))
  for _, agent in ipairs(found) do
    if not agent.mcp then
      vim.health.warn(agent.name .. " lacks Thole's tools", 'Run :Thole install mcp')
    elseif not agent.hooks then
      vim.health.warn(agent.name .. ' lacks the hooks that tell you when it needs you', 'Run :Thole install hooks')
    else
      vim.health.ok(agent.name .. ' has the tools and the hooks')
    end
  end
  if #found == 0 then
    vim.health.info('No agent was found on the PATH of your login shell.')
  end
end

local function check_hosts()
  for _, host in ipairs(list('host/list')) do
    if host.online then
      vim.health.ok(('the host %s is online'):format(host.name))
    else
      vim.health.warn(('the host %s is offline: %s'):format(host.name, host.error or 'connecting'))
    end
  end
end

function M.check()
  vim.health.start('Thole')
  for _, mistake in ipairs(select(2, config.get())) do
    vim.health.error(mistake, 'See :help thole-options')
  end
  check_program()
  if client.problem() then
    vim.health.error('not connected: ' .. client.problem(), 'Run `thole daemon status` in a shell.')
  else
    vim.health.ok('connected to the daemon')
    check_agents()
    check_hosts()
  end
  check_symbols()
  if vim.fn.has('clipboard') == 0 then
    vim.health.info('With no clipboard tool, a message for an agent outside the panes goes to the unnamed register.')
  end
  if not vim.go.autoread then
    vim.health.warn("'autoread' is off, so buffers do not follow an agent's edits")
  end
  if vim.env.TMUX then
    vim.health.info('In tmux, `set -g focus-events on` lets Thole tell when you are looking at Neovim.')
  end
end

return M
