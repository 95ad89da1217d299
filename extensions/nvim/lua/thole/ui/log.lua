--- Pages whose text the daemon streams: a run's output, a server's log, and the details of requests.
local client = require('thole.client')
local page = require('thole.ui.page')

local M = {}

---@param text? string
---@return string[]
local function lines_of(text)
  return text and vim.split(text:gsub('\n$', ''), '\n', { plain = true }) or {}
end

--- Writes a chunk after the lines that earlier chunks appended, replacing the old tail. It returns the new
--- number of appended lines, which excludes the tail.
---@param buf integer
---@param appended integer
---@param chunk thole.api.PageChunk
---@param follow boolean Whether a cursor on the last line stays on the last line.
---@return integer
local function write(buf, appended, chunk, follow)
  local at_end = vim.tbl_filter(function(win)
    return follow and vim.fn.line('.', win) == vim.fn.line('$', win)
  end, vim.fn.win_findbuf(buf))
  local lines = lines_of(chunk.append)
  local total = appended + #lines
  local excess = math.max(total - chunk.keep, 0)
  vim.bo[buf].modifiable = true
  vim.api.nvim_buf_set_lines(buf, appended, -1, false, vim.list_extend(lines, lines_of(chunk.tail)))
  vim.api.nvim_buf_set_lines(buf, 0, excess, false, {})
  vim.bo[buf].modifiable = false
  for _, win in ipairs(at_end) do
    vim.api.nvim_win_set_cursor(win, { vim.fn.line('$', win), 0 })
  end
  return total - excess
end

---@param shown thole.api.PageToShow
---@param mods? vim.api.keyset.cmd.mods
function M.show(shown, mods)
  local subject, name = shown.subject, shown.title
  local keys = subject.run and require('thole.runs').keys() or nil
  local buf =
    page.open({ name = name, place = subject.run and 'main' or 'below', wrap = true, keys = keys, mods = mods })
  vim.b[buf].thole_subject = not subject.request and subject or nil
  require('thole.ui.live').feed(name, {
    start = function(feed)
      local appended = 0
      ---@param chunk thole.api.PageChunk
      local function take(chunk)
        if page.buffer(name) == buf then
          appended = write(buf, appended, chunk, not subject.request)
        end
      end
      return client.request({}, 'view/page', { subject = subject }, function(_, failure)
        if failure then
          feed.failed = true
          take({ tail = failure, keep = appended })
        end
      end, take)
    end,
  })
end

return M
