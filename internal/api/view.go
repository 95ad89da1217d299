package api

// The methods behind the dashboards. A client draws the rows that it is sent, and sends back an action's id.
const (
	// ViewWatch streams a [View], at once and then whenever it has changed.
	ViewWatch Method[ViewParams, None] = "view/watch"
	// ViewPage streams the text of a subject as [PageChunk] values: a run's output, a server's log, the details of the
	// waiting requests, or else the diff of a session or of one of its files. It returns once no more text can come.
	ViewPage Method[PageParams, None] = "view/page"
	// ViewAct runs an action. It streams each [Step] that the client must take, in order.
	ViewAct Method[ActParams, None] = "view/act"
	// ViewReply answers a [Question] of an action that is under way on the same connection.
	ViewReply Method[Reply, None] = "view/reply"
	// ViewComplete lists the values that an action takes as its first argument.
	ViewComplete Method[ActParams, []string] = "view/complete"
)

// PanePreview streams a pane's screen, in colour, as the tail of a [PageChunk]: at once, and then whenever it has changed.
// It returns when the pane has ended.
const PanePreview Method[PaneTarget, None] = "pane/preview"

// DashboardVerb is the first argument of a tholed that runs as `thole dashboard`.
const DashboardVerb = "dashboard"

// A ViewName names one of the views.
type ViewName string

// The views. The last three show the session of their subject.
const (
	// ViewStatus has a row for each request and each pane that needs the user, the oldest first.
	ViewStatus   ViewName = "status"
	ViewSessions ViewName = "sessions"
	ViewChanges  ViewName = "changes"
	ViewRuns     ViewName = "runs"
	ViewShares   ViewName = "shares"
)

// ViewParams are the parameters of [ViewWatch].
type ViewParams struct {
	View ViewName `json:"view"`
	// Subject names the session to show. In the sessions view it names the session to mark as current.
	Subject Subject `json:"subject,omitzero"`
	// Folders are the window's folders. While the subject names no open session, the view shows the session of the first folder that has one.
	Folders []string `json:"folders,omitempty"`
}

// A View is everything that a client needs to draw one tree or list.
type View struct {
	// Title names the session or the project that the view shows.
	Title string `json:"title,omitempty"`
	// Summary is one line about the whole view, such as "2 need you · 1 working".
	Summary []Span `json:"summary,omitempty"`
	// Count is the number for a badge: how many rows need the user, or how many comments are not sent yet.
	Count int   `json:"count,omitzero"`
	Rows  []Row `json:"rows"`
	// Review, in the status and changes views, offers to send the comments that are not sent yet: "Send 2 comments".
	Review string `json:"review,omitempty"`
	// Message says why there are no rows.
	Message string `json:"message,omitempty"`
}

// A Subject names what a row stands for, and so what an action acts on. Clients pass it back unchanged.
type Subject struct {
	Host string `json:"host,omitempty"`
	// Project is the project's directory.
	Project string    `json:"project,omitempty"`
	Session SessionID `json:"session_id,omitzero"`
	// Path is a file or a folder on this machine. It stands for the session that holds it.
	Path   string    `json:"path,omitempty"`
	Closed SessionID `json:"closed_id,omitzero"`
	Pane   PaneID    `json:"pane,omitzero"`
	// External is the title of an agent that runs outside Thole's panes.
	External string `json:"external,omitempty"`
	Server   string `json:"server,omitempty"`
	Run      RunID  `json:"run,omitzero"`
	Share    int64  `json:"share,omitzero"`
	Request  string `json:"request,omitempty"`
	// File is a changed file, relative to the session's directory.
	File    string    `json:"file,omitempty"`
	Comment string    `json:"comment,omitempty"`
	Message MessageID `json:"message,omitzero"`
	// Stamp is the [ChangedFile.Stamp] that the file had when its row was drawn.
	Stamp      string `json:"stamp,omitempty"`
	Checkpoint int    `json:"checkpoint,omitzero"`
	// Setup stands for the output of the session's setup.
	Setup bool `json:"setup,omitzero"`
}

