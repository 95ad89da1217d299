//go:build linux

package agents

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
	"thole/test/nvim"
)

func TestEachAgentFromInstallToUninstall(t *testing.T) {
	t.Parallel()
	for _, p := range []program{claude(), codex(), opencode(), gemini()} {
		t.Run(p.id, func(t *testing.T) {
			shop, model := p.newProject(t)
			harness.Contains(t, shop.Thole("install", p.id), "The server connects.", "Restart "+p.name)
			shop.Thole("trust", "set", ".", "trusted")
			editor := nvim.Start(t, nvim.Options{Dir: shop.Dir, Env: shop.Env, Thole: harness.Bin(t) + "/thole", Args: []string{"cart.lua"}})
			editor.Type("2G9l")
			harness.Until(t, "the cursor", func() bool {
				screen := harness.MustCall(shop, api.SessionInfo, api.Target{}).Screen
				return screen != nil && screen.File != nil && screen.File.Column == 10
			})

			events := shop.Start("events")
			events.AwaitOutput("stream.ready")
			editor.Command("vsplit draft.txt")
			editor.Type("imine")
			editor.Keys("Escape")
			editor.Command("wincmd p")
			editor.AwaitLua("vim.fn.bufname() == 'cart.lua'")
			write := p.write(shop.Path("draft.txt"))
			job := model.script(call("session_info", nil), call("task_run", object{"name": "tool"}), p.shell("thole task run typed"),
				write, p.shell("ls draft.txt || echo not-yet-made"), write)
			agent := start(shop, append(p.batch, job.prompt)...)
			agent.becomes(api.PaneExited)
			harness.Contains(t, agent.do("capture"), job.ending())
			harness.Contains(t, job.result(0), `"editor":"Neovim"`, `"path":"cart.lua"`, `"line":2,"column":10`, `"kind":"agent"`, `"state":"busy"`)
			harness.Contains(t, job.result(1), "made tool")
			harness.Contains(t, job.result(2), "made typed")
			harness.Contains(t, job.result(3), "the user has unsaved changes in", "draft.txt")
			harness.Contains(t, job.result(4), "not-yet-made")
			equal(t, shop.Read("draft.txt"), "theirs\n")
			editor.AwaitLua(`vim.fn.execute('messages'):find('was stopped from editing') ~= nil`)
			events.AwaitOutput(`"state":"attention","message":"` + p.name + ` has finished"`)

			runs := history(shop)
			equal(t, len(runs), 2)
			for i, via := range []api.Interface{api.ViaCLI, api.ViaMCP} {
				equal(t, []any{runs[i].Agent, runs[i].Via, runs[i].Conversation}, []any{p.name, via, runs[0].Conversation})
			}
			if id := runs[0].Conversation; len(id) < 20 || !stores(shop, id) {
				t.Errorf("%s keeps no conversation %q", p.name, id)
			}

			shop.Thole("uninstall", p.id)
			for _, file := range []string{".claude/settings.json", ".claude/plugins/installed_plugins.json", ".claude/plugins/known_marketplaces.json",
				".codex/config.toml", ".config/opencode/opencode.json", ".gemini/settings.json"} {
				content, _ := os.ReadFile(shop.Root + "/home/" + file) // Each agent has its own.
				harness.Lacks(t, string(content), "thole")
			}
			for _, file := range []string{".claude/thole-plugin", ".codex/hooks.json", ".config/opencode/plugins/thole.js", ".gemini/policies/thole.toml"} {
				if _, err := os.Stat(shop.Root + "/home/" + file); err == nil {
					t.Errorf("%s is left", file)
				}
			}
		})
	}
}

func TestEachAgentStillWorksOnceTholeIsDeleted(t *testing.T) {
	t.Parallel()
	for _, p := range []program{claude(), codex(), opencode(), gemini()} {
		t.Run(p.id, func(t *testing.T) {
			shop, model := p.newProject(t)
			shop.Thole("install", p.id)
			harness.Must(t, os.Remove(shop.Root+"/bin/thole"))
			job := model.script(p.shell("make typed"))
			harness.Contains(t, shop.MustExec(p.batch[0], append(p.batch[1:], job.prompt)...), job.ending())
			harness.Contains(t, job.result(0), "made typed")
		})
	}
}

// write is the step that makes a file with the agent's own tool for edits.
func (p program) write(path string) step { return p.writeText(path, "theirs\n") }

func (p program) writeText(path, content string) step {
	switch p.id {
	case "claude":
		return call("Write", object{"file_path": path, "content": content})
	case "codex":
		return p.shell("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: " + path + "\n+" + strings.ReplaceAll(strings.TrimSuffix(content, "\n"), "\n", "\n+") + "\n*** End Patch\nEOF")
	case "gemini":
		return call("write_file", object{"file_path": path, "content": content})
	}
	return call("write", object{"filePath": path, "content": content})
}

func history(h *harness.Home) []api.Run {
	return harness.Decode[[]api.Run](h.T, h.Thole("history", "--json"))
}

// stores reports whether one of the agent's own files has the id.
func stores(h *harness.Home, id string) (found bool) {
	// The agent is running, so its files come and go.
	_ = filepath.WalkDir(h.Root+"/home", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && slices.Contains([]string{".jsonl", ".json", ".db", ".db-wal"}, filepath.Ext(path)) {
			content, _ := os.ReadFile(path)
			found = found || strings.Contains(string(content), id)
		}
		return nil
	})
	return found
}
