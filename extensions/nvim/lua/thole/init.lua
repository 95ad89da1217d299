--- Thole's entry point. The plugin reports what the user sees, and draws what the daemon sends.
local M = {}

--- The modules that listen to Neovim or to the daemon. Each has a `start` that is called once.
-- stylua: ignore
local features = {
  'ui.colors', 'panes', 'report', 'status', 'show', 'closing', 'buffers', 'knowledge', 'review.comments', 'commands',
}
local started = false

--- Sets options. The plugin works without this call.
---@param options? thole.Options
function M.setup(options)
  vim.g.thole = options
end

--- Text for a status line, such as `2 need you · 1 working`. It is empty when no agent works or waits.
---@return string
function M.status()
  return started and require('thole.status').text() or ''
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
    client.handle('thole/focus', function(session)
      require('thole.sessions').focus(session)
    end)
  end
  client.start()
end

return M
