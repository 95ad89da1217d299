--- Lets a command that waits for the daemon or the user be written as straight code. It runs in a
--- coroutine, so Neovim never waits with it. A flow ends where the user cancels or a call fails.
local notice = require('thole.ui.notice')

local M = {}

local POLL_MS = 25

local stopped = setmetatable({}, { __mode = 'k' }) ---@type table<thread, true> Flows that will not reach their end.

---@param flow thread
---@param ... any
local function resume(flow, ...)
  local ok, err = coroutine.resume(flow, ...)
  if not ok then
    stopped[flow] = true
    notice.error(tostring(err))
  end
end

---@param body function
---@param ... any
function M.run(body, ...)
  resume(coroutine.create(body), ...)
end

--- Returns what `begin` passes to its argument, at once or later. If it never does, the flow ends.
---@param begin fun(done: fun(...: any))
---@return any ...
function M.await(begin)
  local flow, waiting, early = coroutine.running(), false, nil
  begin(function(...)
    if waiting then
      waiting = false
      resume(flow, ...)
    else
      early = { count = select('#', ...), ... }
    end
  end)
  if early then
    return unpack(early, 1, early.count)
  end
  waiting = true
  return coroutine.yield()
end

--- Makes a function that runs a flow, never twice at once. Calls that come meanwhile run it once more.
---@param body function
---@return fun()
function M.serial(body)
  local running, again = nil, false ---@type thread?, boolean
  return function()
    again = true
    if not running or stopped[running] then
      M.run(function()
        running = coroutine.running()
        while again do
          again = false
          body()
        end
        running = nil
      end)
    end
  end
end

---@param ms integer
---@return true
function M.sleep(ms)
  M.await(function(done)
    vim.defer_fn(done, ms)
  end)
  return true
end

--- Waits for a condition that no event announces.
---@param limit_ms integer
---@param holds fun(): boolean
---@return boolean held
function M.wait(limit_ms, holds)
  local deadline = vim.uv.now() + limit_ms
  while not holds() do
    if vim.uv.now() >= deadline then
      return false
    end
    M.sleep(POLL_MS)
  end
  return true
end

--- Ends the flow.
---@return any
function M.stop()
  stopped[coroutine.running()] = true
  return coroutine.yield()
end

--- Ends the flow, and says in a line why there is nothing to do.
---@param reason string
---@return any
function M.quit(reason)
  notice.info(reason)
  return M.stop()
end

--- Ends the flow, and says in full what has failed.
---@param reason string
---@return any
function M.fail(reason)
  notice.error(reason)
  return M.stop()
end

---@param done fun(value: any)
---@return fun(value: any)
local function unless_cancelled(done)
  return function(value)
    -- Neovim's own prompts leave their text, under which the next message would raise "Press ENTER".
    notice.dismiss()
    vim.cmd.redraw()
    if value ~= nil then
      done(value)
    end
  end
end

--- Has the user pick an item.
---@generic T
---@param prompt string
---@param kind string Tells the user's picker what the items are.
---@param items T[]
---@param label? fun(item: T): string
---@return T
function M.pick(prompt, kind, items, label)
  return M.await(function(done)
    vim.cmd.redraw()
    vim.ui.select(items, {
      prompt = (prompt:gsub('%c', ' ')),
      kind = 'thole.' .. kind,
      format_item = function(item)
        return (notice.fit((label or tostring)(item):gsub('%c', ' '), vim.o.columns - 6))
      end,
    }, unless_cancelled(done))
  end)
end

--- Has the user type a line.
---@param prompt string
---@param default? string
---@return string
function M.input(prompt, default)
  return M.await(function(done)
    vim.ui.input({ prompt = prompt .. ': ', default = default }, unless_cancelled(done))
  end)
end

return M
