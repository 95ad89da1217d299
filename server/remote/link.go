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
	"thole/internal/wake"
)

// The pauses between attempts to connect. See [retryPause].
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

	// link is nil while there is no connection. whyOffline says why the host is offline, and is empty while it is online.
	link       *link
	whyOffline string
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

	// notices and asks outlast the link, so that a host cannot reset its rate limits by reconnecting.
	notices, asks *rate.Limiter

	// attached holds the process id of each local terminal that is attached through the link.
	attached sync.Map

	requests []api.Request
	overview api.Overview
}

func (h *host) describeLocked() api.Host {
	return api.Host{Name: h.name, Target: h.target, Online: h.whyOffline == "", Error: h.whyOffline}
}

func (h *host) upToDate() (api.Host, bool) {
	h.hs.mu.Lock()
	defer h.hs.mu.Unlock()
	return h.describeLocked(), h.whyOffline == "" && !h.link.outdated()
}

func (h *host) online() (*link, error) {
	h.hs.mu.Lock()
	defer h.hs.mu.Unlock()
	if h.whyOffline != "" {
		return nil, api.Errorf(api.CodeUnavailable, "%s is offline: %s", h.name, h.whyOffline)
	}
	return h.link, nil
}

func (h *host) set(l *link, whyOffline string) {
	h.hs.mu.Lock()
	defer h.hs.mu.Unlock()
	h.setLocked(l, whyOffline)
}

func (h *host) setLocked(l *link, whyOffline string) {
	h.link = l
	if whyOffline != h.whyOffline {
		h.whyOffline = whyOffline
		h.hs.Log.Info("a host changed", "host", h.name, "online", whyOffline == "", "why", whyOffline)
		h.hs.Events.Publish(api.Event{Type: api.EventHostChanged, Data: h.describeLocked()})
		h.hs.hostChanged.Notify()
	}
}

// retryPause returns how long to wait before connecting again, given the last pause, how long the link lasted,
// and why it ended. A server may ban a client that keeps failing to log in, so a refusal gets a much longer pause.
func retryPause(last, lasted time.Duration, cause error) time.Duration {
	switch {
	case isRefusal(cause):
		return refusalPause
	case last == 0 || lasted > longestPause:
		return firstPause
	}
	return min(2*last, longestPause)
}

// withAdvice adds the next step to an error that will not go away by itself.
func (r record) withAdvice(err error) error {
	switch {
	case errors.Is(err, errNoThole) || errors.Is(err, errTooOld):
		return fmt.Errorf("%w; `thole host add %s %s` copies this one there", err, r.name, r.target)
	case isRefusal(err):
		return fmt.Errorf("%w\nOnce that is fixed, `thole host add %s %s` connects at once", err, r.name, r.target)
	}
	return err
}

// stayConnected connects to the host again whenever its link ends, until ctx ends.
func (h *host) stayConnected(ctx context.Context, l *link) {
	tried := sync.OnceFunc(func() { close(h.tried) })
	defer tried()
	notices, asks := rate.NewLimiter(rate.Every(noticePause), noticeBurst), rate.NewLimiter(asksPerSecond, askBurst)
	for pause := time.Duration(0); ; l = nil {
		var lasted time.Duration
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
			lasted = time.Since(since)
		}
		if ctx.Err() != nil {
			return
		}
		pause = retryPause(pause, lasted, err)
		h.set(nil, h.withAdvice(err).Error())
		tried()
		if !wake.Sleep(ctx, pause) {
			return
		}
	}
}

// connect makes a link. ctx limits only how long that takes, not how long the link lasts.
func (hs *Hosts) connect(ctx context.Context, r record) (_ *link, _ greeting, err error) {
	l := &link{hs: hs, name: r.name}
	l.ctx, l.end = context.WithCancelCause(hs.ctx)
	defer context.AfterFunc(ctx, func() { l.end(ctx.Err()) })()
	var w *wire
	w, l.greeting, l.hangUp, err = hs.dial(l.ctx, r.target)
	if err != nil {
		l.end(err)
		return nil, l.greeting, err
	}
	// The protocol is checked first. A host with another protocol may hang up or send nonsense, which would hide the
	// real cause.
	if err := l.checkProtocol(); err != nil {
		l.end(err)
		_ = l.hangUp()
		return nil, l.greeting, err
	}
	l.mux, _ = yamux.Client(w, muxConfig(hs.Log)) // Only a bad config fails.
	hs.tasks.Go(func() {
		// A host may not open streams, so this returns only if it does so anyway, or when the link ends.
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

func (g greeting) checkProtocol() error {
	switch {
	case g.protocol < api.Protocol:
		return fmt.Errorf("%w (%s)", errTooOld, g.version)
	case g.protocol > api.Protocol:
		return fmt.Errorf("its Thole (%s) is too new for this one (%s); upgrade this machine's", g.version, api.Version)
	}
	return nil
}

func (l *link) greet(r record) error {
	defer l.deadline(connectLimit)()
	sock, done, err := l.open(l.ctx, Opening{Kind: connGreeting, Name: r.name, Link: r.id})
	if err == nil {
		defer done()
		if _, err := sock.In.ReadByte(); errors.Is(err, io.EOF) && !l.mux.IsClosed() {
			return nil
		}
	}
	<-l.ctx.Done() // The link is ending, and its cause will have ssh's own message.
	return l.ctx.Err()
}

// deadline ends the link after limit, unless the returned function is called first.
func (l *link) deadline(limit time.Duration) (met func() bool) {
	return time.AfterFunc(limit, func() { l.end(fmt.Errorf("its daemon gave no answer in %v", limit)) }).Stop
}

// run follows the host until the link ends, and returns the reason. It calls online once every feed is up to date.
func (l *link) run(ctx context.Context, online func()) error {
	defer context.AfterFunc(ctx, func() { l.end(ctx.Err()) })()
	met := l.deadline(connectLimit)
	var feeds, starting sync.WaitGroup
	for _, f := range l.feeds() {
		starting.Add(1)
		feeds.Go(func() { l.feed(f, sync.OnceFunc(starting.Done)) })
	}
	starting.Wait()
	met()
	if l.ctx.Err() == nil {
		online()
	}
	feeds.Wait()
	_ = l.hangUp()
	return context.Cause(l.ctx)
}

func (l *link) lost() error {
	return api.Errorf(api.CodeUnavailable, "the link to %s was lost during the call; check whether it took effect, then try again", l.name)
}

// markSlow marks a host as offline after it was too slow to answer, so that other calls do not wait for it. The host is
// online again once it answers a ping.
func (h *host) markSlow(l *link) {
	h.hs.mu.Lock()
	defer h.hs.mu.Unlock()
	if h.link != l || h.whyOffline != "" {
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
