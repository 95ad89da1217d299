// Package agent owns what Thole knows of each coding agent, and recognises one by it.
package agent

import (
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/home"
	"thole/internal/text"
)

// maxName bounds a name that an agent gives itself.
const maxName = 40

// An Agent is one coding agent's row in the table.
type Agent struct {
	// ID is how the command line names it.
	ID   string
	Name string
	// Program is the command that starts it.
	Program string
	// Package is a part of the path of its script, where node runs it.
	Package string
	// Client is the name that it gives over MCP.
	Client string
	// Markers are variables that it sets in the shells that it runs.
	Markers []string
	// Conversation is the variable that holds its conversation's id there.
	Conversation string
	// SharedServer is the argument of a background server that works for several terminals.
	SharedServer string
}

// All returns the table.
func All() []Agent {
	return []Agent{
		{ID: "claude", Name: "Claude Code", Program: "claude", Package: "@anthropic-ai/claude-code", Client: "claude-code",
			Markers: []string{"CLAUDECODE"}, Conversation: "CLAUDE_CODE_SESSION_ID"},
		{ID: "codex", Name: "Codex", Program: "codex", Package: "@openai/codex", Client: "codex-mcp-client",
			Markers: []string{"CODEX_CI", "CODEX_THREAD_ID"}, Conversation: "CODEX_THREAD_ID", SharedServer: "app-server"},
		{ID: "opencode", Name: "opencode", Program: "opencode", Package: "opencode-ai", Client: "opencode",
			Markers: []string{"OPENCODE"}, Conversation: "THOLE_AGENT_SESSION"},
		{ID: "gemini", Name: "Gemini CLI", Program: "gemini", Package: "@google/gemini-cli", Client: "gemini-cli-mcp-client",
			Markers: []string{"GEMINI_CLI"}},
		{ID: "cursor", Name: "Cursor", Program: "cursor-agent", Package: "cursor-agent", Client: "cursor-vscode",
			Markers: []string{"CURSOR_AGENT"}},
	}
}

func find(match func(Agent) bool) (Agent, bool) {
	all := All()
	if i := slices.IndexFunc(all, match); i >= 0 {
		return all[i], true
	}
	return Agent{}, false
}

// InEnv returns the agent that an environment shows, and the variable that shows it.
func InEnv(env []string) (a Agent, marker string, ok bool) {
	for _, a := range All() {
		for _, marker := range a.Markers {
			if home.Getenv(env, marker) != "" {
				return a, marker, true
			}
		}
	}
	if value := home.Getenv(env, "AI_AGENT"); value != "" {
		name, _, _ := strings.Cut(value, "_") // A version may follow.
		return OfClient(name), "AI_AGENT", true
	}
	return Agent{}, "", false
}

// OfClient returns the agent that gives itself this name. An unknown one goes by the name.
func OfClient(name string) Agent {
	if a, ok := find(func(a Agent) bool { return a.Client == name || a.ID == name }); ok {
		return a
	}
	if name = strings.TrimSpace(name); name == "" {
		name = "An agent"
	}
	return Agent{Name: text.Shorten(text.Line(name), maxName)}
}

// OfCommand returns the agent that a command line runs, directly or through a script's interpreter.
func OfCommand(argv []string) (Agent, bool) {
	if len(argv) == 0 {
		return Agent{}, false
	}
	program := argv[0]
	if slices.Contains([]string{"node", "bun", "sh", "bash"}, filepath.Base(program)) {
		i := slices.IndexFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
		if i < 0 || slices.Contains(argv[:i+1], "-c") {
			return Agent{}, false
		}
		program = argv[i+1]
	}
	return find(func(a Agent) bool {
		return filepath.Base(program) == a.Program || strings.Contains(program, "/"+a.Package+"/")
	})
}

// IsShared reports whether a command line of this agent is its background server, which says nothing
// of the terminal that a call comes from.
func (a Agent) IsShared(argv []string) bool {
	return a.SharedServer != "" && slices.Contains(argv, a.SharedServer)
}
