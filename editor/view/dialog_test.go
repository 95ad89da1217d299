package view

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"thole/internal/api"
)

// TestDialogs records each action's questions, calls and steps.
func TestDialogs(t *testing.T) {
	onSession := subjectOf(fixLogin)
	agents := []any{[]api.Agent{{ID: "claude", Name: "Claude Code", Found: true, MCP: true}, {ID: "codex", Name: "Codex", Found: true}, {ID: "gemini", Name: "Gemini CLI"}}}
	dirty := api.CloseCheck{Blockers: []string{"1 uncommitted file (a.go)"}, Fingerprint: "a", Worktree: fixLogin.Dir, Branch: "fix-login"}
	dirtier := api.CloseCheck{Blockers: []string{"2 uncommitted files (a.go, b.go)"}, Fingerprint: "a b", Worktree: fixLogin.Dir}
	comments := []any{[]api.Comment{{ID: "c", Remark: api.Remark{Path: "/wt/fix-login/a.go", StartLine: 1, EndLine: 1, Text: "Why?"}}}}
	failed := api.RunReport{Run: api.Run{ID: 7, Task: "test", Status: api.RunFailed, SessionID: 2}, Errors: []api.Location{{File: "a.go", Line: 3, Message: "wrong"}}}
	running := api.RunReport{Run: api.Run{ID: 7, Task: "test", Status: api.RunRunning, Pane: 8}}
	bases := []api.BaseChoice{
		{Base: api.Base{Name: "main", Commit: "1111111", Behind: 2, Upstream: "origin/main"}},
		{Base: api.Base{Name: "origin/fix-login", Commit: "2222222"}, Branch: "fix-login"},
		{Base: api.Base{Name: "origin/main", Commit: "3333333"}, From: "refs/remotes/origin/main"},
	}
	turn := []any{[]api.Checkpoint{{ID: 1, Kind: api.CheckpointTurnStart, Turn: 1}, {ID: 2, Kind: api.CheckpointTurnEnd, Turn: 1, Prompt: "Fix it"}}}
	type answers = map[string][]any

	var transcript strings.Builder
	for _, c := range []struct {
		name    string
		act     api.ActParams
		answers answers
		replies []string
	}{
		{"a new session checks the name, and asks for the agent, the host, the base and the prompt", api.ActParams{Action: api.ActNewSession},
			answers{"agent/list": agents, "session/bases": {api.Errorf(api.CodeUsage, "that name is taken"), bases}, "session/new": {api.NewSession{Session: fixLogin, Base: bases[2].Base, AgentPane: 6, Notes: []string{"Setup was left out."}}}, "pane/attach": {api.Pane{ID: 6}}},
			[]string{"a:b", "shop", "Codex", "This machine", "fix-login", "origin/main", "Fix it"}},
		{"a new session from a row knows its project", api.ActParams{Action: api.ActNewSession, Subject: subjectOf(blogMain), Args: []string{"x"}},
			answers{"agent/list": {[]api.Agent{}}, "session/bases": {bases[:1]}, "trust/steps": {[]string{"copy .env"}}, "session/new": {api.NewSession{Session: blogMain, Base: bases[0].Base}}}, nil},
		{"a new session offers trust before and after", api.ActParams{Action: api.ActNewSession, Subject: subjectOf(blogMain), Args: []string{"x"}},
			answers{"agent/list": {[]api.Agent{}}, "session/bases": {bases[:1]}, "trust/steps": {[]string{`setup "npm ci"`}},
				"session/new": {api.NewSession{Session: blogMain, Base: bases[0].Base, Untrusted: true, Notes: []string{api.NotSetUp + "type this"}}}}, []string{"Not now"}},
		{"a setup asks for trust first", api.ActParams{Action: api.ActSetUp, Subject: subjectOf(blogMain)},
			answers{"trust/steps": {[]string{`setup "npm ci"`}}, "session/setup": {api.NewSession{SetupPane: 7}}, "pane/attach": {api.Pane{ID: 7}}}, []string{"Trust"}},
		{"a resume goes to the first agent, and reports what failed", api.ActParams{Action: api.ActResumeSession, Subject: onSession},
			answers{"session/resume": {api.Resumed{Panes: []api.Pane{{ID: 6, Kind: api.PaneAgent}}, Failures: []string{"A server did not start."}}}, "pane/attach": {api.Pane{ID: 6}}}, nil},
		{"an agent takes flags after a --", api.ActParams{Action: api.ActStartAgent, Subject: onSession, Args: []string{"claude", "Fix", "it", "--", "--model", "sonnet"}},
			answers{"agent/start": {api.Pane{ID: 6}}, "pane/attach": {api.Pane{ID: 6}}}, nil},
		{"cancelling does nothing", api.ActParams{Action: api.ActRenameSession, Current: subjectOf(blogMain), Folders: []string{"/notes"}}, nil, nil},
		{"a close asks again about work done meanwhile", api.ActParams{Action: api.ActCloseSession, Subject: onSession},
			answers{"session/close_check": {dirty, dirtier}, "session/close": {errors.New("it has more"), api.Closing{Message: "Closed fix-login."}}},
			[]string{"Close anyway", "Close anyway"}},
		{"a close that fails for another reason says so", api.ActParams{Action: api.ActCloseSession, Subject: onSession},
			answers{"session/close_check": {api.CloseCheck{}}, "session/close": {errors.New("the disk is full")}}, []string{"Close"}},
		{"an obstacle leaves one way to close", api.ActParams{Action: api.ActCloseSession, Subject: onSession},
			answers{"session/close_check": {api.CloseCheck{Obstacle: "another worktree lies inside it"}}}, nil},
		{"a restore from a row goes by the id", api.ActParams{Action: api.ActRestoreSession, Subject: api.Subject{Host: "box", Closed: 9}},
			answers{"session/restore": {errors.New("its folder is taken")}}, nil},
		{"trust shows the steps that it accepts", api.ActParams{Action: api.ActTrust, Subject: api.Subject{Project: shop.Dir}},
			answers{"trust/steps": {[]string{"setup: npm ci\ncurl"}}}, []string{"Trust"}},
		{"consent is listed once for each scope", api.ActParams{Action: api.ActRevokeConsent, Subject: onSession},
			answers{"consent/list": {[]api.Consent{{Scope: api.ScopeBrowser}, {Scope: api.ScopeBrowser, Session: "shop"}}}}, []string{"browser"}},
		{"a login is shared after a question", api.ActParams{Action: api.ActShareLogin, Subject: onSession},
			answers{"browser/sharedLogin": {api.SharedLogin{}}, "browser/shareLogin": {api.SharedLogin{}}}, []string{"Share this login"}},
		{"a shared login can be withdrawn", api.ActParams{Action: api.ActShareLogin, Subject: onSession},
			answers{"browser/sharedLogin": {api.SharedLogin{Session: "other"}}, "browser/unshareLogin": {api.SharedLogin{}}}, []string{"Stop sharing"}},
		{"fakes end without a question", api.ActParams{Action: api.ActResetBrowser, Subject: onSession}, answers{"browser/reset": {api.None{}}}, nil},
		{"an install says who has the part", api.ActParams{Action: api.ActInstallMCP}, answers{"agent/list": agents, "agent/install": {api.Installed{Message: "Done."}}}, []string{"Claude Code", "box"}},
		{"a slow task gets its pane and a notice", api.ActParams{Action: api.ActRunTask, Subject: onSession, Args: []string{"test", "-v"}},
			answers{"task/run": {running}, "run/output": {running, failed}, "pane/attach": {api.Pane{ID: 8}}}, nil},
		{"a host's errors stay text", api.ActParams{Action: api.ActRunErrors, Subject: api.Subject{Host: "box", Run: 7}}, answers{"run/output": {failed}}, nil},
		{"an undone hunk can be redone", api.ActParams{Action: api.ActUndoHunk, Subject: onSession, Diff: &api.ShownDiff{Path: "a.go", Old: "a", New: "b", StartLine: 1}},
			answers{"review/undo": {api.Decided{Files: 1, Hunks: 1}}}, nil},
		{"everything is kept only once it has been listed", api.ActParams{Action: api.ActKeepAll, Subject: onSession}, nil, nil},
		{"one turn is reviewed", api.ActParams{Action: api.ActChooseScope, Subject: onSession},
			answers{"checkpoint/list": turn, "review/changes": {api.Changes{Base: "1111111"}}}, []string{"Turn 1: Fix it"}},
		{"a restore offers its undo", api.ActParams{Action: api.ActRestoreCheckpoint, Subject: onSession},
			answers{"checkpoint/list": turn, "checkpoint/restore": {api.CheckpointRestored{Undo: 3, Message: "Restored."}}}, []string{"Before turn 1", "Restore"}},
		{"a sent review loses its comments", api.ActParams{Action: api.ActSendReview},
			answers{"comment/list": comments, "agent/tell": {api.Told{Pane: 4}}, "comment/delete": {[]api.Comment{}}, "pane/attach": {api.Pane{ID: 4}}}, nil},
		{"a review that went to the clipboard keeps its comments", api.ActParams{Action: api.ActSendReview, Subject: onSession},
			answers{"comment/list": comments, "agent/tell": {api.Told{Text: "the review"}}}, nil},
		{"a message can leave the keyboard where it is", api.ActParams{Action: api.ActSendText, Subject: onSession, Remarks: []api.Remark{{Text: "the button"}}, Stay: true},
			answers{"agent/tell": {api.Told{Pane: 4, Text: "the button"}}}, nil},
		{"next goes to the pane that has waited longest", api.ActParams{Action: api.ActNext}, answers{"pane/attach": {api.Pane{ID: 4, SessionID: 2}}}, nil},
		{"several requests need a choice", api.ActParams{Action: api.ActApprove, Shown: []string{"r1", "box:r2"}}, nil, []string{heading(deployRequest)}},
		{"a request that came after the command is not answered", api.ActParams{Action: api.ActApprove}, nil, nil},
		{"a request that has gone is not mistaken for another", api.ActParams{Action: api.ActApprove, Shown: []string{"r0"}}, nil, nil},
		{"a request that is asked each time has no always", api.ActParams{Action: api.ActReviewRequest, Shown: []string{"box:r2"}}, nil, []string{"Deny"}},
	} {
		fmt.Fprintf(&transcript, "# %s\n%s\n", c.name, newFakeDaemon(busyDay(), c.answers).act(t, c.act, c.replies...))
	}
	golden(t, "dialogs", transcript.String())
}

