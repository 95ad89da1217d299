--- Shows an agent's edit in diff mode, and its plan in a buffer, in tab pages of their own. No file is touched:
--- `:write` only keeps the user's change for the approval.
local client = require('thole.client')
local windows = require('thole.ui.windows')

local M = {}

---@class thole.Proposal
---@field bufs integer[]
---@field origin integer The tab page that the user came from.
---@field editable? integer The buffer that the user may change.
---@field proposed string
---@field saved string

local proposals = {} ---@type table<string, thole.Proposal> By request.

--- The text as the user has it now. It ends in a newline if the agent's did.
---@param proposal thole.Proposal
---@return string
local function text_of(proposal)
  local buf = proposal.editable
  if not (buf and vim.api.nvim_buf_is_loaded(buf) and vim.bo[buf].modified) then
    return proposal.saved
  end
  local text = table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), '\n')
  return text .. (text ~= '' and proposal.proposed:match('\n$') or '')
end

--- Shows a text in the current window.
---@param request string
---@param side string
---@param path string
---@param text string
---@return integer
local function open(request, side, path, text)
  local buf = vim.api.nvim_create_buf(false, true)
  vim.bo[buf].undolevels, vim.bo[buf].modeline = -1, false
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, vim.split(text:gsub('\n$', ''), '\n', { plain = true }))
  vim.bo[buf].undolevels, vim.bo[buf].modifiable, vim.bo[buf].bufhidden = vim.go.undolevels, false, 'wipe'
  vim.b[buf].thole_request = request
  windows.name(buf, ('thole://%s/%s/%s'):format(side, request, path))
  vim.api.nvim_win_set_buf(0, buf)
  vim.bo[buf].filetype = vim.filetype.match({ filename = path, buf = buf }) or ''
  table.insert(proposals[request].bufs, buf)
  return buf
end

---@param text string
local function set_winbar(text)
  vim.wo[0][0].winbar = ' ' .. text:gsub('%%', '%%%%')
end

---@param proposal thole.Proposal
---@param buf integer
local function allow_changes(proposal, buf)
  proposal.editable = buf
  vim.bo[buf].buftype, vim.bo[buf].modifiable, vim.bo[buf].modified = 'acwrite', true, false
  vim.api.nvim_create_autocmd('BufWriteCmd', {
    buffer = buf,
    callback = function(event)
      if event.match ~= vim.api.nvim_buf_get_name(buf) then
        vim.fn.writefile(vim.api.nvim_buf_get_lines(buf, 0, -1, true), event.match)
        return
      end
      proposal.saved = text_of(proposal)
      vim.bo[buf].modified = false
    end,
  })
end

--- Closes a request's tab pages, and drops the user's changes.
---@param request string
function M.close(request)
  local proposal, inside = proposals[request], vim.b.thole_request == request
  proposals[request] = nil
  for _, buf in ipairs(proposal and proposal.bufs or {}) do
    if vim.api.nvim_buf_is_valid(buf) then
      vim.api.nvim_buf_delete(buf, { force = true })
    end
  end
  if proposal and inside and vim.api.nvim_tabpage_is_valid(proposal.origin) then
    vim.api.nvim_set_current_tabpage(proposal.origin)
  end
end

---@param shown thole.api.ProposalToShow
function M.show(shown)
  local request, proposed = shown.request, shown.files[1].after or ''
  local earlier = proposals[request]
  local draft = earlier and text_of(earlier) or proposed
  M.close(request)
  local proposal = { bufs = {}, origin = vim.api.nvim_get_current_tabpage(), proposed = proposed, saved = draft }
  proposals[request] = proposal
  local first
  for i, file in ipairs(shown.files) do
    windows.tab()
    local name = file.path .. (#shown.files > 1 and (' (%d of %d)'):format(i, #shown.files) or '')
    if not shown.plan then
      open(request, 'before', file.path, file.before or '')
      set_winbar(name .. ' as it is')
      vim.cmd('diffthis | rightbelow vsplit')
    end
    local buf = open(request, 'proposed', file.path, i == 1 and draft or file.after or '')
    set_winbar(('%s by %s%s'):format(name, shown.title, shown.editable and ' (editable)' or ''))
    vim.wo[0][0].statusline = ' %m%= :Thole approve  :Thole deny '
    if shown.editable then
      allow_changes(proposal, buf)
    end
    if shown.plan then
      vim.wo[0][0].wrap, vim.wo[0][0].linebreak = true, true
    else
      vim.cmd.diffthis()
      if vim.fn.diff_hlID(1, 1) == 0 then
        vim.cmd('silent! normal! ]c')
      end
    end
    first = first or vim.api.nvim_get_current_win()
  end
  vim.api.nvim_set_current_win(first)
end

--- Adds the user's changes to an action's parameters. If the user answers from a proposal's buffer, the answer is for
--- that proposal's request.
---@param params thole.api.ActParams
function M.prepare(params)
  for request, proposal in pairs(proposals) do
    if text_of(proposal) ~= proposal.proposed then
      params.changed = vim.tbl_extend('force', params.changed or {}, { [request] = text_of(proposal) })
    end
  end
  if vim.b.thole_request and not params.subject and params.action ~= 'request.details' then
    params.subject = { request = vim.b.thole_request }
  end
end

-- Close a proposal when its request has gone, unless the user has changed it or is in its buffer. Closing that buffer
-- would send the user's next keys to another one.
client.on('thole/status', function(view)
  for request, proposal in pairs(proposals) do
    local waits = vim.iter(view.rows):any(function(row)
      return row.subject.request == request
    end)
    local last = proposal.bufs[#proposal.bufs]
    local changed = vim.api.nvim_buf_is_valid(last) and text_of(proposal) ~= proposal.proposed
    if not waits and not changed and vim.b.thole_request ~= request then
      M.close(request)
    elseif not waits then
      for _, win in ipairs(vim.fn.win_findbuf(last)) do
        vim.wo[win][0].winbar = ' This request is no longer waiting.'
      end
    end
  end
end)

return M
