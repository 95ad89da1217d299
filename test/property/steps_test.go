package property_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"thole/internal/api"
	"thole/test/harness"
)

// mostSessions bounds the open and closed sessions together, and with them the time of each check.
const mostSessions = 7

// randomStep takes one of the steps that are possible now.
func (w *world) randomStep() {
	var steps []func()
	offer := func(weight int, step func()) { steps = append(steps, slices.Repeat([]func(){step}, weight)...) }
	offer(1, w.advanceMain)
	offer(3, w.rewriteMain)
	offer(3, w.prune)
	offer(1, w.loseStore)
	if len(w.sessions) < mostSessions {
		offer(6, w.start)
	}
	if open := w.shuffled(w.openSessions()); len(open) > 0 {
		offer(7, func() { w.work(open[0]) })
		offer(3, func() { w.publish(open[0]) })
		offer(3, func() { w.close(false, open[0]) })
		offer(3, func() { w.close(true, open[0]) })
		if len(w.sessions) < mostSessions {
			offer(2, func() { w.closeWithTwin(open[0]) })
		}
	}
	if closed := w.shuffled(w.closedSessions()); len(closed) > 0 {
		offer(4, func() { w.restore(closed[0]) })
		offer(2, func() { w.restoreAndKill(closed[0]) })
		if len(w.sessions) == mostSessions {
			offer(4, func() { w.discard(closed[0]) })
		}
	}
	steps[w.random.IntN(len(steps))]()
}

func (w *world) shuffled(sessions []*session) []*session {
	w.random.Shuffle(len(sessions), func(i, j int) { sessions[i], sessions[j] = sessions[j], sessions[i] })
	return sessions
}

// perhapsKill runs an operation, during which it kills the daemon one time in four.
func (w *world) perhapsKill(commands int, operation func()) (killed bool) {
	if w.random.IntN(4) > 0 {
		operation()
		return false
	}
	w.killDuring(commands, operation)
	return true
}

func (w *world) commitFile(in *harness.Home) {
	name := w.next("file-%d.txt")
	in.Write(name, name+"\n")
	in.Git("add", name)
	in.Git("commit", "-qm", "Add "+name, "--", name)
}

func (w *world) pushMain() {
	w.branches["main"] = w.shop.Git("rev-parse", "HEAD")
	if w.hasRemote {
		w.shop.Git("push", "-q", "--force", "origin", "main")
	}
}

func (w *world) advanceMain() {
	w.tell("commit on main")
	w.commitFile(w.shop)
	w.pushMain()
}

// rewriteMain replaces the last one to three commits of main, or all of them.
func (w *world) rewriteMain() {
	history := strings.Fields(w.shop.Git("rev-list", "--first-parent", "--max-count=3", "HEAD"))
	back := w.random.IntN(len(history))
	w.tell("rewrite the last %d commits of main", back+1)
	w.shop.Git("reset", "-q", "--hard", history[back])
	w.shop.Write("cart.txt", w.next("rewritten %d\n"))
	w.shop.Git("commit", "-qa", "--amend", "-m", w.next("Rewrite %d"))
	w.pushMain()
}

func (w *world) prune() {
	w.tell("prune")
	w.shop.Git("worktree", "prune")
	w.shop.Git("reflog", "expire", "--expire=now", "--all")
	w.shop.Git("gc", "-q", "--prune=now")
}

func (w *world) loseStore() {
	w.tell("lose the store")
	w.shop.Thole("daemon", "stop", "--force")
	store := w.shop.Root + "/thole/data/store.db"
	journals, err := filepath.Glob(store + "-*")
	harness.Must(w.t, err)
	for _, file := range append(journals, store) {
		harness.Must(w.t, os.Remove(file))
	}
}

// start makes a session from main or from another session. Its name is a number, which could be
// mistaken for an id.
func (w *world) start() {
	from := w.shop.Dir
	if open := w.shuffled(w.openSessions()); len(open) > 0 && w.random.IntN(2) == 0 {
		from = open[0].dir
	}
	name := w.next("%d")
	w.tell("start %s from %s", name, filepath.Base(from))
	var result harness.Result
	killed := w.perhapsKill(commandsOfStart, func() { result = w.shop.In(from).Run("session", "new", name, "--from", "HEAD") })
	if !w.adopt(name) && (!killed || result.Code == 0) {
		w.t.Fatalf("session %s was not made: %+v", name, result)
	}
}

// adopt adds a new session to those that the test knows, if Thole lists it.
func (w *world) adopt(name string) bool {
	for _, dir := range w.listed() {
		if filepath.Base(dir) == name {
			s := &session{name: name, dir: dir}
			s.head, s.contents = w.look(dir)
			w.sessions = append(w.sessions, s)
			return true
		}
	}
	return false
}

