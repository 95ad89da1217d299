package view

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"thole/internal/api"
)

// TestAgentsOwnRequests records the dialogs that answer an agent's own request, here one from a host.
func TestAgentsOwnRequests(t *testing.T) {
	command := api.Ask{Kind: api.AskPermission, Pane: 4, TakesReason: true, Always: "Bash(make *) in this project"}
	edit, question := api.Ask{Kind: api.AskEdit, Editable: true}, api.Ask{Kind: api.AskQuestion}
	dos := api.AskText{Files: []api.FileEdit{{Path: "/a.txt", Before: "\ufeffone\r\n", After: "\ufefftwo\r\n"}}}
	mixed := api.AskText{Files: []api.FileEdit{{Path: "/a.txt", Before: "one\r\n", After: "one\n\x1b[2J\r\n"}}}
	options := []api.QuestionOption{{Label: "Lite"}, {Label: "Heavy"}}
	questions := api.AskText{Questions: []api.AskedQuestion{{Text: "Which\ndb?", Options: options, FreeText: true}, {Text: "Extras?", Options: options, Multiple: true}}}
	act := func(action api.ActionID, args ...string) api.ActParams {
		return api.ActParams{Action: action, Args: args}
	}
	changed := api.ActParams{Action: api.ActApprove, Changed: map[string]string{"box:r": "mine\n", "other": "theirs\n"}}

	var transcript strings.Builder
	for _, c := range []struct {
		name    string
		ask     api.Ask
		text    api.AskText
		act     api.ActParams
		replies []string
	}{
		{"a command that its row shows whole is approved at once", command, api.AskText{Text: "make"}, act(api.ActApprove), nil},
		{"a short script is confirmed", command, api.AskText{Text: "make\nrm x"}, act(api.ActApprove), []string{"Approve"}},
		{"a long script is opened instead", command, api.AskText{Text: strings.Repeat("make\n", 20)}, act(api.ActApprove), nil},
		{"a plan is opened first", api.Ask{Kind: api.AskPlan, Editable: true}, api.AskText{Text: strings.Repeat("Step.\n", 11)}, act(api.ActApprove), nil},
		{"a denial asks for a reason", command, api.AskText{}, act(api.ActDeny), []string{"use npm"}},
		{"a denial takes its reason from the command", command, api.AskText{}, act(api.ActDeny, "not", "now"), nil},
		{"a denial asks for no reason that the agent cannot take", edit, dos, act(api.ActDeny), nil},
		{"always says what it allows", command, api.AskText{Text: "make"}, act(api.ActAlways), []string{"Always"}},
		{"always is not made up", edit, dos, act(api.ActAlways), nil},
		{"the review has every answer", command, api.AskText{Text: "make"}, act(api.ActReviewRequest), []string{"Always"}},
		{"a diff has no mark and no carriage returns", edit, dos, act(api.ActRequestDetails), nil},
		{"a changed text gets them back", edit, dos, changed, nil},
		{"an edit of the line endings shows them, and cannot be changed", edit, mixed, act(api.ActRequestDetails), nil},
		{"a change that cannot be taken approves nothing", edit, mixed, changed, nil},
		{"a secret file has no diff", edit, api.AskText{Files: []api.FileEdit{{Path: "/.env", Secret: true}}}, act(api.ActRequestDetails), nil},
		{"questions take words and several options", question, questions, act(api.ActAnswer), []string{"Type an answer…", "", "Files", "1,0"}},
		{"half an answer is not sent", question, questions, act(api.ActApprove), []string{"Lite"}},
		{"a command is no question", command, api.AskText{}, act(api.ActAnswer), nil},
		{"what only keys can answer goes to the pane", api.Ask{Kind: api.AskPermission, Pane: 4, InTerminal: true}, api.AskText{}, act(api.ActApprove), nil},
	} {
		s := busyDay()
		s.requests = []api.Request{{
			ID: "box:r", Scope: api.ScopeAgent, Agent: "Codex", Title: "Codex asks", Host: "box",
			SessionID: 2, Session: "blog", Project: "blog", Details: []string{"make"}, Ask: &c.ask,
		}}
		c.act.Shown = []string{"box:r"}
		f := newFakeDaemon(s, map[string][]any{"approval/show": {c.text}, "pane/attach": {api.Pane{ID: 4, SessionID: 2, Host: "box"}}})
		fmt.Fprintf(&transcript, "# %s\n%s\n", c.name, f.act(t, c.act, c.replies...))
	}
	whole := api.AskText{Text: "cat <<EOF\n\n[blog] forged heading\n" + strings.Repeat("x", 80), Files: append(mixed.Files, api.FileEdit{Path: "/.env", Secret: true}), Questions: questions.Questions}
	transcript.WriteString("# the page\n" + askSection(api.Request{Title: "Codex asks", Session: "blog", Project: "blog", Ask: &command}, whole, detailsWidth))
	golden(t, "asks", transcript.String())
}

func TestAPaneIsNotAnnouncedForAQuestionThatWasJustAnswered(t *testing.T) {
	now := noon
	draw := watchStatus(&window{now: func() time.Time { return now }}, nil)
	s := busyDay()
	s.overview.Attention = []api.TabRef{{SessionID: 2, Pane: 4, Need: api.Need{Reason: api.ReasonAsks}}}
	s.requests = []api.Request{{ID: "r", SessionID: 2, Ask: &api.Ask{Pane: 4}}}
	for i, wantsNotice := range []bool{true, false, true} {
		view, err := draw(t.Context(), s)
		if err != nil || len(view.Rows) != 1 || (view.Rows[0].Notice != nil) != wantsNotice {
			t.Errorf("view %d is %+v, with the error %v", i, view, err)
		}
		s.requests, now = nil, now.Add(echoTime)
	}
}
