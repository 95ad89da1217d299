// Package install owns putting Thole into editors and agents, and taking it out again. It runs as
// `tholed install`, in the environment of the user who asked, or for an editor in the daemon.
package install

import (
	"context"
	"io"
	"os"
	"strings"

	"thole/internal/api"
	"thole/internal/home"
	"thole/internal/shellenv"
	"thole/session/agent"
)

// A Setup is what a target has to work with.
type Setup struct {
	// Thole is the absolute path of the thole program.
	Thole   string
	Home    home.Home
	Folders home.Folders
	// Env is the user's environment, which says where the agents and their settings are.
	Env []string
	// Vetted are the tools that an agent need not ask about.
	Vetted []string
	// Out takes what the user should read.
	Out io.Writer
}

// NewSetup names thole by its place on the PATH, if it has one: a package manager keeps that link and
// moves the file at each upgrade.
func NewSetup(thole string, h home.Home, folders home.Folders, env, vetted []string) Setup {
	if onPath, err := shellenv.LookPath(env, "thole"); err == nil {
		ours, _ := os.Stat(thole) // Without both, they are not the same.
		if theirs, _ := os.Stat(onPath); os.SameFile(ours, theirs) {
			thole = onPath
		}
	}
	return Setup{Thole: thole, Home: h, Folders: folders, Env: env, Vetted: vetted, Out: io.Discard}
}

// A target is one editor or agent.
type target struct {
	name               string
	install, uninstall func(context.Context, Setup) error
}

func targets() []target {
	var all []target
	for _, a := range agent.All() {
		both := func(remove bool) func(context.Context, Setup) error {
			return func(ctx context.Context, s Setup) error {
				return Agent(ctx, s, api.AgentInstallParams{Agent: a.ID, Remove: remove})
			}
		}
		all = append(all, target{a.ID, both(false), both(true)})
	}
	return append(all, target{"nvim", installNvim, uninstallNvim}, target{"vscode", installVSCode, uninstallVSCode})
}

// Install puts Thole into the named editor or agent. Doing so twice is harmless.
func Install(ctx context.Context, s Setup, name string) error {
	t, err := find(name)
	if err != nil {
		return err
	}
	return t.install(ctx, s)
}

// Uninstall takes out what [Install] put in.
func Uninstall(ctx context.Context, s Setup, name string) error {
	t, err := find(name)
	if err != nil {
		return err
	}
	return t.uninstall(ctx, s)
}

func find(name string) (target, error) {
	var names []string
	for _, t := range targets() {
		if t.name == name {
			return t, nil
		}
		names = append(names, t.name)
	}
	return target{}, api.Errorf(api.CodeUsage, "there is no target %q; use one of: %s", name, strings.Join(names, ", "))
}
