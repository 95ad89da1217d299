--- The user's options, from `vim.g.thole` or `setup()`.
local M = {}

---@class thole.Options
---@field program? string The `thole` program. Default: the one that installed the plugin, or else the one on PATH.
---@field split? 'left'|'right'|'above'|'below' The side on which panes open.
---@field viewer? fun(path: string, kind: string) Shows a shared file that is not text.

local defaults = { split = 'right' }

---@type table<string, { expected: string, valid: fun(value: any): boolean }>
local rules = {
  program = {
    expected = 'a path',
    valid = function(value)
      return type(value) == 'string'
    end,
  },
  split = {
    expected = 'left, right, above or below',
    valid = function(value)
      return vim.list_contains({ 'left', 'right', 'above', 'below' }, value)
    end,
  },
  viewer = { expected = 'a function', valid = vim.is_callable },
}

--- The options in effect. An option with a wrong value keeps its default.
---@return thole.Options options
---@return string[] mistakes
function M.get()
  local options, mistakes, given = vim.deepcopy(defaults), {}, vim.g.thole or {}
  if type(given) ~= 'table' then
    return options, { 'vim.g.thole must be a table' }
  end
  for name, value in pairs(given) do
    if not rules[name] then
      table.insert(mistakes, ('there is no option "%s"'):format(name))
    elseif not rules[name].valid(value) then
      table.insert(mistakes, ('the option "%s" must be %s'):format(name, rules[name].expected))
    else
      options[name] = value
    end
  end
  return options, mistakes
end

--- The path of the `thole` program, or why there is none.
---@return string? path
---@return string problem
function M.program()
  local chosen = M.get().program
  local candidates = chosen and { vim.fs.normalize(chosen) } or { vim.g.thole_installed_program or 'thole', 'thole' }
  for _, candidate in ipairs(candidates) do
    local path = vim.fn.exepath(candidate)
    if path ~= '' then
      return path, ''
    end
  end
  return nil, ('cannot find %s: run `thole install nvim`, or set the option "program"'):format(candidates[1])
end

return M
