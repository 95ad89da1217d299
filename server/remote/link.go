package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/hashicorp/yamux"
	"golang.org/x/time/rate"

	"thole/internal/api"
)

// The pause between attempts doubles from the first to the longest. A server may ban whoever keeps
// failing to log in, so a refusal is followed by a much longer one.
const (
	firstPause   = 200 * time.Millisecond
	longestPause = 10 * time.Second
	refusalPause = 5 * time.Minute
)

var errTooOld = errors.New("its Thole is too old")

// A record is a host as it is stored.
type record struct{ name, target, id string }

type host struct {
	hs *Hosts
	record
	started time.Time
	// tried is closed once the first attempt has succeeded or failed.
	tried chan struct{}
	// stop ends the link, and returns once it has.
	stop func()

	// link is nil while there is none. trouble is empty exactly while the host is online.
	link    *link
	trouble string
}

// A link is one run of ssh.
type link struct {
	hs   *Hosts
	name string
	greeting
	mux *yamux.Session
	// ctx ends with the link, and its cause says why.
	ctx context.Context
	end context.CancelCauseFunc
	// hangUp returns once ssh has ended.
	hangUp func() error

	// notices and asks are the host's, so that it gets no new burst by ending a stream or the link.
	notices, asks *rate.Limiter

	// attached has the process of each terminal here that is attached through the link.
	attached sync.Map

	requests []api.Request
	overview api.Overview
}

func (h *host) describeLocked() api.Host {
	return api.Host{Name: h.name, Target: h.target, Online: h.trouble == "", Error: h.trouble}
}

func (h *host) upToDate() (api.Host, bool) {
	h.hs.mu.Lock()
	defer h.hs.mu.Unlock()
	return h.describeLocked(), h.trouble == "" && !h.link.outdated()
}

func (h *host) online() (*link, error) {
	h.hs.mu.Lock()
	defer h.hs.mu.Unlock()
	if h.trouble != "" {
		return nil, api.Errorf(api.CodeUnavailable, "%s is offline: %s", h.name, h.trouble)
	}
	return h.link, nil
}

func (h *host) set(l *link, trouble string) {
	h.hs.mu.Lock()
	defer h.hs.mu.Unlock()
	h.setLocked(l, trouble)
}

func (h *host) setLocked(l *link, trouble string) {
	if h.link = l; trouble != h.trouble {
		h.trouble = trouble
		h.hs.Log.Info("a host changed", "host", h.name, "online", trouble == "", "why", trouble)
		h.hs.Events.Publish(api.Event{Type: api.EventHostChanged, Data: h.describeLocked()})
		h.hs.hostChanged.Notify()
	}
}

