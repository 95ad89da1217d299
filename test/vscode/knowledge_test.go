package vscode_test

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"thole/internal/api"
	"thole/test/harness"
	"thole/test/vscode"
)

// addGopls installs an extension that starts gopls. Call it before [vscode.Start]: only on its first run
// does the editor adopt whatever is in its folder of extensions.
func addGopls(h *harness.Home) {
	const from = "/test/vscode/"
	dir := h.Root + "/vscode/extensions/test.gopls-1.0.0"
	_, err := os.Stat(harness.Root() + from + "node_modules")
	if err != nil {
		h.T.Fatalf("%v; run `npm ci` in test/vscode", err)
	}
	harness.Must(h.T, os.CopyFS(dir, os.DirFS(harness.Root()+from+"testdata/gopls")))
	harness.Must(h.T, os.Symlink(harness.Root()+from+"node_modules", dir+"/node_modules"))
}

func (d driver) problems(path string) api.Problems {
	d.t.Helper()
	return harness.Decode[api.Problems](d.t, d.agent.Call("editor_diagnostics", harness.Args{"path": path}))
}

// awaitProblem asks until a file's problems include one, since a language server may be slow to start.
func (d driver) awaitProblem(path string, line int, message string) {
	d.t.Helper()
	harness.Await(d.t, message, func() error {
		answer := d.agent.Go("editor_diagnostics", harness.Args{"path": path}).Wait()
		if answer.IsError {
			return errors.New(answer.Text)
		}
		problems := harness.Decode[api.Problems](d.t, answer.Text)
		for _, p := range problems.Diagnostics {
			if p.Path == path && p.Line == line && p.Severity == "error" && strings.Contains(p.Message, message) && problems.Unchecked == nil {
				return nil
			}
		}
		return errors.New(answer.Text)
	})
}

func languageServers(d driver) {
	d.t.Cleanup(func() { harness.Must(d.t, os.RemoveAll(d.app.Path("till"))) })
	d.app.Write("till/go.mod", "module till\n\ngo 1.22\n")
	d.app.Write("till/price.go", "package till\n\n// Price is in cents.\nfunc Price() int { return 3 }\n\n")
	d.app.Write("till/total.go", "package till\n\nvar label, Total = \"é😀\", Price()\n")
	d.app.Write("till/item.go", "package till\n\ntype Item interface{ Net() int }\n\ntype Book struct{}\n\nfunc (Book) Net() int { return 1 }\n")
	d.app.Write("till/closed.ts", "export const count: number = 'three';\n")

	d.OpenFile("till/price.go")
	d.GoTo(5, 1)
	d.Type("var wrong string = Price()")
	d.awaitProblem("till/price.go", 5, "cannot use Price()")
	harness.Lacks(d.t, d.app.Read("till/price.go"), "wrong")

	d.GoTo(4, 7)
	d.at("till/price.go", 4)
	lookUp := func(args harness.Args) api.Lookup {
		return harness.Decode[api.Lookup](d.t, d.agent.Call("editor_lookup", args))
	}
	places := func(l api.Lookup) (all string) {
		for _, at := range l.Locations {
			all += fmt.Sprintf("%s:%d:%d ", at.Path, at.Line, at.Column)
		}
		return all
	}
	equal(d.t, "the references", places(lookUp(harness.Args{"kind": "references"})), "till/price.go:4:6 till/price.go:5:20 till/total.go:3:26 ")
	harness.Contains(d.t, lookUp(harness.Args{"kind": "hover"}).Hover, "func Price() int", "Price is in cents.")

	// Files without a tab are checked too, and stay out of sight.
	equal(d.t, "the definition", places(lookUp(harness.Args{"kind": "definition", "path": "till/total.go", "line": 3, "column": 26})), "till/price.go:4:6 ")
	harness.Contains(d.t, d.agent.Call("editor_lookup", harness.Args{"kind": "outline", "path": "till/price.go"}), `"line":4,"column":6,"name":"Price","kind":"function"`)
	harness.Contains(d.t, d.agent.Call("editor_lookup", harness.Args{"kind": "references", "symbol": "Price"}), `"at":{"path":"till/price.go","line":4,"column":6`)
	harness.Contains(d.t, d.agent.Call("editor_lookup", harness.Args{"kind": "implementations", "path": "till/item.go", "symbol": "Item"}), `"path":"till/item.go","line":5,"column":6`)
	harness.Until(d.t, "a closed file to be clean", func() bool { return fmt.Sprint(d.problems("till/total.go").Clean) == "[till/total.go]" })
	d.app.Write("till/total.go", "package till\n\nvar Total = Cost()\n")
	d.awaitProblem("till/total.go", 3, "undefined: Cost")
	d.awaitProblem("till/closed.ts", 1, "not assignable to type 'number'")
	equal(d.t, "the open files", fmt.Sprint(d.agent.Info().Screen.OpenFiles), "[till/price.go]")
	equal(d.t, "the number of tabs", len(d.Texts(vscode.Tab)), 1)

	equal(d.t, "what nothing checks", fmt.Sprint(d.problems("notes.txt").Unchecked), "[notes.txt]")
	harness.Contains(d.t, d.agent.Fails("editor_lookup", harness.Args{"kind": "references", "path": "notes.txt", "line": 1}), "no language server")
	harness.Contains(d.t, d.agent.Call("editor_diagnostics", nil), "cannot use Price()", "undefined: Cost")
	d.Palette("File: Revert File")
	d.agent.AwaitFile("the saved text", func(f api.File) bool { return !f.Unsaved })
}
