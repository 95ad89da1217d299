// Tholed is Thole's daemon. The thole command starts it on demand, and hands it the commands whose
// code would make thole itself too large.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"thole/internal/api"
	"thole/internal/home"
	"thole/internal/project"
	"thole/internal/text"
	"thole/session/deps"
	"thole/terminal/keeper"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "tholed:", text.Lines(err.Error()))
		os.Exit(int(api.CodeOf(err)))
	}
}

func run(args []string) error {
	if len(args) == 1 && args[0] == "keeper" {
		// Initialising the daemon's packages leaves garbage behind. The keeper allocates too little to trigger a
		// collection, so force one.
		go debug.FreeOSMemory()
		return keeper.Run()
	}
	if len(args) == 5 && args[0] == deps.Verb {
		if !deps.Clone(context.Background(), os.Stdout, project.PackageManager(args[1]), args[2], args[3], args[4]) {
			os.Exit(1)
		}
		return nil
	}
	// The daemon's parent may have set these signals to be ignored. Handling them also stops child processes from
	// inheriting that setting.
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	h, err := home.Find()
	if err != nil {
		return err
	}
	switch {
	case len(args) == 0:
		return serve(ctx, h, false)
	case args[0] == "--detach":
		return serve(ctx, h, true)
	case args[0] == api.HelperVerb && len(args) > 1:
		return runHelper(ctx, h, args[1], args[2:])
	case args[0] == api.DashboardVerb:
		return showDashboard(ctx)
	case args[0] == "doctor":
		return doctor(ctx, h, args[1:])
	case args[0] == "install" || args[0] == "uninstall":
		return setUp(ctx, h, args[0], args[1:])
	}
	return api.Errorf(api.CodeUsage, "run it with no arguments to keep it in the foreground; for all else, see `thole --help`")
}
