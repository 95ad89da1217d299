--- Runs code in a coroutine, called a flow, so that it can wait for the daemon or the user while Neovim goes on.
local notice = require('thole.ui.notice')

local M = {}

local POLL_MS = 25

---@param flow thread
---@param ... any
local function resume(flow, ...)
  local ok, err = coroutine.resume(flow, ...)
  if not ok then
    notice.error(tostring(err))
  end
end

---@param body function
---@param ... any
function M.run(body, ...)
  resume(coroutine.create(body), ...)
end

--- Calls `begin` with a callback, waits until that is called, and returns its arguments.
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

---@param ms integer
function M.sleep(ms)
  M.await(function(done)
    vim.defer_fn(done, ms)
  end)
end

--- Polls a condition for which there is no event, until it holds or the time is up.
---@param limit_ms integer
---@param holds fun(): boolean
function M.wait(limit_ms, holds)
  local deadline = vim.uv.now() + limit_ms
  while not holds() and vim.uv.now() < deadline do
    M.sleep(POLL_MS)
  end
end

--- Ends the flow, and tells the user the reason if there is one.
---@param reason? string
---@return any
function M.stop(reason)
  if reason then
    notice.error(reason)
  end
  return coroutine.yield()
end

---@param open fun(done: fun(value: any))
---@return any
local function prompt_user(open)
  vim.cmd.redraw()
  local value = M.await(open)
  -- Neovim's own prompts stay on the screen, where the next message would raise "Press ENTER".
  notice.dismiss()
  vim.cmd.redraw()
  return value
end

--- Has the user pick an item. It returns nil if the user cancels.
---@generic T
---@param prompt string
---@param kind string Tells the user's picker what the items are.
---@param items T[]
---@param label? fun(item: T): string
---@return T?
function M.pick(prompt, kind, items, label)
  return prompt_user(function(done)
    vim.ui.select(items, {
      prompt = (prompt:gsub('%c', ' ')),
      kind = 'thole.' .. kind,
      format_item = function(item)
        return (notice.fit((label or tostring)(item):gsub('%c', ' '), vim.o.columns - 6))
      end,
    }, done)
  end)
end

--- Has the user type a line. It returns nil if the user cancels.
---@param prompt string
---@param default? string
---@param completion? string As for `input()`, such as "file".
---@return string?
function M.input(prompt, default, completion)
  return prompt_user(function(done)
    vim.ui.input({ prompt = prompt .. ': ', default = default, completion = completion }, done)
  end)
end

--- Has the user type a password, which is not shown and stays out of Neovim's history. It returns nil if the user cancels.
---@param prompt string
---@return string?
function M.secret(prompt)
  local secret = vim.fn.inputsecret({ prompt = prompt .. ': ', cancelreturn = vim.NIL } --[[@as any]])
  vim.cmd.redraw()
  return secret ~= vim.NIL and secret or nil
end

return M
