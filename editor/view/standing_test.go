package view

import (
	"testing"

	"thole/internal/api"
)

func TestStandingOnARow(t *testing.T) {
	files := []string{"a.go"}
	for _, c := range []struct {
		standing       api.Standing
		status, detail string
	}{
		{api.Standing{}, "+3", ""},
		{api.Standing{Ahead: 2, Behind: 1, Dirty: true}, "+3 ↑2↓1*", ""},
		{api.Standing{Ahead: 2, Behind: 1, Merged: true}, "merged", ""},
		{api.Standing{Dirty: true, Conflicts: []api.Conflict{{With: "cart", SessionID: 7, Files: files}}}, "conflict *", "with session cart a.go"},
		{api.Standing{Paused: &api.Paused{Operation: "rebase", Branch: "fix", Files: files}}, "rebase paused", "to resolve a.go"},
	} {
		row := sessionRow(api.SessionOverview{Standing: &c.standing, Lines: &api.ChangedLines{Files: 1, Added: 3}}, nil, false)
		var status, detail string
		for _, span := range row.Status {
			status += span.Text
		}
		for _, child := range row.Children {
			detail += child.Label + " " + child.Description
		}
		if status != c.status || detail != c.detail {
			t.Errorf("%+v shows %q and %q, want %q and %q", c.standing, status, detail, c.status, c.detail)
		}
	}
}

func TestALongStatusLeavesRoomForTheName(t *testing.T) {
	for _, c := range []struct {
		run                 api.RunStatus
		pull                *api.PullRequest
		status, description string
	}{
		{api.RunPassed, nil, "↑1* test passed", "+121 −3"},
		{api.RunFailed, nil, "↑1* test failed", "+121 −3"},
		{api.RunPassed, &api.PullRequest{Number: 12, State: api.PullStateOpen, Failed: 1}, "↑1* #12 failed", "test passed · +121 −3"},
	} {
		row := sessionRow(api.SessionOverview{
			Session:  api.Session{Name: "fix-login", Branch: "fix-login", Pull: c.pull},
			Standing: &api.Standing{Ahead: 1, Dirty: true}, Lines: &api.ChangedLines{Files: 9, Added: 121, Removed: 3},
			Verdict: &api.Verdict{Task: "test", Status: c.run},
		}, nil, false)
		status := ""
		for _, span := range row.Status {
			status += span.Text
		}
		if status != c.status || row.Description != c.description {
			t.Errorf("the row shows %q and %q, want %q and %q", status, row.Description, c.status, c.description)
		}
	}
}

func TestAConflictKeepsTheCountsOfLines(t *testing.T) {
	row := sessionRow(api.SessionOverview{
		Standing: &api.Standing{Conflicts: []api.Conflict{{With: "main"}}}, Lines: &api.ChangedLines{Files: 1, Added: 2, Removed: 4},
	}, nil, false)
	if row.Description != "+2 −4" {
		t.Errorf("the description is %q", row.Description)
	}
}
