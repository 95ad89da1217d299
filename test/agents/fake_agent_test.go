//go:build linux

package agents

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"thole/internal/api"
	"thole/internal/environ"
	"thole/internal/proc"
	"thole/internal/text"
	"thole/test/harness"
)

func equal[V any](t harness.T, got, want V) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// newHome returns a home whose PATH has its own bin folder and the system's, but not the folders where
// people install agents. The login shell gets the variables too.
func newHome(t *testing.T, env ...string) *harness.Home {
	t.Parallel()
	h := harness.New(t)
	for _, program := range []string{"node", "git", "make", "dbus-daemon"} {
		offer(h, program, h.Command(program).Path)
	}
	offer(h, "thole", harness.Bin(t)+"/thole")
	// TMP keeps the notice of Gemini's editor link out of the machine's own /tmp.
	return export(h, append(env, "TMP="+h.Root, "PATH="+h.Root+"/bin:/usr/sbin:/bin")...)
}

// offer puts a program on the home's PATH.
func offer(h *harness.Home, name, path string) {
	harness.Must(h.T, os.MkdirAll(h.Root+"/bin", 0o755))
	harness.Must(h.T, os.Symlink(path, h.Root+"/bin/"+name))
}

func export(h *harness.Home, env ...string) *harness.Home {
	profile := h.Read(h.Root + "/home/.profile")
	for _, entry := range env {
		profile += "export " + text.ShellWord(entry) + "\n"
	}
	h.Write(h.Root+"/home/.profile", profile)
	return h.With(env...)
}

// standIn creates a fake agent with the given name. It prints its directory and arguments, and then
// runs each line that it is sent. The line `hook EVENT CONVERSATION` fires one of its hooks.
func standIn(h *harness.Home, name string) {
	h.Write(h.Root+"/bin/"+name, `#!/bin/sh
hook() { printf '{"session_id":"%s","prompt":"private","message":"private"}' "$2" | thole notify --agent `+name+` --event "$1"; }
printf '`+name+` in %s with' "$PWD"; for arg; do printf ' <%s>' "$arg"; done; echo
while read -r line; do eval "$line"; echo "ran $line"; done
`)
}

// A pane is a pane in the test's home.
type pane struct {
	*harness.Home
	id string
}

func start(h *harness.Home, argv ...string) pane {
	return pane{h, h.Thole(append([]string{"new", "--"}, argv...)...)}
}

func paneOf(h *harness.Home, id api.PaneID) pane { return pane{h, fmt.Sprint(id)} }

func (p pane) do(verb string, args ...string) string {
	p.T.Helper()
	return p.Thole(append([]string{verb, p.id}, args...)...)
}

func (p pane) await(flag, value string) {
	p.T.Helper()
	if r := p.Run("wait", p.id, flag, value, "--timeout", "100s"); r.Code != 0 {
		p.T.Fatalf("waiting for %s: %s%s", value, r.Stderr, p.Run("capture", p.id).Stdout)
	}
}

func (p pane) shows(pattern string) {
	p.T.Helper()
	p.await("--text", pattern)
}

func (p pane) becomes(state api.PaneState) {
	p.T.Helper()
	p.await("--for", string(state))
}

// run makes a fake agent run a line.
func (p pane) run(line string) {
	p.T.Helper()
	p.do("send", line)
	p.shows(`^ran \Q` + line + `\E$`)
}

func (p pane) info() api.Pane {
	p.T.Helper()
	panes := harness.MustCall(p.Home, api.PaneList, api.None{})
	i := slices.IndexFunc(panes, func(each api.Pane) bool { return fmt.Sprint(each.ID) == p.id })
	if i < 0 {
		p.T.Fatalf("pane %s has ended:\n%s", p.id, p.do("capture"))
	}
	return panes[i]
}

// awaitTabs waits until the session's tabs field has these entries, each written "KIND TITLE STATE".
func awaitTabs(h *harness.Home, want ...string) {
	h.T.Helper()
	harness.Await(h.T, "the tabs "+strings.Join(want, ", "), func() error {
		var got []string
		for _, tab := range harness.MustCall(h, api.SessionInfo, api.Target{}).Tabs {
			if tab.External {
				tab.Kind = "external"
			}
			got = append(got, tab.Kind+" "+tab.Title+" "+tab.State)
		}
		if !slices.Equal(got, want) {
			return fmt.Errorf("they are %q", got)
		}
		return nil
	})
}

// reboot ends the daemon, the keeper and every pane at once.
func reboot(h *harness.Home) {
	h.T.Helper()
	status, panes := harness.MustCall(h, api.DaemonStatus, api.None{}), harness.MustCall(h, api.PaneList, api.None{})
	// The daemon would replace a keeper that died, and the keeper a daemon.
	harness.Must(h.T, proc.Signal(status.PID, syscall.SIGSTOP))
	pids := []int{status.PID}
	if status.Keeper != 0 {
		pids = slices.Insert(pids, 0, status.Keeper)
	}
	for _, p := range panes {
		root, err := proc.Get(p.PID)
		harness.Must(h.T, err)
		pids = slices.Insert(pids, 0, root.Parent) // It may be a retired keeper.
		members, err := proc.TreeOf(p.PID, proc.MarkVariable+"="+environ.Get(proc.Environ(p.PID), proc.MarkVariable)).PIDs()
		harness.Must(h.T, err)
		pids = append(pids, members...)
	}
	for _, pid := range pids {
		_ = proc.Signal(pid, syscall.SIGKILL) // It may have exited with another process.
		harness.Until(h.T, "a process to end", func() bool { return !proc.Alive(pid) })
	}
}
