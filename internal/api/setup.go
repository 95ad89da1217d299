package api

// The methods on a session's setup.
const (
	// SessionSetup takes a worktree's automatic steps again: copy, setup and autostart.
	SessionSetup Method[SetupParams, NewSession] = "session/setup"
	// SessionSetupLog returns why a setup failed or was skipped, and what it printed.
	SessionSetupLog Method[Target, SetupLog] = "session/setup_log"
	// SessionMended answers once the session's setup has succeeded, however often it fails first.
	SessionMended Method[Target, None] = "session/mended"
	// AgentRelease says that the agent in the caller's pane no longer waits for the setup, and now gets its
	// first prompt.
	AgentRelease Method[None, None] = "agent/release"
	// ProjectInit writes a thole.toml from what Thole finds in a session, and returns the file's path.
	ProjectInit Method[Target, string] = "project/init"
)

// EventSetupChanged says that a session's [SetupState] has changed.
const EventSetupChanged EventType = "setup.changed"

// NotSetUp begins the note of a [NewSession] whose automatic steps were not taken.
const NotSetUp = "The worktree is made, but not set up: "

// A SetupState says why a session is not ready for work. It is empty once the setup has succeeded, and if there is none.
type SetupState string

// The states of a setup.
const (
	SetupRunning SetupState = "running"
	SetupFailed  SetupState = "failed"
	// SetupSkipped is a setup that was not allowed to run.
	SetupSkipped SetupState = "skipped"
)

// SetupParams are the parameters of [SessionSetup].
type SetupParams struct {
	Target
	Wait bool `json:"wait,omitzero" doc:"Answer when it has ended"`
}

// Detail implements [Detailer].
func (SetupParams) Detail() string { return "run its setup again" }

// A SetupLog describes a setup that has not succeeded.
type SetupLog struct {
	State SetupState `json:"state,omitempty"`
	// Reason says why it failed or was skipped.
	Reason string `json:"reason,omitempty"`
	// Output is the end of what it printed.
	Output string `json:"output,omitempty"`
}
