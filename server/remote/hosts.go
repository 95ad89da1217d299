// Package remote connects this daemon to the daemons of other hosts through the system's ssh. It has both
// ends of such a link, and the limits on what a host may send back.
//
// A link carries many streams over one `ssh TARGET thole link`. Only the user's machine opens streams, so a host
// cannot call it. A host can only answer, and ask to show a file on the stream that represents the user's windows.
package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/mod/semver"

	"thole/internal/api"
	"thole/internal/events"
	"thole/internal/store"
	"thole/internal/wake"
)

// Options are what [Hosts] needs from the rest of the daemon.
type Options struct {
	DB  *sql.DB
	Log *slog.Logger
	// Program is the path of tholed, and Files is the folder for the files that hosts share.
	Program, Files string
	// Env is the environment for ssh.
	Env func() []string
	// Keep returns how long a shared file is kept.
	Keep func() time.Duration
	// Screen returns the thole/screen report that a host may see, or false if no editor is open.
	Screen func(host string) (any, bool)
	// ScreenChanged is notified when a window has opened or closed, or shows something else.
	// The hosts also notify it themselves, when the number of watchers changes.
	ScreenChanged *wake.Signal
	// Show puts a file of this machine on screen, and reports whether a window took it.
	Show func(ctx context.Context, path string, shown api.Shown) (bool, error)
	// Notify shows a desktop notification.
	Notify func(title, body string)
}

// Hosts are the other machines, each with a link that reconnects by itself.
type Hosts struct {
	Options
	// Events carries the hosts' events. They stay off the daemon's own bus, where every id belongs to this machine.
	Events events.Bus

	ctx         context.Context
	tasks       sync.WaitGroup
	hostChanged wake.Signal

	mu   sync.Mutex // also guards every host and link
	list []*host
	// busy has the names that are being added or removed.
	busy map[string]bool
	// approvers and viewers count the callers that watch the requests and the overview.
	approvers, viewers int
	// detailed says that the overview's details have been asked for.
	detailed bool
}

// Open links to the stored hosts, until ctx ends.
func Open(ctx context.Context, o Options) (*Hosts, error) {
	hs := &Hosts{Options: o, ctx: ctx, busy: map[string]bool{}}
	stored, err := store.All(ctx, o.DB, func(r *record) []any { return []any{&r.name, &r.target, &r.id} }, `SELECT name, target, link_id FROM hosts`)
	if err != nil {
		return nil, fmt.Errorf("reading the hosts: %w", err)
	}
	for _, r := range stored {
		hs.start(r, nil)
	}
	hs.tasks.Go(func() { hs.sweep("") })
	return hs, nil
}

// Close waits for the links to end. They end when the context given to [Open] does.
func (hs *Hosts) Close() error {
	hs.tasks.Wait()
	return nil
}

// List is [api.HostList].
func (hs *Hosts) List(ctx context.Context, _ api.Call, _ api.None) ([]api.Host, error) {
	hs.awaitFirstAttempts(ctx)
	hs.mu.Lock()
	defer hs.mu.Unlock()
	return hs.describeLocked(), nil
}

func (hs *Hosts) describeLocked() []api.Host {
	list := []api.Host{}
	for _, h := range hs.list {
		list = append(list, h.describeLocked())
	}
	return list
}

// Has reports whether a host has this name.
func (hs *Hosts) Has(name string) bool { return hs.find(name) != nil }

func (hs *Hosts) find(name string) *host {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	if i := slices.IndexFunc(hs.list, func(h *host) bool { return h.name == name }); i >= 0 {
		return hs.list[i]
	}
	return nil
}

func unknown(name string) error {
	return fmt.Errorf("no host is called %q; `thole host list` shows them", name)
}

// reserve keeps others from adding or removing a name until release is called.
func (hs *Hosts) reserve(name string) (release func(), err error) {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	if hs.busy[name] {
		return nil, fmt.Errorf("%s is just being added or removed; wait for that to end", name)
	}
	hs.busy[name] = true
	return func() {
		hs.mu.Lock()
		defer hs.mu.Unlock()
		delete(hs.busy, name)
	}, nil
}