// keep holds a link to the host until ctx ends.
func (h *host) keep(ctx context.Context, l *link) {
	tried := sync.OnceFunc(func() { close(h.tried) })
	defer tried()
	notices, asks := rate.NewLimiter(rate.Every(noticePause), noticeBurst), rate.NewLimiter(asksPerSecond, askBurst)
	for pause := firstPause; ; l, pause = nil, min(2*pause, longestPause) {
		var err error
		if l == nil {
			l, _, err = h.hs.connect(ctx, h.record)
		}
		if err == nil {
			l.notices, l.asks = notices, asks
			since := time.Now()
			err = l.run(ctx, func() {
				h.set(l, "")
				tried()
			})
			if time.Since(since) > longestPause {
				pause = firstPause
			}
		}
		if ctx.Err() != nil {
			return
		}
		if errors.Is(err, errNoThole) || errors.Is(err, errTooOld) {
			err = fmt.Errorf("%w; `thole host add %s %s` copies this one there", err, h.name, h.target)
		} else if isRefusal(err) {
			pause = refusalPause
			err = fmt.Errorf("%w\nOnce that is mended, `thole host add %s %s` connects at once", err, h.name, h.target)
		}
		h.set(nil, err.Error())
		tried()
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

// connect makes a link. ctx bounds only the making of it.
func (hs *Hosts) connect(ctx context.Context, r record) (_ *link, _ greeting, err error) {
	l := &link{hs: hs, name: r.name}
	l.ctx, l.end = context.WithCancelCause(hs.ctx)
	defer context.AfterFunc(ctx, func() { l.end(ctx.Err()) })()
	var w *wire
	if w, l.greeting, l.hangUp, err = hs.dial(l.ctx, r.target); err != nil {
		l.end(err)
		return nil, l.greeting, err
	}
	l.mux, _ = yamux.Client(w, muxConfig(hs.Log)) // Only a bad config fails.
	hs.tasks.Go(func() {
		// A host has no door here, so this returns only with a breach or with the end of the link.
		if _, err := l.mux.AcceptStreamWithContext(l.ctx); err == nil {
			l.end(errors.New("it opened a stream of its own, which a host may not"))
		} else if errors.Is(err, yamux.ErrKeepAliveTimeout) {
			l.end(fmt.Errorf("it has not answered for %v", silenceLimit))
		} else {
			l.end(l.hangUp())
		}
		l.mux.Close()
	})
	if err := l.greet(r); err != nil {
		l.end(err)
		return nil, l.greeting, context.Cause(l.ctx)
	}
	return l, l.greeting, nil
}

func (l *link) greet(r record) error {
	switch {
	case l.protocol < api.Protocol:
		return fmt.Errorf("%w (%s)", errTooOld, l.version)
	case l.protocol > api.Protocol:
		return fmt.Errorf("its Thole (%s) is too new for this one (%s); upgrade this machine's", l.version, api.Version)
	}
	defer l.within(connectLimit)()
	sock, done, err := l.open(l.ctx, Opening{Kind: connGreeting, Name: r.name, Link: r.id})
	if err == nil {
		defer done()
		if _, err := sock.In.ReadByte(); errors.Is(err, io.EOF) && !l.mux.IsClosed() {
			return nil
		}
	}
	<-l.ctx.Done() // Its cause is ssh's own message.
	return l.ctx.Err()
}

// within ends the link unless met is called in time.
func (l *link) within(limit time.Duration) (met func() bool) {
	return time.AfterFunc(limit, func() { l.end(fmt.Errorf("its daemon gave no answer in %v", limit)) }).Stop
}

// run follows the host until the link ends, and says why it did. It calls inStep once all is up to date.
func (l *link) run(ctx context.Context, inStep func()) error {
	defer context.AfterFunc(ctx, func() { l.end(ctx.Err()) })()
	met := l.within(connectLimit)
	var feeds, starting sync.WaitGroup
	for _, f := range l.feeds() {
		starting.Add(1)
		feeds.Go(func() { l.feed(f, sync.OnceFunc(starting.Done)) })
	}
	starting.Wait()
	if met(); l.ctx.Err() == nil {
		inStep()
	}
	feeds.Wait()
	_ = l.hangUp()
	return context.Cause(l.ctx)
}

func (l *link) lost() error {
	return api.Errorf(api.CodeUnavailable, "the link to %s was lost during the call; check whether it took effect, then try again", l.name)
}

// doubt has a host that was slow to answer count as offline, so that nobody else waits for it, until it answers a ping.
func (h *host) doubt(l *link) {
	h.hs.mu.Lock()
	defer h.hs.mu.Unlock()
	if h.link != l || h.trouble != "" {
		return
	}
	h.setLocked(l, "it does not answer")
	h.hs.tasks.Go(func() {
		_, err := l.mux.Ping()
		if errors.Is(err, yamux.ErrTimeout) {
			l.end(fmt.Errorf("it has not answered for %v", silenceLimit))
		}
		h.hs.mu.Lock()
		defer h.hs.mu.Unlock()
		if h.link == l && cmp.Or(err, l.ctx.Err()) == nil {
			h.setLocked(l, "")
		}
	})
}
