package consent

import (
	"context"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"thole/internal/api"
	"thole/internal/events"
	"thole/internal/store"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A rig is approvals with one window, and a clock that the test drives.
type rig struct {
	*Approvals
	t *testing.T
	// timers has one channel for each call that has begun to wait.
	timers chan chan time.Time
	shown  chan []api.Request
}

func newRig(t *testing.T) *rig {
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "store.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	r := &rig{t: t, timers: make(chan chan time.Time, 100), shown: make(chan []api.Request, 1000)}
	r.Approvals = New(Options{DB: db, Bus: &events.Bus{}, Alert: func(api.Session, api.Request) {},
		After: func(d time.Duration) <-chan time.Time {
			if d != 100*time.Second {
				t.Errorf("a call waits for %v", d)
			}
			timer := make(chan time.Time, 1)
			r.timers <- timer
			return timer
		}})
	go func() {
		_, _ = r.Watch(t.Context(), api.Call{Caller: api.Caller{Via: api.ViaEditor}, Stream: func(v any) error { r.shown <- v.(api.Waiting).Requests; return nil }}, api.None{})
	}()
	return r
}

var agent = api.Call{Caller: api.Caller{Agent: "Codex"}, Session: api.Session{ID: 1, Name: "shop"}}

func (r *rig) start(ask func(context.Context) error) (result chan error, expire chan time.Time) {
	result = make(chan error, 1)
	go func() { result <- ask(r.t.Context()) }()
	return result, <-r.timers
}

func (r *rig) require(detail string) (chan error, chan time.Time) {
	return r.start(func(ctx context.Context) error { return r.Require(ctx, agent, api.ScopeBrowser, detail) })
}

// await returns the requests once their details, joined, are want.
func (r *rig) await(want string) []api.Request {
	for requests := range r.shown {
		var all []string
		for _, request := range requests {
			all = append(all, strings.Join(request.Details, "+"))
		}
		if strings.Join(all, " ") == want {
			return requests
		}
	}
	return nil
}

func (r *rig) answer(p api.AnswerParams) error {
	_, err := r.Answer(r.t.Context(), api.Call{}, p)
	return err
}

func TestEachCallWaitsItsOwnHundredSeconds(t *testing.T) {
	r := newRig(t)
	early, expireEarly := r.require("early")
	r.await("early")
	late, expireLate := r.require("late")
	id := r.await("early+late")[0].ID

	expireEarly <- time.Time{}
	if err := <-early; api.CodeOf(err) != api.CodeUnavailable || !strings.Contains(err.Error(), "approve it in the editor") {
		t.Errorf("a call that ran out of time fails with %v", err)
	}
	r.await("late")
	expireLate <- time.Time{}
	if <-late == nil {
		t.Error("a call that ran out of time went through")
	}
	r.await("")
	if r.answer(api.AnswerParams{ID: id, Approve: true}) == nil {
		t.Error("a request that ran out of time was approved")
	}
	if has, _ := r.Has(t.Context(), agent.Session, api.ScopeBrowser); has {
		t.Error("the late answer was remembered")
	}
}

func TestConfirmIsNeverSharedOrRemembered(t *testing.T) {
	r := newRig(t)
	confirm := func(detail string) chan error {
		result, _ := r.start(func(ctx context.Context) error { return r.Confirm(ctx, agent, "run deploy", detail) })
		return result
	}
	first := confirm("a")
	r.await("a")
	second := confirm("b")
	requests := r.await("a b")
	if requests[0].Title != "Codex asks to run deploy" {
		t.Errorf("the title is %q", requests[0].Title)
	}
	if r.answer(api.AnswerParams{ID: requests[0].ID, Approve: true, Always: true}) == nil {
		t.Error("it was approved for always")
	}
	if err := errors.Join(r.answer(api.AnswerParams{ID: requests[0].ID, Approve: true}), <-first); err != nil {
		t.Fatal(err)
	}
	confirm("c")
	r.await("b c")
	r.Forget(agent.Session)
	if <-second == nil {
		t.Error("a call of a closed session went through")
	}
}

func TestAnApprovalEndsWithItsSession(t *testing.T) {
	r := newRig(t)
	result, _ := r.require("a")
	if err := errors.Join(r.answer(api.AnswerParams{ID: r.await("a")[0].ID, Approve: true}), <-result); err != nil {
		t.Fatal(err)
	}
	has := func(s api.Session, scope api.Scope) bool { ok, _ := r.Has(t.Context(), s, scope); return ok }
	if !has(agent.Session, api.ScopeBrowser) || has(agent.Session, api.ScopeEvaluate) || has(api.Session{ID: 2}, api.ScopeBrowser) {
		t.Error("the approval does not cover exactly its scope and session")
	}
	if r.Forget(agent.Session); has(agent.Session, api.ScopeBrowser) {
		t.Error("the approval outlived its session")
	}
}

func TestLimits(t *testing.T) {
	r := newRig(t)
	if err := r.Require(t.Context(), agent, api.ScopeBrowser, strings.Repeat("x", maxDetail+1)); err == nil || !strings.Contains(err.Error(), "too long") {
		t.Errorf("a call too long to read gives %v", err)
	}
	for range maxWaiting {
		r.require("x")
	}
	r.await(strings.Repeat("x+", maxWaiting-1) + "x")
	if result, _ := r.require("one more"); !strings.Contains((<-result).Error(), "already wait") {
		t.Error("the waiting calls are not bounded")
	}
}
