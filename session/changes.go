package session

import (
	"context"

	"thole/internal/api"
	"thole/session/worktree"
)

// Changes returns how a session differs from its base, for [api.SessionChanges].
func (l *Lifecycle) Changes(ctx context.Context, s api.Session) (api.Changes, error) {
	return worktree.Changes(ctx, s.Dir, l.Trust.Require(ctx, s.Project) == nil)
}
