// Package install owns putting Thole into editors and agents, and taking it out again. It runs as
// `tholed install`, in the environment of the user who asked.
package install

import (
	"context"
	"io"
	"strings"

	"thole/internal/api"
	"thole/internal/home"
)

// A Setup is what a target has to work with.
type Setup struct {
	// Thole is the absolute path of the thole program.
	Thole   string
	Home    home.Home
	Folders home.Folders
	// Out takes what the user should read.
	Out io.Writer
}

// A target is one editor or agent.
type target struct {
	name               string
	install, uninstall func(context.Context, Setup) error
}

func targets() []target {
	return []target{
		{"nvim", installNvim, uninstallNvim},
		{"vscode", installVSCode, uninstallVSCode},
	}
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
