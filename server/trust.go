package server

import (
	"context"
	"errors"

	"thole/internal/api"
)

// listTrust and setTrust first look for folders that were moved or replaced, because trust follows a folder and not its path.
func (s *server) listTrust(ctx context.Context, call api.Call, p api.None) ([]api.Trust, error) {
	s.sessions.VerifyAll(ctx)
	return s.trust.List(ctx, call, p)
}

func (s *server) setTrust(ctx context.Context, call api.Call, p api.TrustParams) (api.Trust, error) {
	s.sessions.VerifyAll(ctx)
	return s.trust.Set(ctx, call, p)
}

// trustedSession returns a session, or an error if its project is not trusted or its folder has been replaced.
func (s *server) trustedSession(ctx context.Context, id api.SessionID) (api.Session, error) {
	current, err := s.sessions.Unchanged(id)
	if err != nil {
		return current, err
	}
	return current, s.trust.Require(ctx, current.Project)
}

// requireUnmoved fails a call whose session's folder was moved or replaced while the call waited for the user.
func (s *server) requireUnmoved(ctx context.Context, asked api.Session) error {
	now, err := s.sessions.Verify(ctx, asked)
	if err == nil && (now.Dir != asked.Dir || now.Project != asked.Project) {
		err = errors.New("the session's folder was moved or replaced while this call waited for the user, so nothing was done")
	}
	return err
}
