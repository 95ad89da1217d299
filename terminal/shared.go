package terminal

import (
	"context"
	"slices"

	"thole/internal/api"
)

// KillPane answers [api.PaneKill].
func (ps *Panes) KillPane(ctx context.Context, _ api.Call, target api.PaneTarget) (api.Killed, error) {
	p, err := ps.find(target.Pane)
	if err == nil {
		err = p.kill(context.WithoutCancel(ctx))
	}
	if err != nil {
		return api.Killed{}, err
	}
	left := p.sharedServers()
	return api.Killed{Left: left, Message: left.Sentence()}, nil
}

// SharedServers returns the shared servers that these sessions' panes started. They outlive the panes.
func (ps *Panes) SharedServers(sessions []api.Session) (left api.SharedServers) {
	for _, p := range ps.all() {
		id := p.describe().SessionID
		if slices.ContainsFunc(sessions, func(s api.Session) bool { return s.ID == id }) {
			left = append(left, p.sharedServers()...)
		}
	}
	return left
}

func (p *pane) sharedServers() (left api.SharedServers) {
	servers, _ := p.tree.Servers() // Killing the pane already reports a failure to list its processes.
	for _, s := range servers {
		left = append(left, api.SharedServer{Name: s.Name, PID: s.PID})
	}
	return left
}
