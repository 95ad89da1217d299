package hook

import (
	"context"
	"sync"

	"thole/internal/api"
	"thole/session/agent"
	"thole/session/consent"
)

// slots holds at most one piece of work for each key.
type slots struct {
	mu    sync.Mutex
	taken map[string]*context.CancelFunc
}

// take ends the key's earlier work. It returns the context of the new work, and what to call when that is over.
func (s *slots) take(ctx context.Context, key string) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	if earlier := s.taken[key]; earlier != nil {
		(*earlier)()
	} else if s.taken == nil {
		s.taken = map[string]*context.CancelFunc{}
	}
	s.taken[key] = &cancel
	return ctx, func() {
		cancel()
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.taken[key] == &cancel {
			delete(s.taken, key)
		}
	}
}

func (s *slots) has(key string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.taken[key] != nil
}

func (s *slots) end(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel := s.taken[key]; cancel != nil {
		(*cancel)()
		delete(s.taken, key)
	}
}

// show lists a prompt that only the agent's terminal can answer, until its slot is ended or its pane stops asking.
func (h *Hooks) show(in *slots, key string, seat agent.Seat, own consent.Own) {
	own.InTerminal = true
	ctx, done := in.take(h.ctx, key)
	h.background.Go(func() {
		defer done()
		h.ask(ctx, seat, own)
	})
	if seat.Pane == 0 {
		return
	}
	h.background.Go(func() {
		defer done()
		h.Panes.AwaitAnswer(ctx, seat.Pane)
	})
}

// reportFor sets an agent's state where it has no hook that would.
func (h *Hooks) reportFor(seat agent.Seat, report api.Report) {
	call := api.Call{Caller: api.Caller{PID: seat.Process.PID, Dir: seat.Session.Dir}}
	if _, err := h.Roster.Report(h.ctx, call, report); err != nil {
		h.Log.Warn("setting an agent's state", "agent", seat.Name, "error", err)
	}
}
