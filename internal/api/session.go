package api

// The methods on sessions.
const (
	SessionList   Method[None, []Session]       = "session/list"
	SessionOpen   Method[Target, Session]       = "session/open"
	SessionInfo   Method[Target, Info]          = "session/info"
	SessionRename Method[RenameParams, Session] = "session/rename"
)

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
}

// RenameParams are the parameters of [SessionRename].
type RenameParams struct {
	Target
	Name string `json:"name"`
}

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
	// Omitted says what was left out to keep the answer small.
	Omitted string `json:"omitted,omitempty"`
}

// A Tab is something that a session can show. Only a pane has an ID.
type Tab struct {
	ID      PaneID `json:"id,omitzero"`
	Kind    string `json:"kind"`
	Title   string `json:"title"`
	State   string `json:"state"`
	Visible bool   `json:"visible"`
}
