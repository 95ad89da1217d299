package api

// SessionID identifies a session. It is never reused.
type SessionID int64

// PaneID identifies a pane. It is never reused.
type PaneID int64

// An Interface is the way by which a call reached the daemon.
type Interface string

// The interfaces.
const (
	ViaCLI    Interface = "cli"
	ViaMCP    Interface = "mcp"
	ViaEditor Interface = "editor"
	// ViaLink is the user on another machine, with no directory or environment on this one.
	ViaLink Interface = "link"
)

// A Caller is who is on a connection: the user, or an agent. The zero Caller is neither, and may do nothing.
type Caller struct {
	// Agent is the agent's name as people know it, such as "Claude Code". It is empty for the user.
	Agent string `json:"agent,omitempty"`
	// Conversation is the agent's own id for its conversation, if the agent reports one.
	Conversation string `json:"conversation,omitempty"`
	// Marker is the evidence that the caller is an agent. The error for a refused call quotes it.
	Marker string `json:"-"`

	Via Interface `json:"door,omitempty"`
	// Connection tells apart two agents of one kind in one session.
	Connection int64 `json:"-"`
	PID        int   `json:"-"`
	// Pane is the pane that the caller runs in, or 0.
	Pane PaneID `json:"-"`
	// Presence is the id of the caller's entry in the list of running agents, or 0.
	Presence int64  `json:"-"`
	Dir      string `json:"-"`
	// Env is the environment of the caller's process. It is passed on to the programs that a call starts only if the caller is the CLI.
	Env []string `json:"-"`
	// Settings are the umask, nice value and limits of the caller's process, if it has told them. They are passed on like Env.
	Settings *ProcessSettings `json:"-"`
	// LinkLost, for a caller on another machine, is closed when the link to that machine ends.
	LinkLost <-chan struct{} `json:"-"`
}

// IsAgent reports whether the rules for agents apply to the caller.
func (c Caller) IsAgent() bool { return c.Agent != "" }

// IsUser reports whether the caller is the user. Ask this, and not [Caller.IsAgent], before granting anything.
func (c Caller) IsUser() bool {
	return !c.IsAgent() && (c.Via == ViaCLI || c.Via == ViaEditor || c.Via == ViaLink)
}

// A Call is a request that the dispatcher has let through, as an operation sees it. Only the dispatcher
// creates a Call. Features use each other through plain functions instead.
type Call struct {
	Caller
	// Session is the session that the call acts on. For an agent it is always the agent's own. It is
	// zero when the user calls a method that is not about one session.
	Session Session
	// Stream sends a value ahead of the result. MCP shows a string as progress and drops the rest.
	// It blocks while the caller is not reading.
	Stream func(any) error
	// Answered is closed once the answer has been written or the caller has gone. For the command
	// line it is closed only when that process exits, so wait on it only with a time limit.
	Answered <-chan struct{}
}

// Sees reports whether a listing for this call may include what belongs to the session.
func (c Call) Sees(id SessionID) bool { return c.IsUser() || c.IsAgent() && c.Session.ID == id }
