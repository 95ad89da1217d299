package server

import (
	"context"
	"os"

	"thole/internal/api"
	"thole/internal/environ"
)

// envFor returns the environment for a program that is started in a session. A command-line caller passes on
// its own environment. Any other caller gets the login shell's, with direnv's changes if the project is trusted.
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

// gitEnv returns the login shell's environment, so that git has the user's settings, ignore files, filters
// and helpers no matter who started the daemon. The daemon's own values fill in what the profile leaves out.
func (s *server) gitEnv() []string {
	env := append(environ.Inherit("XDG_CONFIG_HOME"), s.login.Env()...)
	return append(env, "PATH="+environ.Get(env, "PATH")+":"+os.Getenv("PATH"))
}
