package browser

import (
	"context"
	"fmt"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
)

const (
	// activeFor is how long after the user's click or key a picker, a copy or a new tab counts as the user's doing.
	// Chromium's own user activation lasts equally long.
	activeFor = 5 * time.Second
	// holdFor is how long after the user's click or key the pane stays on that tab, whatever agents do in others.
	holdFor = 15 * time.Second
	// copyLimit is how long a pane waits to hear what a click or a key has copied.
	copyLimit = 2 * time.Second
	maxCopied = 1 << 20
)

// A userInTab records what the user has done in a tab.
type userInTab struct {
	// acted is the time of the user's last click or key. An agent's action resets it.
	acted time.Time
	// agentActs says that the current turn, if there is one, is an agent's action.
	agentActs bool
	// chosen says that the last click or key has already opened a file chooser.
	chosen   bool
	question *question
	// lastOwner is the agent that last left the tab. When the user returns to the tab, this agent is the first choice
	// to move there too.
	lastOwner *callerState
}

// A userInProfile is what a profile keeps for the session's browser panes.
type userInProfile struct {
	// tab is the tab in which the user last acted, and acted is the time. call is the user's latest call.
	tab   *tab
	acted time.Time
	call  api.Call
	// copied is what has been copied since the last input that could copy.
	copied string
	// copyIsDue says that the user has pressed a key for copying, and that no pane has fetched the result yet.
	copyIsDue    bool
	lastQuestion int
	// lastAgent is the agent that took the latest turn.
	lastAgent *callerState
}

// paneSetup returns the commands that let a pane hear of a frame's copies and file choosers.
func paneSetup(visible bool) []proto.Request {
	return []proto.Request{
		proto.RuntimeAddBinding{Name: "textCopied", ExecutionContextName: worldName},
		proto.PageAddScriptToEvaluateOnNewDocument{Source: script("watchCopies", "passwords", "copies") + "(textCopied)", WorldName: worldName},
		proto.PageAddScriptToEvaluateOnNewDocument{Source: script("watchClipboard", "copies") + "()"},
		proto.PageSetInterceptFileChooserDialog{Enabled: !visible},
	}
}

// userActiveLocked reports whether what the page does now can be attributed to the user.
func (t *tab) userActiveLocked() bool {
	return time.Since(t.user.acted) < activeFor && (t.interrupt == nil || !t.user.agentActs)
}

// userActedLocked records a click, a key or an operation of the user.
func (t *tab) userActedLocked() {
	t.user.acted, t.user.chosen = time.Now(), false
	t.userIsHereLocked()
}

// userIsHereLocked keeps the panes on the tab for a while, and moves an agent to it.
func (t *tab) userIsHereLocked() {
	if p := t.profile; p.front == t {
		p.user.tab, p.user.acted = t, time.Now()
		t.bringAgentsLocked()
	}
}

// beginTurnLocked makes the tab the session's page, unless the turn is an agent's and the user has recently acted in
// the tab that is in front.
func (t *tab) beginTurnLocked(s *callerState, n need) {
	p := t.profile
	t.user.agentActs = !s.isUser && n != needPage
	if t.user.agentActs {
		t.user.acted = time.Time{}
	}
	if s.isUser || p.front == nil || p.front != p.user.tab || time.Since(p.user.acted) > holdFor {
		p.showLocked(t)
	}
	if !s.isUser {
		p.user.lastAgent = s
	} else if n != needPage {
		t.userActedLocked()
	}
}

// openedLocked brings a tab that a page has opened to the front. If the user opened it, the opener's agents follow.
func (t *tab) openedLocked() {
	p := t.profile
	if p.front == t.opener {
		p.showLocked(t)
	}
	if p.front == t && t.opener.userActiveLocked() {
		t.userActedLocked()
	} else if t.opener.interrupt == nil {
		t.opener.noticeLocked(fmt.Sprintf("The page opened tab %d.", t.id))
	}
}

// bringAgentsLocked moves agents to the tab that the user is in, unless an agent is already there. It picks the agent
// that last left this tab, or else an agent on the tab that opened this one, or else the agent that acted last. All
// agents on the picked agent's tab move together.
func (t *tab) bringAgentsLocked() {
	p := t.profile
	agentOn := func(on *tab) *callerState {
		for _, s := range p.callers {
			if !s.isUser && s.tab == on && on != nil {
				return s
			}
		}
		return nil
	}
	if agentOn(t) != nil {
		return
	}
	for _, lead := range []*callerState{t.user.lastOwner, agentOn(t.opener), p.user.lastAgent} {
		if lead == nil || agentOn(lead.tab) == nil {
			continue
		}
		from := lead.tab
		for _, s := range p.callers {
			if !s.isUser && s.tab == from {
				borrowed := s.borrowed
				s.moveLocked(t)
				s.borrowed = borrowed
				s.noticeLocked(fmt.Sprintf("The user went from tab %d to tab %d, so you are now on tab %[2]d.", from.id, t.id))
			}
		}
		return
	}
}

func (t *tab) copiedLocked(text string) {
	if t.userActiveLocked() {
		t.profile.user.copied = text
	}
}

// Copied answers with the text that the user's last click or key has copied in the page, if it copies any soon.
func (b *Browser) Copied(ctx context.Context, call api.Call, _ api.Target) (copied api.Copied, _ error) {
	p := b.profileOf(call.Session)
	wasDue := read(b, func() bool { return p.user.copyIsDue })
	b.await(ctx, copyLimit, func() bool {
		copied.Text = p.user.copied
		return copied.Text != ""
	})
	if wasDue {
		b.locked(func() { p.user.copyIsDue = false })
	}
	if len(copied.Text) > maxCopied {
		return api.Copied{}, fmt.Errorf("nothing was copied, since the limit is %d bytes", maxCopied)
	}
	return copied, nil
}

// whileAnswering returns a context that ends when a dialog blocks the tab, when the tab closes, or after limit.
func (b *Browser) whileAnswering(ctx context.Context, t *tab, limit time.Duration) (context.Context, func()) {
	ctx, stop := context.WithCancelCause(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		cause := errStuck
		b.await(ctx, limit, func() bool {
			if t.closed != nil {
				cause = errTabClosed
			} else if t.dialog != nil {
				cause = errDialog
			}
			return t.closed != nil || t.dialog != nil
		})
		stop(cause)
	}()
	return ctx, func() {
		stop(nil)
		<-done
	}
}
