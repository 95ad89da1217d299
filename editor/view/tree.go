package view

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"thole/internal/api"
	"thole/internal/text"
)

func watchSessions(w *window, current *locator) drawer {
	var closed fetched[[]api.ClosedSession]
	return func(ctx context.Context, s state) (api.View, error) {
		var machines []scope
		for _, host := range s.machines() {
			machines = append(machines, scope{host: host})
		}
		current.shown.set(ctx, w, machines...)
		restorable, _ := closed.get(func() ([]api.ClosedSession, error) {
			var all []api.ClosedSession
			for _, answer := range callEach(ctx, w, s.machines(), api.SessionClosed, api.ClosedParams{}) {
				all = append(all, answer.result...) // A machine that fails adds none.
			}
			return all, nil
		}, s.closedVersion, s.machines())
		session, _ := current.session(ctx, s)
		return sessionsView(s, session.Session, restorable, w.now()), nil
	}
}

// sessionsView lists this machine's projects, then each host with its projects, then the closed sessions.
func sessionsView(s state, current api.Session, closed []api.ClosedSession, now time.Time) api.View {
	view := api.View{Summary: summary(s), Count: needCount(s), Rows: projectRows(s, "", current)}
	for _, host := range s.overview.Hosts {
		view.Rows = append(view.Rows, hostRow(host, projectRows(s, host.Name, current)))
	}
	if len(closed) > 0 {
		group := api.Row{ID: "closed", Label: "Closed", Description: text.Count(len(closed), "session"), Icon: api.IconTrash, Collapsed: true}
		for _, c := range closed {
			group.Children = append(group.Children, closedRow(c, now))
		}
		view.Rows = append(view.Rows, group)
	}
	if len(view.Rows) == 0 {
		view.Message = "No session is open. Start an agent to open one."
	}
	return view
}

func hostRow(host api.Host, projects []api.Row) api.Row {
	row := api.Row{
		ID: rowID("host", "", host.Name), Label: host.Name, Tooltip: lines(host.Target, host.Error), Icon: api.IconHost,
		Subject: api.Subject{Host: host.Name}, End: api.ActRemoveHost, Children: projects,
	}
	if !host.Online {
		row.Icon, row.Tone, row.Status = api.IconOffline, api.ToneFailed, spans("offline", api.ToneFailed)
		row.Children = []api.Row{{ID: row.ID + " error", Description: lastLine(cmp.Or(host.Error, "Connecting…")), Tooltip: host.Error}}
	} else if len(projects) == 0 {
		row.Children = []api.Row{{ID: row.ID + " open", Label: "Open a folder…", Icon: api.IconFolder, Subject: row.Subject, Open: api.ActOpenSession}}
	}
	return row
}

func projectRows(s state, host string, current api.Session) []api.Row {
	var rows []api.Row
	for _, p := range s.overview.Projects {
		if p.Host != host {
			continue
		}
		row := api.Row{
			ID: rowID("project", host, p.Dir), Label: p.Name, Tooltip: lines(p.Dir, "Trusted"), Icon: api.IconProject,
			Subject: api.Subject{Host: host, Project: p.Dir}, Actions: []api.ActionID{api.ActNewSession, api.ActDistrust, api.ActRevokeConsent},
		}
		if !p.Trusted {
			row.Status, row.Actions[1] = spans("untrusted", api.ToneDim), api.ActTrust
			row.Tooltip = lines(p.Dir, "Untrusted: agents cannot run its tasks or servers, and nothing starts by itself.")
		}
		for _, session := range p.Sessions {
			row.Children = append(row.Children, sessionRow(session, s.requests, session.Host == current.Host && session.ID == current.ID))
		}
		rows = append(rows, row)
	}
	return rows
}

var sessionActions = []api.ActionID{
	api.ActOpenSession, api.ActReview, api.ActOpenBrowser, api.ActStartAgent, api.ActNewPane, api.ActRunTask, api.ActRenameSession,
}

