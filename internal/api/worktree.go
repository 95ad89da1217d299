package api

import (
	"cmp"
	"fmt"
	"time"
)

// The methods that start and finish sessions, and those on their worktrees.
const (
	SessionNew   Method[NewSessionParams, NewSession] = "session/new"
	SessionClose Method[CloseParams, Closing]         = "session/close"
	// SessionCloseCheck reports what would stop [SessionClose], and changes nothing.
	SessionCloseCheck Method[CloseParams, CloseCheck]       = "session/close_check"
	SessionRestore    Method[RestoreParams, Restored]       = "session/restore"
	SessionClosed     Method[ClosedParams, []ClosedSession] = "session/closed"
	SessionChanges    Method[Target, Changes]               = "session/changes"
	SessionBaseText   Method[BaseTextParams, BaseText]      = "session/base_text"
	// SessionFileText gives a file as it is now, for a review from another host. Its answer has no Base.
	SessionFileText Method[BaseTextParams, BaseText] = "session/file_text"
	// WorktreeList gives the user the worktrees that have neither an open nor a closed session. It looks in the caller's
	// project and in every project that has a session. [SessionOpen] with a worktree's directory opens it.
	WorktreeList Method[None, []Worktree]              = "worktree/list"
	TrashEmpty   Method[ClosedParams, []ClosedSession] = "trash/empty"
)

// EventTrashChanged says that the answer to [SessionClosed] has changed.
const EventTrashChanged EventType = "trash.changed"

// NewSessionParams are the parameters of [SessionNew]. The target is any session of the project.
type NewSessionParams struct {
	Target
	Name string `json:"name"`
	// From is where a new branch starts. The default is the main checkout's HEAD, and "HEAD" means the HEAD
	// of the session in Target.
	From string `json:"from,omitempty"`
	// Branch is checked out if it exists, and created otherwise. The default is made from the name.
	Branch string `json:"branch,omitempty"`
	Launch
}

// Validate implements [Validator].
func (p NewSessionParams) Validate() error { return cmp.Or(CheckName(p.Name), p.Launch.Validate()) }

// Detail implements [Detailer].
func (p NewSessionParams) Detail() string {
	detail := fmt.Sprintf("start the session %q", p.Name)
	if p.Branch != "" {
		detail += fmt.Sprintf(" on the branch %q", p.Branch)
	}
	if p.From != "" {
		detail += fmt.Sprintf(" from %q", p.From)
	}
	if p.Agent != "" {
		detail += fmt.Sprintf(", and in it the agent %q with the prompt %q", p.Agent, p.Prompt)
	}
	if len(p.Flags) > 0 {
		detail += fmt.Sprintf(" and the flags %q", p.Flags)
	}
	return detail
}

// NewSession is a session whose worktree has just been made.
type NewSession struct {
	Session
	// Base is where it starts.
	Base Base `json:"base,omitzero"`
	// Copied lists the ignored files that were brought in.
	Copied []string `json:"copied,omitempty"`
	// SetupPane runs the project's setup, which may not have finished.
	SetupPane PaneID `json:"setup_pane,omitzero"`
	// AgentPane is the pane of the agent that was asked for. The agent waits until the setup has succeeded.
	AgentPane PaneID `json:"agent_pane,omitzero"`
	// Untrusted says that the automatic steps were not taken because the project is not trusted.
	Untrusted bool `json:"untrusted,omitzero"`
	// Notes say what was left undone, or done differently from what the caller may expect.
	Notes []string `json:"notes,omitempty"`
}

// CloseParams are the parameters of [SessionClose] and [SessionCloseCheck].
type CloseParams struct {
	Target
	Force        bool `json:"force,omitzero" doc:"Close despite unsaved or unpushed work"`
	KeepWorktree bool `json:"keep_worktree,omitzero" doc:"Leave the worktree and branch in place"`
	// Fingerprint comes from a [CloseCheck]. If it is set, Force overrides only the blockers that this
	// check found. It is ignored for an agent, because the user is asked about each of an agent's
	// forced closes.
	Fingerprint string `json:"fingerprint,omitempty"`
}

// Detail implements [Detailer].
func (p CloseParams) Detail() string {
	detail := "close it"
	if p.Force {
		detail += " by force (you are asked again if it has work)"
	}
	if p.KeepWorktree {
		detail += ", keeping the worktree"
	}
	return detail
}

