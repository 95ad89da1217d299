package terminal

import (
	"slices"

	"thole/internal/api"
)

// Switch tells the terminal in which the user works in a pane to show another pane, and reports whether it did.
// An editor's terminal belongs to its pane, and is not switched. Nor is any terminal if an agent typed in the pane last,
// because the command that asks for the switch may then be the agent's.
func (ps *Panes) Switch(from api.PaneID, to api.PaneRef) bool {
	p, err := ps.find(from)
	if err != nil {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.clients) == 0 {
		return false
	}
	c := slices.MaxFunc(p.clients, func(a, b *client) int { return a.used.Compare(b.used) })
	if !c.plain || c.typed.Before(p.agentTyped) {
		return false
	}
	c.backlog = appendRecord(c.backlog, api.FrameSwitch, to)
	c.changed.Notify()
	return true
}
