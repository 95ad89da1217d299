package browser

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"thole/browser/chromium"
	"thole/internal/api"
	"thole/internal/config"
)

// patience is how long a test waits for what must happen.
const patience = time.Minute

var (
	// shared serves the tests that do not end Chromium, each in a session of its own.
	shared *Browser
	lastID atomic.Int64
	// servers has the dev servers that a test has given its session.
	servers sync.Map
)

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "thole-test-")
	if err != nil {
		panic(err)
	}
	shared = New(options(dir))
	// An open profile keeps Chromium running between tests.
	if err := shared.profileOf(api.Session{Dir: dir}).open(context.Background()); err != nil {
		panic(err)
	}
	code := m.Run()
	shared.Close()
	if err := errors.Join(os.RemoveAll(dir), goleak.Find()); err != nil {
		fmt.Println(err)
		code = 1
	}
	os.Exit(code)
}

func options(dir string) Options {
	return Options{
		Dir: filepath.Join(dir, "state"),
		Settings: func() chromium.Settings {
			return chromium.Settings{
				Env:  []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir},
				Args: []string{"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1"},
			}
		},
		Secret: config.Settings{}.IsSecret,
		IsOpen: func(api.SessionID) bool { return false }, // It is called only for sessions that were closed.
		Address: func(_ context.Context, s api.Session) (string, error) {
			return s.Name, nil // A test's session is named after its server.
		},
		Files: func(id api.SessionID) (string, error) {
			files := filepath.Join(dir, "files", fmt.Sprint(id))
			return files, os.MkdirAll(files, 0o700)
		},
		Servers: func(id api.SessionID) []api.Server {
			list, _ := servers.Load(id)
			own, _ := list.([]api.Server)
			return own
		},
		LastSession: func() api.SessionID { return api.SessionID(lastID.Load()) },
		Foreign:     func(_ context.Context, s api.Session) bool { return s.Branch == "stranger" },
		Publish:     func(api.Event) {},
		Log:         slog.Default(),
	}
}

// An agent is a caller in a session that has a web server.
type agent struct {
	*testing.T
	b    *Browser
	call api.Call
	mux  *http.ServeMux
	// site is the server's address, and otherSite the same server as another site.
	site, otherSite string
}

func newAgent(t *testing.T) *agent {
	t.Parallel()
	return agentOf(t, shared)
}

func agentOf(t *testing.T, b *Browser) *agent {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	a := &agent{T: t, b: b, mux: http.NewServeMux()}
	server := httptest.NewServer(a.mux)
	a.site, a.otherSite = server.URL, strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	a.call = api.Call{
		Caller:  api.Caller{Agent: "Test", Connection: lastID.Add(1)},
		Session: api.Session{ID: api.SessionID(lastID.Add(1)), Name: server.URL, Dir: filepath.Join(dir, "project")},
	}
	a.write("README", "")
	t.Cleanup(func() {
		if err := a.b.Forget(context.Background(), a.call.Session); err != nil {
			t.Error(err)
		}
		server.CloseClientConnections()
		server.Close()
	})
	return a
}

// colleague returns another agent of the same session.
func (a *agent) colleague() *agent {
	other := *a
	other.call.Connection = lastID.Add(1)
	return &other
}

// write makes a file, by its path from the session's directory, and returns its full path.
func (a *agent) write(name, content string) string {
	a.Helper()
	path := filepath.Join(a.call.Session.Dir, name)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
		a.Fatal(err)
	}
	return path
}

func (a *agent) serve(path, html string) {
	a.mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		_, _ = io.WriteString(w, "<!doctype html>"+html)
	})
}

// open serves a page and goes there.
func (a *agent) open(html string) reply {
	a.Helper()
	path := fmt.Sprintf("/page%d", lastID.Add(1))
	a.serve(path, html)
	return a.visit(path)
}

func (a *agent) visit(url string) reply {
	a.Helper()
	return do(a, a.b.Navigate, api.NavigateParams{URL: url})
}

func (a *agent) click(ref string) reply {
	a.Helper()
	return do(a, a.b.Click, api.ClickParams{Ref: ref})
}

func (a *agent) snapshot() reply {
	a.Helper()
	return do(a, a.b.Snapshot, api.SnapshotParams{})
}

func (a *agent) eval(script string) reply {
	a.Helper()
	return do(a, a.b.Evaluate, api.EvaluateParams{Script: script})
}

func (a *agent) waitFor(text string) reply {
	a.Helper()
	return do(a, a.b.WaitFor, api.WaitForParams{Text: text, TimeoutSeconds: api.MaxWaitSeconds})
}

// await waits for a state of the browser's model.
func (a *agent) await(what string, holds func(*profile) bool) {
	a.Helper()
	p := a.b.profileOf(a.call.Session)
	if !a.b.await(a.Context(), patience, func() bool { return holds(p) }) {
		a.Fatalf("waited in vain for %s", what)
	}
}

type operation[P any] func(context.Context, api.Call, P) (api.Content, error)

func do[P any](a *agent, op operation[P], p P) reply {
	a.Helper()
	got, err := op(a.Context(), a.call, p)
	if err != nil {
		a.Fatalf("%+v: %v", p, err)
	}
	return reply{a.T, got}
}

// refused returns the error of an operation that must fail.
func refused[P any](a *agent, op operation[P], p P) reply {
	a.Helper()
	got, err := op(a.Context(), a.call, p)
	if err == nil {
		a.Fatalf("%+v succeeded:\n%s", p, got.Text)
	}
	return reply{a.T, api.Content{Text: err.Error()}}
}

type reply struct {
	t *testing.T
	api.Content
}

func (r reply) has(parts ...string) reply {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(r.Text, part) {
			r.t.Fatalf("%s is missing from:\n%s", part, r.Text)
		}
	}
	return r
}

func (r reply) lacks(parts ...string) reply {
	r.t.Helper()
	for _, part := range parts {
		if strings.Contains(r.Text, part) {
			r.t.Fatalf("%s is in:\n%s", part, r.Text)
		}
	}
	return r
}

// match returns the first group of a pattern.
func (r reply) match(pattern string) string {
	r.t.Helper()
	m := regexp.MustCompile(pattern).FindStringSubmatch(r.Text)
	if m == nil {
		r.t.Fatalf("%s does not match:\n%s", pattern, r.Text)
	}
	return m[1]
}

// ref returns the ref of the element with the given name.
func (r reply) ref(name string) string {
	r.t.Helper()
	return r.match(regexp.QuoteMeta(`"`+name+`"`) + ` \[(e\d+)\]`)
}
