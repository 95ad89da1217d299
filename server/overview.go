package server

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"thole/editor/overview"
	"thole/internal/api"
	"thole/internal/git"
	"thole/internal/proc"
	"thole/session/agent"
	"thole/session/worktree"
	"thole/terminal"
)

func (s *server) wireOverview(ctx context.Context) error {
	board := overview.New(overview.Sources{
		Bus: s.bus, Sessions: s.sessions.All, Trusts: s.trust.List, Changes: worktree.Changes, Servers: s.devServers.List,
		Tabs: func(session api.Session) []api.Tab { return s.tabs(session, nil) },
		Owner: func(path string) (api.Session, bool) {
			dir, _ := filepath.EvalSymlinks(filepath.Dir(path)) // One that is gone has no session.
			checkout, _ := git.Find(cmp.Or(dir, "/"))
			return s.sessions.Owner(dir, checkout.Top)
		},
	})
	s.tasks.Go(func() { board.Run(ctx) })
	on(s, api.OverviewWatch, rule{userOnly: true}, board.Watch)
	on(s, api.OverviewRefresh, rule{userOnly: true}, board.Refresh)
	on(s, api.AgentTell, rule{userOnly: true}, s.tellAgent)
	on(s, api.WindowFocus, rule{userOnly: true}, s.windows.Focus)
	return nil
}

func (s *server) tellAgent(ctx context.Context, call api.Call, p api.TellParams) (api.Told, error) {
	pane, dir := s.listeningAgent(call.Session.ID)
	message, submit := overview.Word(p, cmp.Or(dir, call.Session.Dir))
	if pane == 0 {
		return api.Told{Text: message}, nil
	}
	_, err := s.panes.Send(ctx, api.Call{}, api.SendParams{PaneTarget: api.PaneTarget{Pane: pane}, Text: message, NoEnter: !submit})
	return api.Told{Pane: pane, Text: message}, err
}

// listeningAgent returns the session's agent that had the keyboard last, and its directory. It passes
// over a pane whose shell would run a message, and an agent whose question the keys would answer.
func (s *server) listeningAgent(session api.SessionID) (api.PaneID, string) {
	panes := s.panes.Live(session)
	slices.SortStableFunc(panes, func(a, b terminal.Pane) int { return a.LastKeyboard.Compare(b.LastKeyboard) })
	for _, pane := range slices.Backward(panes) {
		front, _ := s.panes.Foreground(pane.ID) // With none, there is no agent.
		if _, isAgent := agent.OfCommand(proc.Command(front.PID)); isAgent && !pane.Asking && pane.Kind != api.PaneTask {
			return pane.ID, proc.Dir(front.PID)
		}
	}
	return 0, ""
}
