package api

import (
	"fmt"
	"time"
)

// The methods on panes.
const (
	PaneNew     Method[NewPaneParams, Pane]   = "pane/new"
	PaneList    Method[None, []Pane]          = "pane/list"
	PaneKill    Method[PaneTarget, Killed]    = "pane/kill"
	PaneSend    Method[SendParams, None]      = "pane/send"
	PaneSendKey Method[KeyParams, None]       = "pane/send-key"
	PaneCapture Method[CaptureParams, string] = "pane/capture"
	PaneWait    Method[WaitParams, Pane]      = "pane/wait"
	PaneNotify  Method[NotifyParams, None]    = "pane/notify"
	// PaneSeen says that the user is looking at a pane, which clears its attention unless the pane is asking
	// a question.
	PaneSeen Method[PaneTarget, None] = "pane/seen"
	// PaneAttach checks that the caller may open a [ConnAttach] connection. Called directly, it only describes the pane.
	PaneAttach Method[PaneTarget, Pane] = "pane/attach"
	// DaemonRestart replaces the daemon and keeps every pane.
	DaemonRestart Method[RestartParams, None] = "daemon/restart"
)

// The events of panes. Each carries the [Pane].
const (
	EventPaneStarted EventType = "pane.started"
	// EventPaneChanged follows a change of state, title or size.
	EventPaneChanged EventType = "pane.changed"
	EventPaneEnded   EventType = "pane.ended"
	// EventPaneFocus is sent when a client attaches or detaches, or gains or loses the keyboard.
	EventPaneFocus EventType = "pane.focus"
)

// A PaneKind says what a pane was started for.
type PaneKind string

// The kinds of pane.
const (
	PaneShell  PaneKind = "shell"
	PaneAgent  PaneKind = "agent"
	PaneServer PaneKind = "server"
	PaneTask   PaneKind = "task"
	PaneSetup  PaneKind = "setup"
)

// A PaneState says whether a pane is at work or needs the user.
type PaneState string

// The states of a pane.
const (
	PaneIdle      PaneState = "idle"
	PaneBusy      PaneState = "busy"
	PaneAttention PaneState = "attention"
	PaneExited    PaneState = "exit"
)

// PaneAtRest is only for [PaneWait]. The wait ends once the pane is no longer busy or has ended,
// whether or not it has asked for attention meanwhile.
const PaneAtRest PaneState = "rest"

// ExitUnknown is the exit code of a pane whose keeper died while the pane was running.
const ExitUnknown = -1

// The limits of the pane verbs.
const (
	MinCols             = 2
	MaxCols             = 1000
	MaxRows             = 500
	DefaultCaptureLines = 1000
	MaxCaptureLines     = 10000
	// MaxSend is in bytes.
	MaxSend = 1 << 20
)

// A Size is counted in cells.
type Size struct {
	Cols int `json:"cols"`
	Rows int `json:"rows"`
}

func (s Size) String() string { return fmt.Sprintf("%dx%d", s.Cols, s.Rows) }

// A Pane is a process on a PTY. Its title and message hold no control characters.
type Pane struct {
	ID        PaneID    `json:"id"`
	SessionID SessionID `json:"session_id"`
	Session   string    `json:"session"`
	Kind      PaneKind  `json:"kind"`
	Title     string    `json:"title"`
	State     PaneState `json:"state"`
	Need
	Progress
	Size
	PID int `json:"pid"`
	// ExitCode is set once the pane has ended. A signal counts as 128 plus its number.
	ExitCode *int         `json:"exit_code,omitempty"`
	Clients  []PaneClient `json:"clients"`
	// LastKeyboard is when a client last gained the focus or typed.
	LastKeyboard time.Time `json:"last_keyboard,omitzero"`
	// Host names the host that it runs on. It is empty for this machine.
	Host string `json:"host,omitempty"`
}

// A PaneClient is one attached terminal.
type PaneClient struct {
	// PID is the process id of `thole attach`.
	PID     int  `json:"pid"`
	Focused bool `json:"focused"`
	// Since is when it attached, or when Focused last changed.
	Since time.Time `json:"since"`
}

// NewPaneParams are the parameters of [PaneNew].
type NewPaneParams struct {
	Target
	// Command is a program and its arguments; by default, the user's shell.
	Command []string `json:"command,omitempty"`
	// Size is 200x50 by default.
	Size
	// Dir is by default a command-line caller's directory, and otherwise the session's.
	Dir   string `json:"dir,omitempty"`
	Title string `json:"title,omitempty"`
}

// SendParams are the parameters of [PaneSend].
type SendParams struct {
	PaneTarget
	Text    string `json:"text"`
	NoEnter bool   `json:"no_enter,omitzero"`
}

// KeyParams are the parameters of [PaneSendKey].
type KeyParams struct {
	PaneTarget
	Key string `json:"key"`
}

// CaptureParams are the parameters of [PaneCapture].
type CaptureParams struct {
	PaneTarget
	// Lines is [DefaultCaptureLines] if it is 0.
	Lines  int  `json:"lines,omitzero"`
	Screen bool `json:"screen,omitzero"`
	Color  bool `json:"color,omitzero"`
}

// WaitParams are the parameters of [PaneWait]. Exactly one of For and Text is set.
type WaitParams struct {
	PaneTarget
	For PaneState `json:"for,omitempty"`
	// Text is a regular expression, in which ^ and $ match at the ends of lines.
	Text string `json:"text,omitempty"`
}

// A NotifyEvent is what a program reports about its own state.
type NotifyEvent string

// The events of `thole notify`.
const (
	NotifyDone       NotifyEvent = "done"
	NotifyNeedsInput NotifyEvent = "needs-input"
	NotifyWorking    NotifyEvent = "working"
	NotifyIdle       NotifyEvent = "idle"
)

// NotifyParams are the parameters of [PaneNotify], which acts on the caller's own pane.
type NotifyParams struct {
	Event   NotifyEvent `json:"event"`
	Message string      `json:"message,omitempty"`
}

// RestartParams are the parameters of [DaemonRestart].
type RestartParams struct {
	// Program is the path of the tholed to run next.
	Program string `json:"program"`
	// ByCaller says that the caller starts that program itself, once the daemon has ended. Otherwise the keeper does.
	ByCaller bool `json:"by_caller,omitzero"`
}
