--- Thole's entry point. The plugin reports and shows; the daemon decides.
local M = {}

--- The modules that listen to Neovim or to the daemon. Each has a `start` that is called once.
local features =
  { 'ui.colors', 'panes', 'report', 'approvals', 'show', 'overview', 'closing', 'buffers', 'knowledge', 'commands' }
local started = false

--- Sets options. The plugin works without this call.
---@param options? thole.Options
function M.setup(options)
  vim.g.thole = options
end

--- For a status line: such as `2 need you · 1 busy`, and empty while there is nothing to say.
---@return string
function M.status()
  return started and require('thole.overview').status() or ''
end

--- Keeps the connection open for as long as Neovim has an interface.
function M.follow_interface()
  local client = require('thole.client')
  if #vim.api.nvim_list_uis() == 0 then
    return client.stop()
  end
  if not started then
    started = true
    for _, feature in ipairs(features) do
      require('thole.' .. feature).start()
    end
  end
  client.start()
end

return M
