-- Edits the buffer at random, also between the pieces of a long change, and checks that the changes
-- which the plugin sends add up to the buffer's text.
local client, report = require('thole.client'), require('thole.report')
local documents = require('thole.report.documents')

local copy = vim.api.nvim_buf_get_lines(0, 0, -1, true)
local notify = client.notify
client.notify = function(method, params)
  if method == 'textDocument/didOpen' then
    copy = {}
  elseif method == 'textDocument/didChange' then
    local change = params.contentChanges[1]
    assert(change.range['end'].line <= #copy, 'a change reaches past the end')
    local new = vim.split(change.text, '\n', { plain = true })
    local head = vim.list_extend(vim.list_slice(copy, 1, change.range.start.line), new, 1, #new - 1)
    copy = vim.list_extend(head, copy, change.range['end'].line + 1)
  end
  notify(method, params)
end

-- stylua: ignore
local edits = {
  'normal! oa', 'normal! Ob', 'normal! dd', 'normal! 3J', 'normal! yyP', 'normal! dG', 'normal! Ax\ry', '%delete',
  'undo', 'undo', 'redo', 'move 0', 'move $', 'sort', '%s/7$/\\r/', '%s/3\\n//', '.,$s/1/one/', 'edit!',
  'put =range(5000)', 'earlier 5',
}
math.randomseed(1)
for round = 1, 400 do
  local done = {}
  for _ = 1, math.random(4) do
    local edit = vim.fn.line('$') > 8000 and 'edit!' or edits[math.random(#edits)]
    vim.fn.cursor(math.random(vim.fn.line('$')), 1)
    vim.cmd('silent! ' .. edit)
    vim.o.undolevels = vim.o.undolevels -- Ends the undo block.
    table.insert(done, edit)
    if math.random(3) == 1 then
      report.flush()
    end
  end
  repeat
    report.flush()
  until not documents.behind(vim.api.nvim_get_current_buf())
  if table.concat(copy, '\n') ~= table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), '\n') then
    return ('the copy is wrong in round %d, after %s'):format(round, vim.inspect(done))
  end
end
return 'the copy was right 400 times'
