--- Messages to the user.
local M = {}

--- Cuts text to a width on the screen, ending it with an ellipsis if it was longer.
---@param text string
---@param width integer
---@return string text
---@return boolean cut
function M.fit(text, width)
  -- Only the head is measured, since a text can be a whole script.
  local head = text:sub(1, width * 8)
  if #head == #text and vim.api.nvim_strwidth(head) <= width then
    return text, false
  end
  head = vim.fn.strcharpart(head, 0, width, true)
  while head ~= '' and vim.api.nvim_strwidth(head) >= width do
    head = vim.fn.slice(head, 0, -1)
  end
  return head .. '…', true
end

--- Says something in one line. A longer message would raise "Press ENTER", which takes the next key.
---@param text string
---@param level? integer
function M.info(text, level)
  vim.notify((M.fit('Thole: ' .. text:gsub('%c', ' '), vim.v.echospace)), level or vim.log.levels.INFO)
end

--- Says, in full, why something that the user asked for failed.
---@param text string
function M.error(text)
  vim.notify('Thole: ' .. text, vim.log.levels.WARN)
end

return M
