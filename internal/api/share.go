package api

import "time"

// The methods on shared files.
const (
	SessionShare Method[ShareParams, Share] = "session/share"
	ShareList    Method[Target, []Share]    = "share/list"
	// ShareAddress answers with an address at which the session's browser opens the copy of an HTML page.
	ShareAddress Method[ShareAddressParams, string] = "share/address"
)

// EventShareAdded carries the [Share].
const EventShareAdded EventType = "share.added"

// MaxShare is the size in bytes of the largest file that can be shared.
const MaxShare = 200 << 20

// SharedDomain ends the host name of each address from [ShareAddress]. No such name exists on a network.
const SharedDomain = ".thole.invalid"

// A ShareKind says which viewer fits a file.
type ShareKind string

// The kinds of shared file.
const (
	ShareText  ShareKind = "text"
	ShareImage ShareKind = "image"
	ShareVideo ShareKind = "video"
	ShareAudio ShareKind = "audio"
	ShareHTML  ShareKind = "html"
	SharePDF   ShareKind = "pdf"
	ShareOther ShareKind = "other"
)

// ShareParams are the parameters of [SessionShare].
type ShareParams struct {
	Target
	// Path is absolute, or relative to the session's directory.
	Path string `json:"path" doc:""`
	Line int    `json:"line,omitzero" doc:""`
	Note string `json:"note,omitempty" doc:"one line for the user"`
}

// ShareAddressParams are the parameters of [ShareAddress].
type ShareAddressParams struct {
	Target
	ID int64 `json:"id"`
	// Page is another page that was kept with the shared one, as a path from the shared page's folder.
	Page string `json:"page,omitempty"`
}

// A Share is a file that was shared with the user.
type Share struct {
	ID        int64     `json:"id"`
	SessionID SessionID `json:"session_id"`
	// Path is the copy that is kept with the session. A secret file is never copied: its Path is its Source.
	Path string `json:"path"`
	// Source is the real path of the file that was shared, or the path of the symbolic link if only the link is secret.
	Source string    `json:"source"`
	Kind   ShareKind `json:"kind"`
	// Size includes the assets that were kept with a page.
	Size  int64     `json:"size"`
	Line  int       `json:"line,omitzero"`
	Note  string    `json:"note,omitempty"`
	Agent string    `json:"agent,omitempty"`
	Time  time.Time `json:"time"`
	Shown bool      `json:"shown"`
	// View, in a listing, is the file to open: Source if that is an unchanged text file in the session, and otherwise Path.
	View string `json:"view,omitempty"`
	// Root, in a listing, is as in [Shown].
	Root string `json:"root,omitempty"`
	// Host names the host that Path and Source are on. It is empty for this machine.
	Host string `json:"host,omitempty"`
	// Message says, in the answer to [SessionShare], why the file has not been shown yet, and which assets its copy lacks.
	Message string `json:"message,omitempty"`
}

// ToShow returns what an editor needs to show a share from a listing, except the URI and the session's name.
func (s Share) ToShow() Shown {
	shown := Shown{Kind: string(s.Kind), Line: s.Line, Note: s.Note, Agent: s.Agent, Root: s.Root}
	if s.Kind == ShareHTML {
		shown.SessionID, shown.Share = s.SessionID, s.ID
	}
	return shown
}
