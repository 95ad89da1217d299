//go:build linux

package agents

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"thole/test/harness"
)

func TestEachAgentHearsOfTheCallerThatItBreaks(t *testing.T) {
	t.Parallel()
	// Each caller has an error from the start, which names missingAllAlong.
	type language struct{ extension, manifest, settings, comment, callee, caller, parameter string }
	golang := language{"go", "go.mod", "module app\n\ngo 1.22\n", "//", "package app\n\nfunc total() int { return 1 }\n",
		"package app\n\nvar Sum = total()\nvar Old = missingAllAlong\n", "n int"}
	typescript := language{"ts", "tsconfig.json", `{"compilerOptions":{"lib":["es5"],"types":[]}}`, "//", "export function total() { return 1; }\n",
		"import { total } from './cart';\n\ntotal();\nmissingAllAlong;\n", "n: number"}
	python := language{"py", "pyproject.toml", "", "#", "def total():\n    return 1\n", "from cart import total\n\ntotal()\nprint(missingAllAlong)\n", "n"}
	for _, c := range []struct {
		program
		language
	}{{claude(), typescript}, {codex(), python}, {opencode(), golang}, {gemini(), golang}} {
		t.Run(c.id, func(t *testing.T) {
			shop, model := c.newProject(t)
			for _, name := range []string{"go", "gopls", "pyright-langserver"} {
				offer(shop, name, harness.New(t).Command(name).Path)
			}
			shop.MustExec("ln", "-s", filepath.Join(harness.Root(), "node_modules"), "node_modules")
			cart, use := "app/cart."+c.extension, "app/use."+c.extension
			shop.Write("app/"+c.manifest, c.settings)
			shop.Write(cart, c.callee)
			shop.Write(use, c.caller)
			shop.Thole("install", c.id)
			shop.Thole("trust", "set", ".", "trusted")
			// With the server already running, the test does not depend on how long it takes to start.
			harness.Contains(t, shop.Agent().Call("editor_diagnostics", harness.Args{"path": cart}), "missingAllAlong")

			broken := strings.Replace(c.callee, "total()", "total("+c.parameter+")", 1)
			job := model.script(c.read(shop.Path(cart)), c.writeText(shop.Path(cart), c.comment+" A harmless change.\n"+c.callee),
				c.writeText(shop.Path(cart), broken), c.writeText(shop.Path(cart), broken+c.comment+" Another one.\n"))
			harness.Contains(t, shop.MustExec(c.batch[0], append(c.batch[1:], job.prompt)...), job.ending())
			harness.Contains(t, model.firstRequestWith("total("+c.parameter+")"), "new errors since your edit", use+":3: ")
			harness.Lacks(t, model.firstRequestWith("A harmless change"), "since your edit")
			equal(t, model.timesTold("since your edit"), 1)
			equal(t, model.timesTold("missingAllAlong"), 0)
		})
	}
}

// read is the step that reads a file, as some agents must before they change it.
func (p program) read(path string) step {
	switch p.id {
	case "claude":
		return call("Read", object{"file_path": path})
	case "opencode":
		return call("read", object{"filePath": path})
	}
	return p.shell("cat " + path)
}

func (m *model) firstRequestWith(text string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	i := slices.IndexFunc(m.requests, func(request string) bool { return strings.Contains(request, text) })
	if i < 0 {
		m.t.Fatalf("no request has %q", text)
	}
	return m.requests[i]
}

func TestANewErrorOfTheDevServerIsToldOnceAndMasked(t *testing.T) {
	shop := newHome(t).Repo("shop", map[string]string{"thole.toml": "[servers.web]\ncommand = 'tail -n +1 -f printed'\n", "printed": "Error: from before\n"})
	shop.Write(".env", "PASSWORD=hunter2-hunter2-9x\n")
	standIn(shop, "claude")
	shop.Thole("trust", "set", ".", "trusted")
	shop.Thole("server", "start", "web", "--no-wait")
	printed := func(text string) {
		harness.Until(t, text, func() bool { return strings.Contains(shop.Thole("server", "logs", "web"), text) })
	}
	_, run := outside(shop, "claude")
	hook := func(name, tool string) string {
		shop.Write("payload", encode(object{"session_id": "c1", "hook_event_name": name, "tool_name": tool, "tool_input": object{"file_path": "a.txt"}}))
		run("thole hook claude <payload >reply")
		return shop.Read("reply")
	}
	run("hook working c1")
	printed("from before")
	equal(t, hook("PreToolUse", "Write")+hook("PostToolUse", "Write"), "")
	shop.MustExec("sh", "-c", "printf 'Error: from before\\nTypeError: bad hunter2-hunter2-9x\\n' >>printed")
	printed("TypeError")
	reply := hook("PostToolUse", "Read")
	harness.Contains(t, reply, "dev server web: TypeError: bad")
	harness.Lacks(t, reply, "hunter2", "from before")
	equal(t, hook("PostToolUse", "Read"), "")

	shop.Configure("edit_feedback = false\n")
	shop.MustExec("sh", "-c", "echo 'RangeError: unheard' >>printed")
	printed("RangeError")
	equal(t, hook("PostToolUse", "Read"), "")
}
