// Package api owns the wire types that the daemon, the command line, the MCP tools and the editors
// share: methods with their parameters and results, callers, events and errors. It imports only the
// standard library.
package api

// A Method names an operation that takes P and returns R, so that both ends of a call are
// type-checked against one declaration.
type Method[P, R any] string

// None is the parameters or the result of a method that has none.
type None struct{}

// Target is embedded in the parameters of a method that acts on a session. Left empty it means the
// caller's own session, which is the only one that an agent can reach.
type Target struct {
	// Session is a session's name, PROJECT/NAME, or an absolute path inside it.
	Session string `json:"session,omitempty"`
	// SessionID names an open session by its id, which a rename does not change. It takes precedence over Session.
	SessionID SessionID `json:"session_id,omitzero"`
}

// TargetSession tells the dispatcher which session the call is for.
func (t Target) TargetSession() Target { return t }

// EditTarget returns the target of the parameters that embed it, so that a client can set it whatever their type is.
func (t *Target) EditTarget() *Target { return t }

// PaneTarget is embedded in the parameters of a method that acts on a pane, and so on its session.
type PaneTarget struct {
	Pane PaneID `json:"pane"`
}

// TargetPane tells the dispatcher which pane the call is for.
func (t PaneTarget) TargetPane() PaneID { return t.Pane }

// StreamNotification carries one value that a running call passed to [Call.Stream].
const StreamNotification = "stream"

// The limits of the socket.
const (
	// MaxMessage is the size in bytes of the largest message that the daemon reads.
	MaxMessage = 16 << 20
	// MaxConnections is how many connections may be open at once, and MaxCalls how many calls each may have under way.
	MaxConnections = 1024
	MaxCalls       = 256
)
