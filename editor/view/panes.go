package view

import (
	"fmt"
	"slices"
	"strconv"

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
func (d *dialog) pane(title string) (api.Pane, error) {
	if d.arg(0) != "" {
		host, ref := api.SplitHost(d.arg(0))
		id, err := strconv.ParseInt(ref, 10, 64)
		if err != nil {
			return api.Pane{}, api.Errorf(api.CodeUsage, "there is no pane %s", d.arg(0))
		}
		d.Subject = api.Subject{Host: host, Pane: api.PaneID(id)}
	}
	if d.Subject.Pane != 0 {
		return call(d.ctx, d.w, d.Subject.Host, api.PaneAttach, api.PaneTarget{Pane: d.Subject.Pane})
	}
	panes, err := call(d.ctx, d.w, "", api.PaneList, api.None{})
	if err != nil {
		return api.Pane{}, err
	}
	var options []option[api.Pane]
	for _, p := range panes {
		row := tabRow(api.Session{Host: p.Host}, api.Tab{ID: p.ID, Kind: string(p.Kind), Title: p.Title, State: string(p.State)}, 0)
		row.Description, row.Tooltip = join(api.OnHost(p.Host, p.Session), fmt.Sprint("pane ", p.ID)), ""
		options = append(options, option[api.Pane]{row, p})
	}
	return pick(d, picker{topic: "pane", title: title, empty: "There are no panes."}, options)
}

// showPane gives a pane the keyboard, and makes its session the current one.
func (d *dialog) showPane(s api.Session, id api.PaneID, newSession bool) error {
	pane, err := call(d.ctx, d.w, s.Host, api.PaneAttach, api.PaneTarget{Pane: id})
	if err != nil {
		return err
	}
	d.do(api.Step{Select: &s})
	d.do(api.Step{ShowPane: &api.PaneToShow{Session: s, Pane: pane, NewSession: newSession}})
	return nil
}

func newPane(d *dialog) error {
	s, err := d.session("Session for the new pane")
	if err != nil {
		return err
	}
	pane, err := call(d.ctx, d.w, s.Host, api.PaneNew, api.NewPaneParams{Target: target(s), Command: d.Args})
	if err != nil {
		return err
	}
	return d.showPane(s, pane.ID, false)
}

// openPane goes to a pane, which then no longer needs the user.
func openPane(d *dialog) error {
	if d.Subject.External != "" {
		return visitExternalAgent(d)
	}
	pane, err := d.pane("Pane to open")
	if err != nil {
		return err
	}
	s, err := d.sessionOf(api.Subject{Host: pane.Host, Session: pane.SessionID})
	if err != nil {
		return err
	}
	if err := d.showPane(s, pane.ID, false); err != nil {
		return err
	}
	_, err = call(d.ctx, d.w, pane.Host, api.PaneSeen, api.PaneTarget{Pane: pane.ID})
	return err
}

func visitExternalAgent(d *dialog) error {
	s, err := d.sessionOf(d.Subject)
	if err != nil {
		return err
	}
	d.do(api.Step{Select: &s})
	d.say("%s runs in a terminal outside Thole, in %s. Go to it there.", d.Subject.External, api.OnHost(s.Host, s.Dir))
	_, err = call(d.ctx, d.w, s.Host, api.AgentSeen, target(s))
	return err
}

func endPane(d *dialog) error {
	pane, err := d.pane("Pane to end")
	if err != nil {
		return err
	}
	question := api.Question{Title: fmt.Sprintf("End %s in %s?", pane.Title, api.OnHost(pane.Host, pane.Session)), Detail: "Its processes are ended, except shared servers such as tmux."}
	if _, err := d.confirm(question, "End"); err != nil {
		return err
	}
	killed, err := call(d.ctx, d.w, pane.Host, api.PaneKill, api.PaneTarget{Pane: pane.ID})
	if killed.Message != "" {
		d.say("%s", killed.Message)
	}
	return err
}

// openBrowser shows the session's page. It opens the address that the user typed, or that of the server whose row
// it was run on. If no page is open, it opens a dev server that listens.
func openBrowser(d *dialog) error {
	s, err := d.session("Session whose browser to show")
	if err != nil {
		return err
	}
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
	if url != "" {
		_, err = call(d.ctx, d.w, s.Host, api.BrowserNavigate, api.NavigateParams{Target: target(s), URL: url})
	}
	return err
}

func closeBrowser(d *dialog) error {
	s, err := d.session("Session whose browser to close")
	if err != nil {
		return err
	}
	_, err = call(d.ctx, d.w, s.Host, api.BrowserClose, target(s))
	return err
}
