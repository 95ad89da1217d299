package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"thole/browser/chromium"
	"thole/internal/api"
	"thole/internal/secret"
)

const (
	// turnLimit is the time limit of an operation. It is longer than any single wait within an operation.
	turnLimit = 75 * time.Second
	// scriptLimit is how long a page may keep its thread busy before its script is stopped.
	scriptLimit = 8 * time.Second
)

var (
	// errDialog ends a turn when a dialog opens. It is not reported as a failure, and the answer
	// describes the dialog.
	errDialog  = errors.New("a dialog opened")
	errBlocked = errors.New("nothing was done, since a dialog is open")
	errStuck   = errors.New("the page does not respond; close its tab with browser_tabs and open it again")
	errNoPage  = errors.New("no page is open; start with browser_navigate")
)

// A need is what an operation requires of its tab.
type need int

const (
	// needPage requires a readable page. If a dialog is open, the answer describes the dialog instead.
	needPage need = iota
	// needInput requires a page that accepts input. The operation fails if a dialog is open.
	needInput
	// needTab requires only that the caller has a tab, in any state.
	needTab
	// needOwnTab requires a tab to navigate. One is opened if the caller has none of its own.
	needOwnTab
)

// A turn is one operation's exclusive use of a tab, and the answer that it is building.
type turn struct {
	*tab
	answer
	b      *Browser
	caller *callerState
	// ctx ends with the call, and also when a dialog opens or the tab closes.
	ctx context.Context
	// before is the number of the last request that started before this turn.
	before int
	// awaitedLoad is the value of tab.loads for the last document that has been waited for.
	awaitedLoad int
	// polled has the [request.line] of each request that was unanswered when this turn began. If the page repeats such
	// a request, the turn treats it as polling, and does not wait for it.
	polled map[string]bool
	// popup is the tab that the turn's action opened, if any. The caller has been moved to it.
	popup *tab
	// showedChanges says that the answer has the page's changes.
	showedChanges bool
}

// use runs op on the caller's tab. The answer has op's result and the caller's pending notices.
func (b *Browser) use(ctx context.Context, call api.Call, n need, op func(*turn) error) (api.Content, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, turnLimit, errStuck)
	defer cancel()
	p := b.profileOf(call.Session)
	if p.findingTab.Acquire(ctx, 1) != nil {
		return api.Content{}, context.Cause(ctx)
	}
	foundTab := sync.OnceFunc(func() { p.findingTab.Release(1) })
	defer foundTab()
	s := p.stateOf(call.Caller)
	if s.isUser {
		b.locked(func() { p.user.call = call })
	}
	var a answer
	t, err := p.tabFor(ctx, s, n, &a)
	foundTab()
	if err == nil {
		var popup *tab
		// An action may close its own tab, which is not a failure.
		popup, err = b.takeTurn(ctx, s, t, n, &a, op)
		if popup != nil || errors.Is(err, errTabClosed) && n != needPage {
			err = b.showNewTab(ctx, s, &a)
		}
	}
	var known passwords
	b.locked(func() {
		known = p.passwordsLocked()
		a.notes, s.notices = append(s.notices, a.notes...), nil
		if note := p.overridesNoteLocked(); note != "" && !api.StepOf(ctx).Followed {
			a.note("%s", note)
		}
		p.hideCredentialsLocked(a.page)
		p.queueSaveLocked()
	})
	for _, lines := range [][]string{a.page, a.notes} {
		for i, line := range lines {
			lines[i] = known.hideInAddresses(line)
		}
	}
	if err != nil {
		err = errors.New(known.hideInAddresses(err.Error()))
	}
	return a.finish(secret.From(ctx), err)
}

// showNewTab answers with the tab to which an action has moved the caller. If that tab closes
// meanwhile, as it does after a download or a sign-in, it answers with the tab that the caller has
// moved back to.
func (b *Browser) showNewTab(ctx context.Context, s *callerState, a *answer) error {
	for {
		t := read(b, func() *tab { return s.tab })
		if t == nil {
			return nil
		}
		_, err := b.takeTurn(ctx, s, t, needPage, a, (*turn).settleAndShow)
		if err == nil || !read(b, func() bool { return errors.Is(t.closed, errTabClosed) }) {
			a.note("You are now on tab %d.", t.id)
			return err
		}
	}
}