func TestApprovalAsksWhileAnotherRequestHasJustGone(t *testing.T) {
	f := newFakeDaemon(busyDay(), nil)
	ctx, cancel := context.WithCancel(t.Context())
	counts, ended := make(chan int), make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = f.views.Watch(ctx, api.Call{Stream: func(v any) error {
			counts <- v.(api.View).Count
			return nil
		}}, api.ViewParams{View: api.ViewStatus})
	}()
	defer func() {
		cancel()
		<-ended
	}()
	before := <-counts
	f.requests <- []api.Request{renameRequest}
	if after := <-counts; after != before-1 {
		t.Fatalf("the count went from %d to %d", before, after)
	}

	for _, c := range []struct {
		after    time.Duration
		lostAt   time.Time
		wantsAsk bool
	}{
		{after: 14 * time.Second, wantsAsk: true},
		{after: 15 * time.Second},
		{after: time.Minute, lostAt: noon.Add(50 * time.Second), wantsAsk: true},
		{after: time.Minute, lostAt: noon},
	} {
		f.mu.Lock()
		f.now = noon.Add(c.after)
		f.mu.Unlock()
		got := f.act(t, api.ActParams{Action: api.ActApprove, Shown: []string{"r1"}, LostRequestAt: c.lostAt.UnixMilli()})
		if asked, answered := strings.HasPrefix(got, "pick"), strings.Contains(got, "approval/answer"); asked != c.wantsAsk || answered == asked {
			t.Errorf("%+v:\n%s", c, got)
		}
	}
}

