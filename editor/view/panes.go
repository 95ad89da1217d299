package view

import (
	"fmt"
	"slices"
	"strings"

	"thole/internal/api"
)

func paneIDs(s state) []string {
	var ids []string
	for _, session := range s.sessions() {
		for _, tab := range session.Tabs {
			if tab.ID != 0 {
				ids = append(ids, api.OnHost(session.Host, fmt.Sprint(tab.ID)))
			}
		}
	}
	return ids
}

// pane returns the pane that the user named, ran the action on, or picks among the live panes of every machine.
func (d *dialog) pane(title string) api.Pane {
	if d.arg(0) != "" {
		host, id := d.numberArg("pane")
		d.Subject = api.Subject{Host: host, Pane: api.PaneID(id)}
	}
	if d.Subject.Pane != 0 {
		return invoke(d, d.Subject.Host, api.PaneAttach, api.PaneTarget{Pane: d.Subject.Pane})
	}
	options := optionsFor(invoke(d, "", api.PaneList, api.None{}), func(p api.Pane) api.Row {
		row := tabRow(api.Session{Host: p.Host}, api.Tab{ID: p.ID, Kind: string(p.Kind), Title: p.Title, State: string(p.State), Need: p.Need}, 0)
		row.Description = join(api.OnHost(p.Host, p.Session), fmt.Sprint("pane ", p.ID), p.Question)
		return withoutTooltip(row)
	})
	return pick(d, picker{topic: "pane", title: title, empty: "There are no panes."}, options)
}

// showPane gives a pane the keyboard, and makes its session the current one.
func (d *dialog) showPane(s api.Session, id api.PaneID, newSession bool) {
	pane := invoke(d, s.Host, api.PaneAttach, api.PaneTarget{Pane: id})
	d.do(api.Step{Select: &s})
	d.do(api.Step{ShowPane: &api.PaneToShow{Session: s, Pane: pane, NewSession: newSession}})
}

func newPane(d *dialog) {
	s := d.session("Session for the new pane")
	d.showPane(s, invoke(d, s.Host, api.PaneNew, api.NewPaneParams{Target: target(s), Command: d.Args}).ID, false)
}

func openPane(d *dialog) { goToPane(d, false) }

// goToPane goes to a pane and marks it as seen, which ends its call for attention unless it is blocked. With
// inOwnPlace, the client first goes to where it shows the pane's session, such as a Neovim tab page. For an external
// agent, goToPane only tells the user where the agent runs.
func goToPane(d *dialog, inOwnPlace bool) {
	if d.Subject.External != "" {
		s := d.sessionOf(d.Subject)
		d.do(api.Step{Select: &s})
		d.say("%s runs in a terminal outside Thole, in %s. Go to it there.", d.Subject.External, api.OnHost(s.Host, s.Dir))
		invoke(d, s.Host, api.AgentSeen, target(s))
		return
	}
	pane := d.pane("Pane to open")
	d.showPane(d.sessionOf(api.Subject{Host: pane.Host, Session: pane.SessionID}), pane.ID, inOwnPlace)
	invoke(d, pane.Host, api.PaneSeen, api.PaneTarget{Pane: pane.ID})
}

func endPane(d *dialog) {
	pane := d.pane("Pane to end")
	title := fmt.Sprintf("End %s in %s?", pane.Title, api.OnHost(pane.Host, pane.Session))
	d.confirm(api.Question{Title: title, Detail: "Its processes are ended, except shared servers such as tmux."}, "End")
	if killed := invoke(d, pane.Host, api.PaneKill, api.PaneTarget{Pane: pane.ID}); killed.Message != "" {
		d.say("%s", killed.Message)
	}
}

// openBrowser shows the session's page. It opens the address that the user typed, or else the address of the server
// whose row the action was run on. With neither, and no page open, it opens the first dev server that has an address.
func openBrowser(d *dialog) {
	s := d.session("Session whose browser to show")
	url := d.arg(0)
	known, _ := d.w.snapshot().session(s.Host, s.ID)
	hasPage := slices.ContainsFunc(known.Tabs, func(tab api.Tab) bool { return tab.Kind == api.TabBrowser })
	if url == "" && (d.Subject.Server != "" || !hasPage) {
		list, _ := call(d.ctx, d.w, s.Host, api.ServerList, target(s)) // The browser opens without a server too.
		for _, server := range list.Servers {
			if url == "" && (d.Subject.Server == "" || d.Subject.Server == server.Name) {
				url = server.Address
			}
		}
	}
	d.do(api.Step{Select: &s})
	d.do(api.Step{ShowBrowser: &s})
	if url == "" {
		return
	}
	_, err := call(d.ctx, d.w, s.Host, api.BrowserNavigate, api.NavigateParams{Target: target(s), URL: url})
	if err != nil && !d.paneExplains(s, err) {
		stop(err)
	}
}

// paneExplains reports whether err says that the browser failed to start. The session's browser pane already shows the
// cause of such a failure.
func (d *dialog) paneExplains(s api.Session, err error) bool {
	const stale = 1 // With a version of 0, the call would start the browser again.
	page, _ := call(d.ctx, d.w, s.Host, api.BrowserFollow, api.FollowParams{Target: target(s), After: stale})
	return page.Failure != nil && strings.Contains(err.Error(), page.Failure.Cause)
}

func closeBrowser(d *dialog) {
	s := d.session("Session whose browser to close")
	invoke(d, s.Host, api.BrowserClose, target(s))
}
