package browser

import (
	"context"
	"maps"
	"slices"

	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/sync/semaphore"

	"thole/browser/chromium"
)

const (
	blank         = "about:blank"
	defaultWidth  = 1280
	defaultHeight = 720
)

// A target is something that Chromium runs and that has a protocol session: a tab's top frame, a
// frame in another process, or a worker.
type target struct {
	tab      *tab
	session  proto.TargetSessionID
	targetID proto.TargetTargetID
	kind     proto.TargetTargetInfoType

	// onScript is called for each of the target's scripts while sourceMapURLs is running.
	onScript func(url, mapURL string)
}

// A tab is one page of a profile.
type tab struct {
	*target
	id      int
	profile *profile
	process *chromium.Process
	opener  *tab
	// turns is held by the operation that is using the tab.
	turns *semaphore.Weighted

	closed error // why the tab is gone
	// interrupt ends the current turn, if there is one.
	interrupt context.CancelCauseFunc

	url, title string
	// unreachable says that the tab shows Chromium's error page in place of url.
	unreachable bool
	status      int // the HTTP status of the top document
	// loads counts the top frame's documents.
	loads   int
	scripts *loadedScripts
	// navigationRequested is set from when the page asks for a navigation until the navigation starts.
	navigationRequested bool
	// navigating is set until the new document has arrived, and loading until its resources have too.
	navigating, loading bool
	parsed              bool
	// popups counts the windows that the page has asked for and that have not yet appeared.
	popups int

	frames map[proto.PageFrameID]bool
	worlds map[proto.PageFrameID]*world

	dialog  *proto.PageJavascriptDialogOpening
	chooser *chooser
	dragged *proto.InputDragData
	cast    screencast
	user    userInTab

	// requests has the requests in progress. log has the latest requests, oldest first.
	requests map[proto.NetworkRequestID]*request
	log      []*request
	// lastOldRequest is the number of the last request before the latest navigation that a caller asked for.
	lastRequest, lastOldRequest int
	// early has the headers that came before their request was announced.
	early   map[proto.NetworkRequestID]*request
	faked   []proto.NetworkRequestID
	entered entries
	auth    authInTab
	// tracked has the origins whose databases report their changes.
	tracked map[string]bool
	// distrusted is the latest certificate that was refused.
	distrusted *proto.SecurityCertificateError
	// finished counts the completed responses that can affect the page's content.
	finished int
	console  journal
	failures journal
	// lastOldEntry is the number of the last journal entry before the latest navigation that a caller
	// asked for.
	lastOldEntry int
}

func (t *tab) topFrame() proto.PageFrameID { return proto.PageFrameID(t.targetID) }

// autoAttach pauses each new target until it has been set up, so that its first errors are not missed.
func autoAttach(types ...string) proto.Request {
	attach := proto.TargetSetAutoAttach{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: true}
	for _, each := range types {
		attach.Filter = append(attach.Filter, &proto.TargetFilterEntry{Type: each})
	}
	return attach
}

func viewport(width, height int) proto.EmulationSetDeviceMetricsOverride {
	return proto.EmulationSetDeviceMetricsOverride{Width: width, Height: height, DeviceScaleFactor: 1, ScreenWidth: &width, ScreenHeight: &height}
}

// attachedLocked records a new target, and returns the commands that set it up.
func (b *Browser) attachedLocked(process *chromium.Process, parent *target, e *proto.TargetAttachedToTarget) []proto.Request {
	info := e.TargetInfo
	added := &target{session: e.SessionID, targetID: info.TargetID, kind: info.Type}
	setup := []proto.Request{
		proto.RuntimeEnable{}, proto.LogEnable{}, autoAttach("iframe", "worker"),
		proto.NetworkEnable{MaxTotalBufferSize: new(8 << 20), MaxResourceBufferSize: new(1 << 20), MaxPostDataSize: new(keptBody)},
	}
	if added.isFrame() {
		setup = append(setup, proto.PageEnable{}, proto.EmulationSetFocusEmulationEnabled{Enabled: true},
			proto.PageAddScriptToEvaluateOnNewDocument{Source: script("watchPasswords", "passwords") + "()", WorldName: worldName})
		setup = append(setup, paneSetup(process.Visible)...)
	}
	if parent != nil {
		added.tab = parent.tab
		b.targets[added.session] = added
		return append(setup, added.setupLocked()...)
	}
	if info.URL == b.spareURL {
		return nil
	}
	for _, p := range b.profiles {
		if p.process != process || p.context != info.BrowserContextID {
			continue
		}
		if len(p.tabs) >= maxTabs {
			return []proto.Request{proto.TargetCloseTarget{TargetID: info.TargetID}}
		}
		p.addTabLocked(added, info)
		setup = append(setup, proto.RuntimeAddBinding{Name: "titleChanged", ExecutionContextName: worldName},
			proto.PageAddScriptToEvaluateOnNewDocument{Source: script("watchTitle", "title") + "(titleChanged)", WorldName: worldName})
		if !process.Visible {
			setup = append(setup, viewport(defaultWidth, defaultHeight))
		}
		return append(setup, added.setupLocked()...)
	}
	return nil
}

