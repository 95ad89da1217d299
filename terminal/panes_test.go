package terminal

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"go.uber.org/goleak"

	"thole/internal/api"
	"thole/internal/events"
	"thole/internal/proc"
	"thole/internal/store"
	"thole/terminal/keeper"
	"thole/test/harness"
)

// These tests cover the methods that only other packages call. test/terminal covers the CLI's commands.
func TestMain(m *testing.M) {
	if slices.Equal(os.Args[1:], []string{"keeper"}) {
		if err := keeper.Run(); err != nil {
			panic(err)
		}
		return
	}
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/exec.(*Cmd).Wait")) // a keeper may still be exiting
}

// A fixture is the panes of a daemon that can be restarted.
type fixture struct {
	*Panes
	t       *testing.T
	session api.Session
}

func newFixture(t *testing.T) *fixture {
	dir, err := os.MkdirTemp("/tmp", "th") // short, as the path of a socket has to be
	harness.Must(t, err)
	db, err := store.Open(t.Context(), filepath.Join(dir, "store.db"))
	harness.Must(t, err)
	_, err = db.Exec(`INSERT INTO sessions (id, name, dir, kind, project_dir) VALUES (1, 'shop', ?1, 'folder', ?1)`, dir)
	harness.Must(t, err)
	self, err := os.Executable()
	harness.Must(t, err)
	r := &fixture{t: t, session: api.Session{ID: 1, Name: "shop", Dir: dir}}
	r.Panes, err = Open(t.Context(), Options{
		DB: db, Events: &events.Bus{}, Log: slog.New(slog.DiscardHandler), DataDir: dir, RuntimeDir: dir,
		Daemon: keeper.Command{Path: self, Argv: []string{self, "-test.run=^$"}}, Scrollback: func() int { return 100 },
		LoginEnv: func() []string { return []string{"PATH=" + os.Getenv("PATH")} },
	})
	harness.Must(t, err)
	t.Cleanup(func() {
		harness.Must(t, errors.Join(r.KillSession(context.Background(), 0), r.Close(), db.Close(), os.RemoveAll(dir)))
	})
	return r
}

func (r *fixture) start(spec Spec, script string) Pane {
	spec.Session, spec.Argv = r.session, []string{"sh", "-c", script}
	p, err := r.Start(r.t.Context(), spec)
	harness.Must(r.t, err)
	return p
}

func (r *fixture) reopen() {
	var err error
	r.Panes, err = Open(r.t.Context(), r.opts)
	harness.Must(r.t, err)
}

func (r *fixture) shows(p Pane, pattern string) {
	ctx, cancel := context.WithTimeout(r.t.Context(), harness.Patience)
	defer cancel()
	_, err := r.WaitFor(ctx, api.WaitParams{PaneTarget: api.PaneTarget{Pane: p.ID}, Text: pattern})
	harness.Must(r.t, err)
}

func TestATapGetsEveryByteOnceAcrossARestart(t *testing.T) {
	r := newFixture(t)
	var output strings.Builder
	starter := api.Caller{Agent: "Codex", Conversation: "c1", Via: api.ViaMCP}
	p := r.start(Spec{Label: "run 7", Starter: starter, Output: &output},
		`stty -echo -opost; echo first; read _; printf '\033[6n'; head -c 3000000 /dev/zero | tr '\0' x; exit 3`)
	r.shows(p, "first")
	harness.Must(t, r.Type(api.Caller{}, p.ID, []byte("\n")))
	harness.Must(t, r.Close())

	r.reopen()
	found, ok := r.ByRoot(p.PID)
	if !ok || found.Label != "run 7" || found.Starter.Agent != "Codex" || found.Starter.Conversation != "c1" {
		t.Fatalf("after the restart the pane is %+v", found)
	}
	harness.Must(t, r.Tap(p.ID, &output))
	r.Resume()
	code, err := r.Wait(t.Context(), p.ID)
	if want := "first\n" + strings.Repeat("x", 3_000_000); code != 3 || err != nil || output.String() != want {
		t.Errorf("exit code %d, %v; the tap got %d bytes of %d", code, err, output.Len(), len(want))
	}
}

