package server

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/internal/text"
	"thole/mcp/install"
)

const (
	// notifyCommandLimit is how long notify_command may run, and maxNotifyCommands is how many may run at once.
	notifyCommandLimit = 30 * time.Second
	maxNotifyCommands  = 8
)

// followAttention passes on each call for attention, from this machine or a host, until ctx ends.
func (s *server) followAttention(ctx context.Context) {
	running := semaphore.NewWeighted(maxNotifyCommands)
	for _, subscribe := range []func() (<-chan api.Event, func()){s.bus.Subscribe, s.hosts.Events.Subscribe} {
		events, cancel := subscribe()
		s.goroutines.Go(func() {
			defer func() { cancel() }()
			for {
				select {
				case e, ok := <-events:
					if !ok { // It fell behind.
						events, cancel = subscribe()
					} else if e.Type == api.EventAttention || e.Type == api.EventApprovalAsked {
						s.passOnAttention(ctx, e, running)
					}
				case <-ctx.Done():
					return
				}
			}
		})
	}
}

// attentionOf returns the call for attention that an event stands for. One of Thole's own requests is such a call.
// An agent's own request is not, because the agent's hook has already called for attention.
func attentionOf(e api.Event) (api.Attention, bool) {
	var call struct {
		api.Attention
		Scope api.Scope `json:"scope"`
	}
	data, err := json.Marshal(e.Data) // A host's data has no Go type.
	if err != nil || json.Unmarshal(data, &call) != nil {
		return api.Attention{}, false
	}
	if e.Type == api.EventApprovalAsked && call.Scope != api.ScopeAgent {
		call.Reason = api.ReasonAsks
	}
	return call.Attention, call.Reason.Blocks() || call.Reason == api.ReasonDone
}

func (s *server) passOnAttention(ctx context.Context, e api.Event, running *semaphore.Weighted) {
	call, ok := attentionOf(e)
	if !ok {
		return
	}
	if session, open := s.sessions.Get(e.Session); open && e.Host == "" && call.Reason == api.ReasonStuck {
		s.alert(session, call.Agent+" is stuck", "")
	}
	argv := s.settings.Get().NotifyArgv()
	if len(argv) == 0 || running.Acquire(ctx, 1) != nil {
		return
	}
	for _, arg := range []string{api.OnHost(e.Host, call.Session), call.Agent, string(call.Reason)} {
		argv = append(argv, text.Shorten(text.Line(arg), api.MaxName))
	}
	s.goroutines.Go(func() {
		defer running.Release(1)
		ctx, cancel := context.WithTimeout(ctx, notifyCommandLimit)
		defer cancel()
		// env looks the program up on the login shell's PATH.
		if err := proc.Helper(ctx, "/", s.login.Env(), "/usr/bin/env", argv...).Run(); err != nil {
			s.Log.Warn("notify_command failed", "program", argv[0], "error", err)
		}
	})
}

// hasHooks reports whether Thole's hooks are installed in the agent with this id.
func (s *server) hasHooks(id string) bool {
	return slices.ContainsFunc(install.Agents(s.setup()), func(a api.Agent) bool { return a.ID == id && a.Hooks })
}
