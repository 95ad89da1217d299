package terminal

import "slices"

// Lost returns the panes that a reboot ended, and that [Panes.TakeLost] has not taken yet.
func (ps *Panes) Lost() []Pane {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return slices.Clone(ps.lost)
}
