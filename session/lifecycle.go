package session

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"thole/internal/api"
	"thole/internal/events"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/secret"
	"thole/session/agent"
	"thole/session/checkpoint"
	"thole/session/consent"
	"thole/session/devserver"
	"thole/session/language"
	"thole/session/notice"
	"thole/session/review"
	"thole/session/task"
	"thole/session/trust"
	"thole/session/worktree"
	"thole/terminal"
)

// Parts are what a [Lifecycle] works with.
type Parts struct {
	DB          *sql.DB
	Sessions    *Registry
	Worktrees   *worktree.Worktrees
	Panes       *terminal.Panes
	Agents      *agent.Roster
	Trust       *trust.Store
	Approvals   *consent.Approvals
	Secrets     *secret.Index
	DevServers  *devserver.Servers
	Tasks       *task.Tasks
	Comments    *review.Comments
	Inbox       *agent.Inbox
	Notices     *notice.Notices
	Languages   *language.Servers
	Strangers   *trust.Strangers
	Checkpoints *checkpoint.Store
	Editors     Editors
	Browser     Browser
	Bus         *events.Bus
	Log         *slog.Logger

	// Root returns the folder for new worktrees, and Retention how long a closed session is kept.
	Root      func() string
	Retention func() time.Duration
	// Env returns the environment of what a call starts in its session.
	Env func(context.Context, api.Caller, api.Session) ([]string, error)
	// Pull returns what was last heard of a session's pull request, or nil.
	Pull func(api.Session) *api.PullRequest
	// Notify tells the user about a failure that happens after the caller has its answer.
	Notify func(title, body string)
}

// Editors tell a close what they have open below a directory.
type Editors interface {
	Buffers(ctx context.Context, dir string) api.Buffers
	// CopyBuffers also writes the text of each unsaved buffer into the folder for its copy number.
	CopyBuffers(ctx context.Context, dir string, folderFor func(copyNumber int) string) (api.Buffers, error)
}

// A Browser closes the pages of a session that has ended, and erases its cookies.
type Browser interface {
	Forget(context.Context, api.Session) error
}

// A Lifecycle starts, closes and restores sessions. It owns the order of the steps.
type Lifecycle struct {
	Parts
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	// closing holds the ids of the sessions whose close is under way.
	closing sync.Map
	setups  setupRecords
}

// NewLifecycle finishes or undoes the starts, closes and restores that a crash interrupted. From then on it
// deletes closed sessions as they expire.
func NewLifecycle(ctx context.Context, parts Parts) (*Lifecycle, error) {
	l := &Lifecycle{Parts: parts}
	l.Sessions.changing.Lock()
	l.Sessions.moved, l.Sessions.replaced = l.afterMove, l.Approvals.Forget
	l.Sessions.changing.Unlock()
	if err := l.loadSetups(ctx); err != nil {
		return nil, err
	}
	if err := l.Worktrees.Recover(ctx); err != nil {
		// A session on a disk that is not mounted must not keep the daemon from starting.
		l.Log.Error("an interrupted close or restore is not settled", "error", err)
	}
	closed, err := l.Worktrees.Kept()
	if err != nil {
		return nil, err
	}
	for _, e := range closed {
		if err := l.end(ctx, e.ID); err != nil {
			return nil, err
		}
	}
	l.ctx, l.stop = context.WithCancel(ctx)
	if err := l.resumeStarts(ctx); err != nil {
		l.Log.Error("an interrupted start is not settled", "error", err)
	}
	l.running.Go(l.expire)
	return l, nil
}

// Close finishes the closes whose callers already have their answers, and stops all other background work.
func (l *Lifecycle) Close() error {
	l.stop()
	l.running.Wait()
	return nil
}

func (l *Lifecycle) expire() {
	for tick := time.Tick(time.Hour); ; {
		deleted, err := l.Worktrees.Expire(l.ctx, time.Now(), l.openProjects()...)
		for _, e := range deleted {
			err = errors.Join(err, l.Comments.Erase(e.ID), l.Checkpoints.Erase(e.ID))
		}
		err = errors.Join(err, l.sweepCheckpoints())
		if err != nil && l.ctx.Err() == nil {
			l.Log.Warn("deleting expired sessions", "error", err)
		}
		if len(deleted) > 0 {
			l.Bus.Publish(api.Event{Type: api.EventTrashChanged})
		}
		select {
		case <-tick:
		case <-l.ctx.Done():
			return
		}
	}
}

// sweepCheckpoints deletes the checkpoints of sessions that ended without a place in the trash, such as one inside a
// closed worktree, or one whose folder was replaced.
func (l *Lifecycle) sweepCheckpoints() error {
	closed, err := l.Worktrees.Kept()
	if err != nil {
		return err
	}
	return l.Checkpoints.Sweep(func(id api.SessionID) bool {
		_, open := l.Sessions.Get(id)
		return open || slices.ContainsFunc(closed, func(e *worktree.Entry) bool { return e.ID == id })
	})
}

// report logs a failure that no caller is waiting for, and notifies the user.
func (l *Lifecycle) report(s api.Session, what string, err error) {
	l.Log.Error(what, "session", s.Name, "error", err)
	l.Notify(fmt.Sprintf("%s: %s", s.Name, what), err.Error())
}

// Changes returns how a session differs from its base, for [api.SessionChanges].
func (l *Lifecycle) Changes(ctx context.Context, s api.Session) (api.Changes, error) {
	return worktree.Changes(ctx, s.Dir, l.Trust.Require(ctx, s.Project) == nil)
}

// Unopened is [api.WorktreeList]. It lists the worktrees that have no open or closed session.
func (l *Lifecycle) Unopened(_ context.Context, call api.Call, _ api.None) ([]api.Worktree, error) {
	found := []api.Worktree{}
	if !call.IsUser() {
		return found, nil
	}
	closed, err := l.Worktrees.Kept()
	projects := l.openProjects()
	if own := callersProject(call); own.Dir != "" {
		projects = slices.Insert(slices.DeleteFunc(projects, func(p api.Project) bool { return p == own }), 0, own)
	}
	for _, p := range projects {
		for _, checkout := range worktree.Linked(p) {
			_, open := l.Sessions.At(checkout.Top)
			left := slices.ContainsFunc(closed, func(e *worktree.Entry) bool { return e.Dir == checkout.Top && e.Folder == "" })
			if !open && !left {
				found = append(found, api.Worktree{Project: p, Dir: checkout.Top, Branch: checkout.Branch()})
			}
		}
	}
	return found, err
}

// callersProject returns the repository that a caller is in, if any, without opening a session.
func callersProject(call api.Call) api.Project {
	if call.IsAgent() {
		return call.Session.Project
	}
	if dir, err := files.RealPath(call.Dir); err == nil && filepath.IsAbs(dir) && call.Via == api.ViaCLI {
		if checkout, ok := git.Find(dir); ok {
			return projectAt(checkout.ProjectDir())
		}
	}
	return api.Project{}
}
