package agent

import (
	"context"
	"time"

	"thole/internal/api"
	"thole/internal/wake"
)

const (
	// toolsLimit is the longest that a first prompt waits for the agent to load its MCP tools.
	toolsLimit = 8 * time.Second
	// An agent does not report when it has read the list of tools. Thole assumes that it has once idleChecks checks,
	// made checkInterval apart, have found its process idle.
	idleChecks    = 5
	checkInterval = 50 * time.Millisecond
)

// Listed notes that the agent in the caller's pane has been sent the list of MCP tools.
func (r *Roster) Listed(caller api.Caller) {
	if listed, ok := r.firstPrompts.Load(caller.Pane); ok {
		listed.(*wake.Signal).Notify()
	}
}

// AwaitTools is [api.AgentAwaitTools]. It holds back the first prompt of an agent with [Agent.PromptsBeforeTools],
// whose model would otherwise begin with no tools.
func (r *Roster) AwaitTools(ctx context.Context, call api.Call, _ api.None) (api.None, error) {
	listed, ok := r.firstPrompts.Load(call.Pane)
	if !ok {
		return api.None{}, nil
	}
	defer r.firstPrompts.Delete(call.Pane)
	ctx, cancel := context.WithTimeout(ctx, toolsLimit)
	defer cancel()
	select {
	case <-listed.(*wake.Signal).Pending():
	case <-ctx.Done():
	}
	for idle := 0; idle < idleChecks && ctx.Err() == nil; <-time.After(checkInterval) {
		if front, _ := r.Panes.Foreground(call.Pane); !front.Running {
			idle++
		}
	}
	return api.None{}, nil
}
