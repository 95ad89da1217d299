// Package terminal drives panes through the real programs, from real terminals.
package terminal

import (
	"crypto/rand"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/term"

	"thole/internal/api"
	"thole/terminal/keeper"
	"thole/terminal/vt"
	"thole/test/harness"
)

func TestMain(m *testing.M) {
	if len(os.Args) == 2 && os.Args[1] == "composer" {
		composer()
		return
	}
	os.Exit(m.Run())
}

// composer reads keys as Codex does: an Enter within 120 ms of other input is a newline.
func composer() {
	if _, err := term.MakeRaw(0); err != nil {
		panic(err)
	}
	fmt.Print("ready\r\n")
	var draft []byte
	var last time.Time
	for key := make([]byte, 1); ; last = time.Now() {
		if _, err := os.Stdin.Read(key); err != nil {
			return
		}
		if key[0] != '\r' || time.Since(last) < 120*time.Millisecond {
			draft = append(draft, key[0])
			continue
		}
		fmt.Printf("submitted %q\r\n", draft)
		draft = nil
	}
}

func project(t *testing.T) *harness.Home {
	t.Parallel()
	h := harness.New(t)
	h.Write("shop/readme", "")
	return h.In("shop")
}

type pane struct {
	*harness.Home
	id string
}

func start(h *harness.Home, argv ...string) pane {
	h.T.Helper()
	return pane{h, h.Thole(append([]string{"new", "--size", "80x24", "--"}, argv...)...)}
}

func script(h *harness.Home, text string) pane { return start(h, "sh", "-c", text) }

// shell starts a shell, and returns once it is at its prompt.
func shell(h *harness.Home, argv ...string) pane {
	p := start(h.With("PS1=ready> "), argv...)
	p.shows("ready>")
	p.becomes(api.PaneIdle)
	return p
}

func (p pane) do(verb string, args ...string) string {
	p.T.Helper()
	return p.Thole(append([]string{verb, p.id}, args...)...)
}

func (p pane) wait(flag, value string) string {
	p.T.Helper()
	r := p.Run("wait", p.id, flag, value, "--timeout", harness.Patience.String())
	if r.Code != 0 {
		p.T.Fatalf("wait %s %q: %s\n%s", flag, value, r.Stderr, p.Run("capture", p.id, "--lines", "40").Stdout)
	}
	return strings.TrimSpace(r.Stdout)
}

func (p pane) shows(pattern string)        { p.T.Helper(); p.wait("--text", pattern) }
func (p pane) becomes(state api.PaneState) { p.T.Helper(); p.wait("--for", string(state)) }
func (p pane) exitCode() string            { p.T.Helper(); return p.wait("--for", "exit") }

func (p pane) info() api.Pane {
	p.T.Helper()
	panes := harness.Decode[[]api.Pane](p.T, p.Thole("list", "--json"))
	i := slices.IndexFunc(panes, func(listed api.Pane) bool { return fmt.Sprint(listed.ID) == p.id })
	if i < 0 {
		p.T.Fatalf("pane %s is not among %+v", p.id, panes)
	}
	return panes[i]
}

func (p pane) is(state api.PaneState) {
	p.T.Helper()
	if got := p.info().State; got != state {
		p.T.Errorf("pane %s is %s, not %s", p.id, got, state)
	}
}

func (p pane) until(what string, holds func(api.Pane) bool) {
	p.T.Helper()
	harness.Until(p.T, what, func() bool { return holds(p.info()) })
}

// A recorder is a pane whose program runs some set-up in raw mode, and then keeps all its input.
type recorder struct {
	pane
	file string
}

func record(h *harness.Home, setup string) recorder {
	file := h.Write("input-"+rand.Text(), "")
	r := recorder{script(h, "stty raw -echo; "+setup+`; printf '\r\nready\r\n'; exec cat >`+file), file}
	r.shows("^ready$")
	return r
}

func (r recorder) got(want string) {
	r.T.Helper()
	harness.Await(r.T, "the program's input", func() error {
		if got := r.Read(r.file); got != want {
			return fmt.Errorf("it is %.200q, not %.200q", got, want)
		}
		return nil
	})
}

