--- Finds the function or type around a position: with tree-sitter if there is a parser, and otherwise
--- with the user's language servers. It answers from cached results and never waits.
local M = {}

---@class thole.Symbol
---@field name string
---@field kind string
---@field start_line integer
---@field end_line integer

--- How long a text must be unchanged before its language server is asked again.
local REST_MS = 150

-- Most grammars give a definition a name like function_declaration: a word for the kind, then one from `defining`.
-- stylua: ignore
local node_kinds = {
  ['function'] = 'function', func = 'function', arrow = 'function', generator = 'function', subroutine = 'function',
  method = 'method', singleton = 'method', constructor = 'constructor', class = 'class', abstract = 'class',
  record = 'class', object = 'class', impl = 'class', struct = 'struct', union = 'struct', enum = 'enum',
  interface = 'interface', trait = 'interface', protocol = 'interface', type = 'type', module = 'module',
}
-- stylua: ignore
local defining = {
  definition = true, declaration = true, item = true, spec = true, specifier = true, expression = true,
  literal = true, ['function'] = true, method = true, class = true, module = true,
}
--- LSP's numbers for the kinds of symbol that hold code.
-- stylua: ignore
local server_kinds = {
  [5] = 'class', [6] = 'method', [9] = 'constructor', [10] = 'enum', [11] = 'interface', [12] = 'function',
  [23] = 'struct',
}

local outlines = {} ---@type table<integer, { tick: integer, symbols: thole.Symbol[] }>
local parses = {} ---@type table<integer, { tick: integer, tree?: TSTree }>

---@param node TSNode?
---@param ... string
---@return TSNode?
local function field(node, ...)
  for _, name in ipairs(node and { ... } or {}) do
    local child = assert(node):field(name)[1]
    if child then
      return child
    end
  end
end

--- The node that names a definition. For an anonymous function, it is what the function is assigned to.
---@param node TSNode
---@return TSNode?
local function name_of(node)
  local name = field(node, 'name', 'declarator', node:type() == 'impl_item' and 'type' or 'name')
  while field(name, 'declarator') do
    name = field(name, 'declarator')
  end
  local parent = node:parent()
  if name or not parent then
    return name
  elseif parent:type() == 'expression_list' then
    local assignment = parent:parent()
    return assignment and assignment:type() ~= 'return_statement' and assignment:named_child(0) or nil
  end
  local value = field(parent, 'value', 'right')
  return value and value:equal(node) and field(parent, 'name', 'key', 'left', 'property') or nil
end

---@param buf integer
---@param tree TSTree
---@param row integer
---@param byte integer
---@return thole.Symbol?
local function from_tree(buf, tree, row, byte)
  -- The indentation before a definition counts as part of it.
  local line = vim.api.nvim_buf_get_lines(buf, row, row + 1, false)[1] or ''
  byte = math.max(math.min(byte, #line - 1), (line:find('%S') or 1) - 1)
  local target = tree:root():named_descendant_for_range(row, byte, row, byte + 1)
  local node, found = target and tree:root(), nil
  while node and target do
    local kind = defining[node:type():match('%a*$')] and node_kinds[node:type():match('^%a*')]
    local only_mentioned = vim.endswith(node:type(), 'specifier') and not field(node, 'body')
    local name = kind and not only_mentioned and name_of(node)
    if name then
      local first, _, last, last_byte = node:range()
      last = last_byte == 0 and last - 1 or last
      found = { name = vim.treesitter.get_node_text(name, buf), kind = kind, start_line = first, end_line = last }
    end
    node = not node:equal(target) and node:child_with_descendant(target) or nil
  end
  return found
end

---@param symbols (lsp.DocumentSymbol|lsp.SymbolInformation)[]
---@param into thole.Symbol[]
---@param in_class boolean?
local function flatten(symbols, into, in_class)
  for _, symbol in ipairs(symbols) do
    local kind, range = server_kinds[symbol.kind], symbol.range or symbol.location.range
    -- Servers call a getter, or a field that holds a function, a property (7) or a field (8).
    if in_class and (symbol.kind == 7 or symbol.kind == 8) and range['end'].line > range.start.line then
      kind = 'property'
    end
    if kind then
      local last = range['end'].line - (range['end'].character == 0 and 1 or 0)
      table.insert(into, { name = symbol.name, kind = kind, start_line = range.start.line, end_line = last })
    end
    if type(symbol.children) == 'table' then
      flatten(symbol.children, into, kind == 'class')
    end
  end
end

---@param buf integer
---@param known fun()
---@return thole.Symbol[]
local function outline(buf, known)
  local method, tick = 'textDocument/documentSymbol', vim.b[buf].changedtick
  if outlines[buf] and outlines[buf].tick == tick then
    return outlines[buf].symbols
  end
  local wait, wanted = outlines[buf] and REST_MS or 0, { tick = tick, symbols = {} }
  outlines[buf] = wanted
  vim.defer_fn(function()
    local server = outlines[buf] == wanted and vim.lsp.get_clients({ bufnr = buf, method = method })[1]
    if server then
      server:request(method, { textDocument = { uri = vim.uri_from_bufnr(buf) } }, function(_, symbols)
        flatten(symbols or {}, wanted.symbols)
        known()
      end, buf)
    end
  end, wait)
  return wanted.symbols
end

--- The syntax tree of the buffer's present text. A long text is parsed in slices, between keystrokes.
---@param buf integer
---@param parser vim.treesitter.LanguageTree
---@param known fun()
---@return TSTree?
local function syntax_tree(buf, parser, known)
  local tick = vim.b[buf].changedtick
  if not parses[buf] or parses[buf].tick ~= tick then
    local wanted = { tick = tick }
    parses[buf] = wanted
    parser:parse(false, function(_, trees)
      wanted.tree = trees and trees[1]
      known()
    end)
  end
  return parses[buf].tree
end

--- The innermost symbol at a position, as far as it is known now.
---@param buf integer
---@param row integer From 0.
---@param byte integer From 0.
---@param known fun() Called when a new result has arrived.
---@return thole.Symbol?
function M.at(buf, row, byte, known)
  local parser = vim.bo[buf].filetype ~= '' and vim.treesitter.get_parser(buf, nil, { error = false })
  if parser then
    local tree = syntax_tree(buf, parser, known)
    local found = tree and from_tree(buf, tree, row, byte)
    if found or not tree then
      return found
    end
  end
  local found ---@type thole.Symbol?
  for _, symbol in ipairs(package.loaded['vim.lsp'] and outline(buf, known) or {}) do
    if symbol.start_line <= row and row <= symbol.end_line and (not found or symbol.start_line >= found.start_line) then
      found = symbol
    end
  end
  return found
end

--- Drops what is known of a buffer.
---@param buf integer
function M.forget(buf)
  outlines[buf], parses[buf] = nil, nil
end

return M
