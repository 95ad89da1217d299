package server

import (
	"cmp"
	"context"
	"slices"
	"strings"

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

// info gathers what each part knows of a session, and cuts it down until it fits an answer.
func (s *server) info(ctx context.Context, call api.Call, _ api.Target) (api.Info, error) {
	own := call.Session
	for budget := api.MaxAnswer * 7 / 10; ; budget /= 2 {
		view := s.windows.View(ctx, own, budget)
		info := api.Info{
			Name: own.Name, Host: cmp.Or(s.guests.Name(), s.host), Project: own.Project.Name, Workspace: cmp.Or(view.Workspace, own.Project.Name),
			Branch: own.Branch, Worktree: own.Dir, Tabs: s.tabs(own, view.Visible), Screen: view.Screen,
		}
		if most := budget / 200; len(info.Tabs) > most {
			view.Cut = append(view.Cut, text.Count(len(info.Tabs)-most, "older tab")+" (see `thole list`)")
			info.Tabs = info.Tabs[len(info.Tabs)-most:]
		}
		s.addPage(&info, own.ID)
		if len(view.Cut) > 0 {
			info.Omitted = strings.Join(view.Cut, "; ") + ". Read the file for more."
		}
		if data, err := api.Marshal(info); err != nil || len(data) <= api.MaxAnswer || budget == 0 {
			return info, err
		}
	}
}

func (s *server) tabs(own api.Session, visible []api.PaneID) []api.Tab {
	tabs := []api.Tab{}
	for _, pane := range s.panes.Live(own.ID) {
		tabs = append(tabs, api.Tab{ID: pane.ID, Kind: string(s.agents.KindOf(pane)), Title: text.Shorten(pane.Title, maxTabTitle),
			State: string(pane.State), Visible: slices.Contains(visible, pane.ID)})
	}
	return append(append(tabs, s.agents.ExternalTabs(own.ID)...), s.browserTabs(own.ID)...)
}
