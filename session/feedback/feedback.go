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
	// These limit what is remembered, because nothing reports that an agent was killed.
	maxAgents, maxEdits, maxRemembered = 256, 32, 2000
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

// A Reporter compares the errors before and after each edit. Each method returns when its context ends. A check that is
// still running then goes on, and the next call of [Reporter.Take] returns its findings.
type Reporter struct {
	Options
	ctx    context.Context
	checks *workers.Group

	// mu guards the agents and all their fields. The agent that was active last is at the end.
	mu     sync.Mutex
	agents []*agentState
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

// An agentState is what the reporter remembers about one agent.
type agentState struct {
	session api.SessionID
	id      string
	// baselines belong to the edits that are under way.
	baselines []*baseline
	// waiting has the errors in the code that the agent has yet to be told, and found says when each was found.
	waiting []problem
	found   map[problem]time.Time
	// unsure says that an edit was followed by errors that may be older than the edit. toldUnsure says that the agent
	// has been told so.
	unsure, toldUnsure bool
	// warmed says when a file with each extension was last read.
	warmed map[string]time.Time
	// cursors are the positions in the dev servers' logs. Both cursors and known are nil until the agent's first edit.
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

// with calls f with the agent's state, under the lock.
func (r *Reporter) with(a Agent, f func(*agentState)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	var state *agentState
	i := slices.IndexFunc(r.agents, func(state *agentState) bool { return state.session == a.Session.ID && state.id == a.ID })
	if i < 0 {
		state = &agentState{session: a.Session.ID, id: a.ID, found: map[problem]time.Time{}, warmed: map[string]time.Time{}}
	} else {
		state = r.agents[i]
		r.agents = slices.Delete(r.agents, i, i+1)
	}
	r.agents = appendBounded(r.agents, state, maxAgents)
	f(state)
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