func TestWhichProblemsAreSent(t *testing.T) {
	problem := func(line, severity int) api.FileProblem {
		return api.FileProblem{StartLine: line, EndLine: line + 1, Severity: severity, Message: fmt.Sprint("p", line)}
	}
	var many []api.FileProblem
	for line := range 23 {
		many = append(many, problem(line+1, 1))
	}
	mixed := []api.FileProblem{problem(1, 4), problem(5, 2), problem(9, 1)}
	for _, c := range []struct {
		name        string
		first, last int
		problems    []api.FileProblem
		want        string
	}{
		{"errors, then warnings, and no hints", 0, 0, mixed, "p9 p5"},
		{"those that touch the selection", 6, 8, mixed, "p5"},
		{"hints where there is nothing graver", 1, 1, mixed, "p1"},
		{"none", 20, 30, mixed, ""},
		{"twenty and a count", 0, 0, many, "p1 p2 p3 p4 p5 p6 p7 p8 p9 p10 p11 p12 p13 p14 p15 p16 p17 p18 p19 p20 and 3 more"},
	} {
		var got []string
		for _, remark := range problemRemarks(api.Remark{Path: "/a.go", StartLine: c.first, EndLine: c.last}, c.problems) {
			got = append(got, remark.Text)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q", c.name, got)
		}
	}
}
