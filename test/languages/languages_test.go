// Package languages tests the language servers that the daemon runs, with no editor.
package languages

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/test/harness"
)

type args = harness.Args

func TestAnEditBreaksAClosedCaller(t *testing.T) {
	t.Parallel()
	for extension, files := range map[string]map[string]string{
		"go": {"app/go.mod": "module app\n\ngo 1.22\n", "app/cart.go": "package app\n\nfunc total() int { return 1 }\n", "app/use.go": "package app\n\nvar Sum = total()\n"},
		"ts": {"app/tsconfig.json": `{"compilerOptions":{"lib":["es5"],"types":[]}}`, "app/cart.ts": "export function total() { return 1; }\n", "app/use.ts": "import { total } from './cart';\ntotal();\n"},
		"py": {"app/pyproject.toml": "", "app/cart.py": "def total():\n    return 1\n", "app/use.py": "from cart import total\n\ntotal()\n"},
	} {
		t.Run(extension, func(t *testing.T) {
			t.Parallel()
			shop := harness.New(t).Repo("shop", files)
			harness.Must(t, os.Symlink(filepath.Join(harness.Root(), "node_modules"), shop.Path("node_modules")))
			agent, cart, use := shop.Agent(), "app/cart."+extension, "app/use."+extension
			harness.Contains(t, agent.Call("editor_diagnostics", args{"path": cart}), `"no_language_server":["`+cart, "trust")
			shop.Thole("trust", "set", shop.Dir, "trusted")
			harness.Contains(t, agent.Call("editor_diagnostics", args{"path": cart}), `"diagnostics":[]`, `"clean":["`+cart)
			harness.Contains(t, agent.Call("editor_lookup", args{"kind": "references", "symbol": "total"}), use)
			harness.Contains(t, agent.Call("editor_lookup", args{"kind": "definition", "symbol": "total", "path": use}), cart)
			harness.Contains(t, agent.Call("editor_lookup", args{"kind": "outline", "path": cart}), `"name":"total","kind":"function"`)
			shop.Write(cart, strings.Replace(files[cart], "total()", map[string]string{"go": "total(n int)", "ts": "total(n: number)", "py": "total(n)"}[extension], 1))
			harness.Contains(t, agent.Call("editor_diagnostics", args{"path": cart}), `{"path":"`+use, `"severity":"error"`)
			shop.Write(cart, files[cart])
			harness.Contains(t, agent.Call("editor_diagnostics", args{"path": cart}), `"diagnostics":[]`)

			t.Log("A missing module appears in a new folder.")
			shop.Write(use, map[string]string{"go": "package app\n\nimport _ \"app/sub\"\n\nvar Sum = total()\n", "ts": "export { n } from './sub/fresh';\n", "py": "from sub.fresh import n\n"}[extension])
			harness.Contains(t, agent.Call("editor_diagnostics", args{"path": use}), `"severity":"error"`)
			shop.Write("app/sub/fresh."+extension, map[string]string{"go": "package sub\n", "ts": "export const n = 1;\n", "py": "n = 1\n"}[extension])
			harness.Contains(t, agent.Call("editor_diagnostics", args{"path": "app/sub/fresh." + extension}), `"diagnostics":[]`)
			harness.Contains(t, agent.Call("editor_diagnostics", args{"path": use}), `"diagnostics":[]`)
		})
	}
}

func TestASecretFileStaysOutOfAnswersAboutOthers(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", map[string]string{
		"tsconfig.json": `{"compilerOptions":{"lib":["es5"],"types":[]}}`,
		".env.ts":       "/** The hidden comment. */\nexport const key = 'hidden-0123456789';\n",
		"use.ts":        "import { key } from './.env';\nexport const copy = key;\nexport const one: 1 = key;\n",
	})
	harness.Must(t, os.Symlink(filepath.Join(harness.Root(), "node_modules"), shop.Path("node_modules")))
	shop.Thole("trust", "set", shop.Dir, "trusted")
	agent := shop.Agent()
	answers := strings.Join([]string{
		agent.Call("editor_diagnostics", args{"path": "use.ts"}),
		agent.Call("editor_diagnostics", nil),
		agent.Call("editor_lookup", args{"kind": "hover", "path": "use.ts", "symbol": "copy"}),
		agent.Call("editor_lookup", args{"kind": "references", "path": "use.ts", "symbol": "key"}),
		agent.Call("editor_lookup", args{"kind": "symbols", "symbol": "key"}),
		agent.Fails("editor_lookup", args{"kind": "hover", "path": "use.ts", "symbol": "key", "line": 2}),
		agent.Fails("editor_lookup", args{"kind": "outline", "path": ".env.ts"}),
	}, "\n")
	harness.Contains(t, answers, `Type '\"***\"' is not`, `copy: \"***\"`, "declared in a secret file")
	if strings.Contains(answers, "hidden") {
		t.Errorf("the secret is in %s", answers)
	}
}

