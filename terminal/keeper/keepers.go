package keeper

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/proc"
)

const (
	// currentSocket is the name of the current keeper's socket. A retired keeper's socket has a number after
	// this name.
	currentSocket = "keeper"
	// replaceDelay is the pause before a keeper that died is replaced. If the machine is shutting down, the daemon
	// ends within that pause and starts no new keeper. The pause doubles after each failure, up to lastRetry.
	replaceDelay = 250 * time.Millisecond
	// checkLimit is how long [Keepers.Check] waits for an answer.
	checkLimit = 3 * time.Second
)

// Keepers are the keepers of one daemon. The current keeper starts new panes, holds every pane's terminal, and
// restarts a daemon that died. When a daemon stops, its keeper retires: it starts no more panes. The next daemon may
// run with other resource limits, and new panes should inherit those. Only a parent learns an exit code, so a
// retired keeper stays until the last pane that it started has ended.
type Keepers struct {
	dir      string
	log      *slog.Logger
	crashes  io.Writer
	watching sync.WaitGroup
	closed   chan struct{}
	// pid is the current keeper's process id.
	pid atomic.Int64

	// changing is held while a pane starts or the terminals are handed over. It guards daemon.
	changing sync.Mutex
	daemon   Command

	mu      sync.Mutex
	current *link
	// sockets has the path of each keeper's socket.
	sockets   map[*link]string
	terminals map[api.PaneID]*terminal
}

// A terminal is what a keeper needs to keep a pane alive.
type terminal struct {
	tree   proc.Tree
	master *os.File
	keep   []*os.File
	// parent is the keeper that started the process, or nil. It is one of the holders.
	parent  *link
	holders []*link
}

// Open connects to the running keepers and returns the panes that they hold. daemon is the command that starts this
// daemon again. A new keeper runs from the same program, with crashes as its standard error.
func Open(runtimeDir string, daemon Command, log *slog.Logger, crashes io.Writer) (*Keepers, map[api.PaneID]Held, error) {
	ks := &Keepers{dir: runtimeDir, log: log, crashes: crashes, daemon: daemon, closed: make(chan struct{}),
		sockets: map[*link]string{}, terminals: map[api.PaneID]*terminal{}}
	entries, err := os.ReadDir(runtimeDir)
	if err != nil {
		return nil, nil, err
	}
	defer time.AfterFunc(wakeAfter, func() { wakeAll(runtimeDir, daemon.Env) }).Stop()
	panes := map[api.PaneID]Held{}
	for _, entry := range slices.Backward(entries) { // The current keeper comes last, since its socket may be renamed.
		if !strings.HasPrefix(entry.Name(), currentSocket) {
			continue
		}
		if err := ks.join(entry.Name(), panes); err != nil {
			return nil, nil, err
		}
	}
	return ks, panes, nil
}

// join connects to the keeper at one socket, and adds what it holds to panes.
func (ks *Keepers) join(name string, panes map[api.PaneID]Held) error {
	path, restart := filepath.Join(ks.dir, name), Command{}
	if name == currentSocket {
		restart = ks.daemon
	}
	l, held, err := dial(path, restart)
	if errors.Is(err, errGone) {
		return os.RemoveAll(path)
	} else if err != nil {
		return err
	}
	if name == currentSocket && l.adopts {
		ks.current = l
		ks.pid.Store(int64(l.pid))
	} else if name == currentSocket {
		l.post(message{Kind: goodbye}, nil)
		path, err = retire(path)
	}
	ks.sockets[l] = path
	for id, process := range held {
		t := ks.terminals[id]
		if t == nil {
			t = &terminal{tree: process.Tree, master: process.Master}
			ks.terminals[id], panes[id] = t, process
		} else {
			process.Master.Close()
		}
		t.holders = append(t.holders, l)
		if !process.adopted {
			t.parent, process.Master = l, t.master
			panes[id] = process
		}
	}
	return err
}

// retire renames the current keeper's socket, and returns the new path.
func retire(path string) (string, error) {
	for n := 1; ; n++ {
		if retired := fmt.Sprint(path, "-", n); !files.Exists(retired) {
			return retired, os.Rename(path, retired)
		}
	}
}

// Keep sets the files that the keeper holds open for a pane that [Open] returned. See keep in
// [Keepers.Start]. Call it before [Keepers.Resume].
func (ks *Keepers) Keep(id api.PaneID, keep []*os.File) {
	ks.mu.Lock()
	defer ks.mu.Unlock()
	if t := ks.terminals[id]; t != nil {
		t.keep = keep
	}
}

