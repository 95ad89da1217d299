package main

import (
	"context"
	"os/signal"

	"thole/internal/api"
	"thole/internal/home"
	"thole/session/agent/codex"
	"thole/session/agent/gemini"
)

// runHelper runs one of the programs that stand between an agent and the daemon.
func runHelper(ctx context.Context, h home.Home, name string, args []string) error {
	switch {
	case name == codex.LaunchHelper && len(args) > 0:
		return codex.Launch(ctx, h, args)
	case name == codex.ServeHelper:
		return codex.Serve(ctx, args)
	case name == gemini.LinkHelper:
		signal.Reset() // It has nothing to clean up, and may be blocked on its input.
		return gemini.RunLink(ctx)
	}
	return api.Errorf(api.CodeUsage, "there is no helper %q", name)
}