func (p *profile) addTabLocked(top *target, info *proto.TargetTargetInfo) {
	p.lastTab++
	t := &tab{
		target: top, id: p.lastTab, profile: p, process: p.process, turns: semaphore.NewWeighted(1), url: blank,
		opener:   p.tabLocked(func(t *tab) bool { return t.targetID == info.OpenerID }),
		scripts:  &loadedScripts{},
		frames:   map[proto.PageFrameID]bool{},
		worlds:   map[proto.PageFrameID]*world{},
		requests: map[proto.NetworkRequestID]*request{},
		tracked:  map[string]bool{},
		early:    map[proto.NetworkRequestID]*request{},
		auth:     authInTab{tried: map[string]*credential{}, probed: map[string]bool{}},
	}
	top.tab = t
	p.b.targets[top.session] = top
	p.tabs = append(p.tabs, t)
	if t.opener != nil {
		t.navigationRequested = true
		t.opener.popups = max(t.opener.popups-1, 0)
		t.openedLocked()
	}
}

// closedLocked forgets the tab. Callers that were on it move to the tab that opened it.
func (t *tab) closedLocked(cause error) {
	if t.closed != nil {
		return
	}
	p := t.profile
	t.closed = cause
	t.interruptLocked(cause)
	p.tabs = slices.DeleteFunc(p.tabs, func(each *tab) bool { return each == t })
	maps.DeleteFunc(p.b.targets, func(_ proto.TargetSessionID, each *target) bool { return each.tab == t })
	next := p.tabLocked(func(each *tab) bool { return each == t.opener })
	for _, d := range p.downloads {
		if d.tab == t {
			d.tab = next
		}
	}
	for _, s := range p.callers {
		if s.tab == t {
			p.leaveClosedLocked(s, next)
		}
	}
	if p.front == t {
		if next == nil && len(p.tabs) > 0 {
			next = p.tabs[len(p.tabs)-1]
		}
		p.showLocked(next)
		if p.user.tab == t {
			p.user.tab = next
		}
	}
}

func (t *tab) interruptLocked(cause error) {
	if t.interrupt != nil {
		t.interrupt(cause)
	}
}

// noticeLocked adds a notice to the next answer of each caller on the tab.
func (t *tab) noticeLocked(notice string) {
	for _, s := range t.profile.callers {
		if s.tab == t {
			s.noticeLocked(notice)
		}
	}
}

// refreshLocked must be called after the tab's address or title changes.
func (t *tab) refreshLocked() {
	if t.profile.front == t {
		t.profile.showLocked(t)
	}
}

// sessionsLocked returns the protocol sessions of the tab and of its frames in other processes.
func (t *tab) sessionsLocked() (sessions []proto.TargetSessionID) {
	for session, each := range t.profile.b.targets {
		if each.tab == t && (each == t.target || t.frames[proto.PageFrameID(each.targetID)]) {
			sessions = append(sessions, session)
		}
	}
	return sessions
}

// findTabLocked returns the tab that holds a frame, or nil.
func (b *Browser) findTabLocked(frame proto.PageFrameID) *tab {
	for _, p := range b.profiles {
		if t := p.tabLocked(func(t *tab) bool { return t.topFrame() == frame || t.frames[frame] }); t != nil {
			return t
		}
	}
	return nil
}
