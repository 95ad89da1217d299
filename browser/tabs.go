package browser

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
	"thole/internal/secret"
	"thole/internal/text"
)

// Tabs lists the session's tabs, or opens, selects or closes one.
func (b *Browser) Tabs(ctx context.Context, call api.Call, params api.TabsParams) (api.Content, error) {
	p := b.profileOf(call.Session)
	s := p.stateOf(call.Caller)
	t := read(b, func() *tab {
		return p.tabLocked(func(t *tab) bool {
			return t.id == params.ID || params.ID == 0 && params.Action == "close" && t == s.tab
		})
	})
	var err error
	switch action := params.Action; {
	case action == "list":
	case action == "new":
		err = p.open(ctx)
		if err == nil {
			t, err = p.newTab(ctx)
		}
		if err == nil {
			b.locked(func() { s.selectLocked(t) })
		}
	case action != "select" && action != "close":
		return api.Content{}, api.Errorf(api.CodeUsage, "action must be list, new, select or close")
	case t == nil:
		err = errors.New("there is no such tab; give the id of an open one")
	case action == "select":
		t.process.Post(t.session, proto.PageBringToFront{})
		b.locked(func() { s.selectLocked(t) })
		if s.isUser { // A pane shows the tab at once, even during an agent's turn on it.
			break
		}
		return b.use(ctx, call, needPage, (*turn).showChanges)
	default:
		_, err = proto.TargetCloseTarget{TargetID: t.targetID}.Call(t.process.On(ctx, ""))
		b.locked(func() { t.closedLocked(errors.New("the tab was closed")) })
	}
	s = p.stateOf(call.Caller)
	var a answer
	b.locked(func() {
		for _, each := range p.tabs {
			line := fmt.Sprintf("tab %d %s", each.id, text.Shorten(each.headingLocked(), 350))
			if each == s.tab {
				line += " current"
			}
			if each.dialog != nil {
				line += " dialog"
			}
			a.show(line)
		}
		a.notes, s.notices = s.notices, nil
	})
	if len(a.page) == 0 {
		a.note("No tab is open.")
	}
	return a.finish(secret.From(ctx), err)
}

// selectLocked moves the caller to a tab of its choice. If the caller is the user, the browser panes show that tab, and
// an agent is moved to it too.
func (s *callerState) selectLocked(t *tab) {
	s.moveLocked(t)
	if s.isUser && t.closed == nil {
		t.profile.showLocked(t)
		t.userIsHereLocked()
	}
}

// Dialog answers the page's alert, confirm, prompt or beforeunload dialog.
func (b *Browser) Dialog(ctx context.Context, call api.Call, p api.DialogParams) (api.Content, error) {
	return b.use(ctx, call, needTab, func(t *turn) error {
		dialog := read(b, func() *proto.PageJavascriptDialogOpening { return t.dialog })
		if dialog == nil {
			return errors.New("no dialog is open; one that is part of the page is answered with browser_click")
		}
		if p.Text == nil {
			p.Text = &dialog.DefaultPrompt
		}
		if err := (proto.PageHandleJavaScriptDialog{Accept: p.Accept, PromptText: *p.Text}).Call(t.client()); err != nil {
			return err
		}
		b.locked(func() {
			t.navigationRequested = p.Accept && dialog.Type == proto.PageDialogTypeBeforeunload && !t.loading
		})
		return t.settleAndShow()
	})
}
