package feedback

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"thole/internal/api"
	"thole/internal/secret"
)

// A scene is a reporter whose sources say what the test has set.
type scene struct {
	*Reporter
	t                  *testing.T
	agent              Agent
	edit               Edit
	errors             []api.FileDiagnostic
	printed, thrown    []string
	off, busy, browser bool
	hold               chan struct{}
}

func newScene(t *testing.T) *scene {
	dir := t.TempDir()
	s := &scene{t: t, agent: Agent{Session: api.Session{Dir: dir}}, edit: Edit{Files: []string{filepath.Join(dir, "a.go")}}}
	s.Reporter = New(t.Context(), Options{
		Enabled: func() bool { return !s.off },
		Check: func(context.Context, api.Session, []string, time.Duration) (api.Problems, bool) {
			if s.hold != nil {
				<-s.hold
			}
			return api.Problems{Diagnostics: s.errors}, !s.busy
		},
		ServerErrors: func(api.Session, map[string]int64) ([]string, map[string]int64) { return s.printed, nil },
		PageErrors:   func(api.SessionID) ([]string, []string) { return s.thrown, nil },
		MayBrowse:    func(context.Context, api.Session) bool { return s.browser },
		Masker:       func(api.Session) *secret.Masker { return nil },
	})
	return s
}

// set gives a.go these lines, and an error on each.
func (s *scene) set(lines ...string) {
	if err := os.WriteFile(s.edit.Files[0], []byte(strings.Join(lines, "\n")), 0o600); err != nil {
		s.t.Fatal(err)
	}
	s.errors = nil
	for i := range lines {
		s.errors = append(s.errors, api.FileDiagnostic{Path: "a.go", Diagnostic: api.Diagnostic{Line: i + 1, Severity: "error", Message: "wrong"}})
	}
}

func (s *scene) during(change func()) string {
	s.Before(s.t.Context(), s.agent, s.edit)
	change()
	s.After(s.t.Context(), s.agent, s.edit)
	return s.take()
}

func (s *scene) take() string {
	_, errors, _ := strings.Cut(s.Take(s.t.Context(), s.agent), "\n")
	return errors
}

func (s *scene) expect(got, want string) {
	s.t.Helper()
	if got != want {
		s.t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyNewErrorsAreToldOnce(t *testing.T) {
	s := newScene(t)
	s.set("old")
	s.expect(s.during(func() { s.set("new", "old") }), "- a.go:1: wrong")
	s.expect(s.during(func() { s.set("old", "reworded") }), "")
	s.expect(s.during(func() { s.set("old") }), "")
	s.expect(s.during(func() { s.set("new", "old") }), "- a.go:1: wrong")
	s.edit.Said = "/shop/a.go ERROR [3:1] wrong"
	s.expect(s.during(func() { s.set("new", "old", "said") }), "")
	s.edit.Said, s.off = "", true
	s.expect(s.during(func() { s.set("1", "2", "3", "4") }), "")
}

func TestLateFindingsGoWithTheNextHook(t *testing.T) {
	s := newScene(t)
	s.Before(t.Context(), s.agent, s.edit)
	s.set("new")
	s.hold = make(chan struct{})
	over, cancel := context.WithCancel(t.Context())
	cancel()
	s.After(over, s.agent, s.edit)
	s.expect(s.take(), "")
	close(s.hold)
	s.checks.Wait()
	s.expect(s.take(), "- a.go:1: wrong")
	s.expect(s.take(), "")
}

func TestWithoutABaselineNoErrorIsCalledNew(t *testing.T) {
	s := newScene(t)
	s.busy = true
	got := s.during(func() { s.busy = false; s.set("of unknown age") })
	if !strings.Contains(got, "not ready") || strings.Contains(got, "wrong") {
		t.Error(got)
	}
}

func TestServersAndPages(t *testing.T) {
	s := newScene(t)
	s.printed = []string{"web: 9:00:01 AM Error: old"}
	s.expect(s.during(func() {
		s.printed, s.thrown = []string{"web: 1:02:03 PM Error: old", "web: Error: new"}, []string{"unapproved"}
	}), "- dev server web: Error: new")
	s.browser = true
	s.expect(s.during(func() { s.thrown = []string{"uncaught"} }), "<untrusted>\npage: uncaught\n</untrusted>")
	s.expect(s.take(), "")
}

func TestTenLinesAtMost(t *testing.T) {
	for n := range 12 * 12 * 12 {
		many := func(count int) []string { return strings.Split(strings.Repeat("a\nsecret,", count), ",")[:count] }
		got := compose(many(n%12), many(n/12%12), many(n/144), func(s string) string { return strings.ReplaceAll(s, "secret", "***") })
		left := n%12 + n/12%12 + n/144 - strings.Count(got, "a ***")
		if strings.Count(got, "\n") >= 10 || left > 0 && !strings.Contains(got, fmt.Sprintf("(%d more", left)) {
			t.Fatal(got)
		}
	}
}
