// Package consent owns what agents may do: the requests that wait for the user, the approvals that
// hold for a session, and the standing consent of projects.
package consent

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"thole/internal/api"
	"thole/internal/events"
	"thole/internal/order"
	"thole/internal/text"
	"thole/internal/wake"
)

const (
	// answerTimeout is how long a call waits for the user.
	answerTimeout = 100 * time.Second
	// maxWaiting is how many calls of one session may wait at once.
	maxWaiting = 64
	// maxDetail is the size of the longest call that a person can be asked to read.
	maxDetail = 64 << 10
)

// Options are what [Approvals] needs from the rest of the daemon.
type Options struct {
	DB  *sql.DB
	Bus *events.Bus
	// Session returns an open session as it now is.
	Session func(api.SessionID) (api.Session, bool)
	// Recheck, if it is set, returns an error if a session's folder is no longer the one that the user was asked about.
	Recheck func(context.Context, api.Session) error
	// After is [time.After].
	After func(time.Duration) <-chan time.Time
	// Alert is told of each new request, to get the attention of a user who is looking elsewhere.
	Alert func(api.Session, api.Request)
	// Settled is closed once the windows that were open before this daemon have had time to reconnect.
	Settled <-chan struct{}
	// Stopping is closed when the daemon begins to stop, before any call is cancelled.
	Stopping <-chan struct{}
	// Mask hides a session's secret values in a text. Secret reports whether any of the paths names a secret file.
	Mask   func(api.Session, string) string
	Secret func(paths ...string) bool
}

// Approvals asks the user on behalf of agents, and remembers the answers.
type Approvals struct {
	Options
	changed wake.Signal

	mu       sync.Mutex
	waiting  []*request
	approved map[grant]api.Session
	windows  int
	// firstWindow is closed when a window first connects.
	firstWindow chan struct{}
}

type grant struct {
	session api.SessionID
	scope   api.Scope
}

type request struct {
	api.Request
	session api.Session
	calls   []*waiter
	// own is set for an agent's own request, which has no calls.
	own *relayed
}

type waiter struct {
	detail string
	sent   time.Time
	answer chan error
}

// New returns approvals with nothing approved.
func New(o Options) *Approvals {
	return &Approvals{Options: o, approved: map[grant]api.Session{}, firstWindow: make(chan struct{})}
}

// Require returns nil once the call may use the scope. The user always may, and so may an agent whose session or
// project has the scope. Otherwise it asks the user. The detail says what the call would do.
func (a *Approvals) Require(ctx context.Context, call api.Call, scope api.Scope, detail string) error {
	if call.IsUser() {
		return nil
	}
	if ok, err := a.Has(ctx, call.Session, scope); ok || err != nil {
		return err
	}
	return a.ask(ctx, call, scope, scope.Allows(), detail)
}

// Confirm asks the user about one thing, once, whoever the caller is. The request reads
// "AGENT asks to ACTION", or "Thole asks to ACTION" if no agent is behind it.
func (a *Approvals) Confirm(ctx context.Context, call api.Call, action, detail string) error {
	if !call.IsAgent() {
		call.Agent = "Thole"
	}
	return a.ask(ctx, call, api.ScopeConfirm, action, detail)
}

func (a *Approvals) ask(ctx context.Context, call api.Call, scope api.Scope, action, detail string) error {
	if len(detail) > maxDetail {
		return fmt.Errorf("the call is too long for the user to review (over %d KiB); send a shorter one", maxDetail>>10)
	}
	select {
	case <-a.Settled:
	case <-a.firstWindow:
	case <-ctx.Done():
		return ctx.Err()
	}
	expired := a.After(answerTimeout)
	w := &waiter{detail: text.Line(detail), sent: order.Sent(ctx), answer: make(chan error, 1)}
	r, fresh, err := a.enqueue(call, scope, action, w)
	if r == nil {
		return err
	}
	if fresh.ID != "" {
		a.Alert(call.Session, fresh)
	}
	select {
	case err := <-w.answer:
		if err == nil && a.Recheck != nil {
			err = a.Recheck(ctx, call.Session)
		}
		return errors.Join(ctx.Err(), err)
	case <-ctx.Done():
		err = ctx.Err()
	case <-expired:
		err = api.Errorf(api.CodeUnavailable, "the user has not answered in %.0f seconds, so nothing was done. "+
			"Ask the user to approve it in the editor (Approve permission, in the command palette), then call again", answerTimeout.Seconds())
	}
	a.withdraw(r, w)
	return err
}

