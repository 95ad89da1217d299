// Package agent has what Thole knows about coding agents: how to recognise each one, what its hooks mean, which
// agents are running and in which session, and how to start and resume them.
package agent

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/environ"
	"thole/internal/text"
)

// maxName is the length of the longest name that an agent may give itself.
const maxName = 40

// An Agent describes one kind of coding agent. [All] lists those that Thole knows.
type Agent struct {
	// ID is how the command line names it.
	ID   string
	Name string
	// Program is the command that starts it.
	Program string
	// Package is its npm package. It appears in the script's path when node runs the agent.
	Package string
	// Client is the name that it gives over MCP.
	Client string
	// Markers are variables that it sets in the shells that it runs.
	Markers []string
	// Conversation is the variable that holds the conversation's id in those shells.
	Conversation string
	// SharedServer is the argument that starts its background server, which works for several terminals.
	SharedServer string
	// Services are its subcommands, other than SharedServer, that run the conversations of several folders in one
	// process.
	Services []string
	// DirFlags are its options that name a folder to work in, without changing its working directory.
	DirFlags []string
	// StartDir is the variable that tells its hooks where it was started.
	StartDir string
	// Flags are passed at every start. Prompt is the option before a first prompt, and Resume is the option before
	// a conversation's id. An option that ends in = is joined to its value.
	Flags          []string
	Prompt, Resume string
	// Defaults and ResumeFlags come from the user's settings, for a first start and for a resume.
	Defaults, ResumeFlags []string
	// PromptsBeforeTools says that the agent submits its first prompt before its MCP servers have connected.
	PromptsBeforeTools bool
	Hooks              []Hook
	// WaitingHook names the hook that may wait for the user's answer, for as long as that takes.
	WaitingHook string
}

// A Hook is one of an agent's own events, with what it means.
type Hook struct {
	Name string
	// Matcher selects one kind of the event, if the event has several kinds.
	Matcher string
	// Means is empty for an event that does not change the agent's state.
	Means api.NotifyEvent
}

// All returns the agents that Thole knows.
func All() []Agent {
	return []Agent{{
		ID: "claude", Name: "Claude Code", Program: "claude", Package: "@anthropic-ai/claude-code", Client: "claude-code",
		Markers: []string{"CLAUDECODE"}, Conversation: "CLAUDE_CODE_SESSION_ID", StartDir: "CLAUDE_PROJECT_DIR",
		Services: []string{"agents", "daemon", "remote-control"},
		Prompt:   "--", Resume: "--resume", PromptsBeforeTools: true,
		Hooks: []Hook{
			{"SessionStart", "", api.NotifyStart}, {"UserPromptSubmit", "", api.NotifyWorking},
			{"PermissionRequest", "", api.NotifyNeedsInput}, {"PostToolUse", "", api.NotifyAnswered},
			{"Stop", "", api.NotifyDone}, {"StopFailure", "", api.NotifyDone}, {"Notification", "idle_prompt", api.NotifyQuiet},
			// These hooks show which tool call a permission prompt is about, and when that prompt is over.
			{"PreToolUse", "", ""}, {"PostToolBatch", "", ""}, {"SubagentStop", "", ""},
		},
		WaitingHook: "PermissionRequest",
	}, {
		ID: "codex", Name: "Codex", Program: "codex", Package: "@openai/codex", Client: "codex-mcp-client",
		Markers: []string{"CODEX_CI", "CODEX_THREAD_ID"}, Conversation: "CODEX_THREAD_ID", SharedServer: "app-server",
		Services: []string{"exec-server"}, DirFlags: []string{"-C", "--cd"},
		Flags: []string{"--no-daemon"}, Prompt: "--", Resume: "resume",
		Hooks: []Hook{
			{"SessionStart", "", api.NotifyStart}, {"UserPromptSubmit", "", api.NotifyWorking},
			{"PermissionRequest", "", api.NotifyNeedsInput}, {"PostToolUse", "", api.NotifyAnswered},
			{"Stop", "", api.NotifyDone}, {"Interrupt", "", api.NotifyIdle}, {"SessionEnd", "", api.NotifyEnd},
			{"PreToolUse", "", ""},
		},
	}, {
		ID: "opencode", Name: "opencode", Program: "opencode", Package: "opencode-ai", Client: "opencode",
		Markers: []string{"OPENCODE"}, Conversation: "THOLE_AGENT_SESSION", Services: []string{"serve", "web", "acp"},
		SharedServer: "--service", Prompt: "--prompt=", Resume: "--session",
	}, {
		ID: "gemini", Name: "Gemini CLI", Program: "gemini", Package: "@google/gemini-cli", Client: "gemini-cli-mcp-client",
		Markers: []string{"GEMINI_CLI"}, StartDir: "GEMINI_PROJECT_DIR",
		Prompt: "--prompt-interactive=", Resume: "--resume",
		Hooks: []Hook{
			{"SessionStart", "", api.NotifyStart}, {"BeforeAgent", "", api.NotifyWorking},
			{"Notification", "", api.NotifyNeedsInput}, {"AfterTool", "", api.NotifyAnswered}, {"AfterAgent", "", api.NotifyDone},
			{"BeforeTool", "^(write_file|replace)$", ""},
		},
	}, {
		ID: "cursor", Name: "Cursor", Program: "cursor-agent", Package: "cursor-agent", Client: "cursor-vscode",
		Markers: []string{"CURSOR_AGENT"}, DirFlags: []string{"--workspace"},
		Prompt: "--", Resume: "--resume",
		Hooks: []Hook{{"beforeSubmitPrompt", "", api.NotifyWorking}, {"stop", "", api.NotifyDone}},
	}}
}