// tabFor returns the caller's tab. After a restart, it opens a tab on the session's last page.
func (p *profile) tabFor(ctx context.Context, s *callerState, n need, a *answer) (*tab, error) {
	b := p.b
	own := func() *tab {
		if s.borrowed && n == needOwnTab {
			return nil
		}
		return s.tab
	}
	if t := read(b, own); t != nil {
		// Chromium may have exited without us having noticed yet.
		if _, err := (proto.TargetGetTargetInfo{TargetID: t.targetID}).Call(t.process.On(ctx, "")); !errors.Is(err, chromium.ErrGone) {
			return t, nil
		}
	}
	if err := p.load(ctx); err != nil {
		return nil, err
	}
	last := read(b, func() string { return p.lastURL })
	if n != needOwnTab && last == "" {
		return nil, errNoPage
	}
	if err := p.open(ctx); err != nil {
		return nil, err
	}
	t, err := p.newTab(ctx)
	if err != nil {
		return nil, err
	}
	b.locked(func() { s.moveLocked(t) })
	if n == needOwnTab {
		b.locked(func() { p.showLocked(cmp.Or(s.tab, p.front)) }) // The next caller without a tab will use this tab.
		return t, nil
	}
	a.note("The browser was started again on its last page; earlier refs are void.")
	_, err = b.takeTurn(ctx, s, t, needOwnTab, a, func(t *turn) error { return t.load(last) })
	return t, err
}

// takeTurn waits until the tab is free, and runs op. It returns the tab that op opened, if any.
func (b *Browser) takeTurn(ctx context.Context, s *callerState, tab *tab, n need, a *answer, op func(*turn) error) (*tab, error) {
	if tab.turns.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	defer tab.turns.Release(1)
	ctx, interrupt := context.WithCancelCause(ctx)
	t := &turn{tab: tab, answer: *a, b: b, caller: s, ctx: ctx, polled: map[string]bool{}}
	var err error
	b.locked(func() {
		err = t.checkNeedLocked(n)
		if err == nil {
			t.interrupt, t.before, t.awaitedLoad = interrupt, t.lastRequest, t.loads
			for _, r := range t.requests {
				if r.status == 0 {
					t.polled[r.line()] = true
				}
			}
			t.beginTurnLocked(s, n)
		}
	})
	var watcher sync.WaitGroup
	watcher.Go(t.watch)
	if err == nil {
		err = op(t)
	}
	if err != nil && ctx.Err() != nil && !errors.Is(err, errBlocked) {
		err = context.Cause(ctx)
	}
	if err != nil {
		t.showAfterFailedStep()
	}
	t.report()
	interrupt(nil)
	watcher.Wait()
	b.locked(func() { t.interrupt = nil })
	*a = t.answer
	if errors.Is(err, errDialog) {
		err = nil
	}
	return t.popup, err
}

func (t *turn) checkNeedLocked(n need) error {
	switch {
	case t.closed != nil:
		return fmt.Errorf("nothing was done, since %v; call again", t.closed) //nolint:errorlint // Wrapping would make it look like the action closed the tab.
	case n == needTab || n == needOwnTab:
		return nil
	case t.dialog != nil && n == needInput:
		return errBlocked
	case t.dialog != nil:
		return errDialog
	case !readable(t.url):
		return errors.New("the tab shows one of the browser's own pages, which agents may not use; go elsewhere with browser_navigate")
	}
	return nil
}

// yield lets waiting operations take their turns first, so that a long wait does not block the tab.
func (t *turn) yield() (err error) {
	interrupt := read(t.b, func() context.CancelCauseFunc { return t.interrupt })
	t.turns.Release(1)
	_ = t.turns.Acquire(context.Background(), 1) // Every turn ends.
	t.b.locked(func() { t.interrupt, err = interrupt, t.checkNeedLocked(needPage) })
	return err
}

// client sends commands to the tab's top frame for as long as the turn lasts.
func (t *turn) client() proto.Client { return t.process.On(t.ctx, t.session) }

// watch runs until the turn ends, and stops any script that keeps the page from answering.
func (t *turn) watch() {
	for {
		select {
		case <-t.ctx.Done():
			return
		case <-time.After(time.Second):
		}
		for _, session := range read(t.b, t.sessionsLocked) {
			loads := read(t.b, func() int { return t.loads })
			ctx, cancel := context.WithTimeout(t.ctx, scriptLimit)
			_, err := proto.RuntimeEvaluate{Expression: "0"}.Call(t.process.On(ctx, session))
			cancel()
			if errors.Is(err, context.DeadlineExceeded) && read(t.b, func() bool { return t.loads == loads && t.stuckLocked() }) {
				t.process.Post(session, proto.RuntimeTerminateExecution{})
			}
		}
	}
}

// stuckLocked reports whether an unresponsive page is stuck in a script. If it is, the tab's callers
// get a notice.
func (t *turn) stuckLocked() bool {
	if t.awaitsDocumentLocked() {
		return false
	}
	// Tabs can share a thread, so a dialog in another tab can block this one.
	if other := t.profile.tabLocked(func(each *tab) bool { return each.dialog != nil }); other != nil {
		t.interruptLocked(fmt.Errorf("a dialog in tab %d blocks this page; select that tab and use browser_dialog", other.id))
		return false
	}
	t.noticeLocked(fmt.Sprintf("A script ran for more than %v and was stopped; the page may need browser_reload.", scriptLimit))
	return true
}
