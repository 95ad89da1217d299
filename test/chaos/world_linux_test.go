package chaos_test

import (
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/test/harness"
)

// A world is one project with all its sessions.
type world struct {
	*harness.Home
	t        *testing.T
	random   *rand.Rand
	sessions []*session
	// visitor is the agent that uses the browser, on site.
	visitor *harness.Agent
	site    string
	keeper  int
	// seen holds the descendants that each daemon had at the time of a kill.
	seen []proc.Process

	rounds, daemonKills, chromiumKills int
}

func newWorld(t *testing.T, seed uint64) *world {
	h := harness.New(t)
	h.Configure(fmt.Sprintf("scrollback = 200\n[browser]\nprogram = %q\n", h.OfflineBrowser()))
	harness.Must(t, os.Mkdir(h.Path("tmp"), 0o700))
	shop := h.With("TMPDIR="+h.Path("tmp")).Repo("shop", map[string]string{
		"notes.txt":  "notes\n",
		"thole.toml": "[tasks.pass]\ncommand = 'echo fine'\n[tasks.fail]\ncommand = 'echo notes.txt:1: wrong; exit 3'\n",
	})
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<!doctype html><h1>Open for business</h1><script>console.log('hello')</script>")
	}))
	t.Cleanup(site.Close)
	shop.Thole("trust", "set", shop.Dir, "trusted")
	shop.Thole("consent", "grant", "browser")
	w := &world{Home: shop, t: t, random: rand.New(rand.NewPCG(seed, 0)), site: site.URL, visitor: shop.Agent()}
	for i := range sessions {
		w.sessions = append(w.sessions, newSession(shop, fmt.Sprint("s", i), rand.New(rand.NewPCG(seed, uint64(i+1)))))
	}
	first, err := proc.Get(w.sessions[0].panes[0].PID)
	harness.Must(t, err)
	w.keeper = first.Parent
	return w
}

func (w *world) status() api.Status { return harness.MustCall(w.Home, api.DaemonStatus, api.None{}) }

// chromium returns the daemon's Chromium processes, the oldest first.
func (w *world) chromium(daemon int) (found []proc.Process) {
	pids, err := proc.TreeOf(daemon, "").PIDs()
	harness.Must(w.t, err)
	for _, pid := range pids {
		if p, err := proc.Get(pid); err == nil && (p.Name == "chromium" || p.Name == "chrome") {
			found = append(found, p)
		}
	}
	slices.SortStableFunc(found, func(a, b proc.Process) int { return int(a.Started - b.Started) })
	w.seen = append(w.seen, found...)
	return found
}

func (w *world) killDaemon() {
	daemon := w.status().PID
	if w.rounds%6 == 0 {
		w.chromium(daemon)
	}
	harness.Must(w.t, proc.Signal(daemon, syscall.SIGKILL))
	harness.Until(w.t, "the daemon to die", func() bool { return !proc.Alive(daemon) })
	w.daemonKills++
}

// killChromium kills either the browser's main process or a random one of its processes, with equal chance.
func (w *world) killChromium() {
	lot := w.random.IntN(1000)
	if found := w.chromium(w.status().PID); len(found) > 0 {
		victim := found[lot%2*(lot/2%len(found))]
		_ = proc.Signal(victim.PID, syscall.SIGKILL) // A helper process may just have ended.
		w.chromiumKills++
	}
}

// verify checks all that has been acknowledged so far.
func (w *world) verify() {
	for _, s := range w.sessions {
		s.verify()
	}
	if status := w.status(); status.Sessions != sessions+1 || status.Panes != sessions*panesEach {
		w.t.Errorf("there are %d sessions and %d panes", status.Sessions, status.Panes)
	}
	if trees := strings.Count(w.Git("worktree", "list"), "\n"); trees != sessions {
		w.t.Errorf("git has the worktrees:\n%s", w.Git("worktree", "list"))
	}
}

// usage is what the daemon and the keeper hold. Memory is the daemon's, in MiB.
type usage struct {
	goroutines int
	// descriptors counts the open files of both by kind.
	descriptors    map[string]int
	heap, resident float64
}

var numbers = regexp.MustCompile(`\d+`)

func (w *world) usage() usage {
	status := w.status()
	descriptors := map[string]int{}
	for owner, pid := range map[string]int{"daemon ": status.PID, "keeper ": w.keeper} {
		fds, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		harness.Must(w.t, err)
		for _, fd := range fds {
			if file, err := os.Readlink(fd); err == nil { // Else it has just been closed.
				descriptors[owner+numbers.ReplaceAllString(strings.TrimPrefix(file, w.Root), "")]++
			}
		}
	}
	var size, pages int
	_, err := fmt.Sscan(w.Read(fmt.Sprintf("/proc/%d/statm", status.PID)), &size, &pages)
	harness.Must(w.t, err)
	return usage{
		goroutines: status.Goroutines, descriptors: descriptors,
		heap: float64(status.Heap) / (1 << 20), resident: float64(pages*os.Getpagesize()) / (1 << 20),
	}
}

// rest disconnects the editors and agents, shows one page, and returns the resources in use then.
func (w *world) rest() usage {
	for _, s := range w.sessions {
		s.leave()
	}
	w.visitor.Call("browser_navigate", harness.Args{"url": w.site})
	return w.usage()
}

func (w *world) awaitNoMoreThan(before usage) {
	// The connections of this call and of the previous one may or may not be closed yet.
	const slack = 4
	after := w.rest()
	harness.Await(w.t, "what the calm took to be given back", func() error {
		after = w.usage()
		grown := after.goroutines > before.goroutines+slack
		for kind, n := range after.descriptors {
			grown = grown || n > before.descriptors[kind]+slack
		}
		if grown {
			return fmt.Errorf("%+v has become %+v", before, after)
		}
		return nil
	})
	w.t.Logf("at rest before the calm %+v, and after it %+v", before, after)
}

// stop ends the daemon, and checks that no process, socket or temporary file outlasts it.
func (w *world) stop() {
	w.chromium(w.status().PID)
	w.visitor.Kill()
	w.Thole("daemon", "stop", "--force")
	harness.Await(w.t, "every process to end", func() error {
		pids, err := proc.TreeOf(os.Getpid(), "HOME="+w.Root+"/home").PIDs()
		for _, p := range w.seen {
			if now, err := proc.Get(p.PID); err == nil && now.Started == p.Started {
				pids = append(pids, p.PID)
			}
		}
		for _, pid := range append(pids, w.keeper) {
			if proc.Alive(pid) {
				return fmt.Errorf("%q is left", proc.Command(pid))
			}
		}
		return err
	})
	harness.Must(w.t, filepath.WalkDir(w.Root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && (entry.Type() == fs.ModeSocket || filepath.Dir(path) == w.Root+"/tmp") {
			w.t.Errorf("%s is left", path)
		}
		return err
	}))
}
