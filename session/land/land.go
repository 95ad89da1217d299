// Package land brings a session up to date with its target, and lands its work there. The target is the branch that
// the session started from.
//
// Both operations work in the session's own checkout, with the user's own git, because the project's hooks and checks
// need what is installed there. A journal (journal.go) says how to put the checkout back after a failure or a crash.
package land

import (
	"context"
	"fmt"
	"log/slog"
	"slices"

	"thole/internal/api"
	"thole/internal/events"
	"thole/internal/git"
	"thole/internal/locks"
)

// Tasks finds and runs a project's checks.
type Tasks interface {
	Defines(dir, name string) bool
	PassedOn(ctx context.Context, s api.Session, task, tree string) (api.Run, bool)
	Run(context.Context, api.Call, api.TaskRunParams) (api.RunReport, error)
	Output(context.Context, api.Call, api.RunOutputParams) (api.RunReport, error)
	Cancel(context.Context, api.Call, api.RunParams) (api.Run, error)
	FailurePrompt(context.Context, api.Call, api.RunID) (string, error)
}

// Worktrees has the functions of the same names in session/worktree.
type Worktrees struct {
	BaseBranch    func(dir string) string
	StartCommit   func(git.Checkout) string
	CheckoutOf    func(project api.Project, branch string) (git.Checkout, bool)
	PausedIn      func(context.Context, git.Checkout) ([]string, error)
	OverlookedIn  func(context.Context, git.Checkout) ([]string, error)
	RecordLanding func(c git.Checkout, ref string) error
}

// Options are what landings need of the daemon.
type Options struct {
	// Dir gets a folder for each sync or landing that is under way.
	Dir       string
	Bus       *events.Bus
	Log       *slog.Logger
	Tasks     Tasks
	Worktrees Worktrees

	Session   func(api.SessionID) (api.Session, bool)
	SessionAt func(dir string) (api.Session, bool)
	Close     func(context.Context, api.Call, api.CloseParams) (api.Closing, error)
	// AtWork names a session's busy agents, other than the caller.
	AtWork  func(api.Caller, api.SessionID) []string
	Buffers func(ctx context.Context, dir string) api.Buffers
	Secret  func(paths ...string) bool
	// RequireTrust fails unless the project is trusted.
	RequireTrust func(context.Context, api.Project) error
	// Confirm asks the user about one call of an agent.
	Confirm func(ctx context.Context, call api.Call, action, detail string) error
	// Prompt submits text to a session's agent, now or when that is ready.
	Prompt func(ctx context.Context, session api.SessionID, title, text string) (api.Told, error)
	// Notify tells the user what became of a landing that has lost its caller.
	Notify func(title, body string)
}

// Landings syncs and lands sessions.
type Landings struct {
	opts Options
	// locks has a lock for each checkout and each branch.
	locks locks.Set[string]
}

// New returns Landings. Call [Landings.Recover] before the first operation.
func New(opts Options) *Landings { return &Landings{opts: opts} }

// acquire waits until nothing else moves the session's checkout, or any of the branches. It then settles what an
// earlier operation may have left in the session.
func (l *Landings) acquire(ctx context.Context, call api.Call, r repo, branches ...string) (release func(), err error) {
	keys := []string{r.GitDir}
	for _, branch := range branches {
		if branch != "" {
			keys = append(keys, r.CommonDir+"\x00"+branch)
		}
	}
	slices.Sort(keys) // Every caller locks in the same order, which rules out a deadlock.
	var held []func()
	release = func() {
		for _, unlock := range held {
			unlock()
		}
	}
	for _, key := range slices.Compact(keys) {
		unlock, free := l.locks.TryLock(key)
		if !free {
			progress(call, "Waiting for another landing to finish.")
			unlock, err = l.locks.Lock(ctx, key)
			if err != nil {
				release()
				return nil, err
			}
		}
		held = append(held, unlock)
	}
	if _, open := l.opts.Session(call.Session.ID); !open {
		err = fmt.Errorf("%s has been closed", call.Session.Name)
	} else {
		err = l.recoverSession(ctx, call.Session.ID)
	}
	if err != nil {
		release()
		return nil, err
	}
	return release, nil
}

func progress(call api.Call, format string, args ...any) {
	if call.Stream != nil {
		_ = call.Stream(fmt.Sprintf(format, args...)) // If the caller has gone, its context ends.
	}
}
