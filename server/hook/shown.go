package hook

import (
	"context"
	"sync"

	"thole/internal/api"
	"thole/session/agent"
	"thole/session/consent"
)

// jobs holds at most one running job for each key.
type jobs struct {
	mu    sync.Mutex
	taken map[string]*context.CancelFunc
}

// take cancels the key's earlier job. It returns the context of the new job, and a function to call when the job is
// over.
func (s *jobs) take(ctx context.Context, key string) (context.Context, func()) {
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

func (s *jobs) has(key string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.taken[key] != nil
}

func (s *jobs) end(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if cancel := s.taken[key]; cancel != nil {
		(*cancel)()
		delete(s.taken, key)
	}
}

// show lists a prompt that only the agent's terminal can answer. The prompt stays until its job is ended, or its pane
// stops asking.
func (h *Hooks) show(in *jobs, key string, instance agent.Instance, own consent.AgentRequest) {
	own.InTerminal = true
	ctx, done := in.take(h.ctx, key)
	h.background.Go(func() {
		defer done()
		h.ask(ctx, instance, own)
	})
	if instance.Pane == 0 {
		return
	}
	h.background.Go(func() {
		defer done()
		h.Panes.AwaitAnswer(ctx, instance.Pane)
	})
}

// reportFor sets an agent's state, for a change that none of its hooks reports.
func (h *Hooks) reportFor(instance agent.Instance, report api.Report) {
	if err := h.Roster.ReportFor(h.ctx, instance, report); err != nil {
		h.Log.Warn("setting an agent's state", "agent", instance.Name, "error", err)
	}
}
