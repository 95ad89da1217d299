--- Reads the elements in a line of an outline. Text from the web page is quoted there, and never counts
--- as a role, a ref or a state.
local M = {}

---@class thole.Element
---@field role string
---@field ref string
---@field name? string
---@field states string Such as ` required type=password`, with all quoted text blanked out.
---@field value? string
---@field options? string[] The first few labels of a select element.
---@field column integer Where it starts, in bytes from 1.

--- Replaces every byte between quotes with an underscore.
---@param line string
---@return string
local function blanked(line)
  return (line:gsub('\\.', '__'):gsub('%b""', function(quoted)
    return '"' .. ('_'):rep(#quoted - 2) .. '"'
  end))
end

---@param line string
---@return thole.Element[]
function M.elements(line)
  local plain, found = blanked(line), {}
  --- Decodes the quoted string that starts at a position.
  local function quoted(at)
    return at and vim.json.decode(line:sub(at, (plain:find('"', at + 1, true))))
  end
  for at, ref, after in plain:gmatch('() %[(e%d+)%]()') do
    local before = plain:sub(1, at - 1)
    local column, role, name_at = before:match('()(%a+) ()"_*"$')
    if not column then
      column, role = before:match('()(%a+)$')
    end
    found[#found + 1] = column and { role = role, ref = ref, name = quoted(name_at), column = column, from = after }
  end
  for i, element in ipairs(found) do
    local from = element.from
    local rest = plain:sub(from, found[i + 1] and found[i + 1].column - 1 or -1):gsub(' | .*', ''):gsub(' %-> .*', '')
    local value_at, options_at, options = rest:match(' value=()"'), rest:match(' options=%[()([^%]]*)')
    element.states, element.value = rest, quoted(value_at and from + value_at - 1)
    element.options = options and {}
    for at in (options or ''):gmatch('()"_*"') do
      table.insert(element.options, quoted(from + options_at + at - 2))
    end
  end
  return found
end

--- The element at a column, or else the nearest one before it, or else the line's first.
---@param line string
---@param column integer
---@return thole.Element?
function M.at(line, column)
  local all = M.elements(line)
  return vim.iter(all):rfind(function(element)
    return element.column <= column
  end) or all[1]
end

return M
