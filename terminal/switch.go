package terminal

import (
	"slices"

	"thole/internal/api"
)

// Switch makes the terminal that was last used with pane from show another pane, and reports whether it did. An
// editor's terminal belongs to its pane, and is not switched.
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
	if !c.plain {
		return false
	}
	c.backlog = appendRecord(c.backlog, api.FrameSwitch, to)
	c.changed.Notify()
	return true
}
