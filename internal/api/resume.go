package api

// The methods that bring back agents and servers after a reboot or a restore. Only the user may call them.
const (
	SessionResume Method[Target, Resumed] = "session/resume"
	// SessionResumeAll resumes each session that has panes, had them before a reboot, or has conversations
	// that can be resumed.
	SessionResumeAll Method[None, []Resumed] = "session/resume_all"
)

// Resumed is a session, with what has been started in it.
type Resumed struct {
	Session
	// Panes are the new panes: agents, shells and servers.
	Panes []Pane `json:"panes"`
	// Failures say what did not come back, and why.
	Failures []string `json:"failures,omitempty"`
}
