// Package feedback tells an agent of the errors that its edits cause: in the code, in the dev server and on the page.
package feedback

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"thole/internal/api"
	"thole/internal/secret"
	"thole/internal/workers"
)

const (
	// checkLimit is how long a check may go on after its hook has stopped waiting.
	checkLimit = 30 * time.Second
	// warmFor is how long a language server is taken to stay running after it was used.
	warmFor = 5 * time.Minute
	// These bound what is remembered, since an agent that is killed never says so.
	maxListeners, maxEdits, maxRemembered = 256, 32, 2000
)

// Options are what a [Reporter] needs of the daemon.
type Options struct {
	// Enabled is the user's setting.
	Enabled func() bool
	// Check returns the diagnostics of some files and of those that depend on them, and whether no server failed to finish.
	Check func(ctx context.Context, s api.Session, paths []string, wait time.Duration) (api.Problems, bool)
	// ServerErrors returns the errors that the dev servers have printed since the cursors, and the next cursors.
	ServerErrors func(s api.Session, cursors map[string]int64) ([]string, map[string]int64)
	// PageErrors returns the pages' uncaught errors: those that no browser tool has shown to an agent, and the others.
	PageErrors func(api.SessionID) (unseen, seen []string)
	// MayBrowse reports whether the session's agents may read its pages.
	MayBrowse func(context.Context, api.Session) bool
	Masker    func(api.Session) *secret.Masker
}

// A Reporter compares the errors before and after each edit. A method returns when its context ends, and a check that
// is still running then leaves its findings for the next call of [Reporter.Take].
type Reporter struct {
	Options
	ctx    context.Context
	checks *workers.Group

	// mu guards the listeners and all their fields. The listener that was used last is at the end.
	mu        sync.Mutex
	listeners []*listener
}

// An Agent is a conversation, or one of its subagents, at work in a session.
type Agent struct {
	Session api.Session
	ID      string
}

// An Edit is one call of an agent's tool for edits.
type Edit struct {
	// Call is the call's id, if the agent gives one. Files are absolute.
	Call  string
	Files []string
	// Said is what the agent's own program tells the model about the edit.
	Said string
}

func (e Edit) key() string { return e.Call + "\x00" + strings.Join(e.Files, "\x00") }

// A listener is what is remembered of one agent.
type listener struct {
	session api.SessionID
	id      string
	// baselines belong to the edits that are under way.
	baselines []*baseline
	// waiting has the errors in the code that the agent has yet to be told, and found says when each was found.
	waiting []problem
	found   map[problem]time.Time
	// unsure says that an edit left errors of unknown age, and toldUnsure that the agent has heard of that.
	unsure, toldUnsure bool
	// warmed says when a file with each extension was last read.
	warmed map[string]time.Time
	// cursors are the positions in the dev servers' logs. They and known are nil until the agent's first edit.
	cursors map[string]int64
	// known has the errors of dev servers and pages that are old, or have been told.
	known map[string]bool
}

// New returns a reporter that is ready for use.
func New(ctx context.Context, o Options) *Reporter {
	r := &Reporter{Options: o}
	r.checks, r.ctx = workers.WithContext(ctx)
	return r
}

// Close ends the checks that have outlived their hooks.
func (r *Reporter) Close() error {
	r.checks.Stop()
	r.checks.Wait()
	return nil
}

// with calls f with the agent's listener, under the lock.
func (r *Reporter) with(a Agent, f func(*listener)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var l *listener
	i := slices.IndexFunc(r.listeners, func(l *listener) bool { return l.session == a.Session.ID && l.id == a.ID })
	if i < 0 {
		l = &listener{session: a.Session.ID, id: a.ID, found: map[problem]time.Time{}, warmed: map[string]time.Time{}}
	} else {
		l = r.listeners[i]
		r.listeners = slices.Delete(r.listeners, i, i+1)
	}
	r.listeners = appendBounded(r.listeners, l, maxListeners)
	f(l)
}

// appendBounded appends an item, and drops the oldest ones beyond the limit.
func appendBounded[T any](list []T, item T, limit int) []T {
	return append(slices.Delete(list, 0, max(len(list)+1-limit, 0)), item)
}

func await(ctx context.Context, done <-chan struct{}) {
	select {
	case <-done:
	case <-ctx.Done():
	}
}
