--- Loads files without showing them, and reloads the buffers of files that an agent changes. Neither may
--- raise a prompt, because a prompt would take the keys that the user is typing to the agent.
local documents = require('thole.report.documents')

local M = {}

--- How long to wait before a reload, because one edit is often several writes.
local SETTLE_MS = 50

local watches = {} ---@type table<integer, { handle: uv.uv_fs_event_t, existed: boolean }>
local changed = {} ---@type table<integer, true>
local timer = assert(vim.uv.new_timer())

--- Reloads a buffer if its file has changed. A buffer with unsaved changes is left alone, and `:write` warns later.
---@param buf integer
function M.reload(buf)
  if not vim.api.nvim_buf_is_loaded(buf) or vim.bo[buf].modified then
    return
  elseif vim.fn.filereadable(vim.api.nvim_buf_get_name(buf)) == 0 then
    return
  end
  -- 'noautoread' applies to the files that the user has open, not to a file that was loaded for an agent's
  -- question.
  local manual = vim.fn.getbufvar(buf, '&autoread') == 0
  if manual and (vim.bo[buf].buflisted or #vim.fn.win_findbuf(buf) > 0) then
    return
  end
  -- :checktime would prompt about a file that was created after its buffer.
  local command = watches[buf] and not watches[buf].existed and 'edit' or 'checktime ' .. buf
  vim.api.nvim_buf_call(buf, function()
    vim.cmd((manual and 'setlocal autoread | silent! %s | set autoread<' or 'silent! %s'):format(command))
  end)
end

--- Returns a file's buffer. It holds the text that is now on disk, unless the user has edited the buffer.
---@param path string
---@return integer
function M.load(path)
  local buf = vim.fn.bufadd(path)
  if vim.api.nvim_buf_is_loaded(buf) then
    M.reload(buf)
    return buf
  end
  -- The message about another Neovim's swap file would stop at "Press ENTER".
  local shortmess = vim.o.shortmess
  vim.opt.shortmess:append('A')
  local ok, err = pcall(vim.fn.bufload, buf)
  vim.o.shortmess = shortmess
  assert(ok, err)
  return buf
end

local function reload_changed()
  local buffers = changed
  changed = {}
  for buf in pairs(buffers) do
    M.reload(buf)
  end
end

---@param buf integer
local function unwatch(buf)
  if watches[buf] then
    watches[buf].handle:close()
    watches[buf] = nil
  end
end

--- Watches the file's folder, because many programs replace a file instead of writing to it.
---@param buf integer
local function watch(buf)
  unwatch(buf)
  if not vim.api.nvim_buf_is_loaded(buf) or not documents.file(buf) then
    return
  end
  local path, handle = vim.fn.resolve(vim.api.nvim_buf_get_name(buf)), assert(vim.uv.new_fs_event())
  local own = vim.fs.basename(path)
  watches[buf] = { handle = handle, existed = vim.uv.fs_stat(path) ~= nil }
  handle:start(vim.fs.dirname(path), {}, function(_, name)
    if name == own then
      changed[buf] = true
      if not timer:is_active() then
        timer:start(SETTLE_MS, 0, vim.schedule_wrap(reload_changed))
      end
    end
  end)
end

function M.start()
  local group = vim.api.nvim_create_augroup('thole.buffers', {})
  vim.api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile', 'BufWritePost', 'BufFilePost', 'BufUnload' }, {
    group = group,
    callback = function(event)
      (event.event == 'BufUnload' and unwatch or watch)(event.buf)
    end,
  })
  vim.iter(vim.api.nvim_list_bufs()):each(watch)
end

return M
