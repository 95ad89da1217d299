package view

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"thole/internal/api"
)

// TestLandingDialogs records the actions that sync, land and open pull requests.
func TestLandingDialogs(t *testing.T) {
	type answers = map[string][]any
	onSession := subjectOf(fixLogin)
	preview := []any{api.LandPreview{
		Into: "main", Commits: []api.LandCommit{{Subject: "Mend the form"}}, Uncommitted: []string{"a.go"}, Checks: []string{"test"}, Summary: "1 commit", Fingerprint: "f",
	}}
	failed := api.RunReport{Run: api.Run{ID: 7, Task: "test", Status: api.RunFailed, SessionID: fixLogin.ID}}
	told := []any{api.Told{Pane: 4}}
	onRun := onSession
	onRun.Run = failed.ID

	var transcript strings.Builder
	for _, c := range []struct {
		name    string
		act     api.ActParams
		answers answers
		replies []string
	}{
		{"a conflict goes to the agent", api.ActParams{Action: api.ActSync, Subject: onSession},
			answers{"session/sync": {api.Synced{Outcome: api.OutcomeConflict, With: "main", Conflicts: []string{"a.go"}}}, "session/land_hand_over": told, "pane/attach": {api.Pane{ID: 4}}},
			[]string{handOverButton}},
		{"a failed check is a notice", api.ActParams{Action: api.ActLand, Subject: onSession},
			answers{"session/land_preview": preview, "session/land": {api.Landing{Outcome: api.OutcomeCheckFailed, FailedRun: &failed, Message: "test failed."}}},
			[]string{squashButton, " ", "One commit"}},
		{"the failed check goes to the agent", api.ActParams{Action: api.ActSendFailedCheck, Subject: onRun},
			answers{"run/output": {failed}, "session/land_hand_over": told, "pane/attach": {api.Pane{ID: 4}}}, nil},
		{"a push shows what it publishes", api.ActParams{Action: api.ActOpenPull, Subject: onSession},
			answers{"session/land_preview": preview, "pull/open": {api.PullOpened{Pull: &api.PullRequest{Number: 12}, Message: "Opened."}}}, []string{"Push", "The rest"}},
		{"a merged pull request offers the close", api.ActParams{Action: api.ActShowPull, Subject: onSession},
			answers{"pull/status": {api.PullRequest{Number: 12, State: api.PullStateMerged}}}, nil},
		{"an issue is named by its number", api.ActParams{Action: api.ActFromIssue, Subject: onSession, Args: []string{"seven"}},
			answers{"agent/list": {[]api.Agent{}}, "pull/start": {api.NewSession{Session: fixLogin}}}, []string{"#7"}},
	} {
		fmt.Fprintf(&transcript, "# %s\n%s\n", c.name, newFakeDaemon(busyDay(), c.answers).act(t, c.act, c.replies...))
	}
	golden(t, "landing", transcript.String())
}

func TestAPullRequestOnItsRow(t *testing.T) {
	for _, c := range []struct {
		pull   api.PullRequest
		status string
		open   api.ActionID
	}{
		{api.PullRequest{Number: 12, State: api.PullStateOpen, Failed: 1, Pending: 1}, "#12 failed", api.ActShowPull},
		{api.PullRequest{Number: 12, State: api.PullStateDraft, Passed: 1, Pending: 1}, "#12 running", api.ActShowPull},
		{api.PullRequest{Number: 12, State: api.PullStateMerged, Failed: 1}, "#12 merged", api.ActCloseSession},
	} {
		s := api.SessionOverview{Session: fixLogin}
		s.Pull = &c.pull
		row := sessionRow(s, nil, false)
		if len(row.Status) != 1 || row.Status[0].Text != c.status || !slices.ContainsFunc(row.Children, func(child api.Row) bool { return child.Open == c.open }) {
			t.Errorf("%s has the row %+v", c.pull.Summary(), row)
		}
	}
}
