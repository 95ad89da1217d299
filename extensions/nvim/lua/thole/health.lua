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
  end
  check_symbols()
  if vim.env.TMUX then
    vim.health.info('In tmux, `set -g focus-events on` lets Thole tell when you are looking at Neovim.')
  end
end

return M