func TestStdioReplacesTheStreamsButNotTheTerminal(t *testing.T) {
	r := newFixture(t)
	var files []*os.File
	for _, name := range []string{"in", "out", "err"} {
		f, err := os.Create(filepath.Join(r.session.Dir, name))
		harness.Must(t, err)
		defer f.Close()
		files = append(files, f)
	}
	harness.Must(t, os.WriteFile(files[0].Name(), []byte("piped"), 0o600))
	p := r.start(Spec{Stdio: files}, `cat; printf oops >&2; echo asked >/dev/tty`)
	_, err := r.Wait(t.Context(), p.ID)
	harness.Must(t, err)
	r.shows(p, `\Aasked\n\z`)
	for i, want := range []string{"piped", "oops"} {
		if got, err := os.ReadFile(files[1+i].Name()); err != nil || string(got) != want {
			t.Errorf("stream %d has %q, %v", 1+i, got, err)
		}
	}
}

func TestPanesThatARebootCutShortAreHandedOverOnce(t *testing.T) {
	r := newFixture(t)
	killed, cut := r.start(Spec{}, "cat"), r.start(Spec{Kind: api.PaneAgent, Label: "claude"}, "cat")
	harness.Must(t, r.Kill(t.Context(), killed.ID))
	root, err := proc.Get(cut.PID)
	harness.Must(t, errors.Join(err, r.Close()))
	harness.Must(t, proc.Signal(root.Parent, syscall.SIGKILL))
	harness.Until(t, "the pane to be hung up on", func() bool { return !proc.Alive(cut.PID) && !proc.Alive(root.Parent) })

	r.reopen()
	for _, want := range []int{1, 0} {
		lost, err := r.TakeLost(t.Context(), r.session.ID)
		if err != nil || len(lost) != want || want == 1 && (lost[0].Label != "claude" || !slices.Equal(lost[0].Argv, cut.Argv)) {
			t.Errorf("TakeLost() = %+v, %v", lost, err)
		}
	}
}

func TestEndingASessionReachesWhatAnEndedPaneLeftBehind(t *testing.T) {
	r := newFixture(t)
	p := r.start(Spec{}, `trap '' HUP; setsid sleep 600 &`)
	_, err := r.Wait(t.Context(), p.ID)
	harness.Must(t, errors.Join(err, r.Close()))
	left, err := p.Tree.PIDs()
	if err != nil || len(left) != 1 {
		t.Fatalf("the pane left %v, %v", left, err)
	}
	r.reopen()
	harness.Must(t, r.KillSession(t.Context(), r.session.ID))
	if proc.Alive(left[0]) {
		t.Error("the process outlived its session")
	}
}

func TestNoPaneStartsWhileTheDaemonStops(t *testing.T) {
	r := newFixture(t)
	exists := func(name string) func() bool {
		return func() bool {
			_, err := os.Stat(filepath.Join(r.session.Dir, name))
			return err == nil
		}
	}
	r.start(Spec{}, `trap 'touch ending' HUP TERM; touch ready; until [ -e done ]; do sleep 0.05; done`)
	harness.Until(t, "the pane's trap", exists("ready"))
	if err := r.PrepareStop(t.Context(), false); err == nil {
		t.Fatal("a live pane did not hold up the stop")
	}
	r.start(Spec{}, "cat") // A stop that was refused changes nothing.

	stopped := make(chan error)
	go func() { stopped <- r.PrepareStop(t.Context(), true) }()
	harness.Until(t, "the kill to begin", exists("ending"))
	if _, err := r.Start(t.Context(), Spec{Session: r.session, Argv: []string{"cat"}}); !errors.Is(err, errClosing) {
		t.Errorf("starting a pane gave %v", err)
	}
	harness.Must(t, errors.Join(os.WriteFile(filepath.Join(r.session.Dir, "done"), nil, 0o600), <-stopped))
	if live := r.Live(0); len(live) > 0 {
		t.Errorf("these panes would outlive the daemon: %v", live)
	}
}
