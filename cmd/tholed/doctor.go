package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"

	"thole/browser/chromium"
	"thole/editor/extension"
	"thole/internal/api"
	"thole/internal/client"
	"thole/internal/config"
	"thole/internal/environ"
	"thole/internal/health"
	"thole/internal/home"
	"thole/internal/shellenv"
	"thole/internal/text"
	"thole/mcp/install"
	"thole/session/agent"
	"thole/session/language"
)

// doctor is `thole doctor`, in the caller's environment. It fails if any finding is a fault.
func doctor(ctx context.Context, h home.Home, args []string) error {
	setup, err := setupHere(h)
	if err != nil {
		return err
	}
	findings, faults := diagnose(ctx, setup), 0
	asJSON := slices.Contains(args, "--json")
	for _, f := range findings {
		if f.Verdict == health.Fault {
			faults++
		}
		if !asJSON {
			fmt.Printf("%-5s  %-11s  %s\n", f.Verdict, f.Subject, text.Line(f.Detail))
		}
	}
	if asJSON {
		err = json.NewEncoder(os.Stdout).Encode(findings)
	}
	if faults > 0 {
		return fmt.Errorf("found %s", text.Count(faults, "fault"))
	}
	return err
}

// diagnose checks everything that Thole works with. It starts the daemon, and changes nothing else.
func diagnose(ctx context.Context, s install.Setup) []health.Finding {
	settings, broken := config.Load(s.Folders.ConfigFile())
	// The daemon finds programs on the login shell's PATH, which may differ from this terminal's.
	login := shellenv.New(ctx, slog.New(slog.DiscardHandler), settings.Shell, environ.Desktop(s.Home.Root))
	own := environ.Settings()
	type check struct {
		subject string
		run     func() health.Finding
	}
	checks := []check{
		{"settings", func() health.Finding {
			if broken != nil {
				return health.Fault.Because("%v", broken)
			}
			return health.OK.Because("%s", s.Folders.ConfigFile())
		}},
		{"daemon", func() health.Finding { return diagnoseDaemon(ctx, s) }},
		{"git", func() health.Finding {
			return health.CheckVersion(ctx, slices.Concat(s.Env, login.Env()), "git", 2, 38)
		}},
		{"browser", func() health.Finding { return diagnoseBrowser(ctx, settings.Browser.Program, login.Env()) }},
		{"languages", func() health.Finding {
			dir, _ := os.Getwd() // Without one, only the PATH is searched.
			return language.Diagnose(ctx, settings, login.Env(), dir)
		}},
		{"login shell", func() health.Finding { return diagnoseLoginShell(login) }},
		{"limits", func() health.Finding { return diagnoseLimits(ctx, s.Home, own) }},
		{"Neovim", func() health.Finding { return extension.DiagnoseNvim(ctx) }},
		{"VS Code", func() health.Finding { return extension.DiagnoseVSCode(ctx) }},
	}
	for _, a := range agent.All() {
		checks = append(checks, check{a.Name, func() health.Finding { return install.Diagnose(ctx, s, a, login.Env()) }})
	}
	findings := make([]health.Finding, len(checks))
	var all sync.WaitGroup
	for i, c := range checks {
		all.Go(func() {
			findings[i] = c.run()
			findings[i].Subject = c.subject
		})
	}
	all.Wait()
	return findings
}

// daemonStatus asks the daemon for its status, and first starts one if there is none.
func daemonStatus(ctx context.Context, h home.Home) (api.Status, error) {
	conn, err := client.Dialer{Home: h, Dir: "/", Urgent: true}.DialOrStart(ctx, api.ConnControl)
	if err != nil {
		return api.Status{}, err
	}
	defer conn.Close()
	return client.Call(ctx, conn, api.DaemonStatus, api.None{})
}

func diagnoseDaemon(ctx context.Context, s install.Setup) health.Finding {
	status, err := daemonStatus(ctx, s.Home)
	switch {
	case err != nil:
		return health.Fault.Because("%v. Its log is %s, and `tholed` runs it in the foreground", err, s.Folders.LogFile())
	case status.Version != api.Version:
		return health.Fault.Because("it is version %s, and this is %s; run `thole daemon restart`", status.Version, api.Version)
	case len(status.Faults) > 0:
		return health.Fault.Because("%s", strings.Join(slices.Concat(status.Notes, status.Faults), "; "))
	}
	if len(status.Notes) > 0 {
		return health.Note.Because("%s", strings.Join(status.Notes, "; "))
	}
	return health.OK.Because("version %s, process %d, with %s and %s", status.Version, status.PID,
		text.Count(status.Panes, "pane"), text.Count(status.Windows, "editor window"))
}

func diagnoseBrowser(ctx context.Context, program string, env []string) health.Finding {
	const avoidSnap = "install Chrome, Edge or Brave from its maker's own package"
	path, err := chromium.Find(program, environ.Get(env, "PATH"))
	switch {
	case errors.Is(err, chromium.ErrOnlySnap):
		return health.Note.Because("%v; for the browser tools, %s", chromium.ErrOnlySnap, avoidSnap)
	case err == nil && chromium.IsSnap(path):
		return health.Note.Because("%s %s; for downloads, uploads and file: pages, %s", path, chromium.SnapLimit, avoidSnap)
	case err == nil:
		return health.CheckVersion(ctx, env, path, 0, 0)
	case program != "":
		return health.Fault.Because("%q cannot be run; correct program under [browser] in config.toml", program)
	}
	return health.Note.Because("none was found; for the browser tools, install Chrome, Chromium, Edge or Brave (not as a snap)")
}
