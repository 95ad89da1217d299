// Package browser owns the built-in browser: one Chromium, an isolated profile for each session, and
// the operations with which agents read and drive its pages.
//
// Chromium's events keep a model of the profiles and tabs up to date (events.go). Operations take turns
// on a tab (turn.go). During its turn, an operation sends commands and waits for the model to change.
package browser

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"net/url"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"
	"golang.org/x/sync/semaphore"

	"thole/browser/chromium"
	"thole/internal/api"
	"thole/internal/wake"
	"thole/internal/workers"
)

// Options are what the browser needs from the rest of the daemon.
type Options struct {
	// Dir is the private folder in which the sessions' cookies, storage and last pages are saved.
	Dir string
	// Settings is called each time Chromium starts.
	Settings func() chromium.Settings
	// Secret reports whether a file is secret under any of the given paths to it.
	Secret func(paths ...string) bool
	// IsOpen reports whether a session is open. A closed session is open again once it is restored.
	IsOpen func(api.SessionID) bool
	// Address returns the URL of the session's dev server.
	Address func(context.Context, api.Session) (string, error)
	// Servers returns the session's dev servers.
	Servers func(api.SessionID) []api.Server
	// LastSession returns the highest id of an open session.
	LastSession func() api.SessionID
	// Foreign reports whether a session has commits from elsewhere, such as a pull request's.
	Foreign func(context.Context, api.Session) bool
	// Files returns the session's folder for downloads and screenshots.
	Files func(api.SessionID) (string, error)
	// Share shows the user a file from the folder that Files returns.
	Share func(ctx context.Context, call api.Call, path string) error
	// Shared returns the file at an address in [api.SharedDomain].
	Shared func(*url.URL) ([]byte, error)
	// Publish must not block.
	Publish func(api.Event)
	Log     *slog.Logger
}

// Browser runs Chromium for as long as some session has a profile open in it.
type Browser struct {
	opts Options
	// ctx is the context of the background goroutines in work.
	ctx  context.Context
	work *workers.Group
	// lifecycle is held to start or stop Chromium and to open or shut a profile.
	lifecycle *semaphore.Weighted
	// freeMemory returns memory to the system after a large outline. Go would otherwise take minutes to do so.
	freeMemory *time.Timer
	// spareURL is the first address of every [sparePage].
	spareURL string

	// mu also guards the mutable fields of every profile, callerState, tab and world.
	mu      sync.Mutex
	changed wake.Signal // notified after each event
	process *chromium.Process
	// failure says why Chromium did not start at the last attempt.
	failure  *api.PageFailure
	profiles map[api.SessionID]*profile
	targets  map[proto.TargetSessionID]*target
}

// New returns a Browser. Chromium starts at the first operation.
func New(opts Options) *Browser {
	work, ctx := workers.WithContext(context.Background())
	return &Browser{
		opts: opts, ctx: ctx, work: work, lifecycle: semaphore.NewWeighted(1), freeMemory: time.AfterFunc(forever, debug.FreeOSMemory),
		profiles: map[api.SessionID]*profile{}, targets: map[proto.TargetSessionID]*target{},
		spareURL: newSpareURL(),
	}
}

// Page returns what the session's browser shows, or nil. It never waits for Chromium.
func (b *Browser) Page(id api.SessionID) *api.Page {
	b.mu.Lock()
	defer b.mu.Unlock()
	if p := b.profiles[id]; p != nil && p.shown != (api.Page{}) {
		return new(p.shown)
	}
	return nil
}

// Shut closes the session's tabs. Its cookies and storage are kept.
func (b *Browser) Shut(ctx context.Context, call api.Call, _ api.Target) (api.Content, error) {
	p := b.profileOf(call.Session)
	if err := errors.Join(p.load(ctx), p.shut(ctx)); err != nil {
		return api.Content{}, err
	}
	b.locked(func() { p.lastURL = "" })
	return api.Content{Text: "Closed the browser. Its cookies are kept."}, p.save(ctx)
}

// Forget closes the browser of a session that is ending, and erases its saved state.
func (b *Browser) Forget(ctx context.Context, s api.Session) error {
	p := b.profileOf(s)
	b.locked(func() { p.erased = true })
	ctx, cancel := context.WithTimeout(ctx, turnLimit)
	defer cancel()
	return errors.Join(p.erase(ctx), p.shut(ctx))
}

// Close saves each session's cookies and page, and ends Chromium.
func (b *Browser) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for _, p := range read(b, func() []*profile { return slices.Collect(maps.Values(b.profiles)) }) {
		p.saveOrLog(ctx)
		p.logStorageError(ctx, p.flushSites(ctx))
	}
	b.locked(b.work.Stop)
	_ = b.lifecycle.Acquire(context.Background(), 1)
	defer b.lifecycle.Release(1)
	if process := read(b, func() *chromium.Process { return b.process }); process != nil {
		process.Close()
	}
	b.work.Wait()
	b.freeMemory.Stop()
}

// start returns the running Chromium, and starts it if necessary. The caller holds lifecycle.
func (b *Browser) start(ctx context.Context) (*chromium.Process, error) {
	if process := read(b, func() *chromium.Process { return b.process }); process != nil {
		return process, nil
	}
	process, err := chromium.Start(ctx, b.opts.Settings(), b.handle)
	b.locked(func() { b.process, b.failure = process, failureOf(err) })
	if err != nil {
		return nil, err
	}
	process.Post("", autoAttach("page"))
	// Intercept requests for files before any page opens, so that none is missed.
	err = proto.FetchEnable{Patterns: []*proto.FetchRequestPattern{{URLPattern: "file:*"}, {URLPattern: sharedPattern}}}.Call(process.On(ctx, ""))
	if err != nil {
		process.Close()
		b.locked(func() { b.process = nil })
		return nil, err
	}
	return process, nil
}

// background runs f in a goroutine with a time limit, unless the browser is closing.
func (b *Browser) background(f func(context.Context)) {
	b.work.Go(func() {
		ctx, cancel := context.WithTimeout(b.ctx, 30*time.Second)
		defer cancel()
		f(ctx)
	})
}

// locked runs f with b.mu held, and then wakes the callers of await.
func (b *Browser) locked(f func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	f()
	b.changed.Notify()
}

// read returns the result of f, which runs with the lock held.
func read[T any](b *Browser, f func() T) T {
	b.mu.Lock()
	defer b.mu.Unlock()
	return f()
}

// await waits until holds returns true, and reports whether that happened within the limit. holds runs
// with b.mu held.
func (b *Browser) await(ctx context.Context, limit time.Duration, holds func() bool) bool {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		b.mu.Lock()
		done, changed := holds(), b.changed.Next()
		b.mu.Unlock()
		if done {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}
