package remote

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"thole/internal/api"
)

// overviewPace is the least time between two overviews for one window.
const overviewPace = 150 * time.Millisecond

// A Watch is an operation that streams a state whenever it changes.
type Watch = func(context.Context, api.Call, api.None) (api.None, error)

// WatchRequests adds the hosts' requests to this machine's, and makes the caller a window for every host.
func (hs *Hosts) WatchRequests(own Watch) Watch {
	return merged(hs, own, &hs.approvers, 0, func(w, sent api.Waiting) api.Waiting {
		w.Requests = slices.Clone(w.Requests)
		for _, l := range hs.onlineLocked() {
			w.Requests = append(w.Requests, l.requests...)
		}
		keepOrder(w.Requests, sent.Requests, func(r api.Request) string { return r.ID })
		return w
	})
}

// WatchOverview adds the hosts and their projects to this machine's overview.
func (hs *Hosts) WatchOverview(own Watch) Watch {
	return merged(hs, own, &hs.viewers, overviewPace, func(o, sent api.Overview) api.Overview {
		o.Projects, o.Attention, o.Hosts = slices.Clone(o.Projects), slices.Clone(o.Attention), hs.describeLocked()
		for _, l := range hs.onlineLocked() {
			o.Projects = append(o.Projects, l.overview.Projects...)
			o.Attention = append(o.Attention, l.overview.Attention...)
			o.Busy += max(l.overview.Busy, 0)
		}
		keepOrder(o.Attention, sent.Attention, func(tab api.TabRef) api.TabRef {
			tab.Title = ""
			return tab
		})
		return o
	})
}

// keepOrder puts what was there before first, in its old order. So the oldest leads, whichever host it is from.
func keepOrder[V any, K comparable](now, before []V, key func(V) K) {
	age := map[K]int{}
	for i, v := range before {
		age[key(v)] = len(before) - i
	}
	slices.SortStableFunc(now, func(a, b V) int { return cmp.Compare(age[key(b)], age[key(a)]) })
}

func (hs *Hosts) onlineLocked() (links []*link) {
	for _, h := range hs.list {
		if h.trouble == "" {
			links = append(links, h.link)
		}
	}
	return links
}

// RefreshOverview has every host look up its overview's details, now and after each reconnection.
func (hs *Hosts) RefreshOverview() {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	hs.detailed = true
	for _, l := range hs.onlineLocked() {
		l.refresh()
	}
}

// ScreenChanged says that a window has come or gone, or shows something else.
func (hs *Hosts) ScreenChanged() { hs.screenChanged.Notify() }

// count changes the number of some kind of watcher.
func (hs *Hosts) count(watchers *int, by int) {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	if *watchers += by; by < 0 && hs.viewers == 0 {
		hs.detailed = false
	}
	hs.screenChanged.Notify()
}

// merged streams what mergeLocked makes of own's latest value, given the one that was sent last.
func merged[V any](hs *Hosts, own Watch, watchers *int, pace time.Duration, mergeLocked func(own, sent V) V) Watch {
	return func(ctx context.Context, call api.Call, _ api.None) (api.None, error) {
		if call.Via == api.ViaLink {
			return own(ctx, call, api.None{})
		}
		hs.count(watchers, 1)
		defer hs.count(watchers, -1)
		ctx, cancel := context.WithCancel(ctx)
		values, ended, inner := make(chan V), make(chan struct{}), call
		inner.Stream = func(v any) error {
			select {
			case values <- v.(V):
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		var err error
		go func() {
			defer close(ended)
			_, err = own(ctx, inner, api.None{})
		}()
		defer func() {
			cancel()
			<-ended
		}()
		var latest, sent V
		var hostChanged <-chan struct{} // Nothing is sent before this machine's first value.
		for {
			select {
			case latest = <-values:
			case <-hostChanged:
			case <-ended:
				return api.None{}, err
			}
			hostChanged = hs.hostChanged.Next()
			hs.mu.Lock()
			now := mergeLocked(latest, sent)
			hs.mu.Unlock()
			if !reflect.DeepEqual(now, sent) {
				paced := time.After(pace)
				if err := call.Stream(now); err != nil {
					return api.None{}, err
				}
				sent = now
				<-paced
			}
		}
	}
}
