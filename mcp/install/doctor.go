package install

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"thole/browser/chromium"
	"thole/extensions/nvim"
	"thole/internal/api"
	"thole/internal/client"
	"thole/internal/config"
	"thole/internal/home"
	"thole/internal/shellenv"
	"thole/internal/text"
	"thole/session/agent"
)

// A Verdict says how a part of the set-up stands.
type Verdict string

// The verdicts. A note is about something that the user may not want or need.
const (
	OK    Verdict = "ok"
	Note  Verdict = "note"
	Fault Verdict = "fault"
)

// A Finding is one line of `thole doctor`. Unless all is well, its detail ends with what to do.
type Finding struct {
	Subject string  `json:"subject"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
}

func (v Verdict) because(format string, args ...any) Finding {
	return Finding{Verdict: v, Detail: strings.Join(strings.Fields(fmt.Sprintf(format, args...)), " ")}
}

// Diagnose checks all that Thole works with. It starts the daemon, and changes nothing else.
func Diagnose(ctx context.Context, s Setup) []Finding {
	settings, broken := config.Load(s.Folders.ConfigFile())
	// The daemon finds programs as the login shell does, which this terminal may not.
	login := shellenv.New(ctx, slog.New(slog.DiscardHandler), settings.Shell, s.Home.DesktopEnv())
	type check struct {
		subject string
		run     func() Finding
	}
	checks := []check{
		{"settings", func() Finding {
			if broken != nil {
				return Fault.because("%v", broken)
			}
			return OK.because("%s", s.Folders.ConfigFile())
		}},
		{"daemon", func() Finding { return diagnoseDaemon(ctx, s) }},
		{"git", func() Finding { return diagnoseVersion(ctx, slices.Concat(s.Env, login.Env()), "git", 2, 38) }},
		{"browser", func() Finding { return diagnoseBrowser(ctx, settings.Browser.Program, login.Env()) }},
		{"Neovim", func() Finding { return diagnoseNvim(ctx, s) }},
		{"VS Code", func() Finding { return diagnoseVSCode(ctx) }},
	}
	for _, a := range agent.All() {
		checks = append(checks, check{a.Name, func() Finding { return seat{s, a}.diagnose(ctx, login.Env()) }})
	}
	findings := make([]Finding, len(checks))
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

func diagnoseDaemon(ctx context.Context, s Setup) Finding {
	conn, err := client.Dialer{Home: s.Home, Dir: "/"}.DialOrStart(ctx, api.ConnControl)
	var status api.Status
	if err == nil {
		defer conn.Close()
		status, err = client.Call(ctx, conn, api.DaemonStatus, api.None{})
	}
	switch {
	case err != nil:
		return Fault.because("%v. Its log is %s, and `tholed` runs it in the foreground", err, s.Folders.LogFile())
	case status.Version != api.Version:
		return Fault.because("it is version %s, and this is %s; run `thole daemon restart`", status.Version, api.Version)
	}
	return OK.because("version %s, process %d, with %s and %s", status.Version, status.PID,
		text.Count(status.Panes, "pane"), text.Count(status.Windows, "editor window"))
}

// diagnoseVersion checks that a program runs, and is no older than major.minor.
func diagnoseVersion(ctx context.Context, env []string, program string, major, minor int) Finding {
	out, err := output(ctx, env, program, "--version")
	if err != nil {
		return Fault.because("%v; install it, or put it on the login shell's PATH", err)
	}
	// A script that launches the program may have had its say first.
	first := regexp.MustCompile(`.*\d\.\d.*`).FindString(out)
	var version []int
	for _, number := range regexp.MustCompile(`\d+`).FindAllString(first, 2) {
		n, _ := strconv.Atoi(number) // One that is too long is as good as none.
		version = append(version, n)
	}
	if slices.Compare(version, []int{major, minor}) < 0 {
		return Fault.because("%s is too old; install %d.%d or later", first, major, minor)
	}
	return OK.because("%s", first)
}

func diagnoseBrowser(ctx context.Context, program string, env []string) Finding {
	path, err := chromium.Find(program, home.Getenv(env, "PATH"))
	switch {
	case err == nil:
		return diagnoseVersion(ctx, env, path, 0, 0)
	case program != "":
		return Fault.because("%q cannot be run; correct program under [browser] in config.toml", program)
	}
	return Note.because("none was found; for the browser tools, install Chrome, Chromium, Edge or Brave")
}

func diagnoseNvim(ctx context.Context, s Setup) Finding {
	if _, err := shellenv.LookPath(s.Env, "nvim"); err != nil {
		return Note.because("not found")
	}
	found := diagnoseVersion(ctx, s.Env, "nvim", 0, 11)
	plugin, _, err := nvimPaths()
	if _, missing := os.Stat(plugin); err != nil || missing != nil {
		return Note.because("%s. Unless a plugin manager has the plugin, run `thole install nvim`", found.Detail)
	}
	stale := fs.WalkDir(nvim.Plugin, ".", func(path string, _ fs.DirEntry, err error) error {
		want, _ := nvim.Plugin.ReadFile(path) // A folder has no content on either side.
		if got, _ := os.ReadFile(filepath.Join(plugin, path)); !bytes.Equal(got, want) {
			return fs.ErrInvalid
		}
		return err
	})
	if stale != nil {
		return Fault.because("the plugin is not this version's; run `thole install nvim`")
	}
	return found
}

func diagnoseVSCode(ctx context.Context) Finding {
	var with, without []string
	for _, e := range codeEditors() {
		listed, err := output(ctx, os.Environ(), e.program, "--list-extensions", "--show-versions")
		switch {
		case err != nil:
			return Fault.because("%v; mend or remove %s", err, e.name)
		case slices.Contains(strings.Fields(listed), extensionID+"@"+api.Version):
			with = append(with, e.name)
		case strings.Contains(listed, extensionID+"@"):
			return Fault.because("the extension in %s is not this version's; run `thole install vscode`", e.name)
		default:
			without = append(without, e.name)
		}
	}
	switch {
	case without != nil:
		return Note.because("no extension in %s; run `thole install vscode`", strings.Join(without, ", "))
	case with == nil:
		return Note.because("not found")
	}
	return OK.because("the extension is in %s", strings.Join(with, ", "))
}

func (s seat) diagnose(ctx context.Context, login []string) Finding {
	r, again := s.recipe(), "run `thole install "+s.ID+"`"
	if s.find(r) != nil {
		return Note.because("not found")
	}
	var missing []string
	for i, edits := range [][]edit{r.mcp, r.hooks} {
		part := []string{"MCP server", "hooks"}[i]
		switch outdated, err := plan(edits, true); {
		case err != nil:
			return Fault.because("%v", err)
		case !has(edits):
			missing = append(missing, part)
		case len(outdated) > 0:
			return Fault.because("Thole's entry in %s is out of date; %s", outdated[0].path, again)
		}
	}
	var checkErr error
	if has(r.mcp) {
		checkErr = r.check(ctx)
	}
	if isNotConnected(checkErr) {
		return Fault.because("the MCP server does not connect (%v); %s", checkErr, again)
	}
	_, elsewhere := s.Find(login)
	switch {
	case missing != nil:
		return Note.because("Thole has no %s in it; %s", strings.Join(missing, " and no "), again)
	case checkErr != nil:
		return Note.because("Thole could not check that the MCP server connects (%v); start %s and look for thole among its servers", checkErr, s.Program)
	case r.hooksRun != nil && !r.hooksRun():
		return Note.because("its hooks are not trusted yet; start it, and trust them when it asks")
	case elsewhere != nil && r.folder == "":
		return Note.because("editors cannot start it; put %s on the PATH in your shell's profile", s.Program)
	}
	return OK.because("the MCP server connects, and the hooks are installed")
}