// enqueue adds a call to the session's waiting request for the same scope, and returns that request. If there is none,
// it makes one, and fresh is then the new request as windows show it. If r is nil, the call need not wait and err is
// its answer.
func (a *Approvals) enqueue(call api.Call, scope api.Scope, action string, w *waiter) (r *request, fresh api.Request, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, ok := a.approved[grant{call.Session.ID, scope}]; ok {
		return nil, fresh, nil
	}
	if a.windows == 0 {
		return nil, fresh, noWindow(scope)
	}
	calls := 0
	for _, other := range a.waiting {
		if other.SessionID == call.Session.ID {
			calls += len(other.calls)
			if other.Scope == scope && scope != api.ScopeConfirm {
				r = other
			}
		}
	}
	if calls >= maxWaiting {
		return nil, fresh, fmt.Errorf("%d calls of this session already wait for the user; wait for their answers", maxWaiting)
	}
	agent := text.Line(call.Agent)
	if r != nil {
		if agent != r.Agent {
			w.detail = agent + ": " + w.detail
		}
		r.calls = append(r.calls, w)
		slices.SortStableFunc(r.calls, func(a, b *waiter) int { return a.sent.Compare(b.sent) })
		a.changed.Notify()
		return r, fresh, nil
	}
	r = &request{session: call.Session, calls: []*waiter{w}, Request: newRequest(call.Session, scope, agent, "asks to "+action)}
	a.addLocked(r)
	return r, r.shown(), nil
}

func (a *Approvals) addLocked(r *request) {
	a.waiting = append(a.waiting, r)
	a.Bus.Publish(api.Event{Type: api.EventApprovalAsked, Session: r.SessionID, Data: r.shown()})
	a.changed.Notify()
}

func newRequest(s api.Session, scope api.Scope, agent, does string) api.Request {
	return api.Request{
		ID: strings.ToLower(rand.Text()[:6]), Scope: scope, Agent: text.Line(agent), Title: text.Line(agent + " " + does),
		SessionID: s.ID, Session: text.Line(s.Name), Project: text.Line(s.Project.Name),
	}
}

func noWindow(scope api.Scope) error {
	ways := "open this project in VS Code or Neovim with Thole's plugin, or to run `thole attach` or `thole approve --watch` in a terminal"
	if scope != api.ScopeConfirm {
		ways += fmt.Sprintf(", or to allow it for this project with `thole consent grant %s`", scope)
	}
	return fmt.Errorf("this needs the user's approval, and no editor window is connected to ask in. Ask the user to %s; then call again", ways)
}

func (a *Approvals) withdraw(r *request, w *waiter) {
	a.mu.Lock()
	defer a.mu.Unlock()
	r.calls = slices.DeleteFunc(r.calls, func(other *waiter) bool { return other == w })
	if len(r.calls) == 0 {
		a.settleOneLocked(r, nil)
	}
	a.changed.Notify()
}

func (a *Approvals) settleOneLocked(r *request, answer error) {
	a.settleLocked(func(other *request) bool { return other == r }, answer)
}

// settleLocked ends the requests that match, and gives their calls the answer.
func (a *Approvals) settleLocked(match func(*request) bool, answer error) {
	a.waiting = slices.DeleteFunc(a.waiting, func(r *request) bool {
		if !match(r) {
			return false
		}
		for _, w := range r.calls {
			w.answer <- answer
		}
		if r.own != nil {
			close(r.own.ended)
		}
		a.Bus.Publish(api.Event{Type: api.EventApprovalEnded, Session: r.SessionID, Data: r.shown()})
		a.changed.Notify()
		return true
	})
}

func (r *request) shown() api.Request {
	shown := r.Request
	if r.own != nil {
		return shown
	}
	shown.Details = make([]string, len(r.calls))
	for i, w := range r.calls {
		shown.Details[i] = w.detail
	}
	return shown
}

// FailUnseen fails the waiting calls if no window is left to show them. Agents' own requests need no window.
func (a *Approvals) FailUnseen() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, unseen := range slices.Clone(a.waiting) {
		if a.windows == 0 && unseen.own == nil {
			a.settleOneLocked(unseen, noWindow(unseen.Scope))
		}
	}
}

// Forget drops what a closed session was approved for, and fails its waiting calls.
func (a *Approvals) Forget(s api.Session) {
	a.mu.Lock()
	defer a.mu.Unlock()
	maps.DeleteFunc(a.approved, func(g grant, _ api.Session) bool { return g.session == s.ID })
	a.settleLocked(func(r *request) bool { return r.SessionID == s.ID }, errors.New("the session was closed before the user answered"))
}
