package consent

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/events"
)

// newQueue returns approvals with no window and no clock. The word hunter2 is a secret value, and .env a secret file.
func newQueue() *Approvals {
	return New(Options{
		Bus:    &events.Bus{},
		Mask:   func(_ api.Session, s string) string { return strings.ReplaceAll(s, "hunter2", "[masked]") },
		Secret: func(paths ...string) bool { return strings.HasSuffix(paths[0], "/.env") },
	})
}

type outcome struct {
	answer api.AnswerParams
	err    error
}

// relay returns a request once it is in the queue.
func relay(ctx context.Context, a *Approvals, o AgentRequest) (api.Request, chan outcome) {
	o.Agent, o.Session = "Codex", api.Session{ID: 1, Dir: "/shop"}
	result, queued := make(chan outcome, 1), a.changed.Next()
	go func() {
		answer, err := a.Relay(ctx, o)
		result <- outcome{answer, err}
	}()
	<-queued
	list, _ := a.List(ctx, api.Call{Caller: api.Caller{Via: api.ViaEditor}}, api.None{})
	return list[len(list)-1], result
}

func TestAnAnswerMustFitAnAgentsRequest(t *testing.T) {
	command := AgentRequest{Ask: api.Ask{Kind: api.AskPermission}}
	plan := AgentRequest{Ask: api.Ask{Kind: api.AskPlan, Editable: true, TakesReason: true, Always: "plans"}}
	edit := func(files ...api.FileEdit) AgentRequest {
		return AgentRequest{Ask: api.Ask{Kind: api.AskEdit, Editable: true}, AskText: api.AskText{Files: files}}
	}
	question := func(q api.AskedQuestion) AgentRequest {
		q.Options = make([]api.QuestionOption, 2)
		return AgentRequest{Ask: api.Ask{Kind: api.AskQuestion}, AskText: api.AskText{Questions: []api.AskedQuestion{q}}}
	}
	choose := func(text string, options ...int) api.AnswerParams {
		return api.AnswerParams{Approve: true, Answers: []api.QuestionAnswer{{Options: options, Text: text}}}
	}
	yes, changed := api.AnswerParams{Approve: true}, api.AnswerParams{Approve: true, Text: new("changed")}
	for name, c := range map[string]struct {
		own     AgentRequest
		answer  api.AnswerParams
		refusal string
	}{
		"an approval":              {command, yes, ""},
		"a reason":                 {plan, api.AnswerParams{Reason: "no"}, ""},
		"a reason that is lost":    {command, api.AnswerParams{Reason: "no"}, "takes no reason"},
		"always":                   {plan, api.AnswerParams{Approve: true, Always: true}, ""},
		"always, if there is none": {command, api.AnswerParams{Approve: true, Always: true}, "offers no"},
		"a denial with always":     {plan, api.AnswerParams{Always: true}, "only a reason"},
		"a changed edit":           {edit(api.FileEdit{Path: "a"}), changed, ""},
		"a changed command":        {command, changed, "no changed text"},
		"a changed secret file":    {edit(api.FileEdit{Path: ".env"}), changed, "no changed text"},
		"a changed Latin-1 file":   {edit(api.FileEdit{Path: "a", Before: "caf\xe9"}), changed, "no changed text"},
		"a change to two files":    {edit(api.FileEdit{Path: "a"}, api.FileEdit{Path: "b"}), changed, "no changed text"},
		"too long to show":         {AgentRequest{AskText: api.AskText{Text: strings.Repeat("x", api.MaxAskText+1)}}, yes, "own terminal"},
		"only in the terminal":     {AgentRequest{Ask: api.Ask{InTerminal: true}}, api.AnswerParams{}, "own terminal"},
		"an option":                {question(api.AskedQuestion{}), choose("", 1), ""},
		"no answers":               {question(api.AskedQuestion{}), yes, "one answer for each"},
		"an empty answer":          {question(api.AskedQuestion{FreeText: true}), choose(" "), "has no answer"},
		"no such option":           {question(api.AskedQuestion{}), choose("", 2), "no such option"},
		"two options":              {question(api.AskedQuestion{}), choose("", 0, 1), "only one"},
		"several and own words":    {question(api.AskedQuestion{Multiple: true, FreeText: true}), choose("x", 0, 1), ""},
		"own words, not allowed":   {question(api.AskedQuestion{}), choose("x"), "its own options"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newQueue()
			r, result := relay(t.Context(), a, c.own)
			c.answer.ID = r.ID
			_, err := a.Answer(t.Context(), api.Call{}, c.answer)
			if c.refusal != "" {
				if _, gone := a.Show(t.Context(), api.Call{}, api.ShowRequestParams{ID: r.ID}); !strings.Contains(fmt.Sprint(err), c.refusal) || gone != nil {
					t.Errorf("the answer got %v, and the request %v", err, gone)
				}
				return
			}
			if err != nil {
				t.Fatal(err)
			}
			if got := <-result; got.err != nil || fmt.Sprint(got.answer) != fmt.Sprint(c.answer) {
				t.Errorf("the agent got %+v", got)
			}
		})
	}
}

