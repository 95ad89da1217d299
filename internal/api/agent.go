package api

import (
	"strings"
	"unicode"
)

// The methods on coding agents. Only the user may call them.
const (
	AgentList    Method[None, []Agent]                 = "agent/list"
	AgentInstall Method[AgentInstallParams, Installed] = "agent/install"
	AgentStart   Method[AgentStartParams, Pane]        = "agent/start"
)

// The methods by which the daemon keeps track of running agents.
const (
	// AgentReport is what an agent's hooks call.
	AgentReport Method[Report, None] = "agent/report"
	// AgentSeen clears the attention state of a session's agents that run outside any pane. Only the user may call it.
	AgentSeen Method[Target, None] = "agent/seen"
	// AgentAwaitTools answers once an agent that was started with a prompt has been sent the tools.
	AgentAwaitTools Method[None, None] = "agent/await_tools"
	// SessionReady answers once the session's setup, if it has one, has succeeded.
	SessionReady Method[Target, None] = "session/ready"
)

// EventTabsChanged says that an agent has come to a session or left it, or that an agent outside
// any pane has changed its state.
const EventTabsChanged EventType = "tabs.changed"

// The events that only an agent's hooks report, beside those of [PaneNotify].
const (
	NotifyStart NotifyEvent = "start"
	NotifyEnd   NotifyEvent = "end"
	// NotifyAnswered ends the agent's wait for input, if it is waiting. NotifyQuiet ends its turn, if it is in one.
	NotifyAnswered NotifyEvent = "answered"
	NotifyQuiet    NotifyEvent = "quiet"
)

// A Report is one event in an agent's life. On the socket, it holds nothing that the agent or the user wrote.
type Report struct {
	Agent        string      `json:"agent"`
	Event        NotifyEvent `json:"event"`
	Conversation string      `json:"conversation,omitempty"`
	// Dir is the project's folder, for an agent that runs its hooks elsewhere.
	Dir string `json:"dir,omitempty"`
	// Resumed says that the agent is continuing an earlier conversation.
	Resumed bool `json:"resumed,omitzero"`

	// Payload is the hook's input. The daemon sets it, and takes Question and Progress from it unless they are set.
	Payload []byte `json:"-"`
	// Question is what the agent asks or, with [NotifyAnswered], what it had asked.
	Question string   `json:"-"`
	Progress Progress `json:"-"`
}

// Validate implements [Validator].
func (r Report) Validate() error {
	// The id becomes a command-line argument when the conversation is resumed.
	if len(r.Conversation) > 128 || strings.HasPrefix(r.Conversation, "-") ||
		strings.ContainsFunc(r.Conversation, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return Errorf(CodeUsage, "that is no conversation's id")
	}
	if r.Event == NotifyStart || r.Event == NotifyEnd || r.Event == NotifyAnswered || r.Event == NotifyQuiet {
		return nil
	}
	return NotifyParams{Event: r.Event}.Validate()
}

// MaxPrompt is the size in bytes of the longest first prompt, which is passed as one argument.
const MaxPrompt = 100 << 10

// An Agent is a coding agent that Thole knows, as it is on this host.
type Agent struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Found says that its program is on the login shell's PATH.
	Found bool `json:"found"`
	// MCP and Hooks say whether Thole's MCP server and hooks are installed in the agent.
	MCP   bool `json:"mcp"`
	Hooks bool `json:"hooks"`
	// Custom says that the agent is known only from the user's settings, so Thole cannot install anything in
	// it.
	Custom bool `json:"custom,omitzero"`
	// NoPrompt says that the agent cannot be given a first prompt.
	NoPrompt bool `json:"no_prompt,omitzero"`
}

// A Part is what Thole puts into an agent. The empty Part means both.
type Part string

// The parts.
const (
	PartMCP   Part = "mcp"
	PartHooks Part = "hooks"
)

// AgentInstallParams are the parameters of [AgentInstall].
type AgentInstallParams struct {
	Agent  string `json:"agent"`
	Part   Part   `json:"part,omitempty"`
	Remove bool   `json:"remove,omitzero"`
}

// Validate implements [Validator].
func (p AgentInstallParams) Validate() error {
	if p.Part != "" && p.Part != PartMCP && p.Part != PartHooks {
		return Errorf(CodeUsage, "there is no part %q; use mcp or hooks, or none for both", p.Part)
	}
	return nil
}

// Installed is the answer to [AgentInstall].
type Installed struct {
	// Message says, in a few lines, what was done and what the user does next.
	Message string `json:"message"`
}

// A Launch names an agent to start, by its id, and what to ask it first.
type Launch struct {
	Agent  string `json:"agent,omitempty"`
	Prompt string `json:"prompt,omitempty"`
	// Flags are passed to the agent's program, after the default flags from the settings.
	Flags []string `json:"flags,omitempty"`
}

// Validate implements [Validator].
func (l Launch) Validate() error {
	switch {
	case l.Agent == "" && l.Prompt != "":
		return Errorf(CodeUsage, "a prompt needs an agent to take it; name one, such as claude")
	case l.Agent == "" && len(l.Flags) > 0:
		return Errorf(CodeUsage, "the flags after -- are for an agent; name one, such as claude")
	case len(strings.Join(l.Flags, " ")) > MaxPrompt:
		return Errorf(CodeUsage, "an agent's flags have at most %d KB", MaxPrompt>>10)
	case strings.Contains(strings.Join(l.Flags, ""), "\x00"):
		return Errorf(CodeUsage, "a flag has a NUL character; leave it out")
	case len(l.Prompt) > MaxPrompt:
		return Errorf(CodeUsage, "a first prompt has at most %d KB; put the rest in a file and name that", MaxPrompt>>10)
	case strings.ContainsFunc(l.Prompt, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }):
		return Errorf(CodeUsage, "the prompt has control characters; leave them out")
	}
	return nil
}

// AgentStartParams are the parameters of [AgentStart].
type AgentStartParams struct {
	Target
	Launch
}
