package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/sync/semaphore"

	"thole/browser/chromium"
	"thole/internal/api"
	"thole/internal/text"
)

// maxTabs bounds what a page or an agent can open in one session.
const maxTabs = 20

// A profile is one session's part of the browser. While it is open it has a browser context in
// Chromium. It outlives the Chromium process.
type profile struct {
	b  *Browser
	id api.SessionID
	// numbering is held while a page assigns refs. saving is held while the profile's file is read or written.
	numbering, saving *semaphore.Weighted
	written           []byte // the file's content, guarded by saving
	// findingTab is held while a caller looks for its tab, so that two callers without one do not each
	// open a tab.
	findingTab *semaphore.Weighted
	// storing is held while the sites are saved or restored, and configuring while commands go to all targets.
	storing, configuring *semaphore.Weighted

	session api.Session
	dir     string            // the session's directory
	process *chromium.Process // nil unless open
	context proto.BrowserBrowserContextID
	files   string // where downloads go
	erased  bool

	tabs    []*tab
	front   *tab // the tab used last, which is the session's current page
	shown   api.Page
	callers map[int64]*callerState
	user    userInProfile
	// downloads are the downloads in progress. They can outlive their tabs, since a tab opened for a
	// download closes at once.
	downloads []*download

	loaded     bool // whether the file has been read
	saveQueued bool
	cookies    json.RawMessage
	lastURL    string
	nextRef    int
	lastTab    int
	lastEntry  int

	// sites has the saved storage of each origin, and touched says which storage has changed since it was saved.
	sites         map[string]*site
	touched       map[string]change
	storageQueued bool
	storageRead   int // how many bytes the last save read

	protected map[string]*protection // by origin
	fakes     []*fake
	emulation emulation
}

func (b *Browser) profileOf(s api.Session) *profile {
	b.mu.Lock()
	defer b.mu.Unlock()
	p := b.profiles[s.ID]
	if p == nil {
		p = &profile{b: b, id: s.ID, numbering: semaphore.NewWeighted(1), saving: semaphore.NewWeighted(1), findingTab: semaphore.NewWeighted(1), callers: map[int64]*callerState{}, nextRef: 1}
		p.storing, p.configuring = semaphore.NewWeighted(1), semaphore.NewWeighted(1)
		p.sites, p.touched, p.protected = map[string]*site{}, map[string]change{}, map[string]*protection{}
		b.profiles[s.ID] = p
	}
	p.session, p.dir, p.erased = s, s.Dir, p.erased && !b.opts.IsOpen(s.ID)
	return p
}

// running returns the Chromium process and the browser context of the profile. The process is nil
// unless the profile is open.
func (p *profile) running() (*chromium.Process, proto.BrowserBrowserContextID) {
	p.b.mu.Lock()
	defer p.b.mu.Unlock()
	return p.process, p.context
}

// open starts Chromium if need be, and gives the profile a context with its saved cookies.
func (p *profile) open(ctx context.Context) error {
	if process, _ := p.running(); process != nil {
		return nil
	}
	b := p.b
	if b.lifecycle.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer b.lifecycle.Release(1)
	if process, _ := p.running(); process != nil {
		return nil
	}
	if read(b, func() bool { return p.erased || b.ctx.Err() != nil }) {
		return errors.New("the session or the daemon is closing")
	}
	if err := p.load(ctx); err != nil {
		return err
	}
	files, err := b.opts.Files(p.id)
	if err != nil {
		return err
	}
	// A cancelled call must not leave Chromium half started.
	ctx, cancel := context.WithTimeout(b.ctx, time.Minute)
	defer cancel()
	process, err := b.start(ctx)
	if err != nil {
		return err
	}
	made, err := proto.TargetCreateBrowserContext{}.Call(process.On(ctx, ""))
	if err != nil {
		return err
	}
	id := made.BrowserContextID
	err = proto.BrowserSetDownloadBehavior{
		Behavior: proto.BrowserSetDownloadBehaviorBehaviorAllowAndName, BrowserContextID: id, DownloadPath: files, EventsEnabled: true,
	}.Call(process.On(ctx, ""))
	if err != nil {
		return err
	}
	p.restoreCookies(ctx, process, id)
	b.locked(func() {
		if b.process == process {
			p.process, p.context, p.files = process, id, files
		}
	})
	return nil
}

