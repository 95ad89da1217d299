package server

import (
	"context"

	"thole/internal/api"
	"thole/session/trust"
)

func (s *server) wireTrust(context.Context) error {
	s.trust = &trust.Store{DB: s.db, Bus: s.bus, Confirm: s.approvals.Confirm, Sessions: s.sessions.All, Locate: s.sessions.ForDir}
	on(s, api.TrustList, rule{}, s.trust.List)
	on(s, api.TrustSet, rule{userOnly: true}, s.trust.Set)
	return nil
}

// envFor returns the environment of what a call starts in its session: the command line's own, or else
// the login shell's, with direnv's in a trusted project.
func (s *server) envFor(ctx context.Context, call api.Call) ([]string, error) {
	if call.Door == api.DoorCLI {
		return append([]string{}, call.Env...), nil
	}
	trust, err := s.trust.Of(ctx, call.Session.Project)
	if err != nil || !trust.Trusted {
		return s.login.Env(), err
	}
	return s.login.ProjectEnv(ctx, call.Session.Dir)
}
