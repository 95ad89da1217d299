package api

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// MaxName is the length in characters of the longest name of a session.
const MaxName = 64

// The methods on sessions.
const (
	SessionList   Method[None, []Session]       = "session/list"
	SessionOpen   Method[Target, Session]       = "session/open"
	SessionInfo   Method[Target, Info]          = "session/info"
	SessionRename Method[RenameParams, Session] = "session/rename"
	// SessionAt returns the open session that holds a file or a folder, or null. It opens none.
	SessionAt Method[PathParams, *Session] = "session/at"
)

// PathParams name a file or a folder by its absolute path.
type PathParams struct {
	Path string `json:"path"`
}

// A Project is a git repository with all its worktrees, or a plain folder.
type Project struct {
	Name string `json:"name"`
	// Dir is the real path of the main checkout, of a bare repository or of the plain folder. It
	// identifies the project.
	Dir string `json:"dir"`
}

// A SessionKind says what a session's directory is to git.
type SessionKind string

// The kinds of session.
const (
	KindMain     SessionKind = "main"
	KindWorktree SessionKind = "worktree"
	KindFolder   SessionKind = "folder"
)

// A Session is one directory of a project.
type Session struct {
	ID      SessionID   `json:"id"`
	Name    string      `json:"name"`
	Project Project     `json:"project"`
	Kind    SessionKind `json:"kind"`
	// Dir is a real path.
	Dir string `json:"dir"`
	// Branch is empty in a plain folder, and a short commit id while HEAD is detached.
	Branch string `json:"branch,omitempty"`
	// Host names the host that it is on. It is empty for this machine.
	Host string `json:"host,omitempty"`
	// Setup is filled in only in listings, and in the answers of the methods that start a setup.
	Setup SetupState `json:"setup,omitempty"`
	// Resumable names the agents that [SessionResume] would bring back, separated by commas. It is filled in only in listings.
	Resumable string `json:"resumable,omitempty"`
	// Pull is what was last heard of the branch's pull request. It is filled in only in listings.
	Pull *PullRequest `json:"pull,omitempty"`
}

// IsCalled reports whether ref is the session's name or PROJECT/NAME.
func (s Session) IsCalled(ref string) bool { return ref == s.Name || ref == s.Project.Name+"/"+s.Name }

// CheckName returns an error unless name can be a session's.
func CheckName(name string) error {
	hidden := func(r rune) bool { return !unicode.IsGraphic(r) && r != '\u200d' }
	switch {
	case strings.TrimSpace(name) == "":
		return Errorf(CodeUsage, "the name is empty; give one such as fix-login")
	case utf8.RuneCountInString(name) > MaxName:
		return Errorf(CodeUsage, "a name has at most %d characters; choose a shorter one", MaxName)
	case strings.ContainsFunc(name, hidden) || strings.TrimSpace(name) != name:
		return Errorf(CodeUsage, "the name %q has control characters or space around it; leave them out", name)
	case strings.Contains(name, ":") || name[0] == '-' || name[0] == '/':
		return Errorf(CodeUsage, "the name %q would read as a host, a flag or a path; use no colon, and start with neither - nor /", name)
	}
	return nil
}

// RenameParams are the parameters of [SessionRename].
type RenameParams struct {
	Target
	Name string `json:"name" doc:"Short, such as fix-login"`
}

// Validate implements [Validator].
func (p RenameParams) Validate() error { return CheckName(p.Name) }

// Detail implements [Detailer].
func (p RenameParams) Detail() string { return fmt.Sprintf("rename it to %q", p.Name) }

// Info is what an agent knows of its session and of what the user sees of it.
type Info struct {
	Name      string  `json:"name"`
	Host      string  `json:"host"`
	Project   string  `json:"project"`
	Workspace string  `json:"workspace"`
	Branch    string  `json:"branch,omitempty"`
	Worktree  string  `json:"worktree"`
	Tabs      []Tab   `json:"tabs"`
	Screen    *Screen `json:"screen"`
	// Base is the branch that the session started from.
	Base string `json:"base,omitempty"`
	// Setup is there while the setup has not succeeded.
	Setup SetupLog `json:"setup,omitzero"`
	// Omitted says what was left out to keep the answer small.
	Omitted string `json:"omitted,omitempty"`
}

// The parts of a file that [Info.Omit] may name.
const (
	OmittedSelection = "the end of the selection"
	OmittedExcerpt   = "the excerpt's text furthest from the cursor"
)

// Omit adds a part to Omitted, unless it is named there already.
func (i *Info) Omit(part string) {
	if i.Omitted == "" {
		i.Omitted = part + ". Read the file for more."
	} else if !strings.Contains(i.Omitted, part) {
		i.Omitted = part + "; " + i.Omitted
	}
}

// TabBrowser is the kind of the [Tab] for the session's browser. The Tab for a pane has the pane's kind.
const TabBrowser = "browser"

// A Tab is an entry of a session's tabs field: a pane, an agent outside any pane, or the browser. Only a pane has an ID.
type Tab struct {
	ID      PaneID `json:"id,omitzero"`
	Kind    string `json:"kind"`
	Title   string `json:"title"`
	State   string `json:"state"`
	Visible bool   `json:"visible"`
	// External marks an agent that runs outside Thole's panes.
	External bool `json:"external,omitzero"`
	Need
	Progress
}
