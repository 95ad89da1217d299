package api

import "strings"

// The methods on review comments. A session keeps its comments until they are sent or deleted.
const (
	CommentList Method[Target, []Comment] = "comment/list"
	// CommentPut adds comments, or replaces existing ones with the same ids. It answers with all the session's comments.
	CommentPut Method[PutCommentsParams, []Comment] = "comment/put"
	// CommentDelete ignores unknown ids. It answers with the comments that remain.
	CommentDelete Method[DeleteCommentsParams, []Comment] = "comment/delete"
)

// EventCommentsChanged says that the answer to [CommentList] has changed.
const EventCommentsChanged EventType = "comments.changed"

// A Comment is a remark on some lines that has not been sent to the agent yet.
type Comment struct {
	// ID is left empty for a new comment. An editor that imports old comments sets it, so that importing twice adds nothing.
	ID string `json:"id,omitempty"`
	Remark
	// Scope and NewPath say which diff a comment on an old side was written in. NewPath is set for a renamed file.
	Scope   ReviewScope `json:"scope,omitempty"`
	NewPath string      `json:"new_path,omitempty"`
	// Above and Below are the lines around the quote. The daemon sets them.
	Above string `json:"above,omitempty"`
	Below string `json:"below,omitempty"`
}

// PutCommentsParams are the parameters of [CommentPut].
type PutCommentsParams struct {
	Target
	// Comments with an empty text are deleted.
	Comments []Comment `json:"comments"`
	// Moved says that only the line numbers have changed. A comment that has been deleted meanwhile is not added again.
	Moved bool `json:"moved,omitzero"`
}

// DeleteCommentsParams are the parameters of [CommentDelete].
type DeleteCommentsParams struct {
	Target
	IDs []string `json:"ids,omitempty"`
	// IfUnedited names more comments by their ids. Each is deleted only if it still has the text given here.
	IfUnedited []Comment `json:"if_unedited,omitempty"`
}

// MaxComment is the size in bytes of the longest comment.
const MaxComment = 64 << 10

// Validate implements [Validator].
func (p PutCommentsParams) Validate() error {
	for _, c := range p.Comments {
		switch {
		case !p.Moved && !strings.HasPrefix(c.Path, "/"):
			return Errorf(CodeUsage, "a comment needs the absolute path of its file, not %q", c.Path)
		case c.StartLine < 1 || c.EndLine < c.StartLine:
			return Errorf(CodeUsage, "a comment's lines count from 1, and end_line is not before start_line")
		case len(c.Text) > MaxComment:
			return Errorf(CodeUsage, "a comment has at most %d KiB; split it", MaxComment>>10)
		}
	}
	return nil
}
