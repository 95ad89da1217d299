package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.lsp.dev/uri"

	"thole/internal/frame"
	"thole/test/harness"
)

// largeProject returns 250 modules of over 200 lines. They form a tree, in which each calls its parent.
func largeProject(extension string) map[string]string {
	files := map[string]string{"go.mod": "module app\n\ngo 1.22\n"}
	head, uses := "package m%d\n\n", "import parent \"app/m%d\"\n\nvar Used = parent.F0(1)\n"
	function := "func F%d(n int) int {\n\tm := n * 2\n\treturn m + 1\n}\n\n"
	if extension == "ts" {
		files = map[string]string{"tsconfig.json": `{"compilerOptions":{"strict":true,"incremental":true,"skipLibCheck":true,"types":[]}}`}
		head, uses = "// Module %d\n\n", "import { F0 as parent } from '../m%d/m%[1]d';\n\nexport const used = parent(1);\n"
		function = "export function F%d(n: number): number {\n\tconst m = n * 2;\n\treturn m + 1;\n}\n\n"
	}
	for i := range 250 {
		text := fmt.Sprintf(head, i)
		if i > 0 {
			text += fmt.Sprintf(uses, (i-1)/4)
		}
		for f := range 41 {
			text += fmt.Sprintf(function, f)
		}
		files[fmt.Sprintf("m%d/m%[1]d.%s", i, extension)] = text
	}
	return files
}

func BenchmarkLanguages(b *testing.B) {
	for _, checker := range [][]string{{"go", "go", "vet", "./..."}, {"ts", "node", "node_modules/typescript/bin/tsc", "--noEmit"}} {
		extension, files := checker[0], largeProject(checker[0])
		shop := harness.New(b).Repo("shop", files)
		harness.Must(b, os.Symlink(filepath.Join(harness.Root(), "node_modules"), shop.Path("node_modules")))
		shop.Thole("trust", "set", shop.Dir, "trusted")
		agent, path, edits := shop.Agent(), "m5/m5."+extension, 0
		edit := func() {
			edits++
			extra := fmt.Sprintf(map[string]string{"go": "F0(n int, x%d int", "ts": "F0(n: number, x%d: number"}[extension], edits)
			shop.Write(path, strings.NewReplacer("F0(n int", extra, "F0(n: number", extra).Replace(files[path]))
		}
		ours := func() {
			edit()
			harness.Contains(b, agent.Call("editor_diagnostics", harness.Args{"path": path}), `{"path":"m21/m21.`)
		}
		theirs := func() {
			edit()
			result := shop.Exec(checker[1], checker[2:]...)
			harness.Contains(b, result.Stdout+result.Stderr, "m21/m21.")
		}
		ours()
		theirs()
		times := race(5, ours, theirs)
		peer := map[string]string{"go": "`go vet ./...`", "ts": "`tsc --noEmit`"}[extension]
		addRow("From an edit to its error in a caller, ."+extension, figure(times[0])+" ms", peer+" "+figure(times[1])+" ms", times[1]/times[0], "×", atLeast(3))
		if extension != "go" {
			continue
		}
		shop.Write(path, files[path])
		gopls := shop.Connect(shop.Command("gopls"), frame.Headers{})
		gopls.Request("initialize", harness.Args{"rootUri": uri.File(shop.Dir), "capabilities": harness.Args{}})
		gopls.Notify("initialized", harness.Args{})
		through := func() {
			harness.Contains(b, agent.Call("editor_lookup", harness.Args{"kind": "definition", "path": path, "line": 5, "column": 19}), "m1/m1.go")
		}
		direct := func() {
			harness.Contains(b, gopls.Request("textDocument/definition", harness.Args{"textDocument": harness.Args{"uri": uri.File(shop.Path(path))},
				"position": harness.Args{"line": 4, "character": 18}}), "m1/m1.go")
		}
		through()
		direct()
		times = race(200, through, direct)
		limit("What Thole adds to a lookup in gopls", "ms", times[0]-times[1], atMost(2))
	}
}
