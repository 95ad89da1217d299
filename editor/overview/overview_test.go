package overview

import (
	"context"
	"errors"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"thole/internal/api"
	"thole/internal/events"
	"thole/session/change"
)

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s: -want +got:\n%s", what, diff)
	}
}

func entry(id api.PaneID, kind api.PaneKind, state api.PaneState) api.Tab {
	return api.Tab{ID: id, Kind: string(kind), State: string(state)}
}

// newBoard has the sessions 1 and 2 in the trusted project shop, and 3 in blog. Each has as many comments as its id.
func newBoard(panes map[api.SessionID][]api.Tab, changes func(context.Context, api.Session) (api.Changes, error)) *Board {
	shop, blog := api.Project{Name: "shop"}, api.Project{Name: "blog"}
	return New(Sources{
		Bus: &events.Bus{},
		Sessions: func() []api.Session {
			return []api.Session{{ID: 1, Dir: "/1", Project: shop}, {ID: 2, Dir: "/2", Project: shop}, {ID: 3, Dir: "/3", Project: blog}}
		},
		Tabs:     func(s api.Session) []api.Tab { return panes[s.ID] },
		Messages: func(api.SessionID) []api.AgentMessage { return nil },
		Comments: func(s api.Session) int { return int(s.ID) },
		Trust:    func(_ context.Context, p api.Project) (api.Trust, error) { return api.Trust{Trusted: p == shop}, nil },
		Changes:  changes,
		Servers:  func(api.Session) api.Servers { return api.Servers{} },
	})
}

func TestStateOfASession(t *testing.T) {
	for _, c := range []struct {
		name  string
		panes []api.Tab
		want  api.PaneState
	}{
		{"no pane", nil, api.PaneIdle},
		{"a server that prints", []api.Tab{entry(1, api.PaneServer, api.PaneBusy)}, api.PaneIdle},
		{"a busy shell", []api.Tab{entry(1, api.PaneShell, api.PaneBusy), entry(2, api.PaneAgent, api.PaneIdle)}, api.PaneBusy},
		{"attention comes first", []api.Tab{entry(1, api.PaneAgent, api.PaneAttention), entry(2, api.PaneAgent, api.PaneBusy)}, api.PaneAttention},
	} {
		equal(t, c.name, stateOf(c.panes), c.want)
	}
}

func TestOverviewGroupsAndCounts(t *testing.T) {
	o := newBoard(map[api.SessionID][]api.Tab{
		1: {entry(1, api.PaneAgent, api.PaneBusy), entry(2, api.PaneShell, api.PaneBusy)},
		3: {entry(3, api.PaneAgent, api.PaneBusy), entry(4, api.PaneShell, api.PaneAttention)},
	}, nil).overview(t.Context())
	var rows [][]any
	for _, p := range o.Projects {
		for _, s := range p.Sessions {
			rows = append(rows, []any{p.Name, p.Trusted, s.State, s.Comments})
		}
	}
	equal(t, "sessions", rows, [][]any{{"shop", true, api.PaneBusy, 1}, {"shop", true, api.PaneIdle, 2}, {"blog", false, api.PaneAttention, 3}})
	equal(t, "totals", []any{len(o.Projects), o.Busy, o.Attention}, []any{2, 2, []api.TabRef{{SessionID: 3, Pane: 4}}})
}

func TestBlockedPanesComeFirstAndThenTheLongestWait(t *testing.T) {
	waits := func(id api.PaneID, reason api.Reason, since int64) api.Tab {
		return api.Tab{ID: id, State: string(api.PaneAttention), Need: api.Need{Reason: reason, Since: time.Unix(since, 0)}}
	}
	o := newBoard(map[api.SessionID][]api.Tab{
		2: {waits(1, api.ReasonDone, 20), waits(2, api.ReasonAsks, 50)},
		3: {waits(3, api.ReasonDone, 10), waits(4, api.ReasonStuck, 40), waits(5, api.ReasonAsks, 30)},
	}, nil).overview(t.Context())
	var order []api.PaneID
	for _, tab := range o.Attention {
		order = append(order, tab.Pane)
	}
	equal(t, "the order", order, []api.PaneID{5, 4, 2, 3, 1})
}