// Add is [api.HostAdd]. Adding a host again connects at once, and brings its Thole up to date.
func (hs *Hosts) Add(ctx context.Context, call api.Call, p api.AddHostParams) (api.Host, error) {
	release, err := hs.reserve(p.Name)
	if err != nil {
		return api.Host{}, err
	}
	defer release()
	r, old := record{name: p.Name, target: p.Target, id: rand.Text()}, hs.find(p.Name)
	if old != nil {
		r = old.record
		if r.target != p.Target {
			return api.Host{}, fmt.Errorf("%s is already %s; choose another name, or run `thole host remove %[1]s` first", r.name, r.target)
		}
		if current, ok := old.upToDate(); ok {
			return current, nil
		}
		old.stop()
		old.set(nil, "connecting")
	}
	l, err := hs.prepare(ctx, call, p, r)
	if err != nil {
		if old != nil {
			hs.start(r, nil)
		}
		if isRefusal(err) {
			err = fmt.Errorf("%w\nThole cannot answer ssh's questions: see that `ssh %s` logs in without any", err, p.Target)
		}
		return api.Host{}, fmt.Errorf("cannot add %s: %w", p.Name, err)
	}
	if old == nil {
		if _, err := hs.DB.ExecContext(ctx, `INSERT INTO hosts VALUES (?, ?, ?)`, r.name, r.target, r.id); err != nil {
			l.end(err)
			return api.Host{}, fmt.Errorf("storing the host: %w", err)
		}
	}
	h := hs.start(r, l)
	select {
	case <-h.tried:
	case <-ctx.Done():
		return api.Host{}, ctx.Err()
	}
	if _, err := h.online(); err != nil {
		return api.Host{}, fmt.Errorf("the host was added, but %w", err)
	}
	return api.Host{Name: r.name, Target: r.target, Online: true}, nil
}

// prepare returns a link to a host, after copying Thole there if it is missing or old.
func (hs *Hosts) prepare(ctx context.Context, call api.Call, p api.AddHostParams, r record) (*link, error) {
	_ = call.Stream("Connecting to " + p.Target + ".") // If the caller has gone, ctx ends.
	l, g, err := hs.connect(ctx, r)
	switch {
	case err == nil && !g.outdated():
		return l, nil
	case err == nil:
		l.end(errors.New("its Thole is being replaced"))
	case !errors.Is(err, errNoThole) && !errors.Is(err, errTooOld):
		return nil, err
	}
	_ = call.Stream(fmt.Sprintf("Copying Thole %s to ~/.local/bin there.", api.Version))
	if err := hs.copyTo(ctx, p, g.platform); err != nil {
		return nil, err
	}
	l, _, err = hs.connect(ctx, r)
	return l, err
}

func (g greeting) outdated() bool { return semver.Compare("v"+g.version, "v"+api.Version) < 0 }

// Remove is [api.HostRemove]. Everything on the host keeps running.
func (hs *Hosts) Remove(ctx context.Context, _ api.Call, p api.HostName) (api.None, error) {
	release, err := hs.reserve(p.Name)
	if err != nil {
		return api.None{}, err
	}
	defer release()
	h := hs.find(p.Name)
	if h == nil {
		return api.None{}, unknown(p.Name)
	}
	if _, err := hs.DB.ExecContext(ctx, `DELETE FROM hosts WHERE name = ?`, p.Name); err != nil {
		return api.None{}, fmt.Errorf("removing the host: %w", err)
	}
	h.stop()
	hs.mu.Lock()
	defer hs.mu.Unlock()
	hs.list = slices.DeleteFunc(hs.list, func(other *host) bool { return other == h })
	hs.Events.Publish(api.Event{Type: api.EventHostRemoved, Data: api.Host{Name: h.name, Target: h.target}})
	hs.hostChanged.Notify()
	return api.None{}, nil
}

// start adds a host, in place of any with the same name, and keeps it connected. first is a link that is already open, or nil.
func (hs *Hosts) start(r record, first *link) *host {
	ctx, cancel := context.WithCancel(hs.ctx)
	ended := make(chan struct{})
	h := &host{hs: hs, record: r, started: time.Now(), tried: make(chan struct{}), whyOffline: "connecting", stop: func() {
		cancel()
		<-ended
	}}
	hs.mu.Lock()
	hs.list = append(slices.DeleteFunc(hs.list, func(other *host) bool { return other.name == r.name }), h)
	slices.SortFunc(hs.list, func(a, b *host) int {
		return cmp.Compare(strings.ToLower(a.name), strings.ToLower(b.name))
	})
	hs.mu.Unlock()
	hs.tasks.Go(func() {
		defer close(ended)
		h.stayConnected(ctx, first)
	})
	return h
}