func TestAnAgentsRequestEndsOnlyOnce(t *testing.T) {
	for name, c := range map[string]struct {
		end func(a *Approvals, id string, withdraw func())
		err error
	}{
		"it is denied": {func(a *Approvals, id string, _ func()) {
			_, _ = a.Answer(t.Context(), api.Call{}, api.AnswerParams{ID: id})
		}, nil},
		"it is withdrawn":    {func(_ *Approvals, _ string, withdraw func()) { withdraw() }, ErrUnanswered},
		"its session closes": {func(a *Approvals, _ string, _ func()) { a.Forget(api.Session{ID: 1}) }, ErrUnanswered},
	} {
		a := newQueue()
		ctx, withdraw := context.WithCancel(t.Context())
		r, result := relay(ctx, a, AgentRequest{})
		a.FailUnseen()
		c.end(a, r.ID, withdraw)
		_, late := a.Answer(t.Context(), api.Call{}, api.AnswerParams{ID: r.ID, Approve: true})
		if got := <-result; late == nil || got.answer.Approve || !errors.Is(got.err, c.err) {
			t.Errorf("%s: a late answer got %v, and the agent %+v", name, late, got)
		}
		withdraw()
	}
}

func TestWhatTheUserSeesOfAnAgentsRequest(t *testing.T) {
	cut := strings.Repeat("x", maxLine-8)
	for name, c := range map[string]struct {
		given, shown api.AskText
		line         string
	}{
		"a script":            {api.AskText{Text: "login hunter2\n\trm \x1b[2J"}, api.AskText{Text: "login hunter2\n\trm \\x1b[2J"}, `login [masked]\n\trm \x1b[2J`},
		"a secret at the cut": {api.AskText{Text: cut + "hunter2 and more"}, api.AskText{Text: cut + "hunter2 and more"}, cut + "[mask"},
		"a secret file": {
			api.AskText{Text: "KEY=new", Files: []api.FileEdit{{Path: ".env", Before: "KEY=old", After: "KEY=new"}}},
			api.AskText{Files: []api.FileEdit{{Path: "/shop/.env", Secret: true}}}, ".env",
		},
	} {
		a := newQueue()
		r, _ := relay(t.Context(), a, AgentRequest{AskText: c.given})
		shown, err := a.Show(t.Context(), api.Call{}, api.ShowRequestParams{ID: r.ID})
		if err != nil || fmt.Sprint(shown) != fmt.Sprint(c.shown) || !strings.HasPrefix(r.Details[0], c.line) {
			t.Errorf("%s: the line is %q, and the text %+v, %v", name, r.Details, shown, err)
		}
	}
}
