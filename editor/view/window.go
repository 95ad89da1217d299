package view

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"thole/internal/api"
	"thole/internal/wake"
	"thole/internal/workers"
)

// A window is what the daemon knows about one client's connection. It lasts while that connection has a call
// under way in this package. An editor always has such a call, because it watches the status view.
type window struct {
	dispatch api.Dispatch
	now      func() time.Time
	caller   api.Caller
	changed  wake.Signal
	// calls counts the calls that use the window. Views.mu guards it.
	calls int
	stop  func()

	mu    sync.Mutex
	state state
	// answered is the request that the user answered last in this window.
	answered string
	// read has the waiting requests whose whole text the user has opened in this window.
	read []string
	// requestLeft is when a request last went away without an answer from this window.
	requestLeft time.Time
	// visited is the pane that "next" went to last.
	visited api.TabRef
	// questions has a channel for each question that waits for its reply.
	questions    map[int64]chan api.Reply
	lastQuestion int64
}

// state is everything that the views are drawn from, apart from the lists that they fetch.
type state struct {
	overview api.Overview
	requests []api.Request
	// runLimit is how many runs the runs view lists.
	runLimit int
	// lenses has the scope that the user chose for each session's review.
	lenses  map[scope]lens
	listing listing
	// Each counter is incremented by the events that make one fetched list stale.
	runsVersion, sharesVersion, closedVersion, commentsVersion, reviewVersion int
}

// window returns the state of the caller's connection, once it has an overview and the list of requests.
// The caller must call release.
func (v *Views) window(ctx context.Context, caller api.Caller) (w *window, release func(), err error) {
	v.mu.Lock()
	w = v.windows[caller.Connection]
	if w == nil {
		w = &window{dispatch: v.dispatch, now: v.now, caller: caller, state: state{runLimit: runsPage}, questions: map[int64]chan api.Reply{}}
		// A reply that was meant for an earlier daemon must not match the id of one of this daemon's questions.
		w.lastQuestion = v.now().UnixMilli()
		w.start(context.WithoutCancel(ctx))
		v.windows[caller.Connection] = w
	}
	w.calls++
	v.mu.Unlock()

	release = func() {
		v.mu.Lock()
		w.calls--
		last := w.calls == 0
		if last {
			delete(v.windows, caller.Connection)
		}
		v.mu.Unlock()
		if last {
			w.stop()
		}
	}
	err = w.untilDone(ctx, func(s state) (bool, error) { return s.overview.Projects != nil && s.requests != nil, nil })
	if err != nil {
		release()
	}
	return w, release, err
}

// start follows the overview, the requests and the events. Following the requests is what makes the
// client count as a window in which the user can be asked.
func (w *window) start(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	var feeds sync.WaitGroup
	feeds.Go(func() {
		feed(ctx, w, api.OverviewWatch, func(o api.Overview) { w.update(func(s *state) { s.overview = o }) })
	})
	feeds.Go(func() { feed(ctx, w, api.ApprovalWatch, w.setRequests) })
	feeds.Go(func() { feed(ctx, w, api.Events, w.noteEvent) })
	w.stop = func() {
		cancel()
		feeds.Wait()
	}
}

// feed passes on what a method streams until ctx ends. A stream that fell behind and was cut off starts again.
func feed[V any](ctx context.Context, w *window, method api.Method[api.None, api.None], each func(V)) {
	workers.Repeat(ctx, func() {
		_, _ = follow(ctx, w, "", method, api.None{}, func(value V) error {
			each(value)
			return nil
		})
	})
}

func (w *window) update(change func(*state)) {
	w.mu.Lock()
	change(&w.state)
	w.mu.Unlock()
	w.changed.Notify()
}

func (w *window) snapshot() state {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.state
}

// untilDone calls step with the present state, and again after each change, until step is done or fails.
func (w *window) untilDone(ctx context.Context, step func(state) (done bool, err error)) error {
	for {
		changed := w.changed.Next()
		done, err := step(w.snapshot())
		if done || err != nil {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (w *window) setRequests(waiting api.Waiting) {
	w.update(func(s *state) {
		for _, old := range s.requests {
			if !hasRequest(waiting.Requests, old.ID) && old.ID != w.answered {
				w.requestLeft = w.now()
			}
		}
		w.read = slices.DeleteFunc(w.read, func(id string) bool { return !hasRequest(waiting.Requests, id) })
		s.requests = append([]api.Request{}, waiting.Requests...)
	})
}

// forgetAnswer notes that an answer failed. If the request has gone, a retry could answer a different request,
// so [doubtTime] starts.
func (w *window) forgetAnswer(id string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.answered = ""
	if !hasRequest(w.state.requests, id) {
		w.requestLeft = w.now()
	}
}

func (w *window) markRead(id string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.read = append(w.read, id)
}

func (w *window) hasRead(id string) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Contains(w.read, id)
}

func hasRequest(requests []api.Request, id string) bool {
	return slices.ContainsFunc(requests, func(r api.Request) bool { return r.ID == id })
}

func (w *window) noteEvent(e api.Event) {
	switch noun, _, _ := strings.Cut(string(e.Type), "."); noun {
	case "run":
		w.update(func(s *state) { s.runsVersion++ })
	case "share":
		w.update(func(s *state) { s.sharesVersion++ })
	case "trash":
		w.update(func(s *state) { s.closedVersion++ })
	case "review":
		w.update(func(s *state) { s.reviewVersion++ })
	case "comments":
		w.update(func(s *state) { s.commentsVersion++ })
	case "host", "stream": // Events may have been missed.
		w.update(func(s *state) {
			s.runsVersion++
			s.sharesVersion++
			s.closedVersion++
			s.commentsVersion++
			s.reviewVersion++
		})
	}
}

func (s state) sessions() []api.SessionOverview {
	var all []api.SessionOverview
	for _, project := range s.overview.Projects {
		all = append(all, project.Sessions...)
	}
	return all
}

func (s state) session(host string, id api.SessionID) (api.SessionOverview, bool) {
	for _, project := range s.overview.Projects {
		for _, session := range project.Sessions {
			if session.Host == host && session.ID == id {
				return session, true
			}
		}
	}
	return api.SessionOverview{}, false
}

// machines returns this machine, whose name is empty, and then the hosts that are online.
func (s state) machines() []string {
	names := []string{""}
	for _, host := range s.overview.Hosts {
		if host.Online {
			names = append(names, host.Name)
		}
	}
	return names
}

// locate returns the open session that a subject names. It opens none.
func (w *window) locate(ctx context.Context, s state, subject api.Subject) (api.SessionOverview, bool) {
	if subject.Session == 0 && subject.Path != "" {
		owner, err := call(ctx, w, "", api.SessionAt, api.PathParams{Path: subject.Path})
		if err == nil && owner != nil {
			return s.session("", owner.ID)
		}
	}
	return s.session(subject.Host, subject.Session)
}

// current returns the open session that a subject names, or else the session of the first folder that has one.
func (w *window) current(ctx context.Context, s state, subject api.Subject, folders []string) (api.SessionOverview, bool) {
	session, ok := w.locate(ctx, s, subject)
	for i := 0; !ok && i < len(folders); i++ {
		session, ok = w.locate(ctx, s, api.Subject{Path: folders[i]})
	}
	return session, ok
}
