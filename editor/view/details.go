package view

import (
	"context"
	"slices"
	"sync"
	"time"

	"thole/internal/api"
)

// followPause is how long to wait before calling [api.OverviewFollow] again after the call has ended.
const followPause = time.Second

// A scope is one session of a machine, or all of them if only is 0.
type scope struct {
	host string
	only api.SessionID
}

// shownSessions tells each machine which of its sessions a view shows in detail, with their changed lines and servers.
// Those details need file watches and runs of git, so a machine keeps them up to date only while it is asked to.
type shownSessions struct {
	stops map[scope]context.CancelFunc
	calls sync.WaitGroup
}

// set replaces the scopes that are shown. They last until ctx ends.
func (s *shownSessions) set(ctx context.Context, w *window, scopes ...scope) {
	if s.stops == nil {
		s.stops = map[scope]context.CancelFunc{}
	}
	for old, stop := range s.stops {
		if !slices.Contains(scopes, old) {
			stop()
			delete(s.stops, old)
		}
	}
	for _, shown := range scopes {
		if s.stops[shown] != nil {
			continue
		}
		ctx, cancel := context.WithCancel(ctx)
		s.stops[shown] = cancel
		s.calls.Go(func() {
			for ctx.Err() == nil {
				// If this fails, the rows lack their details.
				_, _ = call(ctx, w, shown.host, api.OverviewFollow, api.OverviewFollowParams{Only: shown.only})
				select {
				case <-time.After(followPause):
				case <-ctx.Done():
				}
			}
		})
	}
}

// close ends the calls and waits for them.
func (s *shownSessions) close() {
	for _, stop := range s.stops {
		stop()
	}
	s.calls.Wait()
}
