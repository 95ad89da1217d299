package api

import (
	"fmt"
	"strings"
)

// The methods on dev servers. A start or a restart answers once the server listens or has died.
const (
	ServerList    Method[Target, Servers]      = "server/list"
	ServerStart   Method[ServerParams, Server] = "server/start"
	ServerRestart Method[ServerParams, Server] = "server/restart"
	ServerStop    Method[ServerParams, Server] = "server/stop"
	// ServerLogs streams each further [ServerLog] when it is asked to follow.
	ServerLogs Method[ServerLogParams, ServerLog] = "server/logs"
)

// The events of dev servers.
const (
	// EventServerChanged carries the [Server].
	EventServerChanged EventType = "server.changed"
	// EventServersDeclared says that the files which declare a session's servers have changed. It
	// carries the [Servers].
	EventServersDeclared EventType = "server.declared"
)

// A ServerState is the state of a dev server.
type ServerState string

// The states of a dev server.
const (
	ServerStopped  ServerState = "stopped"
	ServerStarting ServerState = "starting"
	ServerRunning  ServerState = "running"
	ServerExited   ServerState = "exited"
)

// A Server is one dev server of a session.
type Server struct {
	Name    string      `json:"name"`
	State   ServerState `json:"state"`
	Command string      `json:"command"`
	Cwd     string      `json:"cwd,omitempty"`
	Pane    PaneID      `json:"pane,omitzero"`
	// Ports are those on which its processes really listen.
	Ports    []int  `json:"ports"`
	Address  string `json:"address,omitempty"`
	ExitCode *int   `json:"exit_code,omitempty"`
	// Message explains the state, if that is needed.
	Message string `json:"message,omitempty"`
}

// Servers are a session's dev servers, by name.
type Servers struct {
	Servers []Server `json:"servers"`
	// Source is the file that declares them.
	Source string `json:"source,omitempty"`
	// Problems has the mistakes in the files that declare them.
	Problems []string `json:"problems,omitempty"`
	// Message says what to do when there are none, or what was left out to keep the answer small.
	Message string `json:"message,omitempty"`
}

// ServerParams name a dev server.
type ServerParams struct {
	Target
	Name string `json:"name" doc:""`
	// NoWait makes a start answer as soon as the process exists.
	NoWait bool `json:"no_wait,omitzero"`
}

// ServerLogParams are the parameters of [ServerLogs].
type ServerLogParams struct {
	Target
	Name string `json:"name" doc:""`
	// Lines is the most lines to return. They are the last lines of the log or, if Since is set, the first
	// lines from there on.
	Lines int `json:"lines,omitzero" doc:"default 100"`
	// Since is the Cursor of an earlier answer. 0 is the start of the log.
	Since *int64 `json:"since,omitempty" doc:"cursor of an earlier answer, for only what is new"`
	// Grep is a regular expression that a line must match, ignoring case.
	Grep   string `json:"grep,omitempty" doc:"regular expression"`
	Follow bool   `json:"follow,omitzero"`
	// MaxBytes, if set, stops the reading once the lines have that size. Each line counts for at most LineBytes.
	MaxBytes  int `json:"max_bytes,omitzero"`
	LineBytes int `json:"line_bytes,omitzero"`
}

// ServerLog is a part of what a dev server has printed, over all its starts.
type ServerLog struct {
	State ServerState `json:"state"`
	Text  string      `json:"text"`
	// Unfinished is a last line that has no end yet, such as a question.
	Unfinished string `json:"unfinished,omitempty"`
	Cursor     int64  `json:"cursor"`
	// Omitted says what was left out, and how to get it.
	Omitted string `json:"omitted,omitempty"`

	// Positions has the position in the log of each line of Text, and End is the position after the whole log.
	Positions []int64 `json:"-"`
	End       int64   `json:"-"`
	// Earlier says that earlier lines were left out, and Dropped that some of the requested lines are no longer kept.
	Earlier bool `json:"-"`
	Dropped bool `json:"-"`
}

// DescribeOmitted returns the text for Omitted.
func (l ServerLog) DescribeOmitted() string {
	var parts []string
	if l.Earlier {
		parts = append(parts, "earlier lines; narrow them with grep, or read from the start with since=0")
	}
	if l.Dropped {
		parts = append(parts, "older output is no longer kept")
	}
	if l.Cursor < l.End {
		parts = append(parts, fmt.Sprintf("%d later bytes; go on with since=%d, or leave since out for the newest", l.End-l.Cursor, l.Cursor))
	}
	return strings.Join(parts, "; ")
}
