package view

import (
	"strings"
	"testing"
	"time"

	"thole/internal/api"
)

func TestViews(t *testing.T) {
	closed := []api.ClosedSession{{Session: api.Session{ID: 9, Name: "old", Project: shop}, Closed: noon.Add(-48 * time.Hour)}}
	runs := []api.Run{
		{ID: 5, Task: "dev", Status: api.RunRunning, Seconds: 9, Started: noon, Agent: "Codex", Conversation: "a", SessionID: 2, Session: "fix-login"},
		{ID: 4, Task: "lint", Status: api.RunFailed, ExitCode: new(2), Seconds: 1.52, Started: noon, SessionID: 1, Session: "shop"},
		{ID: 3, Task: "deploy", Status: api.RunRefused, Started: noon, Agent: "Codex", Conversation: "a", SessionID: 2, Session: "fix-login"},
		{ID: 2, Task: "test", Status: api.RunPassed, Seconds: 130, Started: noon.Add(-24 * time.Hour), Agent: "Codex", Conversation: "b", SessionID: 2, Session: "fix-login"},
	}
	changes := api.Changes{Added: 12, Removed: 3, Omitted: 4, Files: []api.ChangedFile{
		{Path: "auth/login.go", Status: "modified", Added: 12, Removed: 3}, {Path: "new.go", OldPath: "old.go", Status: "renamed"},
		{Path: "logo.png", Status: "untracked", Binary: true},
	}}
	comments := []api.Comment{
		{ID: "a", Remark: api.Remark{Path: "/wt/fix-login/auth/login.go", StartLine: 7, Text: "Check the\nerror."}},
		{ID: "b", Remark: api.Remark{Path: "/wt/fix-login/old.go", StartLine: 1, Base: true, Text: "Keep this."}},
		{ID: "c", Remark: api.Remark{Path: "/wt/fix-login/README.md", StartLine: 2, Text: "Say it here."}},
	}
	shares := []api.Share{
		{ID: 1, Source: "/srv/blog/a.png", Path: "/data/1/a.png", Note: "Before", Time: noon},
		{ID: 2, Source: "/srv/blog/.env", Path: "/srv/blog/.env", Time: noon},
		{ID: 3, Source: "/data/1/a.png", Path: "/data/3/a.png", Note: "Fetched again", Time: noon},
	}
	for name, views := range map[string][]api.View{
		"status":   {statusView(busyDay()), statusView(state{})},
		"sessions": {sessionsView(busyDay(), fixLogin, closed, noon), sessionsView(state{}, api.Session{}, nil, noon)},
		"runs":     {runsView(fixLogin, runs, true, noon), runsView(blogMain, nil, false, noon)},
		"changes":  {changesView(fixLogin, changes, comments), changesView(fixLogin, api.Changes{}, nil)},
		"shares":   {sharesView(blogMain, shares, noon), sharesView(fixLogin, nil, noon)},
	} {
		t.Run(name, func(t *testing.T) {
			var drawn strings.Builder
			for _, view := range views {
				drawn.WriteString(drawView(view))
				checkRows(t, view.Rows, map[string]bool{})
			}
			golden(t, name, drawn.String())
		})
	}
}

// checkRows fails if two rows share an id, or if a row names an action that does not exist.
func checkRows(t *testing.T, rows []api.Row, seen map[string]bool) {
	for _, row := range rows {
		if row.ID == "" || seen[row.ID] {
			t.Errorf("the id %q of the row %q is not unique", row.ID, row.Label)
		}
		seen[row.ID] = true
		for _, id := range append([]api.ActionID{row.Open, row.End}, row.Actions...) {
			if _, ok := actions[id]; !ok && id != "" {
				t.Errorf("the row %q has the unknown action %q", row.Label, id)
			}
		}
		checkRows(t, row.Children, seen)
	}
}

func TestTheDetailsPageShowsEveryCallWhole(t *testing.T) {
	golden(t, "details", requestSection(renameRequest, detailsWidth)+requestSection(deployRequest, detailsWidth))
}

func TestOnlyABusyPanesTitleChangesWithoutARedraw(t *testing.T) {
	for tab, wantSame := range []bool{true, false} {
		after := busyDay()
		after.overview.Projects[0].Sessions[1].Tabs[tab].Title = "another"
		if same := looksTheSame(sessionsView(busyDay(), fixLogin, nil, noon), sessionsView(after, fixLogin, nil, noon)); same != wantSame {
			t.Errorf("with a new title for tab %d, looksTheSame is %v", tab, same)
		}
	}
}

func TestASetupThatDidNotSucceedMarksTheRow(t *testing.T) {
	for state, want := range map[api.SetupState]api.ActionID{api.SetupFailed: api.ActSetupLog, api.SetupSkipped: api.ActSetUp, api.SetupRunning: "", "": ""} {
		s := api.SessionOverview{Session: fixLogin, State: api.PaneIdle}
		s.Setup = state
		row := sessionRow(s, nil, false)
		var got api.ActionID
		for _, child := range row.Children {
			got = child.Open
		}
		if marked := row.Status != nil || row.Description != ""; got != want || marked != (want != "") {
			t.Errorf("%q: %+v", state, row)
		}
	}
}
