// Package remote links a home to others through the system's ssh and a real sshd on loopback.
package remote

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"

	"thole/internal/api"
	"thole/terminal/vt"
	"thole/test/harness"
)

// linked returns a laptop, a host called box, and the project shop on that host, with its session open.
func linked(t *testing.T) (laptop *harness.Home, box *harness.Host, shop *harness.Home) {
	t.Parallel()
	laptop = harness.New(t)
	box = laptop.AddHost("box")
	shop = box.Repo("shop", map[string]string{"readme": "The shop.\n", "Makefile": "greet:\n\t@echo hello from $$HOME\n"})
	shop.Thole("session", "info")
	return laptop, box, shop
}

// window opens an editor on a project of the laptop's own.
func window(box *harness.Host) *harness.Window {
	w := box.Local.Repo("notes", nil).Window()
	box.AwaitWindow()
	return w
}

func equal(t harness.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s is %+v, not %+v", what, got, want)
	}
}

// awaitLast waits until holds is true of the latest notification of a kind, and returns that notification.
func awaitLast[V any](t harness.T, w *harness.Window, method, what string, holds func(V) bool) (last V) {
	t.Helper()
	harness.Await(t, what, func() error {
		if heard := w.Heard(method); len(heard) > 0 {
			last = harness.Decode[V](t, heard[len(heard)-1])
			if holds(last) {
				return nil
			}
		}
		return fmt.Errorf("the last %s is %+v", method, last)
	})
	return last
}

func awaitOverview(t harness.T, w *harness.Window, what string, holds func(api.Overview) bool) api.Overview {
	t.Helper()
	return awaitLast(t, w, "thole/overview", what, holds)
}

// sessionsOn names the sessions that an overview has under a host.
func sessionsOn(o api.Overview, host string) string {
	var names []string
	for _, project := range o.Projects {
		for _, s := range project.Sessions {
			if project.Host == host && s.Host == host {
				names = append(names, s.Name)
			}
		}
	}
	return strings.Join(names, " ")
}

func awaitEvent(t harness.T, w *harness.Window, parts ...string) {
	t.Helper()
	harness.Await(t, fmt.Sprint("an event with ", parts), func() error {
	events:
		for _, event := range w.Heard("thole/event") {
			for _, part := range parts {
				if !strings.Contains(event, part) {
					continue events
				}
			}
			return nil
		}
		return fmt.Errorf("the events are %s", w.Heard("thole/event"))
	})
}

// A terminal runs `thole`.
type terminal struct {
	t      harness.T
	pid    int
	master *os.File
	// code gets the exit code.
	code chan int

	mu     sync.Mutex
	screen *vt.Terminal
}

func attach(h *harness.Home, pane string) *terminal { return onTerminal(h, "attach", pane) }

func onTerminal(h *harness.Home, args ...string) *terminal {
	cmd := h.Command("thole", args...)
	master := harness.OnTerminal(h.T, cmd, 100, 20)
	term := &terminal{t: h.T, pid: cmd.Process.Pid, master: master, code: make(chan int, 1), screen: vt.New(100, 20, 1000)}
	go func() {
		for buf := make([]byte, 32<<10); ; {
			n, err := master.Read(buf)
			if err != nil {
				_ = cmd.Wait()
				term.code <- cmd.ProcessState.ExitCode()
				return
			}
			term.mu.Lock()
			_, _ = term.screen.Write(buf[:n])
			term.mu.Unlock()
		}
	}()
	h.T.Cleanup(func() {
		_ = cmd.Process.Kill()
		master.Close()
	})
	return term
}

func (term *terminal) press(keys string) {
	_, err := term.master.WriteString(keys)
	harness.Must(term.t, err)
}

// shows waits until the terminal's text contains part, and returns the text.
func (term *terminal) shows(part string) (text string) {
	term.t.Helper()
	harness.Await(term.t, part, func() error {
		term.mu.Lock()
		defer term.mu.Unlock()
		text = string(term.screen.AppendLines(nil, 1000, false))
		if !strings.Contains(text, part) {
			return fmt.Errorf("the terminal shows:\n%s", text)
		}
		return nil
	})
	return text
}

func (term *terminal) exitCode() int {
	harness.Until(term.t, "attach to end", func() bool { return len(term.code) > 0 })
	return <-term.code
}