// Resume gives every terminal to a current keeper, now and whenever that keeper dies.
func (ks *Keepers) Resume() {
	for _, l := range ks.links() {
		ks.watching.Go(func() { ks.watch(l) })
	}
	if err := ks.Secure(""); err != nil {
		ks.log.Error("handing the terminals to a new keeper", "error", err)
	}
}

func (ks *Keepers) links() []*link {
	ks.mu.Lock()
	defer ks.mu.Unlock()
	return slices.Collect(maps.Keys(ks.sockets))
}

// watch waits for a keeper's link to end. If the keeper died, watch makes sure that another keeper holds its
// terminals.
func (ks *Keepers) watch(l *link) {
	select {
	case <-l.done:
	case <-ks.closed:
		return
	}
	ks.mu.Lock()
	_, needed := ks.sockets[l]
	delete(ks.sockets, l) // The next daemon removes the socket.
	ks.mu.Unlock()
	if !needed {
		return
	}
	ks.log.Warn("a keeper died", "pid", l.pid)
	for delay := replaceDelay; ; delay = min(2*delay, lastRetry) {
		select {
		case <-time.After(delay):
		case <-ks.closed:
			return
		}
		err := ks.Secure("")
		if err == nil {
			return
		}
		ks.log.Error("handing the terminals to a new keeper", "error", err)
	}
}

// Secure returns nil once a current keeper holds every terminal, so that the panes would outlive this daemon. If
// program is not empty, it replaces the daemon's program, which may have been deleted.
func (ks *Keepers) Secure(program string) error {
	ks.changing.Lock()
	defer ks.changing.Unlock()
	if program != "" {
		ks.daemon = ks.daemon.with(program)
	}
	ks.mu.Lock()
	idle := len(ks.terminals) == 0
	ks.mu.Unlock()
	if !idle {
		err := ks.handOverLocked()
		if errors.Is(err, errGone) { // The keeper had died unnoticed.
			err = ks.handOverLocked()
		}
		if err != nil {
			return err
		}
	}
	ks.dismissRetired()
	return nil
}

// handOverLocked gives the current keeper the terminals that it lacks. The caller holds changing.
func (ks *Keepers) handOverLocked() error {
	l, err := ks.currentLocked()
	if err != nil {
		return err
	}
	ks.mu.Lock()
	for id, t := range ks.terminals {
		if !slices.Contains(t.holders, l) {
			l.adopt(id, t)
			t.holders = append(t.holders, l)
		}
	}
	ks.mu.Unlock()
	if err := l.ping(answerLimit); err != nil {
		return err
	}
	ks.mu.Lock()
	defer ks.mu.Unlock()
	for id, t := range ks.terminals {
		t.holders = slices.DeleteFunc(t.holders, func(holder *link) bool {
			surplus := holder != l && holder != t.parent
			if surplus {
				holder.release(id)
			}
			return surplus
		})
	}
	return nil
}

// currentLocked returns the current keeper, and launches one if there is none. The caller holds changing.
func (ks *Keepers) currentLocked() (*link, error) {
	ks.mu.Lock()
	l := ks.current
	ks.mu.Unlock()
	if l != nil && !l.gone() {
		return l, nil
	}
	select {
	case <-ks.closed:
		return nil, errors.New("the daemon is stopping")
	default:
	}
	path := filepath.Join(ks.dir, currentSocket)
	l, err := launch(path, ks.daemon, ks.crashes)
	if err != nil {
		return nil, err
	}
	ks.mu.Lock()
	ks.current, ks.sockets[l] = l, path
	ks.mu.Unlock()
	ks.pid.Store(int64(l.pid))
	ks.watching.Go(func() { ks.watch(l) })
	return l, nil
}

// dismissRetired lets the retired keepers that hold nothing exit.
func (ks *Keepers) dismissRetired() {
	var paths []string
	ks.mu.Lock()
	for l, path := range ks.sockets {
		if l != ks.current && !l.gone() && !ks.holdsAnyLocked(l) {
			l.hangUp(Command{})
			delete(ks.sockets, l)
			paths = append(paths, path)
		}
	}
	ks.mu.Unlock()
	for _, path := range paths {
		_ = os.Remove(path) // The next daemon tries again.
	}
}

func (ks *Keepers) holdsAnyLocked(l *link) bool {
	for _, t := range ks.terminals {
		if slices.Contains(t.holders, l) {
			return true
		}
	}
	return false
}