// shut disposes of the profile's context, and ends Chromium if no other profile is open.
func (p *profile) shut(ctx context.Context) error {
	b := p.b
	if b.lifecycle.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer b.lifecycle.Release(1)
	process, id := p.running()
	if process == nil {
		return nil
	}
	p.saveOrLog(ctx)
	p.logStorageError(ctx, p.flushSites(ctx))
	others := false
	b.locked(func() {
		p.contextClosedLocked(errors.New("the browser was closed; start again with browser_navigate"))
		clear(p.callers)
		for _, other := range b.profiles {
			others = others || other.process != nil
		}
	})
	if !others {
		process.Close()
		return nil
	}
	if err := (proto.TargetDisposeBrowserContext{BrowserContextID: id}).Call(process.On(ctx, "")); !errors.Is(err, chromium.ErrGone) {
		return err
	}
	return nil
}

// contextClosedLocked records that the profile's context is gone. The last page is remembered.
func (p *profile) contextClosedLocked(cause error) {
	last := p.lastURL
	for _, t := range slices.Clone(p.tabs) {
		t.closedLocked(cause)
	}
	p.process, p.context, p.downloads, p.lastURL = nil, "", nil, last
	clear(p.touched)
	for _, s := range p.sites {
		s.live = false
	}
	for _, guard := range p.protected {
		guard.cached = nil
	}
}

// newTab opens a blank tab, in a window of its own so that it is never in the background.
func (p *profile) newTab(ctx context.Context) (*tab, error) {
	process, id := p.running()
	if process == nil {
		return nil, chromium.ErrGone
	}
	if read(p.b, func() int { return len(p.tabs) }) >= maxTabs {
		return nil, fmt.Errorf("%d tabs are open, which is the limit; close some with browser_tabs", maxTabs)
	}
	made, err := proto.TargetCreateTarget{URL: blank, BrowserContextID: id, NewWindow: true}.Call(process.On(ctx, ""))
	if err != nil {
		return nil, err
	}
	var t *tab
	p.b.await(ctx, loadLimit, func() bool {
		t = p.tabLocked(func(t *tab) bool { return t.targetID == made.TargetID })
		return t != nil || p.process != process
	})
	if t == nil {
		return nil, cmp.Or(context.Cause(ctx), chromium.ErrGone)
	}
	// This reply comes after the replies to the tab's setup commands, so no event of its first page is missed.
	_, err = proto.PageGetFrameTree{}.Call(process.On(ctx, t.session))
	return t, err
}

func (p *profile) tabLocked(is func(*tab) bool) *tab {
	if i := slices.IndexFunc(p.tabs, is); i >= 0 {
		return p.tabs[i]
	}
	return nil
}

// showLocked makes t, which may be nil, the session's current page, and publishes an event if the page
// has changed.
func (p *profile) showLocked(t *tab) {
	p.front, p.lastURL = t, ""
	var page api.Page
	if t != nil {
		page, p.lastURL = t.labelledPageLocked(), t.addressLocked()
	}
	if page == p.shown {
		return
	}
	p.shown = page
	p.queueSaveLocked()
	if t == nil {
		p.b.opts.Publish(api.Event{Type: api.EventBrowserClosed, Session: p.id})
	} else {
		p.b.opts.Publish(api.Event{Type: api.EventBrowserPage, Session: p.id, Data: page})
	}
}

// addressLocked returns the tab's address without the passwords that a form has put in it.
func (t *tab) addressLocked() string { return t.profile.passwordsLocked().hideInAddresses(t.url) }

func (t *tab) pageLocked() api.Page {
	return api.Page{URL: shownURL(t.addressLocked()), Title: text.Shorten(t.title, 200)}
}

// labelledPageLocked returns the page as it is shown to the user. The title names any fakes and emulation, so that the
// user does not mistake the page for the real one.
func (t *tab) labelledPageLocked() api.Page {
	page := t.pageLocked()
	if overrides := t.profile.overridesLocked(); overrides != "" {
		page.Title = "[" + overrides + "] " + cmp.Or(page.Title, page.URL)
	}
	return page
}
