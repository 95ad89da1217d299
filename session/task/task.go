// Package task lists a session's tasks, runs them in panes if the project's trust allows it, and
// answers questions about their runs from the history.
package task

import (
	"context"
	"database/sql"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"thole/internal/api"
	"thole/internal/events"
	"thole/internal/project"
	"thole/internal/secret"
	"thole/internal/wake"
	"thole/internal/watch"
	"thole/internal/workers"
	"thole/session/task/history"
	"thole/terminal"
)

// Trust says which projects the user trusts, and which commands need the user's approval.
type Trust interface {
	Require(ctx context.Context, p api.Project) error
	Risky(ctx context.Context, p api.Project, texts ...string) (pattern string, err error)
}

// Approvals asks the user to approve an agent's request.
type Approvals interface {
	Require(ctx context.Context, call api.Call, scope api.Scope, detail string) error
	Confirm(ctx context.Context, call api.Call, action, detail string) error
}

// Options are the parts of the daemon that tasks need.
type Options struct {
	DB *sql.DB
	// OutputDir gets a file for each run.
	OutputDir string
	// FollowDir gets a folder for each run that a caller follows. It must be able to hold named pipes.
	FollowDir string
	Events    *events.Bus
	Log       *slog.Logger
	Panes     *terminal.Panes
	Configs   *project.Reader
	Watcher   *watch.Watcher
	Trust     Trust
	Approvals Approvals
	// Secret reports whether any of the paths is a secret file.
	Secret func(paths ...string) bool
	// Masker returns the masker for the secret values of a session.
	Masker func(api.Session) *secret.Masker
	// Env returns the environment for what the call starts.
	Env func(context.Context, api.Caller, api.Session) ([]string, error)
	// Session returns an open session.
	Session func(api.SessionID) (api.Session, bool)
	// Tree returns the id of a git tree that holds a session's files as they are now.
	Tree func(context.Context, api.Session) (string, error)
	// Git runs git in the repository that has those trees.
	Git func(ctx context.Context, s api.Session, args ...string) (string, error)
	// Turns returns the turns of a session's agents between two times, oldest first.
	Turns func(ctx context.Context, s api.Session, from, to time.Time) ([]Turn, error)
	// Prompt submits text to a session's agent, as soon as the agent is ready.
	Prompt func(ctx context.Context, session api.SessionID, title, text string) (api.Told, error)
}

// Tasks are the tasks and runs of every session.
type Tasks struct {
	opts    Options
	history *history.Store
	// daemon ends when the daemon begins to stop. ctx ends just after that, or at Close.
	daemon  context.Context
	ctx     context.Context
	workers *workers.Group
	// launched is notified when a run that was recorded has started, or has failed to.
	launched wake.Signal
	// treeRecorded is notified when a run is removed from pendingTrees.
	treeRecorded wake.Signal
	// scanners has a *scanner for each session that has had a run.
	scanners sync.Map
	// watches has the context.CancelFunc of each session whose task files are watched.
	watches sync.Map

	mu        sync.Mutex
	live      map[api.RunID]*run
	followers map[api.RunID]*follower
	// pendingTrees has the runs whose tree is not recorded yet.
	pendingTrees map[api.RunID]api.SessionID
	// pruned is when old output was last removed, and unpruned counts the runs that have ended since.
	pruned   time.Time
	unpruned int
}

// Open takes over the runs that an earlier daemon left, so call it before the panes resume. ctx must end before the
// daemon drops its connections. Otherwise each dropped connection would cancel the runs that it started.
func Open(ctx context.Context, opts Options) (*Tasks, error) {
	ts := &Tasks{
		opts: opts, history: &history.Store{DB: opts.DB, Dir: opts.OutputDir},
		live:      map[api.RunID]*run{},
		followers: map[api.RunID]*follower{}, pendingTrees: map[api.RunID]api.SessionID{}, daemon: ctx,
	}
	ts.workers, ts.ctx = workers.WithContext(ctx)
	ts.loadFollowers()
	followers := slices.Collect(maps.Values(ts.followers))
	if err := ts.adopt(); err != nil {
		ts.Close()
		return nil, err
	}
	for _, f := range followers {
		ts.workers.Go(func() { ts.awaitReconnect(f) })
	}
	ts.workers.Go(ts.prune)
	return ts, nil
}

// Close stops watching task files and recording runs. The runs go on in their panes, for the next daemon to take over.
func (ts *Tasks) Close() error {
	ts.workers.Stop()
	ts.workers.Wait()
	return nil
}

// stopping reports whether the daemon is stopping. It becomes true before any call's context ends for that reason.
func (ts *Tasks) stopping() bool { return ts.daemon.Err() != nil || ts.ctx.Err() != nil }

// prune removes old output if 16 runs have ended or a day has passed since it last did.
func (ts *Tasks) prune() {
	ts.mu.Lock()
	ts.unpruned++
	due := ts.unpruned >= 16 || time.Since(ts.pruned) > 24*time.Hour
	if due {
		ts.pruned, ts.unpruned = time.Now(), 0
	}
	ts.mu.Unlock()
	if !due {
		return
	}
	if err := ts.history.Prune(ts.ctx, time.Now()); err != nil && ts.ctx.Err() == nil {
		ts.opts.Log.Warn("pruning the output of old runs", "error", err)
	}
}
