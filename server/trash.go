package server

import (
	"context"
	"errors"
	"slices"

	"thole/internal/api"
)

// emptyTrash is [api.TrashEmpty]. Emptying the whole trash also erases the shared files of closed sessions that
// left nothing in the trash, such as the session of a main checkout.
func (s *server) emptyTrash(ctx context.Context, call api.Call, p api.ClosedParams) ([]api.ClosedSession, error) {
	deleted, err := s.lifecycle.Empty(ctx, call, p)
	all := err == nil && p.Name == "" && p.ID == nil
	erased := s.shares.EraseClosed(ctx, func(id api.SessionID) bool {
		return all || slices.ContainsFunc(deleted, func(c api.ClosedSession) bool { return c.ID == id })
	})
	return deleted, errors.Join(err, erased)
}
