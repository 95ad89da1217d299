package remote

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"thole/internal/api"
	"thole/internal/text"
	"thole/internal/wake"
)

// The limits on what a host reports.
const (
	maxOverview = 2 << 20
	maxWaiting  = 8 << 20
	maxRequests = 100
	// An event with more data than this is passed on without its largest fields.
	maxEventData    = 16 << 10
	eventsPerSecond = 1000
	// statesPerSecond applies to the overview and to the waiting requests.
	statesPerSecond = 20
	// After noticeBurst notifications, one gets through in each noticePause.
	noticeBurst = 10
	noticePause = 3 * time.Second
)

// A feed is something that a link follows for as long as it is wanted. run calls ready once it is up to date.
type feed struct {
	wanted func() bool
	run    func(ctx context.Context, ready func()) error
}

func (l *link) feeds() []feed {
	anyone := func(count *int) func() bool {
		return func() bool {
			l.hs.mu.Lock()
			defer l.hs.mu.Unlock()
			return *count > 0
		}
	}
	return []feed{
		{func() bool { return true }, l.followEvents},
		// A host counts whoever watches its requests as a window. So they are watched only while a window here can
		// answer them. Otherwise the host's agents would wait for approval instead of failing at once.
		{anyone(&l.hs.approvers), l.followRequests},
		{anyone(&l.hs.viewers), l.followOverview},
		{func() bool { _, open := l.hs.Screen(l.name); return open }, l.actAsWindow},
	}
}

// feed runs f whenever it is wanted, until the link ends.
func (l *link) feed(f feed, ready func()) {
	defer ready()
	for {
		l.awaitScreen(l.ctx, func() bool {
			wanted := f.wanted()
			if !wanted {
				ready() // The link does not wait for a feed that nobody wants.
			}
			return wanted
		})
		if l.ctx.Err() != nil {
			return
		}
		ctx, cancel := context.WithCancel(l.ctx)
		l.hs.tasks.Go(func() {
			defer cancel()
			l.awaitScreen(ctx, func() bool { return !f.wanted() })
		})
		if broken, ok := errors.AsType[violation](f.run(ctx, ready)); ok {
			l.end(broken)
		}
		wake.Sleep(ctx, time.Second) // The feed broke off, for example because events came too fast.
		cancel()
	}
}

// awaitScreen returns once holds reports true, or ctx ends. It asks again whenever the windows or the watchers change.
func (l *link) awaitScreen(ctx context.Context, holds func() bool) {
	for {
		changed := l.hs.ScreenChanged.Next()
		if holds() {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// follow calls each for every value that a method streams. It limits the values' rate, and their size in bytes.
func (l *link) follow(ctx context.Context, method api.Method[api.None, api.None], perSecond, limit int, each func([]byte) error) error {
	pace := rate.NewLimiter(rate.Limit(perSecond), perSecond)
	return l.call(ctx, Place{}, string(method), nil, func(value json.RawMessage) error {
		if len(value) > limit {
			return l.violation("a report (%s) of more than %d MiB", method, limit>>20)
		}
		if err := pace.Wait(ctx); err != nil {
			return err
		}
		return each(value)
	}, &api.None{})
}

// update changes what the link knows of its host, and wakes the watchers.
func (l *link) update(change func()) {
	l.hs.mu.Lock()
	defer l.hs.mu.Unlock()
	change()
	l.hs.hostChanged.Notify()
}

func (l *link) followRequests(ctx context.Context, ready func()) error {
	defer l.update(func() { l.requests = nil })
	return l.follow(ctx, api.ApprovalWatch, statesPerSecond, maxWaiting, func(value []byte) error {
		var waiting api.Waiting
		if err := l.decode(value, &waiting); err != nil {
			return err
		}
		l.update(func() { l.requests = waiting.Requests[:min(len(waiting.Requests), maxRequests)] })
		ready()
		return nil
	})
}

func (l *link) followOverview(ctx context.Context, ready func()) error {
	defer l.update(func() { l.overview = api.Overview{} })
	first := true
	return l.follow(ctx, api.OverviewWatch, statesPerSecond, maxOverview, func(value []byte) error {
		var overview api.Overview
		if err := l.decode(value, &overview); err != nil {
			return err
		}
		l.update(func() {
			l.overview = overview
			if first && l.hs.detailed {
				l.refresh()
			}
		})
		first = false
		ready()
		return nil
	})
}

// refresh asks the host to look up its overview's details, which then come with the feed.
func (l *link) refresh() {
	l.hs.tasks.Go(func() { _ = l.call(l.ctx, Place{}, string(api.OverviewRefresh), nil, nil, &api.None{}) })
}

func (l *link) followEvents(ctx context.Context, ready func()) error {
	return l.follow(ctx, api.Events, eventsPerSecond, api.MaxMessage, func(value []byte) error {
		var data json.RawMessage
		e := api.Event{Data: &data}
		if err := l.decode(value, &e); err != nil {
			return err
		}
		e.Data = l.eventData(e.Type, data)
		e.Type = api.EventType(text.Line(text.Shorten(string(e.Type), api.MaxName)))
		switch {
		case e.Type == api.EventReady:
			ready()
		case e.Type == eventNotice:
			var n notice
			if json.Unmarshal(data, &n) == nil && l.notices.Allow() {
				l.hs.Notify(l.name+": "+n.Title, n.Body)
			}
		case e.Type != api.EventWindowOpened && !strings.HasPrefix(string(e.Type), "host."): // Only this machine may report those.
			l.hs.Events.Publish(e)
		}
		return nil
	})
}
