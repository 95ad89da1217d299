package server

import (
	"os"

	"thole/internal/home"
)

// gitEnv returns the login shell's environment, so that git has the user's settings, ignore files,
// filters and helpers whoever started the daemon. The daemon's own values fill what a profile leaves out.
func (s *server) gitEnv() []string {
	env := append(home.Inherit("XDG_CONFIG_HOME"), s.login.Env()...)
	return append(env, "PATH="+home.Getenv(env, "PATH")+":"+os.Getenv("PATH"))
}
