package api

import "strings"

// The methods that bring a session up to date and land its work. Sync and Land stream their progress as strings.
// A conflict or a failed check is an answer with an [Outcome]. Every other refusal is an error.
const (
	SessionSync Method[SyncParams, Synced] = "session/sync"
	// SessionLandPreview says what [SessionLand] would land, and changes nothing.
	SessionLandPreview Method[LandParams, LandPreview] = "session/land_preview"
	SessionLand        Method[LandParams, Landing]     = "session/land"
	// SessionLandHandOver tells the session's agent about a conflict or a failed check, and asks it to mend that.
	SessionLandHandOver Method[HandOverParams, Told] = "session/land_hand_over"
)

// EventSessionLanded says that a session's work has reached its target. It carries the [Landing].
const EventSessionLanded EventType = "session.landed"

// An Outcome is how a sync or a landing ended.
type Outcome string

// The outcomes.
const (
	OutcomeLanded   Outcome = "landed"
	OutcomeRebased  Outcome = "rebased"
	OutcomeMerged   Outcome = "merged"
	OutcomeUpToDate Outcome = "up_to_date"
	// OutcomeConflict and OutcomeCheckFailed have changed nothing.
	OutcomeConflict    Outcome = "conflict"
	OutcomeCheckFailed Outcome = "check_failed"
	// OutcomeStopped is a sync that has left its conflict in the session's files, because [SyncParams.Stop]
	// was set.
	OutcomeStopped Outcome = "stopped"
)

// Failed reports whether the user still has something to mend.
func (o Outcome) Failed() bool {
	return o == OutcomeConflict || o == OutcomeCheckFailed || o == OutcomeStopped
}

// SyncParams are the parameters of [SessionSync].
type SyncParams struct {
	Target
	// Stop leaves a conflict in the session's files, with the rebase or the merge paused.
	Stop bool `json:"stop,omitzero" doc:"Stop in a conflict, to resolve it"`
}

// Detail is what an approval shows of the call.
func (p SyncParams) Detail() string {
	return "fetch, and bring this session up to date with the branch that it started from"
}

// Synced is the result of [SessionSync].
type Synced struct {
	Outcome Outcome `json:"outcome"`
	// With is the branch that the session was synced with, such as main or origin/main.
	With string `json:"with"`
	// Conflicts are relative to the session's directory.
	Conflicts []string `json:"conflicts,omitempty"`
	Message   string   `json:"message"`
}

// LandParams are the parameters of [SessionLand] and [SessionLandPreview].
type LandParams struct {
	Target
	// Message is the message for the uncommitted work, or with Squash for the one commit.
	Message string `json:"message,omitempty" doc:"Commits uncommitted work"`
	Squash  bool   `json:"squash,omitzero" doc:""`
	// NoCheck skips the project's check. Only the user may.
	NoCheck bool `json:"no_check,omitzero"`
	// Keep leaves the session open.
	Keep bool `json:"keep,omitzero" doc:"Leave the session open"`
	Push bool `json:"push,omitzero" doc:""`
	// Fingerprint, if set, comes from the preview that the user saw. The landing is refused if the work has
	// changed since.
	Fingerprint string `json:"fingerprint,omitempty"`
}

// Validate refuses a message that git cannot store.
func (p LandParams) Validate() error {
	if strings.Contains(p.Message, "\x00") || p.Message != "" && strings.TrimSpace(p.Message) == "" {
		return Errorf(CodeUsage, "the commit message is blank or has a NUL byte")
	}
	return nil
}

// A LandCommit is one commit of a landing.
type LandCommit struct {
	ID      string `json:"id"`
	Subject string `json:"subject"`
	// Inherited says that the session started with this commit, although the target lacks it.
	Inherited bool `json:"inherited,omitzero"`
}

// LandPreview is the result of [SessionLandPreview].
type LandPreview struct {
	// Into is the local branch that the work lands in, such as main.
	Into string `json:"into"`
	// Commits are oldest first.
	Commits []LandCommit `json:"commits"`
	// Uncommitted are the files that need [LandParams.Message]. Secrets are the untracked secret files,
	// which are left out of the commit.
	Uncommitted []string `json:"uncommitted,omitempty"`
	Secrets     []string `json:"secrets,omitempty"`
	// Checks are the tasks that must pass.
	Checks []string `json:"checks,omitempty"`
	// Summary says all this in lines for a dialog.
	Summary     string `json:"summary"`
	Fingerprint string `json:"fingerprint"`
}

// Landing is the result of [SessionLand].
type Landing struct {
	Outcome Outcome `json:"outcome"`
	Into    string  `json:"into"`
	// Commits are those that the target gained, oldest first. Before and After are the target's tips.
	Commits []LandCommit `json:"commits,omitempty"`
	Before  string       `json:"before,omitempty"`
	After   string       `json:"after,omitempty"`
	// Conflicts are relative to the session's directory.
	Conflicts []string `json:"conflicts,omitempty"`
	// FailedRun is the check that failed, with the end of its output.
	FailedRun *RunReport `json:"failed_run,omitempty"`
	// Closed and Pushed may be false although they were asked for. Message then says why.
	Closed bool `json:"closed,omitzero"`
	Pushed bool `json:"pushed,omitzero"`
	// Undo is the shell command that moves the target back.
	Undo    string `json:"undo,omitempty"`
	Message string `json:"message"`
}

// HandOverParams are the parameters of [SessionLandHandOver].
type HandOverParams struct {
	Target
	// Run is the id of the [Landing.FailedRun]. Without it, the agent is asked to sync and to resolve the
	// Conflicts.
	Run       RunID    `json:"run,omitzero"`
	Conflicts []string `json:"conflicts,omitempty"`
}
