--- Keeps a call to the daemon open for each page that the current tab page shows, and cancels the other pages' calls.
local client = require('thole.client')
local page = require('thole.ui.page')

local M = {}

---@class thole.Feed
---@field start fun(feed: thole.Feed): fun() Starts the call, and returns the function that cancels it.
---@field failed? boolean Set by `start` when its call has failed.
---@field outdated? fun(): boolean Whether the call has to start again with other parameters.
---@field draw? fun() Draws the page again, for a new width or a lost connection.
---@field cancel? fun()

local feeds = {} ---@type table<string, thole.Feed> By the page's name.

---@param feed? thole.Feed
local function stop(feed)
  if feed and feed.cancel then
    feed.cancel()
    feed.cancel = nil
  end
end

local function update()
  for name, feed in pairs(feeds) do
    -- A call would start a daemon that the user has stopped.
    local wanted = page.visible(name) and not client.problem()
    if not wanted or feed.outdated and feed.outdated() then
      stop(feed)
    end
    if wanted and not feed.cancel then
      feed.failed = false
      feed.cancel = feed.start(feed)
    end
    if not page.buffer(name) then
      feeds[name] = nil
    elseif feed.draw and page.visible(name) then
      feed.draw()
    end
  end
end

--- Sets the feed of an open page, and stops the page's earlier feed.
---@param name string
---@param feed thole.Feed
function M.feed(name, feed)
  stop(feeds[name])
  feeds[name] = feed
  update()
end

-- Retry the failed calls when the web page changes or a host comes online, because they may now succeed.
client.on('thole/event', function(event)
  if event.type == 'browser.page' or event.type == 'host.changed' and event.data.online then
    for _, feed in pairs(feeds) do
      stop(feed.failed and feed or nil)
    end
    update()
  end
end)
client.on('connected', update)
client.on('disconnected', update)
vim.api.nvim_create_autocmd({ 'TabEnter', 'BufWinEnter', 'WinClosed', 'WinResized', 'DirChanged' }, {
  group = vim.api.nvim_create_augroup('thole.live', {}),
  callback = vim.schedule_wrap(update),
})

return M
