// Package install adds Thole's MCP server and hooks to an agent's settings, removes them, and checks them.
// It runs as `tholed install` in the user's own environment, or in the daemon when an editor asks.
package install

import (
	"io"
	"os"

	"thole/internal/home"
	"thole/internal/shellenv"
)

// A Setup is what an installation needs to know.
type Setup struct {
	// Thole is the absolute path of the thole program.
	Thole   string
	Home    home.Home
	Folders home.Folders
	// Env is the user's environment, which says where the agents and their settings are.
	Env []string
	// Vetted are the tools that an agent need not ask about.
	Vetted []string
	// Out receives the messages for the user.
	Out io.Writer
}

// NewSetup returns a Setup. If the thole on the PATH is the same program, it uses that path, because a package
// manager keeps the link on the PATH but moves the real file at each upgrade.
func NewSetup(thole string, h home.Home, folders home.Folders, env, vetted []string) Setup {
	if onPath, err := shellenv.LookPath(env, "thole"); err == nil {
		ours, _ := os.Stat(thole) // SameFile is false if either is missing.
		if theirs, _ := os.Stat(onPath); os.SameFile(ours, theirs) {
			thole = onPath
		}
	}
	return Setup{Thole: thole, Home: h, Folders: folders, Env: env, Vetted: vetted, Out: io.Discard}
}