// CloseCheck says what a close would do, and what would stop it.
type CloseCheck struct {
	// Blockers has a line, with its count, for each reason to refuse a close that is not forced.
	Blockers []string `json:"blockers"`
	// Fingerprint identifies the work behind the blockers: which files, commits, buffers, agents and comments.
	Fingerprint string `json:"fingerprint,omitempty"`
	// Obstacle is a reason to refuse even a forced close.
	Obstacle string `json:"obstacle,omitempty"`

	Uncommitted  int `json:"uncommitted"`
	Unpushed     int `json:"unpushed"`
	Hidden       int `json:"hidden"`
	Unsaved      int `json:"unsaved"`
	AgentsAtWork int `json:"agents_at_work"`
	// UncheckedEditors counts the editors that could not be asked for their unsaved buffers.
	UncheckedEditors int `json:"unchecked_editors,omitzero"`
	// UnsentComments counts the review comments that have not been sent to an agent.
	UnsentComments int `json:"unsent_comments,omitzero"`
	UnsentMessages int `json:"unsent_messages,omitzero"`

	// Worktree is the directory that would go to the trash, and Branch the branch that would go with it.
	Worktree string `json:"worktree,omitempty"`
	Branch   string `json:"branch,omitempty"`
	// KeptBranch is checked out in the worktree, and would stay.
	KeptBranch string `json:"kept_branch,omitempty"`
}

// Closing is the answer to a close.
type Closing struct {
	Session string `json:"closed"`
	// Message describes the other fields in words, and how to undo the close.
	Message         string    `json:"message"`
	RemovedWorktree string    `json:"removed_worktree,omitempty"`
	RemovedBranch   string    `json:"removed_branch,omitempty"`
	KeptBranch      string    `json:"kept_branch,omitempty"`
	RestorableUntil time.Time `json:"restorable_until,omitzero"`
	// Left are the shared servers that the session's panes started, which go on running.
	Left SharedServers `json:"left_running,omitempty"`
}

// A ClosedSession is one that can be restored.
type ClosedSession struct {
	Session
	Closed  time.Time `json:"closed"`
	Expires time.Time `json:"expires"`
	// Size is the bytes that it holds in the trash: 0 if its directory stayed in place.
	Size int64 `json:"size"`
	// LastScreen is what its agents showed when they were ended.
	LastScreen string `json:"last_screen,omitempty"`
}

// RestoreParams are the parameters of [SessionRestore].
type RestoreParams ClosedParams

// Validate implements [Validator].
func (p RestoreParams) Validate() error {
	if p.Name == "" && p.ID == nil {
		return Errorf(CodeUsage, "name a closed session, or give its id; `thole session list --closed` shows them")
	}
	return ClosedParams(p).Validate()
}

// Detail implements [Detailer].
func (p RestoreParams) Detail() string {
	if p.ID != nil {
		return fmt.Sprintf("restore the closed session with the id %d", *p.ID)
	}
	return fmt.Sprintf("restore the closed session %q", p.Name)
}

// Restored is a session that is open again.
type Restored struct {
	Session
	// Notes say what had to come back under another name.
	Notes []string `json:"notes,omitempty"`
}

// ClosedParams are the parameters of [SessionClosed] and [TrashEmpty]. Without a name or an id, they
// mean every closed session.
type ClosedParams struct {
	// Name is a closed session's name, PROJECT/NAME or directory, and never its id. If several
	// sessions of one project had the same name, a restore takes the session that was closed last.
	Name string     `json:"name,omitempty"`
	ID   *SessionID `json:"id,omitempty"`
}

// Validate implements [Validator].
func (p ClosedParams) Validate() error {
	if p.Name != "" && p.ID != nil {
		return Errorf(CodeUsage, "give a closed session's name or its id, not both")
	}
	return nil
}

// A Worktree is a checkout that git knows of and that has no session.
type Worktree struct {
	Project Project `json:"project"`
	Dir     string  `json:"dir"`
	Branch  string  `json:"branch"`
}

// Changes is all of a session's work: committed, uncommitted and untracked.
type Changes struct {
	// Base is the commit where the work left the default branch, or the one that the session started
	// from. It is empty in a plain folder and before the first commit.
	Base    string        `json:"base"`
	Files   []ChangedFile `json:"files"`
	Added   int           `json:"added"`
	Removed int           `json:"removed"`
	// Unreviewed counts the files of the whole session that have changes which the user has not kept.
	Unreviewed int `json:"unreviewed,omitzero"`
	// Omitted counts the files that were too many to list.
	Omitted int `json:"omitted,omitzero"`
}

// A ChangedFile differs from the base. Its paths are relative to the session's directory.
type ChangedFile struct {
	Path string `json:"path"`
	// OldPath is where a renamed file is at the base.
	OldPath string `json:"old_path,omitempty"`
	// Status is added, modified, deleted, renamed or untracked.
	Status  string `json:"status"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	// Reviewed says that the user has kept all of the file's changes.
	Reviewed bool `json:"reviewed,omitzero"`
	// Stamp changes whenever the file or the base does. Only [ReviewChanges] sets it.
	Stamp string `json:"stamp,omitempty"`
	// Binary marks a file whose lines were not counted.
	Binary bool `json:"binary,omitzero"`
}

// BaseTextParams are the parameters of [SessionBaseText] and [SessionFileText].
type BaseTextParams struct {
	Target
	Path string `json:"path"`
}

// BaseText is a file as it is in the base commit.
type BaseText struct {
	Base   string `json:"base"`
	Exists bool   `json:"exists"`
	// Binary marks a file that is not text. It has no Text.
	Binary bool   `json:"binary,omitzero"`
	Text   string `json:"text"`
}
