package server

import (
	"context"
	"errors"
	"fmt"

	"thole/internal/api"
	"thole/internal/git"
	"thole/internal/identity"
	"thole/session/trust"
)

func (s *server) wireTrust(ctx context.Context) error {
	for _, table := range []string{"trust", "consent"} {
		if err := identity.BindProjects(ctx, s.db, table); err != nil {
			return err
		}
	}
	s.trust = &trust.Store{DB: s.db, Bus: s.bus, Confirm: s.approvals.Confirm, Sessions: s.sessions.All, Locate: s.sessions.ForDir}
	git.UseTrust(s.trust.Holds)
	on(s, api.TrustList, rule{}, func(ctx context.Context, call api.Call, p api.None) ([]api.Trust, error) {
		s.sessions.VerifyAll(ctx)
		return s.trust.List(ctx, call, p)
	})
	on(s, api.TrustSteps, rule{userOnly: true}, s.trust.Steps)
	on(s, api.TrustSet, rule{userOnly: true}, func(ctx context.Context, call api.Call, p api.TrustParams) (api.Trust, error) {
		s.sessions.VerifyAll(ctx)
		return s.trust.Set(ctx, call, p)
	})
	return nil
}

// trustedSession returns a session whose project is trusted, and whose folder is still its own.
func (s *server) trustedSession(ctx context.Context, id api.SessionID) (api.Session, error) {
	current, err := s.sessions.Unchanged(id)
	if err != nil {
		return current, err
	}
	return current, s.trust.Require(ctx, current.Project)
}

// requireConsent waits until an agent's call may use a scope. It says why, if the user is asked again.
func (s *server) requireConsent(ctx context.Context, call api.Call, scope api.Scope, detail string) error {
	lapsed, err := s.approvals.Lapsed(ctx, call.Session.Project, scope)
	if err != nil {
		return err
	}
	note := ""
	if lapsed != "" {
		note = " (" + lapsed + ")"
	}
	if err := s.approvals.Require(ctx, call, scope, detail+note); err != nil {
		return fmt.Errorf("%w%s", err, note)
	}
	return nil
}

// recheck fails a call whose session's folder was moved or replaced while it waited for the user.
func (s *server) recheck(ctx context.Context, asked api.Session) error {
	now, err := s.sessions.Verify(ctx, asked)
	if err == nil && (now.Dir != asked.Dir || now.Project != asked.Project) {
		err = errors.New("the session's folder was moved or replaced while this call waited for the user, so nothing was done")
	}
	return err
}

// envFor returns the environment of what a call starts in its session: the command line's own, or else
// the login shell's, with direnv's in a trusted project.
func (s *server) envFor(ctx context.Context, starter api.Caller, session api.Session) ([]string, error) {
	if starter.Via == api.ViaCLI {
		return append([]string{}, starter.Env...), nil
	}
	trust, err := s.trust.Of(ctx, session.Project)
	if err != nil || !trust.Trusted {
		return s.login.Env(), err
	}
	return s.login.ProjectEnv(ctx, session.Dir)
}
