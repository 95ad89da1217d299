--- Runs the daemon's actions. The daemon sends steps, and this module carries them out in order.
local client = require('thole.client')
local flow = require('thole.flow')
local notice = require('thole.ui.notice')

local M = {}

local CANCEL, DONE = { label = 'Cancel' }, { label = 'Done' }

---@param option thole.api.Row
---@return string
local function option_text(option)
  local description = option.description and '(' .. option.description .. ')' or ''
  local parts = vim.tbl_filter(function(part)
    return part ~= ''
  end, { option.label, description, notice.plain(option.status), option.tooltip or '' })
  return table.concat(parts, '  ')
end

--- Has the user tick options one at a time, because `vim.ui.select` allows only one choice. It returns the ids
--- of the ticked options, joined by commas.
---@param question thole.api.Question
---@return string?
local function pick_many(question)
  local ticked = {} ---@type table<thole.api.Row, boolean>
  local options = vim.list_extend({}, question.options or {})
  table.insert(options, DONE)
  while true do
    local chosen = flow.pick(question.title, question.topic or 'option', options, function(option)
      return option == DONE and option.label or (ticked[option] and '[x] ' or '[ ] ') .. option_text(option)
    end)
    if not chosen then
      return nil
    elseif chosen ~= DONE then
      ticked[chosen] = not ticked[chosen] or nil
    elseif next(ticked) then
      return vim
        .iter(vim.tbl_keys(ticked))
        :map(function(option)
          return option.id
        end)
        :join(',')
    end
  end
end

--- Asks for the path of a file or a folder. If the question takes several files, it asks until the user enters
--- an empty path.
---@param question thole.api.Question
---@return string?
local function ask_paths(question)
  local paths = {}
  repeat
    local title = #paths == 0 and question.title or 'Another file, or Enter if that is all'
    local path = flow.input(title, nil, question.kind == 'folder' and 'dir' or 'file')
    if not path then
      return nil
    end
    paths[#paths + 1] = path ~= '' and vim.fs.abspath(path) or nil
  until path == '' or question.kind ~= 'files'
  return #paths > 0 and table.concat(paths, '\n') or nil
end

--- Returns the user's answer, or nil if the user cancels.
---@param question thole.api.Question
---@return string?
local function ask(question)
  notice.progress(nil)
  if question.detail then
    notice.box(question.detail, (question.risky or question.kind == 'input') and 'TholeAttention' or nil)
  end
  if question.kind == 'input' then
    return flow.input(question.title, question.value)
  elseif question.kind == 'secret' then
    return flow.secret(question.title)
  elseif question.kind == 'file' or question.kind == 'files' or question.kind == 'folder' then
    return ask_paths(question)
  elseif question.kind == 'pick_many' then
    return pick_many(question)
  end
  local options = question.options or {}
  if question.kind == 'confirm' then
    table.insert(options, question.risky and 1 or #options + 1, CANCEL)
  end
  local chosen = flow.pick(question.title, question.topic or 'option', options, option_text)
  return chosen and chosen.id
end

---@param shown thole.api.ErrorsToShow
local function show_errors(shown)
  local items = vim.tbl_map(function(at)
    local filename = at.file ~= '' and at.file or nil
    return { filename = filename, lnum = at.line, col = at.column, text = at.message, type = filename and 'E' }
  end, shown.errors)
  if #items > 0 then
    local same_run = vim.fn.getqflist({ title = true }).title == shown.title
    vim.fn.setqflist({}, same_run and 'r' or ' ', { title = shown.title, items = items })
  end
  if shown.reveal then
    vim.cmd('botright copen')
  end
end

--- Carries out any step except a question. `select` needs nothing here, because the views follow the tab page.
---@param step thole.api.Step
---@param mods? vim.api.keyset.cmd.mods
local function take(step, mods)
  if step.progress then
    notice.progress(step.progress)
  elseif step.notice then
    notice.report(step.notice.text, step.notice.warning and vim.log.levels.WARN or nil)
  elseif step.copy then
    vim.fn.setreg('"', step.copy)
    if vim.fn.has('clipboard') == 1 then
      vim.fn.setreg('+', step.copy)
    end
  elseif step.show_session then
    require('thole.sessions').show(step.show_session)
  elseif step.show_pane then
    if step.show_pane.new_session then
      require('thole.sessions').enter(step.show_pane.session)
    end
    require('thole.panes').show(step.show_pane.session, step.show_pane.pane, mods)
  elseif step.show_browser then
    require('thole.browser').show(step.show_browser, mods)
  elseif step.show_page then
    require('thole.ui.log').show(step.show_page, mods)
  elseif step.show_changes then
    require('thole.review').show(step.show_changes)
  elseif step.show_proposal then
    require('thole.proposal').show(step.show_proposal)
  elseif step.close_proposal then
    require('thole.proposal').close(step.close_proposal)
  elseif step.show_share then
    require('thole.show').show(step.show_share)
  elseif step.show_errors then
    show_errors(step.show_errors)
  end
end

--- Runs an action in the current flow, and returns when the action has ended.
---@param params thole.api.ActParams
---@param mods? vim.api.keyset.cmd.mods Where a new window opens.
function M.run(params, mods)
  local steps, ended, failure = {}, false, nil
  local wake = function() end
  if vim.startswith(params.action, 'request.') then
    require('thole.proposal').prepare(params)
  end
  client.request({}, 'view/act', params, function(_, why)
    ended, failure = true, why
    wake()
  end, function(step)
    table.insert(steps, step)
    wake()
  end)
  while #steps > 0 or not ended do
    local step = table.remove(steps, 1) ---@type thole.api.Step?
    if not step then
      flow.await(function(done)
        wake = done
      end)
    elseif not step.ask then
      take(step, mods)
    elseif not ended then
      local answer = ask(step.ask)
      -- The daemon may have stopped meanwhile, and a reply would start it again.
      if not ended then
        client.call({}, 'view/reply', { question = step.ask.id, value = answer, cancel = answer == nil })
      elseif not answer then
        return
      end
    end
  end
  notice.progress(nil)
  if failure then
    notice.error(failure)
  end
end

--- Returns a key for a page. The key runs an action on the row under the cursor, or else on the page's subject.
---@param does string
---@param action thole.api.ActionID
---@return thole.Key
function M.key(does, action)
  return require('thole.ui.page').key(does, function()
    M.run({ action = action, subject = require('thole.context').subject() })
  end)
end

return M
