package main

import (
	"context"
	"fmt"
	"os"

	"thole/internal/api"
	"thole/internal/home"
	"thole/mcp"
	"thole/mcp/install"
	"thole/session/agent"
)

// setUp is `thole install` and `thole uninstall`, in the caller's environment.
func setUp(ctx context.Context, h home.Home, verb string, args []string) error {
	if len(args) != 1 {
		return api.Errorf(api.CodeUsage, "%s takes one target", verb)
	}
	// The daemon has had its say if it runs, but it is not started just for this.
	if a, marker, ok := agent.InEnv(os.Environ()); ok {
		return fmt.Errorf("only the user may %s, and this call is from %s: %s is set in its environment. "+
			"Ask the user to do it, from the editor's command palette or a terminal of their own", verb, a.Name, marker)
	}
	setup, err := setupHere(h)
	if err != nil {
		return err
	}
	if verb == "uninstall" {
		return install.Uninstall(ctx, setup, args[0])
	}
	return install.Install(ctx, setup, args[0])
}

func setupHere(h home.Home) (install.Setup, error) {
	thole, err := home.Beside("thole")
	if err != nil {
		return install.Setup{}, err
	}
	folders, err := h.Folders()
	setup := install.NewSetup(thole, h, folders, os.Environ(), mcp.Vetted())
	setup.Out = os.Stdout
	return setup, err
}
