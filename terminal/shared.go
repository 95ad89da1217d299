package terminal

import (
	"context"
	"slices"

	"thole/internal/api"
	"thole/internal/proc"
)

// KillPane answers [api.PaneKill].
func (ps *Panes) KillPane(ctx context.Context, _ api.Call, target api.PaneTarget) (api.Killed, error) {
	p, err := ps.find(target.Pane)
	if err == nil {
		err = ps.kill(ctx, p)
	}
	if err != nil {
		return api.Killed{}, err
	}
	left := sharedServers([]*pane{p})
	return api.Killed{Left: left, Message: left.Sentence()}, nil
}

// SharedServers returns the shared servers that these sessions' panes started. They outlive the panes.
func (ps *Panes) SharedServers(sessions []api.Session) api.SharedServers {
	return sharedServers(slices.DeleteFunc(ps.all(), func(p *pane) bool {
		id := p.describe().SessionID
		return !slices.ContainsFunc(sessions, func(s api.Session) bool { return s.ID == id })
	}))
}

func sharedServers(panes []*pane) (left api.SharedServers) {
	table, _ := proc.Scan(treesOf(panes)...) // Killing the panes already reports a failure to list their processes.
	for _, p := range panes {
		for _, s := range table.Servers(p.tree) {
			left = append(left, api.SharedServer{Name: s.Name, PID: s.PID})
		}
	}
	return left
}
