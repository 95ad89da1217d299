package editor

import (
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"thole/internal/api"
)

// The messages that Thole adds to LSP. docs/editor-protocol.md describes each.
const (
	methodScreen      = "thole/screen"
	methodCursor      = "thole/cursor"
	methodDiagnostics = "thole/diagnostics"
	methodApprovals   = "thole/approvals"
	methodEvent       = "thole/event"
	methodShow        = "thole/show"
	methodPing        = "thole/ping"
	methodProblems    = "thole/problems"
	methodLookup      = "thole/lookup"
	methodStatus      = "thole/status"
	methodOverview    = "thole/overview"
	methodFocus       = "thole/focus"
	methodUnsaved     = "thole/unsaved"
	methodCopy        = "thole/copy"
	// methodPlainPing is for an editor with no plugin. LSP requires an error reply to an unknown request that
	// starts with $/.
	methodPlainPing = "$/thole/ping"
	// A request whose method is callPrefix followed by a route's name calls that route.
	callPrefix = "thole/"
)

type initializationOptions struct {
	Plugin    bool   `json:"plugin"`
	Workspace string `json:"workspace"`
	// Views asks for the status view, in place of the requests and the overview.
	Views bool `json:"views"`
	// NoFiles says that the client is no editor, so it has neither documents nor language servers.
	NoFiles bool `json:"no_files"`
}

type screenReport struct {
	Time   float64    `json:"time"`
	Active bool       `json:"active"`
	Focus  api.Focus  `json:"focus"`
	Pane   api.PaneID `json:"pane"`
	// Browser is the session whose browser pane has the keyboard.
	Browser   api.SessionID    `json:"browser"`
	Files     []fileReport     `json:"files"`
	Terminals []terminalReport `json:"terminals"`
	// Front is what the editor shows in front: a file's URI, or else untitled, preview or other.
	Front string `json:"front,omitempty"`
	// Suspended says that the editor is stopped until its next report, and so can neither edit nor answer.
	Suspended bool `json:"suspended,omitzero"`
	// Host is the host that Pane or Browser is on.
	Host string `json:"host,omitempty"`
	// Editor names the editor that was used last. It is set only in the report that the user's daemon sends to a remote
	// host.
	Editor string `json:"editor,omitempty"`
}

type fileReport struct {
	URI     uri.URI `json:"uri"`
	Unsaved bool    `json:"unsaved"`
}

type terminalReport struct {
	Pane    api.PaneID `json:"pane"`
	PID     int        `json:"pid"`
	Visible bool       `json:"visible"`
	Host    string     `json:"host,omitempty"`
}

type cursorReport struct {
	Time       float64           `json:"time"`
	URI        uri.URI           `json:"uri"`
	Position   protocol.Position `json:"position"`
	Selections []protocol.Range  `json:"selections"`
	// Symbol counts its lines from 0.
	Symbol *api.Symbol `json:"symbol"`
	// OldText is set if the position is in an older version of the file, as on the left of a diff.
	OldText *string `json:"old_text"`
}

type diagnosticsReport struct {
	URI         uri.URI            `json:"uri"`
	Diagnostics []diagnosticReport `json:"diagnostics"`
}

type diagnosticReport struct {
	Line     int    `json:"line"`
	Severity int    `json:"severity"`
	Message  string `json:"message"`
	Source   string `json:"source"`
}

// severities returns the names of LSP's severities, which count from 1.
func severities() []string { return []string{"error", "warning", "information", "hint"} }

func (d diagnosticReport) severity() string { return severities()[min(max(d.Severity, 1), 4)-1] }

type unsavedAnswer struct {
	Files []struct {
		URI     uri.URI `json:"uri"`
		Version int64   `json:"version"`
	} `json:"files"`
}

type copyQuestion struct {
	URI  uri.URI `json:"uri"`
	Path string  `json:"path"`
}

type problemsQuestion struct {
	URI uri.URI `json:"uri,omitempty"`
}

type problemsAnswer struct {
	Files []fileProblems `json:"files"`
}

type fileProblems struct {
	diagnosticsReport
	Covered bool `json:"covered"`
}
