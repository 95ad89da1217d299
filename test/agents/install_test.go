//go:build linux

package agents

import (
	"os"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/health"
	"thole/test/harness"
)

// connectingAgents creates a fake of each agent, which reports that the MCP server connects.
func connectingAgents(h *harness.Home) {
	for name, says := range map[string]string{
		"gemini": "✓ thole: thole mcp (stdio) - Connected", "opencode": "✓ thole connected", "cursor-agent": "",
		"codex": `{"id":2,"result":{"data":[{"name":"thole","tools":{"session_info":{}}}]}}`,
	} {
		fixedAnswerAgent(h, name, says)
	}
	fixedAnswerAgent(h, "claude", claudeStatus(`"status":"connected"`))
}

// fixedAnswerAgent creates a fake agent that gives the same answer to every command.
func fixedAnswerAgent(h *harness.Home, name, says string) {
	h.Write(h.Root+"/bin/"+name, "#!/bin/sh\ncase $1 in app-server|-p) read _;; esac\necho '"+says+"'\n")
}

func claudeStatus(fields string) string {
	return `{"type":"control_response","response":{"response":{"mcpServers":[{"name":"plugin:thole:thole",` + fields + `}]}}}`
}

const (
	commentedJSON = `// mine
{
	"theme": "dark", // not light
	"SERVERS": {
		/* the other one */
		"other": {"command": "true", "args": [],}, // last
	},
	"hooks": {
		"STOP": [{"hooks": [{"type": "command", "command": "say done"}]}]
	},
}
`
	commentedTOML = `# mine
model = "x" # not y
notes = """
[mcp_servers.thole]
"""

[mcp_servers.other] # the other one
# inside
args = [
  "a", # first
]
`
)

func TestSettingsKeepEveryByteThroughInstallAndUninstall(t *testing.T) {
	h := newHome(t)
	connectingAgents(h)
	files := []struct{ agent, path, content string }{
		{"codex", ".codex/config.toml", commentedTOML},
		{"codex", ".codex/hooks.json", `{"hooks":{"Stop":[{"hooks":[{"type":"command","command":"say done"}]}]}}`},
		{"gemini", ".gemini/settings.json", strings.NewReplacer("SERVERS", "mcpServers", "STOP", "AfterAgent").Replace(commentedJSON)},
		{"opencode", ".config/opencode/opencode.jsonc", strings.ReplaceAll(commentedJSON, "SERVERS", "mcp")},
		{"cursor", ".cursor/mcp.json", strings.ReplaceAll(commentedJSON, "SERVERS", "mcpServers")},
		{"cursor", ".cursor/hooks.json", "{\n  \"version\": 1,\n  \"hooks\": {\n    \"stop\": [\n      {\"command\": \"say done\"} // loud\n    ]\n  }\n}"},
		{"claude", ".claude/settings.json", "{\n    \"permissions\": {\n        \"allow\": [\"Bash(ls)\"]\n    }\n}\n"},
	}
	for _, saved := range []func(string) string{
		func(s string) string { return s },
		func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		strings.TrimSpace,
	} {
		for _, file := range files {
			original, link := saved(file.content), h.Root+"/home/"+file.path
			target := h.Write("dotfiles/"+file.path, original)
			harness.Must(t, os.Remove(h.Write(link, "")))
			harness.Must(t, os.Symlink(target, link))

			h.Thole("install", file.agent)
			once := h.Read(target)
			harness.Contains(t, once, "thole")
			if strings.Contains(original, "\r") {
				harness.Lacks(t, strings.ReplaceAll(once, "\r\n", ""), "\n")
			}
			h.Thole("install", file.agent)
			equal(t, h.Read(target), once)
			h.Thole("uninstall", file.agent)
			if strings.HasSuffix(link, ".toml") && !strings.HasSuffix(original, "\n") {
				original += "\n" // The install had to add a final newline.
			}
			equal(t, h.Read(link), original)
			info, err := os.Stat(target)
			harness.Must(t, err)
			equal(t, info.Mode(), 0o644)
			harness.Must(t, os.Remove(link))
		}
	}
}

