package api

import "time"

// Version is the release of these programs.
const Version = "0.1.0"

// Protocol is the version of the protocol on the daemon's socket.
const Protocol = 1

// The methods on the daemon itself.
const (
	DaemonStatus Method[None, Status]     = "daemon/status"
	DaemonStop   Method[StopParams, None] = "daemon/stop"
	// InstallCheck fails unless the caller may install and uninstall. The installer itself runs outside the daemon.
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
	// ConnDashboard is [ConnLSP] for `thole dashboard`. Unlike an editor, it is refused if it has an agent's variables.
	ConnDashboard ConnKind = "dashboard"
	// ConnLink passes the daemon the pipes of an ssh session that another machine's daemon has opened.
	ConnLink ConnKind = "link"
)

// Hello is the first line on a connection.
type Hello struct {
	Token    string   `json:"token"`
	Protocol int      `json:"protocol"`
	Kind     ConnKind `json:"speak"`
	Dir      string   `json:"dir,omitempty"`
	// Host makes the connection's calls run on that host. HOST:SESSION also names the session there, in place of Dir.
	Host string `json:"host,omitempty"`
	// Environ is the caller's environment, joined by NUL. As bytes, it need not be UTF-8.
	Environ []byte `json:"environ,omitempty"`
	// Settings are the caller's umask, nice value and limits.
	Settings *ProcessSettings `json:"settings,omitempty"`
	// Urgent asks for a control connection even though the daemon is full. It is for short calls, such as
	// `thole kill`, with which the user can find and end what is using up the daemon.
	Urgent bool `json:"urgent,omitempty"`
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
	// Inherited has the nice value and the hard limits that the daemon got from the program that started it.
	Inherited ProcessSettings `json:"inherited"`
	// KeeperInherited has the nice value and limits of the keeper, which may have been started by an earlier
	// daemon.
	KeeperInherited *ProcessSettings `json:"keeper_inherited,omitempty"`
	// Keeper is the process id of the keeper that starts new panes. There is none until a pane needs it.
	Keeper int `json:"keeper,omitzero"`
	// Faults say what does not work now, and Notes what has gone wrong but needs no repair. Each is a sentence.
	Faults []string `json:"faults,omitempty"`
	Notes  []string `json:"notes,omitempty"`
	// Goroutines and Heap help to find leaks. Heap is the bytes in use after the last garbage collection.
	Goroutines int    `json:"goroutines"`
	Heap       uint64 `json:"heap"`
	// Problem describes a mistake in the settings file. Until it is fixed, the last valid settings apply.
	Problem string `json:"problem,omitempty"`
}

// StopParams are the parameters of [DaemonStop].
type StopParams struct {
	// Force ends the live panes. Without it, the daemon refuses to stop while any pane is live.
	Force bool `json:"force,omitzero"`
}