// A Row is one entry of a view or of a picker. Only its tooltip may have more than one line.
type Row struct {
	// ID is unique in its view, and stays the same while the row stands for the same thing.
	ID    string `json:"id"`
	Label string `json:"label"`
	// Description is shown dimly after the label.
	Description string `json:"description,omitempty"`
	// Status is shown at the end of the row, such as "needs you" or "+3 −1".
	Status  []Span `json:"status,omitempty"`
	Tooltip string `json:"tooltip,omitempty"`
	Icon    Icon   `json:"icon,omitempty"`
	// Tone is the icon's colour.
	Tone Tone `json:"tone,omitempty"`
	// Current marks the session that the user is in.
	Current bool `json:"current,omitzero"`
	// Collapsed says that the children are hidden until the user asks for them.
	Collapsed bool    `json:"collapsed,omitzero"`
	Subject   Subject `json:"subject,omitzero"`
	// Open is the action for Enter or a click, and End the one that closes, stops or deletes the subject.
	Open ActionID `json:"open,omitempty"`
	End  ActionID `json:"end,omitempty"`
	// Actions are the other actions that fit the row, for a menu.
	Actions []ActionID `json:"actions,omitempty"`
	// Notice is what a client may announce when the row first appears.
	Notice   *Notice `json:"notice,omitempty"`
	Children []Row   `json:"children,omitempty"`
}

// A Span is a piece of a line in one colour.
type Span struct {
	Text string `json:"text"`
	Tone Tone   `json:"tone,omitempty"`
}

// A Tone is a meaning that each client shows as a colour of its own theme.
type Tone string

// The tones. The empty one is the colour of ordinary text.
const (
	ToneDim       Tone = "dim"
	ToneAttention Tone = "attention"
	ToneBusy      Tone = "busy"
	ToneOK        Tone = "ok"
	ToneFailed    Tone = "failed"
	ToneAdded     Tone = "added"
	ToneChanged   Tone = "changed"
	ToneRemoved   Tone = "removed"
)

// An Icon is a meaning that each client shows as a picture or a character.
type Icon string

// The icons.
const (
	IconHost      Icon = "host"
	IconOffline   Icon = "offline"
	IconProject   Icon = "project"
	IconWorktree  Icon = "worktree"
	IconFolder    Icon = "folder"
	IconTrash     Icon = "trash"
	IconAgent     Icon = "agent"
	IconUser      Icon = "user"
	IconShell     Icon = "shell"
	IconSetup     Icon = "setup"
	IconTask      Icon = "task"
	IconServer    Icon = "server"
	IconBrowser   Icon = "browser"
	IconRequest   Icon = "request"
	IconAttention Icon = "attention"
	IconBusy      Icon = "busy"
	IconPassed    Icon = "passed"
	IconFailed    Icon = "failed"
	IconCancelled Icon = "cancelled"
	IconAdded     Icon = "added"
	IconModified  Icon = "modified"
	IconDeleted   Icon = "deleted"
	IconRenamed   Icon = "renamed"
	IconComment   Icon = "comment"
	IconMore      Icon = "more"
)

// PageParams are the parameters of [ViewPage].
type PageParams struct {
	Subject Subject `json:"subject"`
	// Alone limits a request's page to that request, and leaves the folding of long lines to the client.
	Alone bool `json:"alone,omitzero"`
}

// A PageChunk is the next part of a page's text.
type PageChunk struct {
	// Append has whole lines, which go after those of the earlier chunks.
	Append string `json:"append,omitempty"`
	// Tail is shown after all those lines, in place of the last chunk's tail.
	Tail string `json:"tail,omitempty"`
	// Keep is how many lines the client keeps. It drops older ones.
	Keep int `json:"keep"`
}