func TestAnInstallRepairsAnOldEntryWithAPathThatSurvivesUpgrades(t *testing.T) {
	h := newHome(t)
	connectingAgents(h)
	config := h.Write("home/.codex/config.toml", `[mcp_servers."thole"]
command = '/old/thole' # Moved
args = [
  'mcp', '--dir', '/shop',
]
env_vars = ["LANG"]
enabled = false
required = true
disabled_tools = ["browser_evaluate"]

[mcp_servers.thole.tools.session_close]
approval_mode = "prompt"

# Mine
[tui]
animations = false`)
	hooks := h.Write("home/.codex/hooks.json",
		`{"hooks": {"Stop": [{"hooks": [{"command": "/old/thole notify --agent codex --event done"}, {"command": "say done"}]}]}}`)
	equal(t, diagnose(h)["Codex"].Verdict, health.Fault)
	h.Thole("install", "codex")
	harness.Lacks(t, h.Read(config)+h.Read(hooks), "/old/")
	harness.Contains(t, h.Read(config), "# Mine\n[tui]\n", `command = "`+h.Root+`/bin/thole" # Moved`, "tool_timeout_sec = 150",
		"'--dir', '/shop'", `["LANG","THOLE_HOME","THOLE_PANE",`, "enabled = true", "required = false", `"SSH_AUTH_SOCK"`, `disabled_tools = ["browser_evaluate"]`,
		"session_close]\napproval_mode = \"prompt\"", "task_run]\napproval_mode = \"auto\"")
	repaired := h.Read(config)
	h.Thole("install", "codex")
	equal(t, h.Read(config), repaired)
	harness.Contains(t, h.Read(hooks), "say done")
}

func TestAnInstallThatFailsChangesNothing(t *testing.T) {
	h := newHome(t)
	harness.Contains(t, h.Fails(1, "install", "codex"), "Codex was not found", "codex mcp add thole -- "+h.Root+"/bin/thole mcp")
	harness.Contains(t, h.Fails(2, "install", "aider"), "claude, codex, opencode, gemini, cursor")
	connectingAgents(h)
	harness.Contains(t, h.AsAgent().Fails(1, "install", "codex"), "only the user")
	for _, bad := range [][3]string{
		{"config.toml", "model = 1\nmodel = = 2\n", "line 2"},
		{"config.toml", "mcp_servers = { other = { command = 'true' } }\n", "inline"},
		{"hooks.json", "{\n\"hooks\": {]\n", "line 2"},
		{"hooks.json", `{"hooks": {"Stop": "loud"}}`, "hooks.Stop is not an array"},
		{"hooks.json", "[]", "not an object"},
		{"hooks.json", strings.Repeat(" ", 5<<20), "4 MiB"},
	} {
		path := h.Write("home/.codex/"+bad[0], bad[1])
		harness.Contains(t, h.Fails(1, "install", "codex"), path, bad[2])
		equal(t, h.Read(path) == bad[1], true)
		harness.Must(t, os.Remove(path))
		harness.Must(t, os.Remove(h.Path("home/.codex"))) // It is empty.
	}

	settings := h.Write("home/.claude/settings.json", "{} // mine\n")
	h.Write("bin/claude", "#!/bin/sh\necho Invalid JSON syntax; exit 1\n")
	harness.Contains(t, h.Fails(1, "install", "claude"), "Invalid JSON syntax")
	equal(t, h.Read(settings), "{} // mine\n")
	equal(t, harness.Decode[[]api.Agent](t, h.Window().Request("thole/agent/list", harness.Args{}))[0].MCP, false)
}

func TestAnEditorInstallsEachPartByItself(t *testing.T) {
	h := newHome(t)
	connectingAgents(h)
	window := h.Window()
	for i, a := range harness.MustCall(h, api.AgentList, api.None{}) {
		for _, step := range []struct {
			part               api.Part
			remove, mcp, hooks bool
		}{{api.PartHooks, false, false, true}, {api.PartMCP, false, true, true}, {api.PartHooks, true, true, false}, {api.PartMCP, true, false, false}} {
			harness.Contains(t, window.Request("thole/agent/install", api.AgentInstallParams{Agent: a.ID, Part: step.part, Remove: step.remove}), "Restart")
			equal(t, harness.MustCall(h, api.AgentList, api.None{})[i], api.Agent{ID: a.ID, Name: a.Name, Found: true, MCP: step.mcp, Hooks: step.hooks})
		}
	}
	equal(t, h.MustExec("find", h.Root+"/home", "-type", "f", "-not", "-name", ".*"), "")
}

