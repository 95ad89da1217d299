package nvim_test

import (
	"os"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

// With PULL, gopls offers to be asked for problems, and those that it sends by itself are dropped.
const goplsSetup = `vim.lsp.config('gopls', {
  cmd = { 'gopls' }, filetypes = { 'go' }, root_markers = { 'go.mod' }, init_options = { pullDiagnostics = vim.env.PULL ~= nil },
  handlers = { ['textDocument/publishDiagnostics'] = vim.env.PULL and function() end },
})
vim.lsp.enable('gopls')
`

func goProject(t *testing.T) *harness.Home {
	t.Parallel()
	h := harness.New(t).With("GOPROXY=off", "GOTOOLCHAIN=local")
	h.Write("home/.config/nvim/init.lua", goplsSetup)
	h.Write("home/.config/go/telemetry/mode", "off")
	return h.Repo("shop", map[string]string{
		"go.mod":    "module shop\n\ngo 1.21\n",
		"price.go":  "package shop\n\n// Price is in cents.\nfunc Price() int { return 1 }\n",
		"cart.go":   "package shop\n\nfunc Total() int { _ = \"é😀\"; return Price() }\n",
		"tax.go":    "package shop\n\nvar tax = Price() / 5\n",
		"notes.txt": "no server reads this\n",
	})
}

func TestAnAgentGetsWhatGoplsKnows(t *testing.T) {
	d := openScene(t, goProject(t), "cart.go")
	d.Type("3GfP")
	d.agent.AwaitFile("the cursor", func(f api.File) bool { return f.Line == 3 && f.Column > 30 })
	harness.Contains(t, d.agent.Call("editor_lookup", harness.Args{"kind": "references"}),
		`"path":"price.go","line":4,"column":6`, `"path":"tax.go","line":3,"column":11`, `"path":"cart.go","line":3,"column":37`)
	harness.Contains(t, d.agent.Call("editor_lookup", harness.Args{"kind": "outline", "path": "price.go"}), `"line":4,"column":6,"name":"Price","kind":"function"`)
	harness.Contains(t, d.agent.Call("editor_lookup", harness.Args{"kind": "references", "symbol": "Price"}), `"at":{"path":"price.go","line":4,"column":6`)
	harness.Contains(t, d.agent.Call("editor_lookup", harness.Args{"kind": "hover"}), "Price is in cents.")
	harness.Contains(t, d.agent.Call("editor_diagnostics", harness.Args{"path": "cart.go"}), `"clean":["cart.go"]`)

	t.Log("A type error is typed, and not saved.")
	d.Type("Govar count int = \"many\"")
	d.agent.AwaitFile("the edit", func(f api.File) bool { return f.Unsaved && f.Line == 4 && f.Column > 22 })
	harness.Contains(t, d.agent.Call("editor_diagnostics", nil), `"path":"cart.go"`, `"line":4`, `cannot use \"many\"`)
	harness.Contains(t, d.agent.Call("editor_read", nil), `var count int`)

	t.Log("The agent changes a file that is not open, on which the open one depends.")
	d.home.Write("price.go", "package shop\n\nfunc Price() string { return \"1\" }\n")
	harness.Contains(t, d.agent.Call("editor_diagnostics", harness.Args{"path": "cart.go"}), "cannot use Price()")

	t.Log("Files that the user has not opened are answered for, and stay unopened.")
	harness.Contains(t, d.agent.Call("editor_lookup", harness.Args{"kind": "definition", "path": "tax.go", "line": 3, "column": 11}), `"path":"price.go","line":3`)
	harness.Contains(t, d.agent.Call("editor_diagnostics", harness.Args{"path": "notes.txt"}), `"no_language_server":["notes.txt"]`)
	harness.Contains(t, d.agent.Fails("editor_lookup", harness.Args{"kind": "hover", "path": "notes.txt", "line": 1}), "no language server")
	equal(t, "the number of open files", len(d.agent.Info().Screen.OpenFiles), 1)
	equal(t, "the mode", d.Lua("vim.fn.mode()"), `"i"`)
}

func TestTheWindowsServerFindsImplementations(t *testing.T) {
	home := goProject(t)
	home.Write("item.go", "package shop\n\ntype Item interface{ Cost() int }\n\ntype Book struct{}\n\nfunc (Book) Cost() int { return 1 }\n")
	d := openScene(t, home, "cart.go")
	harness.Contains(t, d.agent.Call("editor_lookup", harness.Args{"kind": "implementations", "path": "item.go", "symbol": "Item"}), `"path":"item.go","line":5,"column":6`)

	equal(t, "whether it is loaded", d.Lua("vim.fn.bufloaded('item.go')"), "1")

	t.Log("The file was loaded for that question, and is now deleted.")
	harness.Must(t, os.Remove(home.Path("item.go")))
	harness.Contains(t, d.agent.Call("editor_lookup", harness.Args{"kind": "hover", "path": "cart.go", "symbol": "Total"}), "func Total")
	equal(t, "whether it is loaded", d.Lua("vim.fn.bufloaded('item.go')"), "0")
}

func TestAServerThatMustBeAskedCoversHiddenFiles(t *testing.T) {
	home := goProject(t).With("PULL=1")
	home.Write("tax.go", "package shop\n\nvar tax int = \"none\"\n")
	d := openScene(t, home, "cart.go")
	problems := harness.Decode[api.Problems](t, d.agent.Call("editor_diagnostics", harness.Args{"path": "tax.go"}))
	if len(problems.Diagnostics) != 1 || problems.Diagnostics[0].Line != 3 {
		t.Errorf("the answer is %+v", problems)
	}
}

func TestAFileThatIsLoadedForQuestionsFollowsTheDiskWithoutAutoread(t *testing.T) {
	d := openScene(t, goProject(t), "--cmd", "set noautoread", "cart.go")
	harness.Lacks(t, d.agent.Call("editor_diagnostics", harness.Args{"path": "tax.go"}), `"error"`)
	d.home.Write("tax.go", "package shop\n\nvar tax int = \"none\"\n")
	harness.Contains(t, d.agent.Call("editor_diagnostics", harness.Args{"path": "tax.go"}), `cannot use \"none\"`)
	d.Command("edit tax.go")
	d.awaitBuffer("tax.go")
	equal(t, "the file's 'autoread'", d.Lua("vim.o.autoread"), "false")
}

func TestAServerCoversTheFilesThatItRegistersForWhicheverIsInFront(t *testing.T) {
	d := openScene(t, project(t), "login.lua")
	d.Command("luafile " + harness.Root() + "/test/nvim/testdata/server.lua")
	d.Command("edit notes.txt | lua vim.lsp.buf_attach_client(0, 1)")
	d.AwaitLua("#vim.lsp.get_clients({ bufnr = vim.fn.bufnr('notes.txt') }) == 1")
	d.Lua(`vim.lsp.handlers['client/registerCapability'](nil, { registrations = {
		{ id = 'a', method = 'textDocument/definition', registerOptions = { documentSelector = { { language = 'lua' } } } },
	} }, { client_id = 1 })`)
	harness.Lacks(t, d.agent.Call("editor_diagnostics", harness.Args{"path": "login.lua"}), "no_language_server")
	d.Command("edit login.lua")
	d.awaitBuffer("login.lua")
	harness.Contains(t, d.agent.Call("editor_diagnostics", harness.Args{"path": "notes.txt"}), `"no_language_server":["notes.txt"]`)
}

func TestANeovimAtAPromptIsReportedAsBusy(t *testing.T) {
	d := openScene(t, project(t), "notes.txt")
	d.awaitLine("notes.txt", 1)
	d.Command(`echo "one\ntwo"`)
	d.Await("Press ENTER")
	harness.Contains(t, d.agent.Fails("editor_diagnostics", nil), "Neovim is busy")
}
