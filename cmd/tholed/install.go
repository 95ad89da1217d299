package main

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"thole/editor/extension"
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
	// If a daemon is running, it has already checked the caller. None is started just for that check.
	env := agent.WithoutEditorMarker(api.Caller{PID: os.Getpid(), Env: os.Environ()})
	if a, marker, ok := agent.InEnv(env); ok {
		return fmt.Errorf("only the user may %s, and this call is from %s: %s is set in its environment. "+
			"Ask the user to do it, from the editor's command palette or a terminal of their own", verb, a.Name, marker)
	}
	setup, err := setupHere(h)
	if err != nil {
		return err
	}
	target, remove := args[0], verb == "uninstall"
	switch {
	case target == "nvim" && remove:
		return extension.UninstallNvim(os.Stdout)
	case target == "nvim":
		return extension.InstallNvim(setup.Thole, os.Stdout)
	case target == "vscode" && remove:
		return extension.UninstallVSCode(ctx, os.Stdout)
	case target == "vscode":
		return extension.InstallVSCode(ctx, setup.Thole, os.Stdout)
	}
	var agents []string
	for _, a := range agent.All() {
		agents = append(agents, a.ID)
	}
	if !slices.Contains(agents, target) {
		return api.Errorf(api.CodeUsage, "there is no target %q; use one of: %s, nvim, vscode", target, strings.Join(agents, ", "))
	}
	return install.Agent(ctx, setup, api.AgentInstallParams{Agent: target, Remove: remove})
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