// Named returns the agent with this id.
func Named(id string) (Agent, error) {
	var ids []string
	for _, a := range All() {
		if a.ID == id {
			return a, nil
		}
		ids = append(ids, a.ID)
	}
	return Agent{}, api.Errorf(api.CodeUsage, "there is no agent %q; use one of: %s", id, strings.Join(ids, ", "))
}

func find(match func(Agent) bool) (Agent, bool) {
	all := All()
	if i := slices.IndexFunc(all, match); i >= 0 {
		return all[i], true
	}
	return Agent{}, false
}

// InEnv returns the agent whose marker variable is set in env, and that variable. When one agent has started another,
// the markers of both are set. So InEnv first tries the agents in under, which are the caller's ancestors.
func InEnv(env []string, under ...Run) (a Agent, marker string, ok bool) {
	var likely []Agent
	for _, run := range under {
		likely = append(likely, run.Agent)
	}
	for _, a := range append(likely, All()...) {
		for _, marker := range a.Markers {
			if environ.Get(env, marker) != "" {
				return a, marker, true
			}
		}
	}
	if value := environ.Get(env, "AI_AGENT"); value != "" {
		name, _, _ := strings.Cut(value, "_") // A version may follow.
		return OfClient(name), "AI_AGENT", true
	}
	return Agent{}, "", false
}

// OfClient returns the agent that gives itself this name. An unknown agent is called by that name.
func OfClient(name string) Agent {
	if a, ok := find(func(a Agent) bool { return a.Client == name || a.ID == name }); ok {
		return a
	}
	name = cmp.Or(strings.TrimSpace(name), "An agent")
	return Agent{Name: text.Shorten(text.Line(name), maxName)}
}

// OfCommand returns the agent that a command line runs, directly or through a script's interpreter.
func OfCommand(argv []string) (Agent, bool) {
	if len(argv) == 0 {
		return Agent{}, false
	}
	program := argv[0]
	if isInterpreter(program) {
		i := slices.IndexFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
		if i < 0 || hasCommandFlag(argv[:i+1]) {
			return Agent{}, false
		}
		program = argv[i+1]
	}
	return find(func(a Agent) bool {
		return filepath.Base(program) == a.Program || strings.Contains(program, "/"+a.Package+"/")
	})
}

func isInterpreter(program string) bool {
	return slices.Contains([]string{"node", "bun", "sh", "bash"}, filepath.Base(program))
}

// hasCommandFlag reports whether a shell with these arguments runs a string, as with -c or -lc.
func hasCommandFlag(argv []string) bool {
	return slices.ContainsFunc(argv, func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.Contains(arg, "c")
	})
}
