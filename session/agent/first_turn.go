package agent

import (
	"context"
	"time"

	"thole/internal/api"
)

const (
	// toolsLimit is how long a first prompt is held back for the tools.
	toolsLimit = 8 * time.Second
	// Nothing says when the agent has taken in the list. It has once it was found at rest toolsRests
	// times, toolsLook apart.
	toolsRests = 5
	toolsLook  = 50 * time.Millisecond
)

// Listed notes that the agent in the caller's pane has been sent the tools.
func (r *Roster) Listed(caller api.Caller) {
	if listed, ok := r.firstPrompts.Load(caller.Pane); ok {
		select {
		case listed.(chan struct{}) <- struct{}{}:
		default:
		}
	}
}

// AwaitTools is [api.AgentAwaitTools], without which the model of a hasty agent would begin with no tools.
func (r *Roster) AwaitTools(ctx context.Context, call api.Call, _ api.None) (api.None, error) {
	listed, ok := r.firstPrompts.Load(call.Pane)
	if !ok {
		return api.None{}, nil
	}
	defer r.firstPrompts.Delete(call.Pane)
	ctx, cancel := context.WithTimeout(ctx, toolsLimit)
	defer cancel()
	select {
	case <-listed.(chan struct{}):
	case <-ctx.Done():
	}
	for rests := 0; rests < toolsRests && ctx.Err() == nil; <-time.After(toolsLook) {
		if front, _ := r.Panes.Foreground(call.Pane); !front.Running {
			rests++
		}
	}
	return api.None{}, nil
}