// Start runs a command on a new PTY. If files has three entries, they become the command's standard
// streams and the PTY is only its controlling terminal. The keeper holds the files in keep open until
// [Keepers.Release]. After an error, no process is left.
func (ks *Keepers) Start(id api.PaneID, command Command, size api.Size, files, keep []*os.File) (Held, error) {
	ks.changing.Lock()
	defer ks.changing.Unlock()
	if err := proc.CheckDescriptors(); err != nil {
		return Held{}, err
	}
	l, err := ks.currentLocked()
	if err != nil {
		return Held{}, err
	}
	process, err := l.start(id, command, size, files, keep, answerLimit)
	if err == nil {
		ks.mu.Lock()
		defer ks.mu.Unlock()
		ks.terminals[id] = &terminal{tree: process.Tree, master: process.Master, keep: keep, parent: l, holders: []*link{l}}
	}
	return process, err
}

// Release makes the keepers close a pane's files and forget it.
func (ks *Keepers) Release(id api.PaneID) {
	ks.mu.Lock()
	if t := ks.terminals[id]; t != nil {
		for _, l := range t.holders {
			l.release(id)
		}
		delete(ks.terminals, id)
	}
	ks.mu.Unlock()
	ks.dismissRetired()
}

// Wake sends SIGCONT to the keeper that is to report a pane's exit, in case a signal has stopped it.
func (ks *Keepers) Wake(id api.PaneID) {
	ks.mu.Lock()
	defer ks.mu.Unlock()
	if t := ks.terminals[id]; t != nil && t.parent != nil {
		t.parent.wake()
	}
}

// PID returns the process id of the keeper that last started panes for this daemon, or 0.
func (ks *Keepers) PID() int { return int(ks.pid.Load()) }

// A State describes the keepers' health.
type State struct {
	// PID is the current keeper's process id, or 0 if no keeper is needed yet.
	PID int
	// Inherited has the nice value and the limits that the current keeper was started with.
	Inherited *api.ProcessSettings
	// Orphans counts the panes whose exit code will be unknown, because the keeper that started them died.
	Orphans int
}

// Check pings each keeper. It fails if a keeper does not answer, or if a dead keeper cannot be replaced.
func (ks *Keepers) Check() (state State, err error) {
	for _, l := range ks.links() {
		if failure := l.ping(checkLimit); !errors.Is(failure, errGone) {
			err = errors.Join(err, failure)
		}
	}
	ks.mu.Lock()
	lacking := ks.current == nil || ks.current.gone()
	ks.mu.Unlock()
	if lacking && err == nil {
		if failure := ks.Secure(""); failure != nil {
			err = fmt.Errorf("no keeper holds the panes, so they would end with the daemon (%w); run `thole daemon restart`", failure)
		}
	}
	ks.mu.Lock()
	defer ks.mu.Unlock()
	if ks.current != nil && !ks.current.gone() {
		state.PID, state.Inherited = ks.current.pid, ks.current.inherited
	}
	for _, t := range ks.terminals {
		if t.parent == nil || t.parent.gone() {
			state.Orphans++
		}
	}
	return state, err
}

// Republish creates the keepers' sockets again, and passes each to its keeper.
func (ks *Keepers) Republish() error {
	ks.changing.Lock()
	defer ks.changing.Unlock()
	ks.mu.Lock()
	sockets := maps.Clone(ks.sockets)
	ks.mu.Unlock()
	for l, path := range sockets {
		if l.gone() {
			continue
		}
		socket, err := bind(path)
		if err != nil {
			return err
		}
		l.post(message{Kind: listen}, socket)
		if err := l.ping(answerLimit); err != nil {
			ks.log.Error("giving a keeper a new socket", "error", err)
		}
		socket.Close()
	}
	return nil
}

// Close disconnects and leaves the panes with the keepers. If successor is not empty, the current keeper starts that
// program as the next daemon. Otherwise the keeper retires.
func (ks *Keepers) Close(successor string) (err error) {
	ks.changing.Lock()
	close(ks.closed)
	daemon := ks.daemon
	ks.changing.Unlock()
	ks.watching.Wait()
	for _, l := range ks.links() {
		ks.mu.Lock()
		path, isCurrent, needed := ks.sockets[l], l == ks.current, ks.holdsAnyLocked(l)
		ks.mu.Unlock()
		next := Command{}
		switch {
		case l.gone():
		case !needed:
			err = errors.Join(err, os.RemoveAll(path))
		case isCurrent && successor != "":
			next = daemon.with(successor)
		case isCurrent:
			_, failure := retire(path)
			err = errors.Join(err, failure)
		}
		l.hangUp(next)
		<-l.done
	}
	return err
}

// with returns the command with another program.
func (c Command) with(program string) Command {
	c.Path, c.Argv = program, append([]string{program}, c.Argv[1:]...)
	return c
}
