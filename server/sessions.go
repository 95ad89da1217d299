package server

import (
	"cmp"
	"context"
	"slices"

	"thole/internal/api"
	"thole/internal/text"
	"thole/session"
)

const maxTabTitle = 80

func (s *server) wireSessions(ctx context.Context) (err error) {
	if s.sessions, err = session.Load(ctx, s.db, s.bus, s.watcher, s.Log); err != nil {
		return err
	}
	on(s, api.SessionList, rule{}, s.sessions.List)
	on(s, api.SessionOpen, rule{}, s.openSession)
	on(s, api.SessionAt, rule{userOnly: true}, s.sessions.Locate)
	on(s, api.SessionInfo, rule{}, s.info)
	on(s, api.SessionRename, rule{scope: api.ScopeControl}, s.sessions.Rename)
	return nil
}

func (s *server) openSession(ctx context.Context, call api.Call, _ api.Target) (api.Session, error) {
	if call.IsUser() {
		s.agents.Revive(ctx, call.Session)
	}
	return call.Session, nil
}

// info gathers what each part knows of a session.
func (s *server) info(ctx context.Context, call api.Call, _ api.Target) (api.Info, error) {
	own := call.Session
	view := s.windows.View(ctx, own)
	info := api.Info{
		Name: own.Name, Host: cmp.Or(s.guests.Name(), s.host), Project: own.Project.Name, Workspace: cmp.Or(view.Workspace, own.Project.Name),
		Branch: own.Branch, Worktree: own.Dir, Tabs: s.tabs(own, view.Visible), Screen: view.Screen,
	}
	s.addPage(&info, own.ID)
	for _, part := range view.Omitted {
		info.Omit(part)
	}
	return info, nil
}

func (s *server) tabs(own api.Session, visible []api.PaneID) []api.Tab {
	tabs := []api.Tab{}
	for _, pane := range s.panes.Live(own.ID) {
		tabs = append(tabs, api.Tab{ID: pane.ID, Kind: string(s.agents.KindOf(pane)), Title: text.Shorten(pane.Title, maxTabTitle),
			State: string(pane.State), Visible: slices.Contains(visible, pane.ID)})
	}
	return append(append(tabs, s.agents.ExternalTabs(own.ID)...), s.browserTabs(own.ID)...)
}
