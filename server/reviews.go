package server

import (
	"context"

	"thole/internal/api"
	"thole/session/notice"
	"thole/session/review"
	"thole/session/worktree"
)

// newReviews connects the reviews to the editors, the checkpoints and the notes for agents.
func (s *server) newReviews() *review.Reviews {
	return &review.Reviews{Options: review.Options{
		Comments: s.comments, Checkpoints: s.checkpoints, Secret: s.isSecret, Buffers: s.windows.Buffers,
		Changed: worktree.Changes, Base: worktree.BaseCommit, At: worktree.ContentAt,
		Trusted: func(ctx context.Context, session api.Session) bool {
			return s.trust.Require(ctx, session.Project) == nil
		},
		Undone: func(session api.Session, hunks []api.UndoneHunk) {
			for _, h := range hunks {
				tell := s.notices.Undone
				if h.Redone {
					tell = s.notices.Redone
				}
				tell(session.ID, notice.Hunk{Path: h.Path, Line: h.Line, Text: h.Text})
			}
		},
	}}
}
