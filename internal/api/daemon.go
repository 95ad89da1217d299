package api

import "time"

// Version is the release of these programs.
const Version = "0.1.0"

// Protocol is the version of everything spoken on the daemon's socket.
const Protocol = 1

// The methods on the daemon itself.
const (
	DaemonStatus Method[None, Status]     = "daemon/status"
	DaemonStop   Method[StopParams, None] = "daemon/stop"
	// InstallCheck fails unless the caller may install and uninstall, which then runs outside the daemon.
	InstallCheck Method[None, None] = "install/check"
)

// A ConnKind says what a connection carries after its [Hello].
type ConnKind string

// What a connection can carry.
const (
	ConnControl ConnKind = "control"
	ConnLSP     ConnKind = "lsp"
	ConnMCP     ConnKind = "mcp"
	ConnAttach  ConnKind = "attach"
	// ConnLink passes the daemon the pipes of an ssh session from another machine's.
	ConnLink ConnKind = "link"
)

// Hello is the first line on a connection.
type Hello struct {
	Token    string   `json:"token"`
	Protocol int      `json:"protocol"`
	Kind     ConnKind `json:"speak"`
	Dir      string   `json:"dir,omitempty"`
	// Host has the connection's calls run on a host. HOST:SESSION also says what stands for Dir there.
	Host string `json:"host,omitempty"`
	// Environ is the caller's environment, joined by NUL. As bytes, it need not be UTF-8.
	Environ []byte `json:"environ,omitempty"`
}

// Welcome is the daemon's one-line answer to a [Hello].
type Welcome struct {
	Error *Error `json:"error,omitempty"`
}

// Status describes a running daemon.
type Status struct {
	PID      int       `json:"pid"`
	Version  string    `json:"version"`
	Protocol int       `json:"protocol"`
	Started  time.Time `json:"started"`
	Sessions int       `json:"sessions"`
	Panes    int       `json:"panes"`
	Windows  int       `json:"windows"`
	Config   string    `json:"config"`
	Data     string    `json:"data"`
	Log      string    `json:"log"`
	// Goroutines and Heap, the bytes that the last collection found in use, show a leak.
	Goroutines int    `json:"goroutines"`
	Heap       uint64 `json:"heap"`
	// Problem is a mistake in the settings, for which the last good ones are in force.
	Problem string `json:"problem,omitempty"`
}

// StopParams are the parameters of [DaemonStop].
type StopParams struct {
	// Force ends the live panes, which otherwise make the daemon refuse.
	Force bool `json:"force,omitzero"`
}
