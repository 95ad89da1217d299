package api

// The methods behind the editors' dashboards.
const (
	// OverviewWatch streams the [Overview], at once and then whenever it has changed.
	OverviewWatch Method[None, None] = "overview/watch"
	// OverviewFollow keeps the changed lines and servers of one machine's sessions up to date until the call is cancelled.
	OverviewFollow Method[OverviewFollowParams, None] = "overview/follow"
	// OverviewRefresh is like [OverviewFollow] for every machine, but returns at once and lasts until the last window closes.
	OverviewRefresh Method[RefreshParams, None] = "overview/refresh"
	AgentTell       Method[TellParams, Told]    = "agent/tell"
	WindowFocus     Method[Target, Focused]     = "window/focus"
)

// An Overview is every open session, as a dashboard shows it.
type Overview struct {
	Projects []ProjectOverview `json:"projects"`
	// Attention lists the panes and agents that need the user. They are in the order of [Need.Compare].
	Attention []TabRef `json:"attention"`
	// Busy counts the agents that are at work.
	Busy int `json:"busy"`
	// Hosts are the other hosts. In Projects, the online hosts' projects come after this machine's.
	Hosts []Host `json:"hosts,omitempty"`
}

// A ProjectOverview is a project with its open sessions.
type ProjectOverview struct {
	Project
	Trusted  bool              `json:"trusted"`
	Sessions []SessionOverview `json:"sessions"`
	// Host names the host that it is on. It is empty for this machine.
	Host string `json:"host,omitempty"`
}

// A SessionOverview is a session with what is in it.
type SessionOverview struct {
	Session
	// State is the most urgent state among the entries of Tabs: attention, busy or idle.
	State PaneState `json:"state"`
	Tabs  []Tab     `json:"tabs"`
	// Comments counts the review comments that are not sent yet.
	Comments int `json:"comments,omitzero"`
	// Messages are the messages that wait for the session's agents. Their texts are shortened.
	Messages []AgentMessage `json:"messages,omitempty"`
	// Lines and Servers are missing unless [OverviewFollow] or [OverviewRefresh] has asked for them.
	Lines   *ChangedLines `json:"lines,omitempty"`
	Servers []Server      `json:"servers,omitempty"`
	// Standing is missing unless one of those two methods has asked for every session.
	Standing *Standing `json:"standing,omitempty"`
	// Verdict comes with Lines, if a task has run in the session.
	Verdict *Verdict `json:"verdict,omitempty"`
	// Unreviewed comes with Lines. It counts the files with changes that the user has not kept.
	Unreviewed int `json:"unreviewed,omitzero"`
	// ChangesDigest comes with Lines. It changes whenever the session's [Changes] do.
	ChangesDigest string `json:"changes_digest,omitempty"`
}

// ChangedLines sums up a session's [Changes].
type ChangedLines struct {
	Files   int `json:"files"`
	Added   int `json:"added"`
	Removed int `json:"removed"`
}

// A TabRef names an entry of a session's Tabs. Pane is 0 for an agent that runs outside any pane.
type TabRef struct {
	SessionID SessionID `json:"session_id"`
	Pane      PaneID    `json:"pane,omitzero"`
	Title     string    `json:"title"`
	Host      string    `json:"host,omitempty"`
	Need
}

// OverviewFollowParams are the parameters of [OverviewFollow].
type OverviewFollowParams struct {
	// Only is the id of the one session to follow. Without it, all are followed.
	Only SessionID `json:"only,omitzero"`
}

// RefreshParams are the parameters of [OverviewRefresh].
type RefreshParams struct {
	// Path is a file that was saved. Without one, every session is looked at.
	Path string `json:"path,omitempty"`
}

// A TellKind says how [AgentTell] words its message.
type TellKind string

// The kinds of message. A review and a prompt are typed to the agent and submitted. The others are only typed,
// so that the user can add to them.
const (
	TellReference   TellKind = "reference"
	TellDiagnostics TellKind = "diagnostics"
	TellReview      TellKind = "review"
	TellText        TellKind = "text"
	TellPrompt      TellKind = "prompt"
)

// TellParams are the parameters of [AgentTell].
type TellParams struct {
	Target
	Kind    TellKind `json:"kind"`
	Remarks []Remark `json:"remarks"`
}

// A Remark is a place in a file, some words, or both. Lines count from 1; without line numbers the place is the whole file.
type Remark struct {
	// Path is absolute.
	Path      string `json:"path,omitempty"`
	StartLine int    `json:"start_line,omitzero"`
	EndLine   int    `json:"end_line,omitzero"`
	// Quote is the text of a comment's lines, and Gone says that the file no longer has it.
	Quote string `json:"quote,omitempty"`
	Gone  bool   `json:"gone,omitzero"`
	// Base says that the lines are those of the old side of a diff.
	Base bool   `json:"base,omitzero"`
	Text string `json:"text,omitempty"`
}

// Validate implements [Validator].
func (p TellParams) Validate() error {
	switch {
	case p.Kind != TellReference && p.Kind != TellDiagnostics && p.Kind != TellReview && p.Kind != TellText && p.Kind != TellPrompt:
		return Errorf(CodeUsage, "kind is reference, diagnostics, review, text or prompt, not %q", p.Kind)
	case len(p.Remarks) == 0:
		return Errorf(CodeUsage, "there is nothing to send")
	}
	return nil
}

// Told is a message for an agent.
type Told struct {
	// Pane is the pane of the agent that gets the message. If it is 0, no agent could take the message,
	// and the client should put Text on the clipboard.
	Pane PaneID `json:"pane,omitzero"`
	Text string `json:"text"`
	// Message is set if the message waits until that agent is ready, and Waits says why.
	Message MessageID `json:"message,omitzero"`
	Waits   Obstacle  `json:"waits,omitempty"`
}

// Focused is the answer to [WindowFocus].
type Focused struct {
	Session Session `json:"session"`
	// Editor names the window that has the session's folder open, if one has.
	Editor string `json:"editor,omitempty"`
}
