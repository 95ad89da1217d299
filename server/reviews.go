package server

import (
	"context"

	"thole/internal/api"
	"thole/session/review"
	"thole/session/worktree"
)

// newReviews joins the reviews to the editors and the checkpoints.
func (s *server) newReviews() *review.Reviews {
	return &review.Reviews{Options: review.Options{
		Comments: s.comments, Checkpoints: s.checkpoints, Secret: s.isSecret, Buffers: s.windows.Buffers,
		Changed: worktree.Changes, Base: worktree.BaseCommit, At: worktree.ContentAt,
		Trusted: func(ctx context.Context, session api.Session) bool {
			return s.trust.Require(ctx, session.Project) == nil
		},
	}}
}
