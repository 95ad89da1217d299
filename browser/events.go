package browser

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/go-rod/rod/lib/cdp"
	"github.com/go-rod/rod/lib/proto"

	"thole/browser/chromium"
)

var (
	errTabClosed = errors.New("the tab closed")
	errCrashed   = errors.New("the page crashed; call again to load it anew")
)

// on decodes the event and calls f if its type is E. A field whose type differs in a newer Chromium
// stays zero.
func on[E proto.Event](event *cdp.Event, f func(*E)) {
	var e E
	if event.Method == e.ProtoEvent() {
		_ = json.Unmarshal(event.Params, &e)
		f(&e)
	}
}

// handle applies one event to the model. A nil event means that Chromium has exited.
func (b *Browser) handle(process *chromium.Process, event *cdp.Event) {
	if event == nil {
		b.locked(func() { b.goneLocked(process) })
		return
	}
	// Some events need commands in response. They are sent after the lock is released.
	to := proto.TargetSessionID(event.SessionID)
	var commands []proto.Request
	b.locked(func() {
		from := b.targets[to]
		on(event, func(e *proto.TargetAttachedToTarget) {
			to, commands = e.SessionID, append(b.attachedLocked(process, from, e), proto.RuntimeRunIfWaitingForDebugger{})
		})
		on(event, b.detachedLocked)
		if from == nil && to != "" {
			on(event, func(e *proto.FetchRequestPaused) { commands = append(commands, emptyPage(e.RequestID)) }) // The request comes from a [sparePage].
			return
		}
		if from == nil {
			b.browserEventLocked(process, event)
			return
		}
		on(event, func(e *proto.PageScreencastFrame) {
			from.tab.storeFrameLocked(e)
			commands = append(commands, proto.PageScreencastFrameAck{SessionID: e.SessionID})
		})
		from.pageEventLocked(event)
		from.networkEventLocked(event)
		from.consoleEventLocked(event)
		commands = slices.Concat(commands, from.interceptEventLocked(event), from.storageEventLocked(event))
	})
	process.Post(to, commands...)
}

func (b *Browser) goneLocked(process *chromium.Process) {
	if b.process == process {
		b.process = nil
	}
	for _, p := range b.profiles {
		if p.process == process {
			p.contextClosedLocked(chromium.ErrGone)
		}
	}
}

func (b *Browser) detachedLocked(e *proto.TargetDetachedFromTarget) {
	gone := b.targets[e.SessionID]
	if gone == nil {
		return
	}
	delete(b.targets, e.SessionID)
	maps.DeleteFunc(gone.tab.requests, func(_ proto.NetworkRequestID, r *request) bool { return r.from == gone })
	if gone == gone.tab.target {
		gone.tab.closedLocked(errTabClosed)
	}
}

func (b *Browser) browserEventLocked(process *chromium.Process, event *cdp.Event) {
	on(event, func(e *proto.FetchRequestPaused) {
		b.background(func(ctx context.Context) {
			if hasScheme(e.Request.URL, "https:") {
				process.Post("", b.sharedResponse(e))
			} else {
				b.guardFile(ctx, process, e)
			}
		})
	})
	on(event, func(e *proto.BrowserDownloadWillBegin) {
		if t := b.findTabLocked(e.FrameID); t != nil {
			t.profile.downloads = append(t.profile.downloads, &download{e, t, t.userActiveLocked()})
		}
	})
	on(event, b.downloadProgressLocked)
}

func (from *target) pageEventLocked(event *cdp.Event) {
	t := from.tab
	on(event, func(e *proto.PageFrameAttached) { t.frames[e.FrameID] = true })
	on(event, func(e *proto.PageFrameDetached) {
		if e.Reason == proto.PageFrameDetachedReasonRemove {
			delete(t.frames, e.FrameID)
			delete(t.worlds, e.FrameID)
			maps.DeleteFunc(t.requests, func(_ proto.NetworkRequestID, r *request) bool { return r.frame == e.FrameID })
		}
	})
	on(event, func(e *proto.PageFrameNavigated) {
		delete(t.worlds, e.Frame.ID)
		if e.Frame.ID == t.topFrame() {
			t.navigatedLocked(e.Frame)
		}
	})
	on(event, func(e *proto.PageJavascriptDialogOpening) {
		t.dialog = e
		t.interruptLocked(errDialog)
	})
	on(event, func(*proto.PageJavascriptDialogClosed) { t.dialog = nil })
	on(event, func(e *proto.PageFileChooserOpened) { t.chooserOpenedLocked(&chooser{from.session, e}) })
	on(event, func(e *proto.InputDragIntercepted) { t.dragged = e.Data })
	on(event, func(*proto.PageWindowOpen) { t.popups++ })
	on(event, func(e *proto.RuntimeBindingCalled) {
		switch e.Name {
		case "titleChanged":
			t.title = e.Payload
			t.refreshLocked()
		case enteredBinding:
			t.enteredLocked(e.Payload)
		case "textCopied":
			t.copiedLocked(e.Payload)
		}
	})
	if from != t.target {
		return
	}
	on(event, func(e *proto.PageNavigatedWithinDocument) {
		if e.FrameID == t.topFrame() {
			t.url, t.navigationRequested, t.navigating = e.URL, false, false
			t.refreshLocked()
		}
	})
	on(event, func(e *proto.PageFrameRequestedNavigation) {
		t.navigationRequested = t.navigationRequested || e.FrameID == t.topFrame() && e.Disposition == proto.PageClientNavigationDispositionCurrentTab
	})
	on(event, func(e *proto.PageFrameStartedLoading) {
		// A page that is still loading sends this event again when a navigation away from it is cancelled.
		if e.FrameID == t.topFrame() && !t.loading {
			t.navigationRequested, t.navigating, t.loading = false, true, true
		}
	})
	on(event, func(e *proto.PageFrameStoppedLoading) {
		if e.FrameID == t.topFrame() {
			t.navigating, t.loading = false, false
		}
	})
	on(event, func(*proto.PageDomContentEventFired) { t.parsed = true })
	on(event, func(*proto.InspectorTargetCrashed) {
		p := t.profile
		last := p.lastURL
		t.closedLocked(errCrashed)
		if p.front == nil {
			p.lastURL = last
		}
		p.b.background(func(context.Context) { t.process.Post("", proto.TargetCloseTarget{TargetID: t.targetID}) })
	})
}

// navigatedLocked records that the top frame has a new document.
func (t *tab) navigatedLocked(frame *proto.PageFrame) {
	t.loads++
	t.user.question = nil
	t.url, t.title, t.unreachable = frame.URL+frame.URLFragment, "", frame.UnreachableURL != ""
	if t.unreachable {
		t.url = frame.UnreachableURL
	}
	t.status, t.navigationRequested, t.navigating, t.parsed = 0, false, false, false
	if r := t.requests[proto.NetworkRequestID(frame.LoaderID)]; r != nil {
		t.status = r.status
	}
	t.entered.Files = false
	t.newDocumentAuthLocked(proto.NetworkRequestID(frame.LoaderID))
	clear(t.frames)
	clear(t.worlds)
	maps.DeleteFunc(t.requests, func(id proto.NetworkRequestID, _ *request) bool { return string(id) != string(frame.LoaderID) })
	t.refreshLocked()
}
