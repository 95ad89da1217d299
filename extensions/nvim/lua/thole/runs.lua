--- Runs tasks, and shows the history of runs with their output and errors.
local client = require('thole.client')
local flow = require('thole.flow')
local log = require('thole.ui.log')
local notice = require('thole.ui.notice')
local overview = require('thole.overview')
local page = require('thole.ui.page')
local time = require('thole.ui.time')

local M = {}

---@class thole.Run
---@field id integer
---@field host? string
---@field task string
---@field status 'running'|'passed'|'failed'|'cancelled'|'refused'|'interrupted'
---@field exit_code? integer
---@field reason? string
---@field started string
---@field seconds number
---@field command string
---@field dir string
---@field agent? string
---@field conversation? string
---@field session_id integer
---@field session string
---@field errors? { file: string, line?: integer, column?: integer, message?: string }[]

local PAGE_RUNS, MAX_RUNS = 100, 1000
local marks = {
  running = { '◐', 'TholeBusy' },
  passed = { '✓', 'TholeOk' },
  failed = { '✗', 'TholeFailed' },
}

local listed ---@type { session: thole.Session, limit: integer } What the page of runs shows.
local awaited = {} ---@type table<string, true> The runs that were started here and have not ended.

---@param run thole.Run
---@return string
local function outcome(run)
  local status = run.status == 'failed' and run.exit_code and 'exit ' .. run.exit_code or run.status
  return (run.status == 'running' or run.status == 'refused') and status or status .. ', ' .. time.span(run.seconds)
end

---@param run { id: integer, host?: string }
---@param lines integer
---@return thole.Run|{ output: string, note?: string }
local function fetch(run, lines)
  local report = client.call({ host = run.host }, 'run/output', { id = run.id, lines = lines })
  report.host = run.host
  return report
end

--- Makes a run's errors a new quickfix list. Those of another host name their files in words only.
---@param run thole.Run
---@return integer count
local function list_errors(run)
  local dir, items = (overview.session(run.host, run.session_id) or run).dir, {}
  for i, at in ipairs(client.list(run.errors)) do
    local path = vim.startswith(at.file, '/') and at.file or vim.fs.joinpath(dir, at.file)
    items[i] = run.host and { text = ('%s:%s:%d: %s'):format(run.host, at.file, at.line or 1, at.message or '') }
      or { filename = path, lnum = at.line, col = at.column, text = at.message, type = 'E' }
  end
  if #items > 0 then
    vim.fn.setqflist({}, ' ', { title = ('%s (run %d)'):format(run.task, run.id), items = items })
  end
  return #items
end

---@param run thole.Run
local function diagnose(run)
  local diagnosis = client.call({ host = run.host }, 'run/diagnose', { id = run.id })
  if diagnosis.pane then
    require('thole.panes').show({ id = diagnosis.pane, host = run.host })
  else
    require('thole.tell').copy(run.session, diagnosis.prompt)
  end
end

--- The keys that act on a run, which is the given one or else that under the cursor.
---@param fixed? thole.Run
---@return table<string, thole.Key>
local function run_keys(fixed)
  local function key(does, act)
    return page.key(does, function(item)
      act(fixed or item.run or flow.stop())
    end)
  end
  return {
    D = key('Diagnose: have the agent look into it', diagnose),
    E = key('Open its errors in the quickfix list', function(run)
      if list_errors(fetch(run, 1)) == 0 then
        flow.quit('no error with a file and a line was found in its output')
      end
      vim.cmd('botright copen')
    end),
    X = key('Cancel it', function(run)
      client.call({ host = run.host }, 'run/cancel', { id = run.id })
    end),
    ['<CR>'] = not fixed and key('Show its output', M.show) or nil,
  }
end

