//go:build linux

package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"thole/test/harness"
)

// A program is a real agent, and how to run it against the scripted model.
type program struct {
	id, name string
	// path is a pattern below node_modules.
	path string
	// configure writes the settings of a user who has signed in and trusts the project. It returns
	// environment variables.
	configure func(h *harness.Home, url string) []string
	// batch holds the arguments that run the prompt after them, with the shell and task_run allowed.
	batch []string
	// question matches the agent's request to use a tool, which Enter allows.
	question string
	// shell is the step that runs a command.
	shell func(command string) step
}

const key = "made-up-key-0123456789"

func claude() program {
	return program{
		id: "claude", name: "Claude Code", path: ".bin/claude",
		configure: func(h *harness.Home, url string) []string {
			h.Write(h.Root+"/home/.claude.json", encode(object{
				"hasCompletedOnboarding": true, "hasSeenAutoDefaultNudge": true, "customApiKeyResponses": object{"approved": []string{key[len(key)-20:]}},
				"projects": object{h.Dir: object{"hasTrustDialogAccepted": true}},
			}))
			h.Write(h.Root+"/home/.claude/settings.json", `{"permissions": {"defaultMode": "default"}}`)
			return []string{"ANTHROPIC_BASE_URL=" + url, "ANTHROPIC_API_KEY=" + key, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "CLAUDE_CODE_TMPDIR=" + h.Root}
		},
		question: "Do you want to proceed",
		batch:    []string{"claude", "--allowedTools", "Bash,Write,mcp__plugin_thole_thole__task_run", "-p"},
		shell:    func(command string) step { return step{tool: "Bash", args: object{"command": command}} },
	}
}

func codex() program {
	return program{
		id: "codex", name: "Codex", path: ".bin/codex",
		configure: func(h *harness.Home, url string) []string {
			h.Write(h.Root+"/home/.codex/config.toml", fmt.Sprintf(`model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
# The first turn waits one second for MCP servers by default, which a busy test machine may exceed.
mcp_optional_startup_grace_ms = 60000

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
wire_api = "responses"
env_key = "SCRIPTED_KEY"

[projects.%q]
trust_level = "trusted"

[projects.%q]
trust_level = "trusted"
`, url, h.Dir, h.Root+"/blog"))
			return []string{"SCRIPTED_KEY=" + key}
		},
		question: "Allow",
		batch:    []string{"codex", "exec", "--dangerously-bypass-hook-trust", "--dangerously-bypass-approvals-and-sandbox"},
		shell: func(command string) step {
			return step{tool: "exec_command", args: object{"cmd": command, "yield_time_ms": 30000}}
		},
	}
}

func opencode() program {
	return program{
		id: "opencode", name: "opencode", path: "opencode-linux-*/bin/opencode",
		configure: func(h *harness.Home, url string) []string {
			config := h.In(h.Root + "/home/.config/opencode")
			config.Write("opencode.json", encode(object{"$schema": "https://opencode.ai/config.json", "model": "scripted/one", "autoupdate": false,
				"permission": object{"*": "ask", "bash": "allow"},
				"provider": object{"scripted": object{
					"npm": "@ai-sdk/openai-compatible", "options": object{"baseURL": url + "/v1", "apiKey": key}, "models": object{"one": object{}},
				}}}))
			// With a plugin, the agent waits for this package, which it would have fetched at its first start.
			fetched := object{"dependencies": object{"@opencode-ai/plugin": "*"}}
			config.Write("package.json", encode(fetched))
			config.Write("package-lock.json", encode(object{"packages": object{"": fetched}}))
			config.Write("node_modules/.keep", "")
			return []string{"OPENCODE_DISABLE_MODELS_FETCH=1"}
		},
		question: "Allow once",
		batch:    []string{"opencode", "run", "--auto"},
		shell: func(command string) step {
			return step{tool: "bash", args: object{"command": command, "description": "Run it"}}
		},
	}
}

func gemini() program {
	return program{
		id: "gemini", name: "Gemini CLI", path: ".bin/gemini",
		configure: func(h *harness.Home, url string) []string {
			h.Write(h.Root+"/home/.gemini/settings.json", encode(object{
				"security": object{"auth": object{"selectedType": "gemini-api-key"}}, "model": object{"name": "gemini-2.5-flash"},
				"privacy": object{"usageStatisticsEnabled": false}, "general": object{"enableAutoUpdate": false},
			}))
			h.Write(h.Root+"/home/.gemini/trustedFolders.json", encode(object{h.Dir: "TRUST_FOLDER"}))
			return []string{"GOOGLE_GEMINI_BASE_URL=" + url, "GEMINI_API_KEY=" + key}
		},
		question: "Allow once",
		batch:    []string{"gemini", "--approval-mode=yolo", "-p"},
		shell:    func(command string) step { return step{tool: "run_shell_command", args: object{"command": command}} },
	}
}

// installed returns the path of a program of this suite's packages.
func installed(t *testing.T, pattern string) string {
	found, _ := filepath.Glob(filepath.Join(harness.Root(), "test/agents/node_modules", pattern)) // The pattern is valid.
	if len(found) == 0 {
		t.Fatalf("%s is missing; run `npm ci` in test/agents", pattern)
	}
	return found[0]
}

// newProject returns a project, in a home that has the agent.
func (p program) newProject(t *testing.T) (*harness.Home, *model) {
	shop := newHome(t).Repo("shop", map[string]string{
		"cart.lua": "local cart = {}\nfunction cart.total() return 42 end\n", "web/index.html": "", "Makefile": "tool typed:\n\t@echo made $@\n",
	})
	offer(shop, p.id, installed(t, p.path))
	harness.Must(t, os.Mkdir(shop.Root+"/tmp", 0o700))
	m := newModel(t)
	return export(shop, append(p.configure(shop, m.url), "TMPDIR="+shop.Root+"/tmp")...), m
}

func call(tool string, args object) step {
	if args == nil {
		args = object{}
	}
	return step{tool: tool, args: args}
}
