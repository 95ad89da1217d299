package view

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"thole/internal/api"
	"thole/internal/workers"
)

// watch follows a view until the test ends, and returns what is drawn.
func (f *fakeDaemon) watch(t *testing.T, p api.ViewParams) <-chan api.View {
	drawn, ended := make(chan api.View, 100), make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = f.views.Watch(t.Context(), api.Call{Stream: func(v any) error {
			drawn <- v.(api.View)
			return nil
		}}, p)
	}()
	t.Cleanup(func() { <-ended })
	return drawn
}

func TestAStreamThatKeepsFailingIsStartedAgainAfterAPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		began, starts := time.Now(), 0
		w := &window{dispatch: func(context.Context, api.Caller, string, []byte, func(any) error) (any, error) {
			starts++
			if starts == 3 {
				cancel()
			}
			return nil, errors.New("broken")
		}}
		feed(ctx, w, api.Events, w.noteEvent)
		if took := time.Since(began); took != 2*workers.RepeatPause {
			t.Errorf("three starts took %v", took)
		}
	})
}

func TestApprovalAsksAfterAnAnswerThatCameTooLate(t *testing.T) {
	f := newFakeDaemon(busyDay(), nil)
	var drawn <-chan api.View
	f.views.dispatch = func(ctx context.Context, c api.Caller, method string, params []byte, stream func(any) error) (any, error) {
		if method != string(api.ApprovalAnswer) || !strings.Contains(string(params), deployRequest.ID) {
			return f.dispatch(ctx, c, method, params, stream)
		}
		f.requests <- []api.Request{renameRequest}
		<-drawn
		return nil, errors.New("it has expired")
	}
	drawn = f.watch(t, api.ViewParams{View: api.ViewStatus})
	<-drawn
	if got := f.act(t, api.ActParams{Action: api.ActApprove, Shown: []string{deployRequest.ID}}); got != "error: it has expired\n" {
		t.Fatal(got)
	}
	if got := f.act(t, api.ActParams{Action: api.ActApprove, Shown: []string{renameRequest.ID}}); !strings.HasPrefix(got, "pick") {
		t.Errorf("the second try answered another request:\n%s", got)
	}
}

func TestNamesAndTitlesStayOneLineInNoticesAndDetails(t *testing.T) {
	s := busyDay()
	s.requests[0].Session = "a\n[forged]"
	s.overview.Attention[0].Title = "a\n[forged]"
	shown := requestSection(s.requests[0], detailsWidth)
	for _, row := range plainRows(statusView(s).Rows) {
		shown += row.Notice.Text
	}
	if strings.Count(shown, `a\n[forged]`) != 3 {
		t.Error(shown)
	}
}

func TestAViewThatMovesToAnotherMachineFetchesItsListAgain(t *testing.T) {
	for _, name := range []api.ViewName{api.ViewChanges, api.ViewRuns, api.ViewShares} {
		s := busyDay()
		f := newFakeDaemon(s, map[string][]any{"share/list": {[]api.Share{}}, "comment/list": {[]api.Comment{}}})
		s.overview.Projects[0].Sessions[1] = api.SessionOverview{Session: fixLogin}
		s.overview.Projects[1].Sessions[0] = api.SessionOverview{Session: blogMain}
		s.overview.Projects[1].Sessions[0].Branch = fixLogin.Branch
		w := &window{dispatch: f.dispatch, now: time.Now}
		draw := views[name](w, &locator{w: w, subject: subjectOf(blogMain), folders: []string{fixLogin.Dir}})
		_, _ = draw(t.Context(), s)
		s.overview.Projects = s.overview.Projects[:1] // The host has gone, and the window's session has the same id.
		_, _ = draw(t.Context(), s)
		calls := f.transcript.String()
		if onHost := strings.Count(calls, blogMain.Dir); onHost == 0 || onHost != strings.Count(calls, fixLogin.Dir) {
			t.Errorf("%s:\n%s", name, calls)
		}
	}
}
