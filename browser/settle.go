package browser

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
)

// The time limits for what an action can set off.
const (
	// startLimit is how long a requested navigation or window may take to begin.
	startLimit = time.Second
	loadLimit  = 30 * time.Second
	// resourceLimit is for a parsed document's images and frames.
	resourceLimit = 3 * time.Second
	requestLimit  = 2 * time.Second
	// bodyLimit is for a response's body. A body never finishes if it streams, or if the page does not read it.
	bodyLimit = 150 * time.Millisecond
	// maxRounds is how many successive requests are waited for. A page that polls would otherwise never
	// settle.
	maxRounds = 3
)

// act runs an action, lets the page settle, and answers with what has changed.
func (b *Browser) act(ctx context.Context, call api.Call, action func(*turn) error) (api.Content, error) {
	return b.actExpecting(ctx, call, func(e *effects) error { return action(e.turn) })
}

// actExpecting is like act, and also fails if the action has not had the effects that it expected.
func (b *Browser) actExpecting(ctx context.Context, call api.Call, action func(*effects) error) (api.Content, error) {
	return b.use(ctx, call, needInput, func(t *turn) error {
		tabs := read(b, func() int { return t.profile.lastTab })
		e := &effects{turn: t}
		err := action(e)
		if err == nil {
			err = t.settle()
		}
		if err == nil {
			err = e.check()
		}
		if _, missing := errors.AsType[missingEffectError](err); missing {
			return cmp.Or(t.showChangesNow(), err)
		} else if err != nil {
			return err
		}
		b.await(t.ctx, startLimit, func() bool { return t.popups == 0 })
		b.locked(func() {
			t.popups = 0
			t.popup = t.profile.tabLocked(func(each *tab) bool { return each.opener == t.tab && each.id > tabs })
			if t.popup != nil {
				t.caller.moveLocked(t.popup)
			} else if other := t.profile.tabLocked(func(each *tab) bool { return each.id > tabs }); other != nil {
				t.note("Tab %d has opened; see browser_tabs.", other.id)
			}
		})
		if t.popup != nil {
			return nil
		}
		t.awaitDownloads() // These are the downloads of a popup that has already closed.
		return t.showChanges()
	})
}

func (t *turn) settleAndShow() error {
	if err := t.settle(); err != nil {
		return err
	}
	return t.showChanges()
}

// settle waits for a navigation, for the requests that the turn started, and for a frame without
// mutations. It notes what is still under way.
func (t *turn) settle() error {
	for round := 1; ; round++ {
		if err := t.awaitLoad(); err != nil {
			return err
		}
		// A response that finishes during this wait may not be drawn yet, so it needs another round.
		finished := read(t.b, func() int { return t.finished })
		ctx, cancel := context.WithTimeout(t.ctx, requestLimit)
		_ = t.callTop(ctx, nil, "rest") // This fails if the page navigates.
		cancel()
		busy := read(t.b, func() bool {
			return t.navigationRequested || t.navigating || t.loads != t.awaitedLoad || len(t.startedLocked()) > 0 || t.finished != finished
		})
		if !busy || round > maxRounds || !t.awaitRequests() {
			break
		}
	}
	t.awaitDownloads()
	if open := read(t.b, t.startedLocked); len(open) > 0 {
		t.note("Still waiting for %s; use browser_wait_for.", open[0].label(t.origin()))
	}
	return context.Cause(t.ctx)
}

// awaitLoad waits for a navigation's document to load. It waits only once for each document.
func (t *turn) awaitLoad() error {
	if !t.b.await(t.ctx, startLimit, func() bool { return !t.navigationRequested }) {
		t.b.locked(func() { t.navigationRequested = false })
	}
	loaded := func() bool { return !t.loading || t.loads == t.awaitedLoad }
	if !t.b.await(t.ctx, loadLimit, func() bool { return !t.navigating }) && t.ctx.Err() == nil {
		t.process.Post(t.session, proto.PageStopLoading{})
		return errors.New("the server has not answered, so loading was stopped; check it with server_logs")
	}
	if !t.b.await(t.ctx, loadLimit, func() bool { return t.parsed || loaded() }) && t.ctx.Err() == nil {
		t.note("The page is still loading.")
	}
	t.b.await(t.ctx, resourceLimit, loaded)
	t.b.locked(func() { t.awaitedLoad = t.loads })
	return context.Cause(t.ctx)
}

// awaitRequests reports whether the requests that the turn has started so far were answered in time.
func (t *turn) awaitRequests() bool {
	started := read(t.b, t.startedLocked)
	all := func(over func(*request) bool) func() bool {
		return func() bool {
			return !slices.ContainsFunc(started, func(r *request) bool { return t.requests[r.id] == r && !over(r) })
		}
	}
	if !t.b.await(t.ctx, requestLimit, all(func(r *request) bool { return r.status != 0 })) {
		// A navigation gets the longer wait of the next round.
		return t.ctx.Err() == nil && read(t.b, t.awaitsDocumentLocked)
	}
	t.b.await(t.ctx, bodyLimit, all(func(*request) bool { return false }))
	t.b.await(t.ctx, requestLimit, all(func(r *request) bool { return r.reading == 0 })) // the body of a failed request is being read
	t.b.locked(func() {
		for _, r := range started {
			r.waitedFor = true
		}
	})
	return true
}

// startedLocked returns the open requests of this turn that the page's content may depend on.
func (t *turn) startedLocked() (started []*request) {
	for _, r := range t.requests {
		if r.number > t.before && !r.waitedFor && r.affectsContent() && (r.kind == proto.NetworkResourceTypeDocument || !t.polled[r.line()]) {
			started = append(started, r)
		}
	}
	slices.SortFunc(started, func(a, b *request) int { return a.number - b.number })
	return started
}
