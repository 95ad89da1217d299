package remote

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	"thole/internal/api"
)

// overviewPace is the least time between two overviews for one window.
const overviewPace = 150 * time.Millisecond

// A Watch passes this machine's state to stream whenever that state changes, until ctx ends.
type Watch func(ctx context.Context, stream func(any) error) error

// WatchRequests streams the waiting requests of this machine and of every host. While it runs, each host counts it as a window.
func (hs *Hosts) WatchRequests(ctx context.Context, local Watch, stream func(any) error) error {
	defer hs.addWatcher(&hs.approvers)()
	return streamMerged(ctx, hs, local, stream, 0, hs.mergeRequestsLocked)
}

// WatchOverview streams this machine's overview, with the hosts and their projects added.
func (hs *Hosts) WatchOverview(ctx context.Context, local Watch, stream func(any) error) error {
	defer hs.addWatcher(&hs.viewers)()
	return streamMerged(ctx, hs, local, stream, overviewPace, hs.mergeOverviewLocked)
}

func (hs *Hosts) mergeRequestsLocked(w, sent api.Waiting) api.Waiting {
	w.Requests = slices.Clone(w.Requests)
	for _, l := range hs.onlineLocked() {
		w.Requests = append(w.Requests, l.requests...)
	}
	keepOrder(w.Requests, sent.Requests, func(r api.Request) string { return r.ID })
	return w
}

func (hs *Hosts) mergeOverviewLocked(o, _ api.Overview) api.Overview {
	o.Projects, o.Attention, o.Hosts = slices.Clone(o.Projects), slices.Clone(o.Attention), hs.describeLocked()
	for _, l := range hs.onlineLocked() {
		o.Projects = append(o.Projects, l.overview.Projects...)
		o.Attention = append(o.Attention, l.overview.Attention...)
		o.Busy += max(l.overview.Busy, 0)
	}
	slices.SortStableFunc(o.Attention, func(x, y api.TabRef) int { return x.Compare(y.Need) })
	return o
}

// keepOrder moves the entries that were there before to the front, in their old order.
// So the oldest entry comes first, whichever host it is from.
func keepOrder[V any, K comparable](now, before []V, key func(V) K) {
	age := map[K]int{}
	for i, v := range before {
		age[key(v)] = len(before) - i
	}
	slices.SortStableFunc(now, func(a, b V) int { return cmp.Compare(age[key(b)], age[key(a)]) })
}

func (hs *Hosts) onlineLocked() (links []*link) {
	for _, h := range hs.list {
		if h.whyOffline == "" {
			links = append(links, h.link)
		}
	}
	return links
}

// RefreshOverview asks every host to look up its overview's details, now and after each reconnection.
func (hs *Hosts) RefreshOverview() {
	hs.mu.Lock()
	defer hs.mu.Unlock()
	hs.detailed = true
	for _, l := range hs.onlineLocked() {
		l.refresh()
	}
}

// addWatcher adds one to a count of watchers, and returns a function that takes it off again.
func (hs *Hosts) addWatcher(count *int) (remove func()) {
	add := func(n int) {
		hs.mu.Lock()
		defer hs.mu.Unlock()
		*count += n
		if n < 0 && hs.viewers == 0 {
			hs.detailed = false
		}
		hs.ScreenChanged.Notify()
	}
	add(1)
	return func() { add(-1) }
}

// streamMerged streams the result of mergeLocked whenever this machine's state or a host's has changed it.
// It leaves at least pace between two values.
func streamMerged[V any](ctx context.Context, hs *Hosts, local Watch, stream func(any) error, pace time.Duration, mergeLocked func(local, sent V) V) error {
	ctx, cancel := context.WithCancel(ctx)
	values, ended := make(chan V), make(chan error, 1)
	var watching sync.WaitGroup
	defer watching.Wait()
	defer cancel()
	watching.Go(func() {
		ended <- local(ctx, func(v any) error {
			select {
			case values <- v.(V):
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	var latest, sent V
	var hostChanged <-chan struct{} // It starts as nil, so that nothing is sent before this machine's first value.
	for {
		select {
		case latest = <-values:
		case <-hostChanged:
		case err := <-ended:
			return err
		}
		hostChanged = hs.hostChanged.Next()
		hs.mu.Lock()
		now := mergeLocked(latest, sent)
		hs.mu.Unlock()
		if !reflect.DeepEqual(now, sent) {
			paced := time.After(pace)
			if err := stream(now); err != nil {
				return err
			}
			sent = now
			<-paced
		}
	}
}
