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
	row := sessionRow(api.SessionOverview{
		Standing: &api.Standing{Ahead: 12, Behind: 3, Dirty: true}, Lines: &api.ChangedLines{Files: 9, Added: 120, Removed: 45},
		Verdict: &api.Verdict{Task: "test", Status: api.RunPassed},
	}, nil, false)
	if len(row.Status) != 3 || row.Description != "test passed" {
		t.Errorf("the status is %v, and the description %q", row.Status, row.Description)
	}
}