func TestAFilesOwnErrorsComeBeforeItsCallers(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", map[string]string{
		"tsconfig.json": `{"compilerOptions":{"lib":["es5"],"types":[]}}`,
		"app.ts":        "import './cart';\n" + strings.Repeat("an_old_mistake_with_a_long_name;\n", 200),
		"cart.ts":       "export const total = () => {\n  const local = fresh;\n};\n",
	})
	harness.Must(t, os.Symlink(filepath.Join(harness.Root(), "node_modules"), shop.Path("node_modules")))
	shop.Thole("trust", "set", shop.Dir, "trusted")
	agent := shop.Agent()
	harness.Contains(t, agent.Call("editor_diagnostics", args{"path": "cart.ts"}), `"diagnostics":[{"path":"cart.ts"`, "left out")

	t.Log("An outline leaves out the locals of an arrow function.")
	outline := agent.Call("editor_lookup", args{"kind": "outline", "path": "cart.ts"})
	harness.Contains(t, outline, `"name":"total"`)
	harness.Lacks(t, outline, "local")
}

func TestAProjectsOwnServerWaitsForTrust(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", map[string]string{"a.rs": ""})
	harness.Must(t, os.Chmod(shop.Write("node_modules/.bin/rust-analyzer", "#!/bin/sh\n: >"+shop.Path("ran")+"\n"), 0o700))
	agent := shop.Agent()
	harness.Contains(t, agent.Call("editor_diagnostics", args{"path": "a.rs"}), "trust")
	harness.Contains(t, agent.Fails("editor_lookup", args{"kind": "symbols", "symbol": "a"}), "trust")
	if _, err := os.Stat(shop.Path("ran")); err == nil {
		t.Fatal("the server ran before the project was trusted")
	}
	shop.Thole("trust", "set", shop.Dir, "trusted")
	harness.Contains(t, agent.Call("editor_diagnostics", args{"path": "a.rs"}), "it exited")
	harness.Must(t, os.Remove(shop.Path("ran")))
}

func TestAHungServerEndsWithAKilledDaemon(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", map[string]string{"a.zig": ""})
	shop.Configure(fmt.Sprintf("[languages.zig]\nextensions = ['.zig']\ncommand = [%q]\n", shop.Write("server", "#!/bin/sh\ntrap '' TERM HUP\necho $$ >pid\nexec sleep 600\n")))
	shop.Thole("trust", "set", shop.Dir, "trusted")
	shop.Agent().Go("editor_diagnostics", args{"path": "a.zig"})
	var pid int
	harness.Await(t, "the server", func() (err error) {
		data, _ := os.ReadFile(shop.Path("pid"))
		pid, err = strconv.Atoi(strings.TrimSpace(string(data)))
		return err
	})
	harness.Must(t, proc.Signal(harness.MustCall(shop, api.DaemonStatus, api.None{}).PID, syscall.SIGKILL))
	harness.Until(t, "the server's end", func() bool { return !proc.Alive(pid) })
}

func TestAStrangersCommitNeedsApproval(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", map[string]string{"go.mod": "module app\n\ngo 1.22\n", "a.go": "package app\n"})
	shop.Thole("trust", "set", shop.Dir, "trusted")
	shop.Git("worktree", "add", "-b", "fix", "../fix")
	fix, question := shop.In("../fix"), args{"path": "a.go"}
	fix.Git("commit", "--allow-empty", "-m", "The session's own work")
	fix.Git("commit", "--allow-empty", "--amend", "-m", "Its own work, amended")
	agent := fix.Agent()
	harness.Contains(t, agent.Call("editor_diagnostics", question), `"clean":["a.go"]`)
	fix.Write("testdata/b.go", "package b\n\nvar n int = true\n")
	harness.Contains(t, agent.Call("editor_diagnostics", args{"path": "testdata/b.go"}), `"no_language_server":["testdata/b.go"]`)

	fix.Git("merge", "--ff-only", strings.TrimSpace(fix.Git("commit-tree", "HEAD^{tree}", "-p", "HEAD", "-m", "Made elsewhere")))
	window := shop.Window()
	pending := agent.Go("editor_diagnostics", question)
	window.Answer(true)
	harness.Contains(t, pending.Succeeds(), `"clean":["a.go"]`)
}
