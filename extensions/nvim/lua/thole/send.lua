--- Collects what `:Thole send` and `:Thole send diagnostics` pass to the daemon.
local actions = require('thole.actions')
local context = require('thole.context')

local M = {}

---@param invocation thole.Invocation
---@param action thole.api.ActionID
function M.lines(invocation, action)
  local problems = vim.tbl_map(function(problem)
    local first, last = problem.lnum + 1, (problem.end_lnum or problem.lnum) + 1
    return { start_line = first, end_line = last, severity = problem.severity, message = problem.message }
  end, action == 'send.problems' and vim.diagnostic.get(0) or {})
  local place, session = context.place(invocation.range)
  local subject = { session_id = session.id }
  actions.run({ action = action, subject = subject, remarks = { place }, diagnostics = problems }, invocation.mods)
end

return M
