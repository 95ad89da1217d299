--- Reviews a session's changes in a tab page, which shows the list of changed files and the diff of one file.
local actions = require('thole.actions')
local flow = require('thole.flow')
local page = require('thole.ui.page')

local M = {}

local NAME = 'review'

local shown_file ---@type string?
local draw_list = function() end

function M.send()
  local subject = vim.t.thole_review and { session_id = vim.t.thole_session.id } or require('thole.context').subject()
  require('thole.review.comments').store_lines()
  actions.run({ action = 'review.send', subject = subject })
end

--- Runs a keep or an undo on the diff in the window, or else on the row under the cursor.
---@param invocation thole.Invocation
---@param action thole.api.ActionID
function M.decide(invocation, action)
  local diff, subject = require('thole.review.diff').shown(invocation.range)
  actions.run({ action = action, subject = subject or require('thole.context').subject(), diff = diff })
  require('thole.review.diff').refresh()
end

---@param does string
---@param action thole.api.ActionID
---@return thole.Key
local function on_session(does, action)
  return page.key(does, function()
    actions.run({ action = action, subject = { session_id = vim.t.thole_session.id } })
  end)
end

---@type table<string, thole.Key>
local keys = {
  S = page.key('Send the comments to the agent', M.send),
  a = actions.key('Keep the file', 'review.keep_file'),
  u = actions.key('Undo the file', 'review.undo_file'),
  A = on_session('Keep everything', 'review.keep_all'),
  U = on_session('Undo everything', 'review.undo_all'),
  ['<C-r>'] = on_session('Take back the last undo', 'review.redo'),
  t = on_session('Show the session, a turn, or what is not reviewed', 'review.scope'),
  q = page.key('Close the review, and keep its comments', function()
    vim.cmd.diffoff({ bang = true })
    vim.cmd(vim.fn.tabpagenr('$') > 1 and 'tabclose' or 'close')
  end),
}

--- Opens the review's tab page, in place of an earlier one.
---@param session thole.api.Session
local function open(session)
  for _, tab in ipairs(vim.api.nvim_list_tabpages()) do
    if vim.t[tab].thole_review and #vim.api.nvim_list_tabpages() > 1 then
      vim.cmd.tabclose({ tostring(vim.api.nvim_tabpage_get_number(tab)), bang = true })
    end
  end
  require('thole.ui.windows').tab(session)
  vim.t.thole_review = true
  local drawn ---@type thole.api.View?
  draw_list = require('thole.ui.tree').open({ name = NAME, place = 'side', session = session, keys = keys }, {
    view = 'changes',
    is_current = function(row)
      return shown_file ~= nil and (row.subject or {}).file == shown_file
    end,
    footer = function(view)
      if view ~= drawn then -- The daemon sends a view when the files or the base have changed.
        drawn = view
        vim.schedule(function()
          flow.run(require('thole.review.diff').refresh)
        end)
      end
      local comment = { line = { { ' :Thole comment', 'TholeKey' }, { ' on a line', 'TholeDim' } } }
      return {
        comment,
        page.hint('a keep', 'u undo', 't turns'),
        page.hint('Enter diff', view.review and 'S ' .. view.review or 'g? keys'),
      }
    end,
  })
end

---@param shown thole.api.ChangesToShow
function M.show(shown)
  local session, file = shown.session, shown.files[1]
  if session.host then
    local advice = 'The files of %s are on %s. Review them in the Neovim that :Thole session open starts there.'
    flow.stop(advice:format(session.name, session.host))
  end
  shown_file = file and file.path
  if shown.start then
    open(session)
  end
  draw_list()
  if file then
    require('thole.review.diff').show(session, file, shown.comment, shown.scope)
  end
end

return M
