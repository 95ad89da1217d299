// Package terminal owns the panes: it starts them, reads their output, types into them, attaches
// clients and works out their state. Package vt is their emulator, and package keeper is their parent
// process.
package terminal

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"thole/internal/api"
	"thole/internal/events"
	"thole/internal/proc"
	"thole/internal/wake"
	"thole/internal/workers"
	"thole/terminal/keeper"
)

// Options are what the panes need of the daemon.
type Options struct {
	DB     *sql.DB
	Events *events.Bus
	Log    *slog.Logger
	// The panes' journals go in a folder under DataDir. The keeper's socket goes in RuntimeDir.
	DataDir, RuntimeDir string
	// Daemon is the command that starts this daemon again. Its program also runs the keeper, and is in
	// the same folder as thole.
	Daemon keeper.Command
	// Crashes becomes the standard error of a keeper.
	Crashes io.Writer
	// HomeRoot is THOLE_HOME, or empty.
	HomeRoot string
	// Scrollback returns how many lines a new pane keeps.
	Scrollback func() int
	// LoginEnv returns the environment of a pane that is given none.
	LoginEnv func() []string
	// UserSettings, if set, returns the umask, nice value and limits of a pane that the command line does not start.
	UserSettings func() api.ProcessSettings
	// FirstPrompt, if set, returns the agent that a command line starts, and the first prompt in that command
	// line. prompt is empty if there is none.
	FirstPrompt func(argv []string) (name, program, prompt string)
	// Loading, if set, returns a function for the full-screen program that argv runs. The function reports
	// whether a screen shows that the program takes no input yet. It is nil for a program without such a
	// test.
	Loading func(argv []string) func(screen string) bool
	// SessionAt returns the session of a directory. It is used for a running pane that is missing from
	// the store.
	SessionAt func(context.Context, string) (api.Session, error)
}

// Panes are all the panes of one daemon.
type Panes struct {
	opts            Options
	ctx             context.Context
	workers         *workers.Group
	needsCompaction wake.Debouncer
	buffers         sync.Pool // of *buffer, so that an idle pane holds none

	keepers *keeper.Keepers
	resumed bool

	// launching is held from the start of a process until its pane is in the panes map. Meanwhile starting
	// holds that pane's id.
	launching sync.Mutex
	starting  atomic.Int64
	// stopping is set while no pane may start, because the daemon is about to stop.
	stopping atomic.Bool

	mu        sync.Mutex
	panes     map[api.PaneID]*pane
	lost      []Pane
	successor string
	// colors are the colours that a client last reported. A pane uses them until its own client reports some.
	colors api.Colors
}

// A Pane is a snapshot of a pane, including fields that are not sent to clients.
type Pane struct {
	api.Pane
	Label   string
	Argv    []string
	Dir     string
	Starter api.Caller
	Tree    proc.Tree
	// Asking is set while the program waits for the answer to a question, or is stuck.
	Asking bool
	// Typist is the name of the agent that typed in the pane last. It is empty if the user has typed since.
	Typist string
}

// Open takes over the panes that an earlier daemon left. Their output is not read until [Panes.Resume],
// so that other packages can first find their panes and call [Panes.Tap].
func Open(ctx context.Context, opts Options) (*Panes, error) {
	ps := &Panes{opts: opts, needsCompaction: wake.Debouncer{Quiet: compactDelay, Limit: compactDelay}, panes: map[api.PaneID]*pane{}}
	ps.buffers.New = func() any { return new(buffer) }
	if err := os.MkdirAll(ps.journalDir(), 0o700); err != nil {
		return nil, err
	}
	rows, err := ps.loadRows(ctx)
	if err != nil {
		return nil, fmt.Errorf("loading the panes: %w", err)
	}
	keepers, held, err := keeper.Open(opts.RuntimeDir, opts.Daemon, opts.Log, opts.Crashes)
	if err != nil {
		return nil, err
	}
	ps.keepers = keepers
	// Each pane takes two more descriptors. A daemon that ran out could not even be told to restart.
	if err := proc.NeedDescriptors(2*len(held) + proc.FewestDescriptors); err != nil {
		return nil, errors.Join(fmt.Errorf("taking over the panes: %w", err), keepers.Close(""))
	}
	if rows, err = ps.recordUnknownPanes(ctx, rows, held); err != nil {
		return nil, errors.Join(fmt.Errorf("recording the running panes: %w", err), keepers.Close(""))
	}
	ps.workers, ps.ctx = workers.WithContext(context.WithoutCancel(ctx))
	for _, row := range rows {
		if process, ok := held[row.ID]; row.endedAt != 0 {
			ps.panes[row.ID] = ps.restoreEnded(row)
		} else if ok {
			ps.panes[row.ID] = ps.restoreLive(row, process)
			delete(held, row.ID)
		} else {
			ps.lost = append(ps.lost, row.Pane)
		}
	}
	for id, process := range held { // these panes have already ended
		process.Master.Close()
		keepers.Release(id)
	}
	ps.removeStrayJournals()
	changes, unsubscribe := opts.Events.Subscribe()
	ps.workers.Go(func() { ps.followEvents(changes, unsubscribe) })
	ps.workers.Go(ps.compact)
	ps.needsCompaction.Notify()
	return ps, nil
}

func (ps *Panes) journalDir() string { return filepath.Join(ps.opts.DataDir, "panes") }

// Resume starts to read the panes that [Open] took over.
func (ps *Panes) Resume() {
	ps.keepers.Resume()
	ps.resumed = true
	for _, p := range ps.all() {
		p.run()
	}
}

