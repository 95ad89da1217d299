--- Answers the daemon's questions about unsaved buffers, which it asks when a session is closed.
local client = require('thole.client')
local documents = require('thole.report.documents')

local M = {}

--- The modified buffers that hold a file, including unlisted ones.
---@return { buf: integer, uri: string, version: integer }[]
local function modified()
  local found = {}
  for _, info in ipairs(vim.fn.getbufinfo({ bufmodified = 1 })) do
    local uri = documents.file(info.bufnr)
    if uri then
      table.insert(found, { buf = info.bufnr, uri = uri, version = info.changedtick })
    end
  end
  return found
end

--- Writes a buffer's text to another file, and leaves the buffer unsaved.
---@param question { uri: string, path: string }
local function copy(question)
  for _, file in ipairs(modified()) do
    if vim.uri_to_fname(file.uri) == vim.uri_to_fname(question.uri) then
      vim.api.nvim_buf_call(file.buf, function()
        vim.cmd('silent noautocmd keepalt lockmarks write! ' .. vim.fn.fnameescape(question.path))
      end)
    end
  end
end

function M.start()
  client.handle('thole/unsaved', function()
    local files = vim.tbl_map(function(file)
      return { uri = file.uri, version = file.version }
    end, modified())
    return { files = files }
  end)
  client.handle('thole/copy', copy)
end

return M
