package server

import (
	"context"
	"os"
	"syscall"

	"thole/internal/api"
	"thole/internal/environ"
	"thole/internal/shellenv"
	"thole/session/agent"
)

// shedStarter lifts the soft limits that the daemon inherited from the program that started it. It then
// records the umask, nice value and limits that remain.
func (s *server) shedStarter(ctx context.Context) {
	if err := environ.LiftSoftLimits(); err != nil {
		s.Log.Warn("lifting the soft limits", "error", err)
	}
	s.inherited = environ.Settings()
	s.userSettings = shellenv.NewSettings(ctx, s.inherited)
	useUmask(s.inherited.Umask)
}

// useUmask sets the daemon's own umask, which also governs git's checkouts and the browser's downloads. It never
// masks the owner's permissions, because the daemon must be able to use the files that it creates.
func useUmask(umask int) { syscall.Umask(umask &^ 0o700) }

// refreshFrom updates the user's environment variables and settings from a client that has just connected, if
// that client is the user. It ignores a client in a pane, which has only the values that the pane was started
// with.
func (s *server) refreshFrom(c api.Caller) {
	if !c.IsUser() || c.Pane != 0 || environ.Get(c.Env, "HOME") == "" {
		return
	}
	isEditor := c.Via == api.ViaEditor
	newSettings := c.Settings != nil && s.userSettings.WouldRefresh(*c.Settings, isEditor)
	if !newSettings && !s.login.WouldRefresh(c.Env) || agent.IsBehind(c) {
		return
	}
	if newSettings {
		s.userSettings.Refresh(*c.Settings, isEditor)
		useUmask(c.Settings.Umask)
	}
	s.login.Refresh(c.Env)
	// The daemon itself needs these, for its notifications and its temporary files.
	present := s.login.Desktop()
	for _, name := range []string{"DBUS_SESSION_BUS_ADDRESS", "TMPDIR"} {
		_ = os.Setenv(name, environ.Get(present, name)) // The name is valid, and no value from a client has a NUL.
	}
}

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
// and helpers no matter who started the daemon. If the login shell does not set XDG_CONFIG_HOME, the daemon's
// value is used. The daemon's PATH is appended to the shell's.
func (s *server) gitEnv() []string {
	env := append(environ.Inherit("XDG_CONFIG_HOME"), s.login.Env()...)
	return append(env, "PATH="+environ.Get(env, "PATH")+":"+os.Getenv("PATH"))
}
