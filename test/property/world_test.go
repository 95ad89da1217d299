package property_test

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/internal/text"
	"thole/test/harness"
)

// A world is a repository, its sessions, and what the test expects to find in them.
type world struct {
	t      *testing.T
	random *rand.Rand
	// shop is the main checkout. Its git is the real one, while the daemon's is [killingGit].
	shop      *harness.Home
	hasRemote bool
	sessions  []*session
	// branches holds the commit of each branch that the user made, main among them.
	branches map[string]string
	// serial numbers the sessions, files and branches.
	serial int
	// story lists the steps so far, for the report of a failure.
	story []string
}

// A session is what the test knows of one, whether it is open or closed.
type session struct {
	name, dir string
	closed    bool
	// head is the commit that is checked out, and contents describes the index and every file.
	head, contents string
}

// killingGit is a wrapper for git that kills the daemon in the middle of an operation. The test arms it
// with the daemon's pid, the number of the git command to kill at, and whether that command should
// still run.
const killingGit = `#!/bin/sh
git=%[1]s spy=%[2]s
if { read -r daemon fatal runs <"$spy/armed"; } 2>/dev/null; then
	echo >>"$spy/count"
	if [ $(wc -l <"$spy/count") -ge "$fatal" ] && rm "$spy/armed" 2>/dev/null; then
		if [ "$runs" = true ]; then "$git" "$@"; fi
		kill -KILL "$daemon"
		exit 1
	fi
fi
exec "$git" "$@"
`

func newWorld(t *testing.T, seed uint64, hasRemote bool) *world {
	h := harness.New(t)
	w := &world{t: t, hasRemote: hasRemote, branches: map[string]string{}}
	stream := uint64(0)
	if hasRemote {
		stream = 1
	}
	w.random = rand.New(rand.NewPCG(seed, stream))
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the steps with PROPERTY_SEED=%d:\n%s", seed, strings.Join(w.story, "\n"))
		}
	})

	git, err := exec.LookPath("git")
	harness.Must(t, err)
	h.Write("spy/git", fmt.Sprintf(killingGit, text.ShellWord(git), text.ShellWord(h.Path("spy"))))
	h.Write("home/.profile", "export PATH="+text.ShellWord(h.Path("spy")+":"+harness.Bin(t)+":"+os.Getenv("PATH"))+"\n")
	// Git must collect garbage only when a step says so.
	h.Git("config", "--global", "maintenance.auto", "false")
	w.shop = h.Repo("shop", map[string]string{".gitignore": "*.log\n", "cart.txt": "cart\n"})
	if hasRemote {
		h.Git("init", "-q", "--bare", "origin.git")
		w.shop.Git("remote", "add", "origin", h.Path("origin.git"))
	}
	w.advanceMain()
	w.verify()
	return w
}

func (w *world) tell(format string, args ...any) {
	w.story = append(w.story, fmt.Sprintf(format, args...))
}

// next returns a name that has not been used.
func (w *world) next(format string) string {
	w.serial++
	return fmt.Sprintf(format, w.serial)
}

func (w *world) openSessions() []*session {
	return slices.DeleteFunc(slices.Clone(w.sessions), func(s *session) bool { return s.closed })
}

func (w *world) closedSessions() []*session {
	return slices.DeleteFunc(slices.Clone(w.sessions), func(s *session) bool { return !s.closed })
}

// look returns the commit that is checked out in dir, and a description of its index and files.
func (w *world) look(dir string) (head, contents string) {
	in := w.shop.In(dir)
	lines := []string{in.Git("ls-files", "--stage")}
	harness.Must(w.t, filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && !d.IsDir() && d.Name() != ".git" {
			lines = append(lines, fmt.Sprintf("%s: %q", strings.TrimPrefix(path, dir), in.Read(path)))
		}
		return err
	}))
	return in.Git("rev-parse", "--verify", "HEAD"), strings.Join(lines, "\n")
}

// listed returns the folders in a listing of sessions. It starts a daemon if none runs.
func (w *world) listed(flags ...string) []string {
	var dirs []string
	for _, s := range harness.Decode[[]api.Session](w.t, w.shop.Thole(append([]string{"session", "list", "--json"}, flags...)...)) {
		if s.Dir != w.shop.Dir {
			dirs = append(dirs, s.Dir)
		}
	}
	return dirs
}

// verify checks all that must hold between two steps.
func (w *world) verify() {
	// After the loss of the store, this is how Thole learns of the project again.
	w.shop.Thole("session", "info")
	for _, list := range []struct {
		what string
		got  []string
		want []*session
	}{{"open", w.listed(), w.openSessions()}, {"closed", w.listed("--closed"), w.closedSessions()}} {
		var want []string
		for _, s := range list.want {
			want = append(want, s.dir)
		}
		slices.Sort(want)
		slices.Sort(list.got)
		if !slices.Equal(list.got, want) {
			w.t.Fatalf("the %s sessions are %q, want %q", list.what, list.got, want)
		}
	}
	for _, s := range w.openSessions() {
		if head, contents := w.look(s.dir); head != s.head || contents != s.contents {
			w.t.Fatalf("session %s is at %s with\n%s\nwant %s with\n%s", s.name, head, contents, s.head, s.contents)
		}
	}
	refs := w.shop.Git("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads") + "\n"
	for name, commit := range w.branches {
		if !strings.Contains(refs, commit+" refs/heads/"+name+"\n") {
			w.t.Fatalf("the user's branch %s is no longer at %s:\n%s", name, commit, refs)
		}
	}
	// This proves that the whole history of each branch and each worktree is there, with its files.
	w.shop.Git("fsck", "--full", "--no-dangling")
}

// These say how many git commands an operation takes at most, so that a kill can fall on any of them.
const (
	commandsOfStart   = 12
	commandsOfClose   = 38
	commandsOfRestore = 11
)

// killDuring runs an operation of Thole's, and kills the daemon at one of its first git commands, or
// after the operation if it has fewer.
func (w *world) killDuring(commands int, operation func()) {
	daemon := harness.MustCall(w.shop, api.DaemonStatus, api.None{}).PID
	fatal, runs := 1+w.random.IntN(commands), w.random.IntN(2) == 0
	w.tell("    the daemon is killed at git command %d, which runs: %t", fatal, runs)
	spy := w.shop.In(w.shop.Root + "/spy")
	spy.Write("count", "")
	spy.Write("armed", fmt.Sprintln(daemon, fatal, runs))
	operation()
	if notFired := os.Remove(spy.Path("armed")) == nil; notFired {
		harness.Must(w.t, proc.Signal(daemon, syscall.SIGKILL))
	}
	harness.Until(w.t, "the daemon to die", func() bool { return !proc.Alive(daemon) })
}
