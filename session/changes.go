package session

import (
	"context"

	"thole/internal/api"
	"thole/session/worktree"
)

// Changes is [api.SessionChanges].
func (l *Lifecycle) Changes(ctx context.Context, call api.Call, _ api.Target) (api.Changes, error) {
	return worktree.Changes(ctx, call.Session.Dir, l.Trust.Require(ctx, call.Session.Project) == nil)
}