--- Shows a run's output.
---@param run thole.Run
function M.show(run)
  local name, session = 'run/' .. overview.on(run.host, run.id), overview.session(run.host, run.session_id)
  log.open({ name = name, place = 'main', session = session, keys = run_keys(run) }, function()
    local now = fetch(run, log.MAX_LINES)
    local rows, mark = log.lines(now.output, 'It has printed nothing.'), marks[now.status] or { '–', 'TholeDim' }
    table.insert(rows, 1, { line = { { '$ ', 'TholeDim' }, { now.command, 'TholeTitle' } } })
    local remark = vim.trim((now.reason or '') .. '  ' .. (now.note or ''))
    vim.list_extend(
      rows,
      { '', { line = { { mark[1] .. ' ' .. outcome(now), mark[2] }, { '  ' .. remark, 'TholeDim' } } } }
    )
    if now.status == 'failed' then
      table.insert(rows, page.hint('E ' .. notice.count(#client.list(now.errors), 'error'), 'D diagnose', 'q close'))
    end
    return rows, now.status == 'running'
  end)
end

--- The rows of the runs, each conversation's together and the latest first.
---@param runs thole.Run[]
---@return thole.Row[]
local function rows_of(runs)
  local groups, by_key, rows, width = {}, {}, {}, 0
  for _, run in ipairs(runs) do
    local key = table.concat({ run.agent or '', run.conversation or '', run.session_id }, '\0')
    groups[#groups + 1] = not by_key[key] and key or nil
    by_key[key] = vim.list_extend(by_key[key] or {}, { run })
    width = math.max(width, math.min(vim.api.nvim_strwidth(run.task), 30))
  end
  for _, key in ipairs(groups) do
    local latest = by_key[key][1]
    local talk = latest.conversation and ', conversation ' .. latest.conversation:sub(-8) or ''
    table.insert(
      rows,
      { line = { { ' ' .. (latest.agent or 'You'), 'TholeTitle' }, { ' in ' .. latest.session .. talk, 'TholeDim' } } }
    )
    for _, run in ipairs(by_key[key]) do
      local mark, task = marks[run.status] or { '–', 'TholeDim' }, notice.fit(run.task, width)
      local about = ('%-20s %-12s %s'):format(outcome(run), time.ago(run.started), run.reason or run.command)
      local line = {
        { '   ' },
        mark,
        { ' ' .. task .. (' '):rep(width + 2 - vim.api.nvim_strwidth(task)) },
        { about, 'TholeDim' },
      }
      table.insert(rows, { id = tostring(run.id), item = { run = run }, line = line })
    end
  end
  return rows
end

---@param session thole.Session
---@param params table
---@return thole.Run[]
---@return boolean more
local function history(session, params)
  local got = client.call(session, 'run/list', params)
  for _, run in ipairs(got.runs) do
    run.host = session.host
  end
  return got.runs, got.next_before ~= nil
end

---@return thole.Row[]
local function list_rows()
  local shown = listed
  local runs, more = history(shown.session, { limit = shown.limit })
  if #runs == 0 then
    return {
      {
        line = {
          {
            (' Nothing has been run in %s yet. :Thole task runs a task.'):format(shown.session.project.name),
            'TholeDim',
          },
        },
      },
    }
  end
  local last = more and shown.limit < MAX_RUNS and 'O older runs' or 'q close'
  return vim.list_extend(rows_of(runs), { '', page.hint('Enter output', 'E errors', 'D diagnose', 'X cancel', last) })
end

local refresh = flow.serial(function()
  if page.buffer('runs') then
    page.update('runs', list_rows())
  end
end)

function M.list()
  local session, keys = overview.current(), run_keys()
  listed = { session = session, limit = PAGE_RUNS }
  keys.O = page.key('Show older runs', function()
    listed.limit = math.min(listed.limit + PAGE_RUNS, MAX_RUNS)
    refresh()
  end)
  local rows = list_rows()
  page.open({ name = 'runs', place = 'below', session = session, keys = keys }, rows)
  vim.api.nvim_win_set_cursor(0, { math.min(2, #rows), 0 })
end

---@param invocation thole.Invocation
function M.diagnose(invocation)
  local session, id = overview.current(), invocation.args[1]
  if id then
    local run = { id = tonumber(id) or flow.fail('there is no run ' .. id), host = session.host }
    return diagnose(fetch(run, 1))
  end
  local failed = history(session, { failed = true, session_only = true })
  if #failed == 0 then
    flow.quit(('no run has failed in %s'):format(session.name))
  end
  diagnose(flow.pick('Diagnose', 'run', failed, function(run)
    return ('%s  (%s, %s, %s)'):format(run.task, run.agent or 'you', outcome(run), time.ago(run.started))
  end))
end

--- Says how a run that was started here has ended, once.
---@param run { id: integer, host?: string }
local function conclude(run)
  local key = overview.on(run.host, run.id)
  local report = awaited[key] and fetch(run, 1)
  if not report or report.status == 'running' or not awaited[key] then
    return
  end
  awaited[key] = nil
  local errors = list_errors(report)
  local more = errors > 0 and ('; %s in the quickfix list'):format(notice.count(errors, 'error')) or ''
  notice.info(
    ('%s %s%s'):format(report.task, report.status, more),
    report.status == 'failed' and vim.log.levels.WARN or nil
  )
end

---@param invocation thole.Invocation
function M.task(invocation)
  local session, name = overview.current(), invocation.args[1]
  if not name then
    local got = client.call(session, 'task/list')
    local problems = vim.tbl_map(function(at)
      return ('%s:%d: %s'):format(at.file, at.line or 1, at.message)
    end, client.list(got.problems))
    if #client.list(got.tasks) == 0 then
      flow.fail(table.concat({ session.name .. ' has no tasks', unpack(problems) }, '\n'))
    elseif #problems > 0 then
      notice.error(table.concat(problems, '\n'))
    end
    name = flow.pick('Run in ' .. session.name, 'task', got.tasks, function(task)
      return ('%s  (%s)  %s'):format(task.name, task.source, task.description or '')
    end).name
  end
  local run =
    client.call(session, 'task/run', { name = name, args = vim.list_slice(invocation.args, 2), wait_seconds = 0 })
  run.host, awaited[overview.on(session.host, run.id)] = session.host, true
  flow.run(conclude, run)
  if run.pane then
    require('thole.panes').show({ id = run.pane, host = session.host }, invocation.mods)
  else
    M.show(run)
  end
end

client.on('thole/event', function(event)
  if vim.startswith(event.type, 'run.') then
    refresh()
  end
  if event.type == 'run.ended' then
    flow.run(conclude, { id = event.data.id, host = event.host })
  end
end)

return M
