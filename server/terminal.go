package server

// This file decides what `thole attach` shows.

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/internal/text"
)

// paneOfSession is [api.PaneOfSession]. Among several agents it takes the one that needs the user most.
func (s *server) paneOfSession(_ context.Context, call api.Call, _ api.Target) (api.Pane, error) {
	var agents, shells []api.Pane
	for _, pane := range s.panes.Live(call.Session.ID) {
		switch kind := s.agents.KindOf(pane); {
		case pane.ID == call.Pane:
		case kind == api.PaneAgent:
			agents = append(agents, pane.Pane)
		case kind == api.PaneShell:
			shells = append(shells, pane.Pane)
		}
	}
	if len(agents) > 0 {
		return slices.MinFunc(agents, byUrgency).For(call.Caller), nil
	}
	if len(shells) > 0 {
		return slices.MinFunc(shells, byUrgency).For(call.Caller), nil
	}
	name := call.Session.Name
	if call.Via == api.ViaLink {
		name = api.OnHost(s.incoming.Name(), name)
	}
	name = text.ShownWord(name)
	return api.Pane{}, fmt.Errorf("%s has no agent or shell to attach to; `thole new --session %[1]s -- claude` starts one, "+
		"and `thole session resume %[1]s` brings back those that it had", name)
}

// byUrgency puts the panes that need the user first. The other panes follow by most recent typing, and then
// newest first.
func byUrgency(a, b api.Pane) int {
	switch needsA, needsB := a.State == api.PaneAttention, b.State == api.PaneAttention; {
	case needsA && needsB:
		return a.Compare(b.Need)
	case needsA:
		return -1
	case needsB:
		return 1
	}
	return cmp.Or(b.LastKeyboard.Compare(a.LastKeyboard), cmp.Compare(b.ID, a.ID))
}

// openTerminal is [api.TerminalOpen].
func (s *server) openTerminal(ctx context.Context, call api.Call, p api.TerminalParams) (api.Terminal, error) {
	answer := api.Terminal{DetachKey: s.settings.Get().DetachKey, InPane: s.isOnPane(call.Caller)}
	if !answer.InPane || p.To.Pane == 0 || !call.IsUser() {
		return answer, nil
	}
	// A switch cannot be undone, so first check that the target pane can be attached. If it cannot, the
	// caller goes on to attach by itself, and reports the failure then.
	params, _ := api.Marshal(p.To) // A plain struct always encodes.
	found, err := s.dispatchForView(ctx, call.Caller, string(api.PaneAttach), params, call.Stream)
	pane, _ := found.(api.Pane)
	if onHost, ok := found.(*api.Pane); ok { // A host's answer is a pointer.
		pane = *onHost
	}
	answer.Switched = err == nil && pane.ExitCode == nil && s.panes.Switch(call.Pane, p.To)
	return answer, nil
}

// isOnPane reports whether the caller's terminal is its pane, and not another terminal that was started from there.
func (s *server) isOnPane(c api.Caller) bool {
	pane, err := s.panes.Get(c.Pane)
	if err != nil {
		return false
	}
	process, err := proc.Get(c.PID)
	return err == nil && process.Session == pane.PID
}
