package server

import (
	"cmp"
	"context"
	"os"
	"slices"

	"thole/internal/api"
	"thole/internal/git"
	"thole/internal/text"
	"thole/session/worktree"
)

const maxTabTitle = 80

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
		Name: own.Name, Host: s.hostName(), Project: own.Project.Name, Workspace: cmp.Or(view.Workspace, own.Project.Name),
		Branch: own.Branch, Worktree: own.Dir, Tabs: s.tabs(own, view.Visible), Screen: view.Screen,
	}
	info.Base, info.Setup = git.ShortRef(worktree.BaseBranch(own.Dir)), s.lifecycle.SetupSummary(ctx, own)
	for i, tab := range info.Tabs { // One agent must not see what another asks or says.
		info.Tabs[i].Need, info.Tabs[i].Progress = api.Need{Reason: tab.Reason}, api.Progress{}
	}
	s.addPage(&info, own.ID)
	for _, part := range view.Omitted {
		info.Omit(part)
	}
	return info, nil
}

// hostName returns the name under which the user added this machine as a host, or else the system's host
// name.
func (s *server) hostName() string {
	name, _ := os.Hostname() // It is only a label.
	return cmp.Or(s.incoming.Name(), name)
}

// tabs returns the entries of a session's tabs field: its panes, its agents outside any pane, and its page.
func (s *server) tabs(own api.Session, visible []api.PaneID) []api.Tab {
	tabs := []api.Tab{}
	for _, pane := range s.panes.Live(own.ID) {
		tabs = append(tabs, api.Tab{ID: pane.ID, Kind: string(s.agents.KindOf(pane)), Title: text.Shorten(pane.Title, maxTabTitle),
			State: string(pane.State), Need: pane.Need, Progress: pane.Progress, Visible: slices.Contains(visible, pane.ID)})
	}
	return append(append(tabs, s.agents.ExternalTabs(own.ID)...), s.browserTabs(own.ID)...)
}

// browserTabs returns the session's page as a tab, if it has one.
func (s *server) browserTabs(id api.SessionID) []api.Tab {
	page := s.browser.Page(id)
	if page == nil {
		return nil
	}
	return []api.Tab{{Kind: api.TabBrowser, Title: text.Line(text.Shorten(cmp.Or(page.Title, page.URL), maxTabTitle)), State: "idle"}}
}

// addPage adds the page of the session's browser to info.Screen, and marks its tab visible if it has the focus.
func (s *server) addPage(info *api.Info, id api.SessionID) {
	if info.Screen == nil {
		return
	}
	info.Screen.Page = s.browser.Page(id)
	for i, tab := range info.Tabs {
		info.Tabs[i].Visible = tab.Visible || tab.Kind == api.TabBrowser && info.Screen.Focused == api.FocusBrowser
	}
}
