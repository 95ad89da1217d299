package view

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"thole/internal/api"
)

var update = flag.Bool("update", false, "write the golden files anew")

// golden compares text with testdata/NAME.golden.
func golden(t *testing.T, name, got string) {
	t.Helper()
	file := "testdata/" + name + ".golden"
	if *update {
		if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(string(want), got); diff != "" {
		t.Errorf("%s differs (-want +got). If the change is meant, run `go test ./editor/view -update`.\n%s", file, diff)
	}
}

var (
	noon = time.Date(2030, time.March, 5, 12, 0, 0, 0, time.UTC)

	shop     = api.Project{Name: "shop", Dir: "/src/shop"}
	shopMain = api.Session{ID: 1, Name: "shop", Project: shop, Kind: api.KindMain, Dir: "/src/shop", Branch: "main"}
	fixLogin = api.Session{ID: 2, Name: "fix-login", Project: shop, Kind: api.KindWorktree, Dir: "/wt/fix-login", Branch: "fix-login"}
	blog     = api.Project{Name: "blog", Dir: "/srv/blog"}
	// The ids of a host are its own, so this one is also 2.
	blogMain = api.Session{ID: 2, Name: "blog", Project: blog, Kind: api.KindFolder, Dir: "/srv/blog", Host: "box"}

	renameRequest = api.Request{
		ID: "r1", Scope: api.ScopeControl, Agent: "Claude Code", Title: "Claude Code asks to control this session",
		SessionID: 2, Session: "fix-login", Project: "shop", Details: []string{`rename it to "login"`},
	}
	deployRequest = api.Request{
		ID: "box:r2", Scope: api.ScopeConfirm, Agent: "Codex", Title: "Codex asks to run deploy", Host: "box",
		SessionID: 2, Session: "blog", Project: "blog", Details: []string{`make deploy\n` + strings.Repeat("x", 80)},
	}
)

var waitingReview = api.AgentMessage{ID: 5, SessionID: 2, Pane: 4, Title: "Review", Text: "Please address:\n\n1. a.go:1\n   Too long", Submit: true, Waits: api.ObstacleDraft}

// busyDay has something of every kind that the views show.
func busyDay() state {
	asks, done := api.Need{Reason: api.ReasonAsks, Question: "Run make?"}, api.Need{Reason: api.ReasonDone}
	said := api.Progress{LastMessage: "The form works.", Usage: api.Usage{ContextTokens: 24_000, ContextWindow: 200_000, CostUSD: 0.4}}
	return state{runLimit: runsPage, requests: []api.Request{renameRequest, deployRequest}, overview: api.Overview{
		Busy:      1,
		Attention: []api.TabRef{{SessionID: 2, Pane: 4, Title: "codex", Need: asks}, {SessionID: 2, Title: "Gemini CLI", Host: "box", Need: done}},
		Hosts:     []api.Host{{Name: "box", Target: "me@box", Online: true}, {Name: "idle", Online: true}, {Name: "gone", Error: "ssh: one\nssh: no route"}},
		Projects: []api.ProjectOverview{
			{Project: shop, Trusted: true, Sessions: []api.SessionOverview{
				{Session: shopMain, State: api.PaneIdle, Lines: &api.ChangedLines{Files: 1}},
				{Session: fixLogin, State: api.PaneAttention, Comments: 2, Lines: &api.ChangedLines{Files: 2, Added: 12, Removed: 3},
					Messages: []api.AgentMessage{waitingReview},
					Tabs: []api.Tab{
						{ID: 3, Kind: "agent", Title: "claude\x1b[2J", State: "busy"}, {ID: 4, Kind: "agent", Title: "codex", State: "attention", Need: asks},
						{ID: 5, Kind: "server", Title: "web", State: "busy"}, {Kind: api.TabBrowser, Title: "Sign in", State: "idle"},
					},
					Servers: []api.Server{
						{Name: "web", State: api.ServerRunning, Pane: 5, Ports: []int{20000}, Address: "http://localhost:20000"},
						{Name: "api", State: api.ServerExited, ExitCode: new(2)}, {Name: "docs", State: api.ServerStopped},
					}},
			}},
			{Project: blog, Host: "box", Sessions: []api.SessionOverview{
				{Session: blogMain, State: api.PaneAttention, Tabs: []api.Tab{{Kind: "agent", Title: "Gemini CLI", State: "attention", External: true, Need: done, Progress: said}}},
			}},
		},
	}}
}

func drawSpans(line []api.Span) string {
	var out strings.Builder
	for _, span := range line {
		fmt.Fprintf(&out, "<%s:%s>", span.Tone, span.Text)
	}
	return out.String()
}

func drawRows(out *strings.Builder, rows []api.Row, indent string) {
	for _, r := range rows {
		fmt.Fprintln(out, indent+joinWith(" | ", []string{
			joinWith(":", []string{string(r.Icon), string(r.Tone)}), r.Label, r.Description, drawSpans(r.Status), when(r.Current, "current"),
			when(r.Collapsed, "collapsed"), when(r.Open != "", "open="+string(r.Open)), when(r.End != "", "end="+string(r.End)),
			when(len(r.Actions) > 0, fmt.Sprint(r.Actions)),
		}))
		drawRows(out, r.Children, indent+"  ")
	}
}

// drawView writes a view as text, with a line for each row.
func drawView(v api.View) string {
	var out strings.Builder
	fmt.Fprintln(&out, joinWith(" | ", []string{"#", v.Title, drawSpans(v.Summary), when(v.Count > 0, fmt.Sprint(v.Count)), v.Review, v.Message}))
	drawRows(&out, plainRows(v.Rows), "")
	return out.String()
}

// A fakeDaemon answers the view's calls from a table, and writes down what happens.
type fakeDaemon struct {
	views    *Views
	requests chan []api.Request

	mu    sync.Mutex
	state state
	now   time.Time
	// answers has each method's results, in order. The last one repeats. An error is returned as one.
	answers    map[string][]any
	transcript strings.Builder
}

func newFakeDaemon(s state, answers map[string][]any) *fakeDaemon {
	f := &fakeDaemon{state: s, now: noon, answers: answers, requests: make(chan []api.Request)}
	f.views = New(f.dispatch, func() time.Time {
		f.mu.Lock()
		defer f.mu.Unlock()
		return f.now
	})
	return f
}

func (f *fakeDaemon) note(format string, args ...any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	fmt.Fprintf(&f.transcript, format+"\n", args...)
}

func (f *fakeDaemon) dispatch(ctx context.Context, _ api.Caller, method string, params []byte, stream func(any) error) (any, error) {
	switch method {
	case string(api.OverviewWatch):
		_ = stream(f.state.overview)
	case string(api.ApprovalWatch):
		for requests := f.state.requests; ctx.Err() == nil; {
			_ = stream(api.Waiting{Requests: requests})
			select {
			case requests = <-f.requests:
			case <-ctx.Done():
			}
		}
	case string(api.Events), string(api.OverviewFollow):
	case string(api.MessageHold):
		_ = stream(waitingReview)
	case string(api.SessionAt):
		return when(strings.Contains(string(params), fixLogin.Dir), &fixLogin), nil
	default:
		return f.answer(method, params)
	}
	<-ctx.Done()
	return nil, ctx.Err()
}

func (f *fakeDaemon) answer(method string, params []byte) (any, error) {
	if method != string(api.AgentList) { // Machines are asked for their agents at once, in no order.
		f.note("call %s %s", method, params)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	queue := f.answers[method]
	if len(queue) == 0 {
		return json.RawMessage("{}"), nil
	}
	if len(queue) > 1 {
		f.answers[method] = queue[1:]
	}
	if err, ok := queue[0].(error); ok {
		return nil, err
	}
	return queue[0], nil
}

// act runs an action. It answers a pick with the option that has the next reply as its label, and cancels once the replies run out.
func (f *fakeDaemon) act(t *testing.T, p api.ActParams, replies ...string) string {
	var c api.Call
	c.Stream = func(value any) error {
		step := value.(api.Step)
		if step.Ask == nil {
			f.noteStep(step)
			return nil
		}
		q, reply := step.Ask, api.Reply{Question: step.Ask.ID, Cancel: len(replies) == 0}
		var options strings.Builder
		drawRows(&options, q.Options, "  - ")
		f.note("%s %s", q.Kind, lines(q.Title+when(q.Value != "", " ["+q.Value+"]")+when(q.Risky, " (risky)"), q.Detail, strings.TrimRight(options.String(), "\n")))
		if !reply.Cancel {
			reply.Value, replies = replies[0], replies[1:]
			f.note("> %s", reply.Value)
		}
		for _, o := range q.Options {
			if o.Label == reply.Value {
				reply.Value = o.ID
				break
			}
		}
		_, err := f.views.Reply(t.Context(), c, reply)
		return err
	}
	if _, err := f.views.Act(t.Context(), c, p); err != nil {
		f.note("error: %v", err)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	defer f.transcript.Reset()
	return f.transcript.String()
}

func (f *fakeDaemon) noteStep(step api.Step) {
	switch {
	case step.Progress != "":
	case step.Notice != nil:
		f.note("notice%s: %s", when(step.Notice.Warning, " (warning)"), step.Notice.Text)
	case step.Select != nil:
		f.note("select %s", nameOf(*step.Select))
	case step.ShowPane != nil:
		f.note("show pane %d", step.ShowPane.Pane.ID)
	case step.ShowSession != nil:
		f.note("show session %s", nameOf(step.ShowSession.Session))
	case step.ShowErrors != nil:
		f.note("show errors %v", step.ShowErrors.Errors)
	default:
		data, _ := api.Marshal(step)
		f.note("%s", data)
	}
}
