package api

// The methods of a review. Each compares the files on disk, the new side, with an old side that a [ReviewScope] selects.
const (
	ReviewChanges Method[ReviewParams, Changes] = "review/changes"
	// ReviewText returns the old side of a file's diff.
	ReviewText Method[ReviewTextParams, BaseText] = "review/text"
	// ReviewKeep marks changes as reviewed.
	ReviewKeep Method[DecideParams, Decided] = "review/keep"
	// ReviewUndo reverts changes in the files.
	ReviewUndo Method[DecideParams, Decided] = "review/undo"
	// ReviewRedo takes back the session's latest [ReviewUndo].
	ReviewRedo Method[Target, Decided] = "review/redo"
)

// EventReviewChanged says that changes were kept, undone or brought back.
const EventReviewChanged EventType = "review.changed"

// A ReviewScope says which changes a review shows. The empty scope means all the session's changes, and [Unreviewed]
// means those that the user has not kept. Any other value is a checkpoint's id, and means the changes that led to
// that checkpoint.
type ReviewScope string

// Unreviewed is the scope of the changes that the user has not kept.
const Unreviewed = "unreviewed"

// ReviewParams are the parameters of [ReviewChanges].
type ReviewParams struct {
	Target
	Scope ReviewScope `json:"scope,omitempty"`
}

// ReviewTextParams are the parameters of [ReviewText].
type ReviewTextParams struct {
	Target
	Scope ReviewScope `json:"scope,omitempty"`
	// Path is the file's present name, and OldPath the name that a renamed file has on the old side.
	Path    string `json:"path"`
	OldPath string `json:"old_path,omitempty"`
}

// DecideParams are the parameters of [ReviewKeep] and [ReviewUndo]. They say what the user saw, in either Files or Diff.
// If that is out of date, the call fails and changes nothing.
type DecideParams struct {
	Target
	Scope ReviewScope `json:"scope,omitempty"`
	// Files are whole files, as [ReviewChanges] listed them.
	Files []ChangedFile `json:"files,omitempty"`
	Diff  *ShownDiff    `json:"diff,omitempty"`
}

// A ShownDiff is a file's diff as an editor shows it.
type ShownDiff struct {
	Scope ReviewScope `json:"scope,omitempty"`
	// Path and OldPath are as in [ReviewTextParams].
	Path    string `json:"path"`
	OldPath string `json:"old_path,omitempty"`
	// Old and New are the texts of the two sides.
	Old string `json:"old"`
	New string `json:"new"`
	// StartLine and EndLine count from 1, and select the hunks that they touch. Without them the whole file is meant.
	StartLine int `json:"start_line,omitzero"`
	EndLine   int `json:"end_line,omitzero"`
	// Base says that the lines are on the old side.
	Base bool `json:"base,omitzero"`
}

// Decided counts what a call acted on.
type Decided struct {
	Files int `json:"files"`
	// Hunks is zero if whole files were meant.
	Hunks int `json:"hunks,omitzero"`
}

// An UndoneHunk is a change that the user has reverted, or has brought back after that.
type UndoneHunk struct {
	// Path is relative to the session's directory.
	Path string `json:"path"`
	// Line is where the restored lines begin, and Text is the first line that was changed. A whole file has neither.
	Line int    `json:"line,omitzero"`
	Text string `json:"text,omitempty"`
	// Redone says that the change is back in the file.
	Redone bool `json:"redone,omitzero"`
}