func (w *world) work(s *session) {
	in := w.shop.In(s.dir)
	kinds := []string{"commit", "commit", "commit", "detached commit", "untracked file", "ignored file", "edit", "staged edit"}
	kind := kinds[w.random.IntN(len(kinds))]
	w.tell("work in %s: %s", s.name, kind)
	switch kind {
	case "commit":
		w.commitFile(in)
	case "detached commit":
		in.Git("switch", "-q", "--detach")
		w.commitFile(in)
	case "untracked file":
		in.Write(w.next("notes/%d.txt"), w.next("note %d\n"))
	case "ignored file":
		in.Write(w.next("%d.log"), w.next("log %d\n"))
	case "edit":
		in.Write("cart.txt", w.next("edited %d\n"))
	case "staged edit":
		// Only the index has the first of these texts.
		in.Write("cart.txt", w.next("staged %d\n"))
		in.Git("add", "cart.txt")
		in.Write("cart.txt", w.next("edited %d\n"))
	}
	s.head, s.contents = w.look(s.dir)
}

func (w *world) commitAll(s *session) {
	in := w.shop.In(s.dir)
	in.Git("add", "-A")
	in.Git("commit", "-q", "--allow-empty", "-m", w.next("Finish %d"))
	s.head, s.contents = w.look(s.dir)
}

// publish commits a session's work and puts it where a plain close accepts it.
func (w *world) publish(s *session) {
	w.commitAll(s)
	branch := w.next("review-%d")
	switch {
	case w.random.IntN(2) == 0:
		w.tell("merge %s into main", s.name)
		w.shop.Git("merge", "-q", "--no-edit", "--allow-unrelated-histories", "-Xtheirs", s.head)
		w.pushMain()
	case w.hasRemote:
		w.tell("push %s as %s", s.name, branch)
		w.shop.Git("push", "-q", "origin", s.head+":refs/heads/"+branch)
	default:
		w.tell("copy %s to the branch %s", s.name, branch)
		w.shop.Git("branch", branch, s.head)
		w.branches[branch] = s.head
	}
}

// closeWithTwin starts a session from another and closes both at once. Each one's check can find its
// commits on the other's branch.
func (w *world) closeWithTwin(s *session) {
	w.commitAll(s)
	name := w.next("%d")
	w.tell("commit in %s, and start %s from it", s.name, name)
	w.shop.In(s.dir).Thole("session", "new", name, "--from", "HEAD")
	if !w.adopt(name) {
		w.t.Fatalf("session %s is not listed", name)
	}
	w.close(false, s, w.sessions[len(w.sessions)-1])
}

// close closes the sessions at the same time.
func (w *world) close(force bool, sessions ...*session) {
	dirty := map[*session]bool{}
	for _, s := range sessions {
		w.tell("close %s, forced: %t", s.name, force)
		dirty[s] = w.shop.In(s.dir).Git("status", "--porcelain") != ""
		w.shop.In(s.dir).Thole("session", "info") // This opens it again after the loss of the store.
	}
	failures := make([]error, len(sessions))
	killed := w.perhapsKill(commandsOfClose, func() {
		var closing sync.WaitGroup
		for i, s := range sessions {
			closing.Go(func() {
				// Unlike the CLI, this call does not start a second daemon if the first has been killed.
				_, failures[i] = harness.Call(w.shop.In(s.dir), api.SessionClose, api.CloseParams{Force: force})
			})
		}
		closing.Wait()
	})
	closed := w.listed("--closed")
	for i, s := range sessions {
		s.closed = slices.Contains(closed, s.dir)
		w.tell("    %s is closed: %t", s.name, s.closed)
		refused := failures[i] != nil && !force && strings.Contains(failures[i].Error(), "nothing was changed")
		switch {
		case failures[i] == nil && !s.closed, failures[i] != nil && !killed && !refused, refused && s.closed:
			w.t.Fatalf("the close of %s ended with %v; listed as closed: %t", s.name, failures[i], s.closed)
		case !s.closed || force:
		case dirty[s]:
			w.t.Fatalf("a plain close of %s passed over uncommitted changes", s.name)
		case !w.onABranch(s.head):
			w.t.Fatalf("a plain close of %s left its commit %s on no branch", s.name, s.head)
		}
	}
}

// onABranch reports whether a branch has the commit, or main has all of its changes in other commits.
func (w *world) onABranch(commit string) bool {
	if w.shop.Git("for-each-ref", "--contains", commit, "refs/heads", "refs/remotes") != "" {
		return true
	}
	changes := w.shop.Exec("git", "diff", "--quiet", "main..."+commit).Code == 1
	merged := w.shop.Exec("git", "merge-tree", "--write-tree", "main", commit).Stdout
	return changes && merged == w.shop.Git("rev-parse", "main^{tree}")+"\n"
}

func (w *world) restore(s *session) {
	w.tell("restore %s", s.name)
	w.shop.Thole("session", "restore", s.name)
	s.closed = false
}

func (w *world) restoreAndKill(s *session) {
	w.tell("restore %s", s.name)
	w.killDuring(commandsOfRestore, func() { w.shop.Run("session", "restore", s.name) })
	s.closed = slices.Contains(w.listed("--closed"), s.dir)
}

// discard deletes a closed session permanently. No other session may lose anything by that.
func (w *world) discard(s *session) {
	w.tell("empty %s from the trash", s.name)
	w.shop.Thole("session", "empty-trash", s.name)
	w.sessions = slices.DeleteFunc(w.sessions, func(other *session) bool { return other == s })
}
