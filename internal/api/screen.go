package api

// Focus says what has the keyboard.
type Focus string

// The places that can have the keyboard.
const (
	FocusCode     Focus = "code"
	FocusTerminal Focus = "terminal"
	FocusBrowser  Focus = "browser"
	FocusNone     Focus = "none"
)

// Screen is what the user sees of one session. Lines and columns count from 1, columns in code points.
type Screen struct {
	Editor     string   `json:"editor"`
	Focused    Focus    `json:"focused"`
	FocusedTab PaneID   `json:"focused_tab,omitzero"`
	OpenFiles  []string `json:"open_files"`
	File       *File    `json:"file,omitempty"`
	// InFront says what the editor shows in front, if that is not File.
	InFront string `json:"in_front,omitempty"`
	Page    *Page  `json:"page,omitempty"`
}

// File is the file that the user last had the cursor in.
type File struct {
	Path        string       `json:"path"`
	Language    string       `json:"language,omitempty"`
	Line        int          `json:"line"`
	Column      int          `json:"column"`
	Unsaved     bool         `json:"unsaved"`
	Selection   *Selection   `json:"selection,omitempty"`
	Symbol      *Symbol      `json:"symbol,omitempty"`
	Excerpt     string       `json:"excerpt,omitempty"`
	ExcerptLine int          `json:"excerpt_start_line,omitzero"`
	Diagnostics []Diagnostic `json:"diagnostics,omitempty"`
	// CopyOf is the original's path, if Path is the read-only copy of a shared file.
	CopyOf string `json:"copy_of,omitempty"`
	// Withheld says why the file's text is not given.
	Withheld string `json:"withheld,omitempty"`
}

// Selection is the selected part of a file.
type Selection struct {
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
	Text      string `json:"text,omitempty"`
}

// Symbol is the innermost function, type or the like around the cursor.
type Symbol struct {
	Name      string `json:"name"`
	Kind      string `json:"kind"`
	StartLine int    `json:"start_line"`
	EndLine   int    `json:"end_line"`
}

// Diagnostic is a problem that the editor shows in a file.
type Diagnostic struct {
	Line     int    `json:"line"`
	Severity string `json:"severity"`
	Message  string `json:"message"`
}

// Page is what the session's browser shows.
type Page struct {
	URL   string `json:"url"`
	Title string `json:"title"`
}

// EventWindowOpened says that an editor has connected and can show things.
const EventWindowOpened EventType = "window.opened"

// Shown is a file that an editor is asked to show.
type Shown struct {
	URI string `json:"uri"`
	// Kind is text, image, video, audio, html, pdf or other.
	Kind    string `json:"kind"`
	Line    int    `json:"line,omitzero"`
	Note    string `json:"note,omitempty"`
	Agent   string `json:"agent,omitempty"`
	Session string `json:"session"`
	// Root is the path of the folder within which a page finds its stylesheets, images and linked pages.
	Root string `json:"root,omitempty"`
	// SessionID and Share are set for an HTML page. With Host, they are the subject of [ActBrowseShare].
	SessionID SessionID `json:"session_id,omitzero"`
	Share     int64     `json:"share,omitzero"`
	// Host names the host that the file came from. URI is always a file on this machine.
	Host string `json:"host,omitempty"`
}