// PrepareRestart fails unless the panes would outlive this daemon. program is the path of the next daemon. If
// byKeeper is set, the keeper starts that program once this daemon has closed.
func (ps *Panes) PrepareRestart(program string, byKeeper bool) error {
	if err := ps.keepers.Secure(program); err != nil {
		return err
	}
	if byKeeper {
		ps.mu.Lock()
		defer ps.mu.Unlock()
		ps.successor = program
	}
	return nil
}

// CheckKeepers is [keeper.Keepers.Check].
func (ps *Panes) CheckKeepers() (keeper.State, error) { return ps.keepers.Check() }

// Close saves every pane and leaves it running with the keeper.
func (ps *Panes) Close() (err error) {
	if ps.resumed && len(ps.Live(0)) > 0 {
		err = ps.keepers.Secure("") // The keeper may have died a moment ago.
	}
	ps.mu.Lock()
	ps.workers.Stop()
	successor := ps.successor
	ps.mu.Unlock()
	for _, p := range ps.all() {
		p.stopReading()
	}
	ps.workers.Wait()
	ps.launching.Lock()
	defer ps.launching.Unlock()
	if len(ps.Live(0)) == 0 {
		for _, p := range ps.all() {
			ps.keepers.Release(p.id) // Let the keeper exit, even if an exit code could not be recorded.
		}
	}
	return errors.Join(err, ps.keepers.Close(successor))
}

func (ps *Panes) all() []*pane {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return slices.SortedFunc(maps.Values(ps.panes), func(a, b *pane) int { return cmp.Compare(a.id, b.id) })
}

func (ps *Panes) find(id api.PaneID) (*pane, error) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if p := ps.panes[id]; p != nil {
		return p, nil
	}
	return nil, Unknown(id)
}

// Unknown returns the error for a pane that does not exist.
func Unknown(id api.PaneID) error {
	return fmt.Errorf("there is no pane %d; `thole list` shows the live ones", id)
}

// Get returns a pane that is running or has recently ended.
func (ps *Panes) Get(id api.PaneID) (Pane, error) {
	p, err := ps.find(id)
	if err != nil {
		return Pane{}, err
	}
	return p.describe(), nil
}

// All returns the panes that are running or have recently ended, oldest first.
func (ps *Panes) All() []Pane {
	var all []Pane
	for _, p := range ps.all() {
		all = append(all, p.describe())
	}
	return all
}

// Live returns a session's running panes, oldest first. Session 0 means all sessions.
func (ps *Panes) Live(session api.SessionID) []Pane {
	return slices.DeleteFunc(ps.All(), func(p Pane) bool {
		return p.ExitCode != nil || session != 0 && p.SessionID != session
	})
}

// ByRoot returns the live pane whose first process has this pid.
func (ps *Panes) ByRoot(pid int) (Pane, bool) {
	for _, p := range ps.all() {
		if p.tree.Root == pid && !p.hasEnded() {
			return p.describe(), true
		}
	}
	return Pane{}, false
}

// Holds reports whether a process descends from a live pane.
func (ps *Panes) Holds(pid int) bool {
	oldest := uint64(math.MaxUint64)
	for _, p := range ps.all() {
		oldest = min(oldest, p.tree.Started)
	}
	for process := range proc.Ancestors(pid) {
		if _, ok := ps.ByRoot(process.PID); ok || process.Started < oldest {
			return ok
		}
	}
	return false
}

// List answers [api.PaneList].
func (ps *Panes) List(_ context.Context, call api.Call, _ api.None) ([]api.Pane, error) {
	list := []api.Pane{}
	for _, p := range ps.Live(0) {
		if call.Sees(p.SessionID) {
			list = append(list, p.For(call.Caller))
		}
	}
	return list, nil
}

// Tap sets [Spec.Output] for a pane that [Open] took over.
func (ps *Panes) Tap(id api.PaneID, output io.Writer) error {
	p, err := ps.find(id)
	if err != nil {
		return err
	}
	p.outputMu.Lock()
	defer p.outputMu.Unlock()
	p.tap = output
	return nil
}

// BeforeEnd sets [Spec.BeforeEnd] and [Spec.Hold] for a pane that [Open] took over. It must be called before
// [Panes.Resume].
func (ps *Panes) BeforeEnd(id api.PaneID, do func(), hold []*os.File) error {
	p, err := ps.find(id)
	if err == nil {
		p.beforeEnd = do
		ps.keepers.Keep(id, hold)
	}
	return err
}

// TakeLost returns and forgets the session's panes that a reboot ended, so that the caller can start
// them again.
func (ps *Panes) TakeLost(ctx context.Context, session api.SessionID) ([]Pane, error) {
	var taken []Pane
	ps.mu.Lock()
	ps.lost = slices.DeleteFunc(ps.lost, func(p Pane) bool {
		if p.SessionID == session {
			taken = append(taken, p)
		}
		return p.SessionID == session
	})
	ps.mu.Unlock()
	for _, p := range taken {
		if err := ps.deleteRow(ctx, p.ID); err != nil {
			return nil, err
		}
	}
	return taken, nil
}

func (ps *Panes) rename(session api.Session) {
	for _, p := range ps.all() {
		p.mu.Lock()
		if p.info.SessionID == session.ID && p.info.Session != session.Name {
			p.info.Session = session.Name
			p.publishLocked(api.EventPaneChanged)
		}
		p.mu.Unlock()
	}
}
