package api

import "time"

// The operations on a session's checkpoints.
const (
	CheckpointList    Method[Target, []Checkpoint]                 = "checkpoint/list"
	CheckpointDiff    Method[CheckpointParams, CheckpointPatch]    = "checkpoint/diff"
	CheckpointRestore Method[CheckpointParams, CheckpointRestored] = "checkpoint/restore"
	CheckpointSave    Method[CheckpointSaveParams, Checkpoint]     = "checkpoint/save"
)

// EventCheckpoint says that a session has a new checkpoint.
const EventCheckpoint EventType = "checkpoint.saved"

// A CheckpointKind says why a checkpoint was taken.
type CheckpointKind string

// The kinds of checkpoint.
const (
	CheckpointTurnStart     CheckpointKind = "start"
	CheckpointTurnEnd       CheckpointKind = "end"
	CheckpointSaved         CheckpointKind = "saved"
	CheckpointBeforeRestore CheckpointKind = "restore"
)

// A Checkpoint is a record of a session's files at one moment.
type Checkpoint struct {
	// ID counts from 1 in each session.
	ID   int            `json:"id"`
	Kind CheckpointKind `json:"kind"`
	// Turn counts from 1 in each session. The start and the end of a turn share it, and other checkpoints have none.
	Turn  int       `json:"turn,omitempty"`
	Agent string    `json:"agent,omitempty"`
	Time  time.Time `json:"time"`
	// Prompt is the first line of the turn's prompt, or the note of a saved checkpoint, with secret values masked.
	Prompt string `json:"prompt,omitempty"`
	// Files are the paths that changed since the checkpoint before.
	Files []string `json:"files"`
	// Skipped are the paths that were not recorded: very large or unreadable files, and nested repositories.
	Skipped []string `json:"skipped,omitempty"`
	// Late says that the agent went on before the checkpoint was complete, so it may hold the turn's first edits.
	Late bool `json:"late,omitempty"`
	// Tree is git's id for the files, and Head is the commit that was checked out.
	Tree string `json:"tree"`
	Head string `json:"head,omitempty"`
}

// CheckpointParams names a checkpoint, and optionally some of its files or folders.
type CheckpointParams struct {
	Target
	ID int `json:"id"`
	// Paths are absolute, or relative to the session's folder.
	Paths []string `json:"paths,omitempty"`
}

// CheckpointSaveParams are the parameters of [CheckpointSave].
type CheckpointSaveParams struct {
	Target
	Note string `json:"note,omitempty"`
}

// A CheckpointPatch is the change since the checkpoint before. It is bytes, because files need not be UTF-8.
type CheckpointPatch struct {
	Patch []byte `json:"patch"`
}

// CheckpointRestored is the result of [CheckpointRestore].
type CheckpointRestored struct {
	// Undo is the checkpoint that was taken first. Restoring it undoes this restore.
	Undo int `json:"undo"`
	// Files lists the paths that were written or removed. Left lists the paths that differ from the
	// checkpoint but were left alone.
	Files   []string `json:"files"`
	Left    []string `json:"left,omitempty"`
	Message string   `json:"message"`
}