// A gate lets a script wait, with `read _ <FILE`, until the test opens it.
type gate struct {
	h    *harness.Home
	file string
}

func newGate(h *harness.Home) gate {
	g := gate{h, h.Path("gate-" + rand.Text())}
	harness.Must(h.T, syscall.Mkfifo(g.file, 0o600))
	return g
}

func (g gate) String() string { return "read _ <" + g.file }
func (g gate) open()          { harness.Must(g.h.T, os.WriteFile(g.file, []byte("\n"), 0o600)) }

// An outer is a terminal that runs `thole attach`. Like a real terminal, it answers queries.
type outer struct {
	t      harness.T
	cmd    *exec.Cmd
	master *os.File
	ended  chan struct{}

	// A test can hold mu to make the terminal stop reading.
	mu       sync.Mutex
	term     *vt.Terminal
	received []byte
}

func (p pane) attach(cols, rows int, flags ...string) *outer {
	p.T.Helper()
	o := open(p.Home, cols, rows, p.Command("thole", append([]string{"attach", p.id}, flags...)...))
	o.until("the first paint", func(t *vt.Terminal) bool { return t.Modes().Focus })
	return o
}

func open(h *harness.Home, cols, rows int, cmd *exec.Cmd) *outer {
	master := harness.OnTerminal(h.T, cmd, cols, rows)
	o := &outer{t: h.T, cmd: cmd, master: master, ended: make(chan struct{}), term: vt.New(cols, rows, 20_000)}
	o.term.SetColors("rgb:1111/1111/1111", "rgb:eeee/eeee/eeee")
	go func() {
		defer close(o.ended)
		for buf := make([]byte, 32<<10); ; {
			n, err := master.Read(buf)
			if err != nil {
				_ = cmd.Wait() // the wait method returns the exit code
				return
			}
			o.mu.Lock()
			_, _ = o.term.Write(buf[:n])
			o.received = append(o.received, buf[:n]...)
			replies, _ := o.term.Drain()
			_, _ = master.Write(replies)
			o.mu.Unlock()
		}
	}()
	h.T.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-o.ended
		master.Close()
	})
	return o
}

func (o *outer) press(keys string) {
	_, err := o.master.WriteString(keys)
	harness.Must(o.t, err)
}

func (o *outer) resize(cols, rows int) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.term.Resize(cols, rows)
	keeper.Resize(int(o.master.Fd()), api.Size{Cols: cols, Rows: rows})
}

func (o *outer) text() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.TrimSpace(string(o.term.AppendLines(nil, 20_000, false)))
}

func (o *outer) until(what string, holds func(*vt.Terminal) bool) {
	o.t.Helper()
	harness.Await(o.t, what, func() error {
		o.mu.Lock()
		defer o.mu.Unlock()
		if !holds(o.term) {
			return fmt.Errorf("the terminal has %+v and shows:\n%s", o.term.Modes(), o.term.AppendScreen(nil, false))
		}
		return nil
	})
}

func (o *outer) shows(part string) {
	o.t.Helper()
	o.until(part, func(t *vt.Terminal) bool { return strings.Contains(string(t.AppendScreen(nil, false)), part) })
}

// mirrors waits until the terminal has the pane's screen, in colour.
func (o *outer) mirrors(p pane) {
	o.t.Helper()
	o.until("the pane's screen", func(t *vt.Terminal) bool {
		return string(t.AppendScreen(nil, true)) == p.Run("capture", p.id, "--screen", "--color").Stdout
	})
}

func (o *outer) wait() int {
	o.t.Helper()
	select {
	case <-o.ended:
	case <-time.After(harness.Patience):
		o.t.Fatalf("attach has not ended; it shows:\n%s", o.text())
	}
	return o.cmd.ProcessState.ExitCode()
}

func numbers(from, to int) string {
	var lines []string
	for n := from; n <= to; n++ {
		lines = append(lines, strconv.Itoa(n))
	}
	return strings.Join(lines, "\n")
}

func equal[V comparable](t harness.T, what string, got, want V) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %.300q, not %.300q", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}