// sessionRow has a child for each of the session's requests, tabs, waiting messages and servers.
func sessionRow(s api.SessionOverview, requests []api.Request, current bool) api.Row {
	row := api.Row{
		ID: rowID("session", s.Host, s.ID), Label: s.Name, Description: when(s.Branch != s.Name, s.Branch),
		Tooltip: lines(s.Dir, when(s.Branch != "", "On "+s.Branch)), Icon: api.IconFolder, Current: current,
		Subject: subjectOf(s.Session), End: api.ActCloseSession, Actions: sessionActions,
	}
	if s.Kind == api.KindWorktree {
		row.Icon = api.IconWorktree
	}
	if s.Lines != nil && s.Lines.Files > 0 {
		row.Tooltip = lines(row.Tooltip, text.Count(s.Lines.Files, "file")+" changed")
		row.Status = lineCounts(s.Lines.Added, s.Lines.Removed)
		if row.Status == nil {
			row.Status = spans(text.Count(s.Lines.Files, "file"), api.ToneDim)
		}
	}
	markStanding(&row, s)
	markVerdict(&row, s.Verdict)
	state := s.State
	var prompts []api.Row
	for _, r := range requests {
		if r.Host == s.Host && r.SessionID == s.ID {
			state = api.PaneAttention
			child := requestRow(r)
			child.Label, child.Status, child.Notice, child.Children = r.Agent, spans("asks", api.ToneAttention), nil, nil
			child.Tooltip = lines(heading(r), child.Tooltip)
			if r.Ask != nil && len(r.Details) > 0 { // An agent's own request goes after the tabs. The agent's row already says "asks".
				child.Label, child.Status = r.Details[0], nil
				prompts = append(prompts, child)
			} else {
				row.Children = append(row.Children, child)
			}
		}
	}
	// With many sessions, only those with something going on start unfolded.
	row.Collapsed = !current && state == api.PaneIdle && len(s.Tabs) == 0
	markState(&row, state)
	markSetup(&row, s.Session)
	markResumable(&row, s.Session)
	markPull(&row, s)
	for i, tab := range s.Tabs {
		hasServerRow := tab.ID != 0 && slices.ContainsFunc(s.Servers, func(server api.Server) bool { return server.Pane == tab.ID })
		if askedInRequest(requests, api.TabRef{Host: s.Host, SessionID: s.ID, Pane: tab.ID, Title: tab.Title, Need: tab.Need}) {
			tab.Question = "" // The request's row shows the question.
		}
		if !hasServerRow {
			row.Children = append(row.Children, tabRow(s.Session, tab, i))
		}
	}
	row.Children = append(row.Children, prompts...)
	for _, m := range s.Messages {
		row.Children, row.Collapsed = append(row.Children, messageRow(s.Session, m)), false
	}
	for _, server := range s.Servers {
		row.Description = join(row.Description, ports(server))
		row.Children = append(row.Children, serverRow(s.Session, server))
	}
	row.Description = join(row.Description, when(s.Unreviewed > 0, fmt.Sprint(s.Unreviewed, " to review")))
	fitStatus(&row)
	return row
}

// markState gives a row the icon of a state other than idle, and returns the word for that state.
func markState(row *api.Row, state api.PaneState) []api.Span {
	switch state {
	case api.PaneAttention:
		row.Icon, row.Tone = api.IconAttention, api.ToneAttention
		return spans("needs you", row.Tone)
	case api.PaneBusy:
		row.Icon, row.Tone = api.IconBusy, api.ToneBusy
		return spans("working", row.Tone)
	}
	return nil
}

var tabIcons = map[string]api.Icon{
	string(api.PaneAgent): api.IconAgent, string(api.PaneServer): api.IconServer, string(api.PaneSetup): api.IconSetup,
	string(api.PaneTask): api.IconTask, api.TabBrowser: api.IconBrowser,
}

// tabRow is the row of a pane, of an agent outside the panes, or of the browser. Only a pane has an id, so the
// others are told apart by their index in the session.
func tabRow(s api.Session, tab api.Tab, index int) api.Row {
	row := api.Row{
		ID: rowID("tab", s.Host, fmt.Sprint(s.ID, " ", tab.Kind, " ", index)), Label: tab.Title, Icon: cmp.Or(tabIcons[tab.Kind], api.IconShell),
		Subject: subjectOf(s), Open: api.ActOpenPane,
	}
	switch {
	case tab.ID != 0:
		row.ID, row.Subject.Pane, row.End = rowID("pane", s.Host, tab.ID), tab.ID, api.ActEndPane
		row.Tooltip = lines(tab.Title, "Pane "+api.OnHost(s.Host, fmt.Sprint(tab.ID)))
	case tab.Kind == api.TabBrowser:
		row.Open, row.End = api.ActOpenBrowser, api.ActCloseBrowser
		row.Actions = []api.ActionID{api.ActShareLogin, api.ActResetBrowser}
	default:
		row.Subject.External, row.Description = tab.Title, "in another terminal"
	}
	if tab.Kind != string(api.PaneServer) { // A server is busy whenever it prints.
		row.Status = markState(&row, api.PaneState(tab.State))
	}
	if row.Status != nil && tab.Reason != "" {
		row.Status = spans(reasonWord(tab.Reason), row.Tone)
	}
	row.Description = join(row.Description, tabLine(tab), usageLine(tab.Usage))
	row.Tooltip = lines(row.Tooltip, tabLine(tab), usageLine(tab.Usage))
	return row
}

func closedRow(c api.ClosedSession, now time.Time) api.Row {
	return api.Row{
		ID: rowID("closed", c.Host, c.ID), Label: c.Name, Description: join(api.OnHost(c.Host, c.Project.Name), clock(c.Closed, now)),
		Tooltip: lines(c.Dir, "Can be restored until "+clock(c.Expires, now)), Icon: api.IconWorktree, Tone: api.ToneDim,
		Subject: api.Subject{Host: c.Host, Closed: c.ID}, Actions: []api.ActionID{api.ActRestoreSession},
	}
}