func TestLinesAreCountedOnlyInViewAndAfterAChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		counted := make(chan api.SessionID, 100)
		b := newBoard(map[api.SessionID][]api.Tab{2: {entry(1, api.PaneAgent, api.PaneBusy)}}, func(_ context.Context, s api.Session) (api.Changes, error) {
			counted <- s.ID
			if s.ID == 3 {
				return api.Changes{}, errors.New("the folder is gone")
			}
			return api.Changes{Base: "base", Omitted: 4, Added: 5}, nil
		})
		var followers sync.Map
		b.FollowFiles = func(dir string, changed func(change.Kind)) func() {
			followers.Store(dir, changed)
			changed(change.Everything)
			return func() { followers.Delete(dir) }
		}
		report := func(dir string, kind change.Kind) {
			changed, _ := followers.Load(dir)
			changed.(func(change.Kind))(kind)
		}
		expect := func(what string, followed int, want ...api.SessionID) {
			t.Helper()
			<-time.After(time.Minute) // The clock is not real.
			synctest.Wait()
			var got []api.SessionID
			for len(counted) > 0 {
				got = append(got, <-counted)
			}
			slices.Sort(got)
			count := 0
			for range followers.Range {
				count++
			}
			equal(t, what, []any{count, got}, []any{followed, want})
		}
		show := func(only api.SessionID) (hide func()) {
			ctx, hide := context.WithCancel(t.Context())
			go func() { _, _ = b.Follow(ctx, api.Call{}, api.OverviewFollowParams{Only: only}) }()
			return hide
		}
		go b.Run(t.Context())
		watching, closeWindow := context.WithCancel(t.Context())
		go func() { _, _ = b.Watch(watching, api.Call{Stream: func(any) error { return nil }}, api.None{}) }()
		expect("before a view opens", 0)

		hideAll := show(everySession)
		expect("with the dashboard", 3, 1, 2, 3)
		projects := b.overview(t.Context()).Projects
		equal(t, "lines", []*api.ChangedLines{projects[0].Sessions[0].Lines, projects[1].Sessions[0].Lines}, []*api.ChangedLines{{Files: 4, Added: 5}, nil})
		expect("while a busy pane changes nothing", 3)
		report("/1", change.Files)
		report("/2", change.Branches)
		report("/3", change.Branches|change.DefaultBranch)
		expect("after changes", 3, 1, 3)

		hideOne := show(2)
		hideAll()
		expect("with one session's changes in view", 1, 2)
		hideOne()
		expect("with nothing in view", 0)
		equal(t, "lines out of view", b.overview(t.Context()).Projects[0].Sessions[0].Lines, (*api.ChangedLines)(nil))

		if _, err := b.Refresh(t.Context(), api.Call{}, api.RefreshParams{}); err != nil {
			t.Fatal(err)
		}
		expect("after a refresh", 3, 1, 2, 3)
		closeWindow()
		expect("after the window has closed", 0)
	})
}

func TestMessagesToAnAgent(t *testing.T) {
	at := func(path string, start, end int, text string) api.Remark {
		return api.Remark{Path: path, StartLine: start, EndLine: end, Text: text}
	}
	for want, p := range map[string]api.TellParams{
		"a.go:3 ":               {Remarks: []api.Remark{at("/shop/a.go", 3, 3, "")}},
		"a.go:3-5 why? b.go ":   {Remarks: []api.Remark{at("/shop/a.go", 3, 5, "why?"), at("/shop/b.go", 0, 0, "")}},
		`"/shop-2/a.go" `:       {Remarks: []api.Remark{at("/shop-2/a.go", 0, 0, "")}},
		`"!run.sh" "a b.go":1 `: {Remarks: []api.Remark{at("/shop/!run.sh", 0, 0, ""), at("/shop/a b.go", 1, 1, "")}},
		`The editor reports: a.go:1 "no \"x\" here"; a.go:2 "unused" `: {Kind: api.TellDiagnostics,
			Remarks: []api.Remark{at("/shop/a.go", 1, 1, "no \"x\"\n\there"), at("/shop/a.go", 2, 2, "unused")}},
		"I have reviewed your changes. Please address these comments:\n\n1. a.go:1\n   one\n   two\n\n2. a.go:2 (before your changes)\n   keep": {Kind: api.TellReview,
			Remarks: []api.Remark{at("/shop/a.go", 1, 1, " one\r\ntwo\n"), {Path: "/shop/a.go", StartLine: 2, Base: true, Text: "keep"}}},
	} {
		message, submit := Message(p, "/shop")
		equal(t, want, []any{message, submit}, []any{want, p.Kind == api.TellReview})
	}
}