func TestAHookSucceedsOnceTholeIsGone(t *testing.T) {
	h := newHome(t)
	connectingAgents(h)
	h.Thole("install", "cursor")
	hooks := harness.Decode[struct {
		Hooks map[string][]struct{ Command string }
	}](t, h.Read("home/.cursor/hooks.json"))
	harness.Must(t, os.Remove(h.Path("bin/thole")))
	equal(t, h.Exec("sh", "-c", hooks.Hooks["stop"][0].Command), harness.Result{})
}

func diagnose(h *harness.Home) map[string]health.Finding {
	findings := map[string]health.Finding{}
	for _, f := range harness.Decode[[]health.Finding](h.T, h.Run("doctor", "--json").Stdout) {
		findings[f.Subject] = f
	}
	return findings
}

func TestTheDoctorSaysHowToFixEachProblem(t *testing.T) {
	h := newHome(t)
	connectingAgents(h)
	h.Write("bin/nvim", "#!/bin/sh\necho NVIM v0.11.2\n")
	h.Write("bin/code", "#!/bin/sh\necho thole.thole@"+api.Version+"\n")
	h.Write("bin/google-chrome", "#!/bin/sh\necho 9: unexpected operator >&2; echo Google Chrome 140.0\n")
	for _, target := range []string{"nvim", "claude", "gemini"} {
		h.Thole("install", target)
	}
	harness.Contains(t, h.Thole("doctor"), "ok     daemon", "ok     git", "ok     browser      Google Chrome 140.0", "ok     Neovim", "ok     Claude Code",
		"note   opencode     Thole has no MCP server and no hooks in it; run `thole install opencode`")

	h.Thole("daemon", "stop")
	harness.Must(t, os.Remove(h.Path("bin/git")))
	h.Write("bin/git", "#!/bin/sh\necho git version 2.9.5\n")
	h.Write("bin/google-chrome", "#!/bin/sh\necho libnss3.so is missing; exit 127\n")
	h.Write("bin/code", "#!/bin/sh\necho thole.thole@0.0.1\n")
	fixedAnswerAgent(h, "claude", claudeStatus(`"status":"failed","error":"Failed to connect"`))
	h.Write("home/.local/share/nvim/site/thole/plugin/thole.lua", "-- old\n")
	harness.Must(t, os.Remove(h.Path("home/.gemini/policies/thole.toml")))
	h.Configure("scrollback = 'many'\n")
	harness.Contains(t, h.Fails(1, "doctor"), "8 faults")
	findings := diagnose(h)
	for subject, advice := range map[string]string{
		"settings": "config.toml", "daemon": "tholed.log", "git": "install 2.38 or later", "browser": "libnss3.so", "Neovim": "thole install nvim",
		"VS Code": "thole install vscode", "Claude Code": "Failed to connect", "Gemini CLI": "thole install gemini",
	} {
		equal(t, findings[subject].Verdict, health.Fault)
		harness.Contains(t, findings[subject].Detail, advice)
	}
}

func TestARepairKeepsWhatTheUserAddedToTheEntry(t *testing.T) {
	h := newHome(t)
	connectingAgents(h)
	for _, c := range [][3]string{
		{"gemini", ".gemini/settings.json", `{"mcpServers": {"thole": {"command": "/old/thole", "args": ["mcp","--dir","/shop"], "mine": 1}}}`},
		{"cursor", ".cursor/mcp.json", `{"mcpServers": {"thole": {"command": "/old/thole", "args": ["mcp","--dir","/shop"], "mine": 1}}}`},
		{"opencode", ".config/opencode/opencode.json", `{"mcp": {"thole": {"command": ["/old/thole","mcp","--dir","/shop"], "mine": 1}}}`},
	} {
		path := h.Write(h.Root+"/home/"+c[1], c[2])
		h.Thole("install", c[0])
		harness.Contains(t, h.Read(path), h.Root+"/bin/thole", `"--dir"`, `"/shop"`, `"mine": 1`)
		if strings.Contains(h.Read(path), "/old/") {
			t.Errorf("%s was not repaired: %s", c[1], h.Read(path))
		}
	}
}
