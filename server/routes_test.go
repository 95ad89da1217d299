package server

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"thole/internal/api"
	"thole/internal/home"
	"thole/terminal"
	"thole/test/harness"
)

// contract has a line for each route: its method, what an agent needs for it (free, sessionless, never,
// trust, a scope, or trust+scope), and valid parameters, in which SESSION and PANE stand for the target's.
const contract = `
agent/await_tools    sessionless {}
agent/install        never     {"agent":"codex"}
agent/list           never     {}
agent/report         sessionless {"agent":"codex","event":"done"}
agent/seen           never     {"session":SESSION}
agent/start          never     {"session":SESSION,"agent":"codex"}
agent/tell           never     {"session":SESSION,"kind":"text","remarks":[{}]}
approval/answer      never     {"id":"x"}
approval/list        never     {}
approval/watch       never     {}
browser/back         browser   {"session":SESSION}
browser/click        browser   {"session":SESSION}
browser/close        browser   {"session":SESSION}
browser/console      browser   {"session":SESSION}
browser/dialog       browser   {"session":SESSION}
browser/drag         browser   {"session":SESSION}
browser/evaluate     evaluate  {"session":SESSION}
browser/follow       never     {"session":SESSION}
browser/frame        never     {"session":SESSION}
browser/input        never     {"session":SESSION}
browser/pick         never     {"session":SESSION}
browser/forward      browser   {"session":SESSION}
browser/hover        browser   {"session":SESSION}
browser/navigate     browser   {"session":SESSION}
browser/networkFailures browser   {"session":SESSION}
browser/press        browser   {"session":SESSION}
browser/reload       browser   {"session":SESSION}
browser/resize       browser   {"session":SESSION}
browser/screenshot   browser   {"session":SESSION}
browser/scroll       browser   {"session":SESSION}
browser/select       browser   {"session":SESSION}
browser/snapshot     browser   {"session":SESSION}
browser/tabs         browser   {"session":SESSION}
browser/type         browser   {"session":SESSION}
browser/upload       browser   {"session":SESSION}
browser/waitFor      browser   {"session":SESSION}
consent/grant        never     {"session":SESSION,"scope":"browser"}
consent/list         free      {"session":SESSION}
consent/revoke       never     {"session":SESSION,"scope":"browser"}
daemon/restart       never     {}
daemon/status        free      {}
daemon/stop          never     {}
editor/diagnostics   free      {"session":SESSION}
editor/lookup        free      {"session":SESSION,"kind":"hover"}
editor/read          free      {"session":SESSION}
events               free      {}
overview/refresh     never     {}
overview/watch       never     {}
window/focus         never     {"session":SESSION}
host/add             never     {"name":"x","target":"x"}
host/list            never     {}
host/remove          never     {"name":"x"}
install/check        never     {}
pane/attach          terminal  {"pane":PANE}
pane/capture         terminal  {"pane":PANE}
pane/kill            terminal  {"pane":PANE}
pane/list            free      {}
pane/new             terminal  {"session":SESSION}
pane/notify          free      {"event":"done"}
pane/seen            never     {"pane":PANE}
pane/send            terminal  {"pane":PANE,"text":"x"}
pane/send-key        terminal  {"pane":PANE,"key":"up"}
pane/wait            terminal  {"pane":PANE,"for":"idle"}
run/cancel           free      {"id":1}
run/diagnose         terminal  {"id":1}
run/follow           free      {"id":1}
run/input            free      {"id":1}
run/list             free      {"session":SESSION}
run/output           free      {"id":1}
server/list          free      {"session":SESSION}
server/logs          free      {"session":SESSION,"name":"x"}
server/restart       trust+control {"session":SESSION,"name":"x"}
server/start         trust+control {"session":SESSION,"name":"x"}
server/stop          control   {"session":SESSION,"name":"x"}
session/base_text    never     {"session":SESSION,"path":"x"}
session/changes      free      {"session":SESSION}
session/close        control   {"session":SESSION}
session/close_check  free      {"session":SESSION}
session/closed       free      {}
session/file_text    never     {"session":SESSION,"path":"x"}
session/info         free      {"session":SESSION}
session/list         free      {}
session/new          control   {"session":SESSION,"name":"x"}
session/open         free      {"session":SESSION}
session/ready        free      {"session":SESSION}
session/rename       control   {"session":SESSION,"name":"x"}
session/restore      control   {"name":"x"}
session/share        free      {"session":SESSION,"path":"x"}
share/list           free      {"session":SESSION}
task/info            free      {"session":SESSION,"name":"x"}
task/list            free      {"session":SESSION}
task/run             free      {"session":SESSION,"name":"x"}
trash/empty          never     {}
trust/list           free      {}
trust/set            never     {"project":"x"}
worktree/list        free      {}
`

// wired returns a daemon in this process that does not listen.
func wired(t *testing.T, h *harness.Home) *server {
	t.Setenv("HOME", h.Root+"/home")
	t.Setenv("PATH", home.Getenv(h.Env, "PATH"))
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", home.Getenv(h.Env, "DBUS_SESSION_BUS_ADDRESS"))
	at := h.Dialer().Home
	folders, err := at.Folders()
	harness.Must(t, err)
	harness.Must(t, at.MakeRuntime())
	s := &server{routes: map[string]route{}, Options: Options{
		Home: at, Folders: folders, Program: harness.Bin(t) + "/tholed", Log: slog.New(slog.DiscardHandler), After: time.After,
	}}
	ctx, stop := context.WithCancel(context.Background())
	s.stop = stop
	harness.Must(t, s.wire(ctx))
	t.Cleanup(func() {
		harness.Must(t, s.panes.KillSession(ctx, 0))
		harness.Must(t, s.close())
	})
	return s
}

// TestTheRouteTable walks every route as the user, as an agent of the session and as an agent of another.
func TestTheRouteTable(t *testing.T) {
	h := harness.New(t)
	shop, blog := h.Repo("shop", nil), h.Repo("blog", nil)
	s := wired(t, h)
	session, err := s.sessions.ForDir(t.Context(), shop.Dir)
	harness.Must(t, err)
	pane, err := s.panes.Start(t.Context(), terminal.Spec{Session: session, Argv: []string{"cat"}})
	harness.Must(t, err)

	// The user denies whatever is asked, and the test notes the scope.
	asked := make(chan api.Scope, 1)
	go func() {
		_, _ = s.approvals.Watch(t.Context(), api.Call{Caller: api.Caller{Via: api.ViaCLI}, Stream: func(v any) error {
			for _, r := range v.(api.Waiting).Requests {
				asked <- r.Scope
				_, _ = s.approvals.Answer(t.Context(), api.Call{}, api.AnswerParams{ID: r.ID})
			}
			return nil
		}}, api.None{})
	}()
	harness.Until(t, "the window", func() bool { return s.approvals.Windows() == 1 })

	// Each operation is replaced by one that says which session it was given.
	for method, r := range s.routes {
		decode := r.decode
		r.decode = func(data []byte) (any, func(context.Context, api.Call) (any, error), error) {
			params, _, err := decode(data)
			return params, func(_ context.Context, call api.Call) (any, error) { return call.Session.Name, nil }, err
		}
		s.routes[method] = r
	}
	outcome := func(caller api.Caller, method, params string) string {
		result, err := (&peer{s: s}).dispatch(t.Context(), caller, method, []byte(params), nil)
		switch {
		case err == nil:
			return fmt.Sprint("runs in ", result)
		case len(asked) > 0:
			return string(<-asked)
		case strings.Contains(err.Error(), "only the user"):
			return "never"
		case strings.Contains(err.Error(), "thole trust set"):
			return "trust"
		case strings.Contains(err.Error(), "only its own session") || err.Error() == terminal.Unknown(pane.ID).Error():
			return "out of reach"
		}
		return err.Error()
	}

	rows := 0
	for line := range strings.Lines(strings.TrimSpace(contract)) {
		rows++
		fields := strings.Fields(line)
		method, needs := fields[0], fields[1]
		params := strings.NewReplacer("SESSION", `"shop"`, "PANE", fmt.Sprint(pane.ID)).Replace(fields[2])
		targeted := params != fields[2]
		expect := func(who string, caller api.Caller, want string) {
			if got := outcome(caller, method, params); got != want {
				t.Errorf("%s as %s: %q, not %q", method, who, got, want)
			}
		}
		agentIn := func(dir string) api.Caller { return api.Caller{Agent: "Codex", Via: api.ViaMCP, Dir: dir} }
		agentGets := func(session string) string {
			first, _, _ := strings.Cut(needs, "+")
			return strings.NewReplacer("free", "runs in "+session, "sessionless", "runs in ").Replace(first)
		}

		if got := outcome(api.Caller{Via: api.ViaCLI, Dir: shop.Dir}, method, params); got != "runs in shop" && (targeted || got != "runs in ") {
			t.Errorf("%s as the user: %q", method, got)
		}
		expect("an agent of the session", agentIn(shop.Dir), agentGets("shop"))
		if targeted && needs != "never" {
			expect("an agent of another", agentIn(blog.Dir), "out of reach")
		} else {
			expect("an agent of another", agentIn(blog.Dir), agentGets("blog"))
		}
		if _, scope, _ := strings.Cut(needs, "+"); scope != "" && string(s.routes[method].scope) != scope {
			t.Errorf("%s asks for %q in a trusted project, not %q", method, s.routes[method].scope, scope)
		}
	}
	for method := range s.routes {
		if !strings.Contains(contract, "\n"+method+" ") {
			t.Errorf("%s has no line in the contract of this test", method)
		}
	}
	if rows != len(s.routes) {
		t.Errorf("the contract has %d lines for %d routes", rows, len(s.routes))
	}
}

func TestAPanicFailsThatCallAlone(t *testing.T) {
	s := wired(t, harness.New(t))
	on(s, api.Method[api.None, api.None]("boom"), rule{}, func(context.Context, api.Call, api.None) (api.None, error) { panic("boom") })
	p := &peer{s: s}
	_, err := p.dispatch(t.Context(), api.Caller{Via: api.ViaCLI}, "boom", nil, nil)
	harness.Contains(t, fmt.Sprint(err), "a fault in Thole", "boom")
	_, err = p.dispatch(t.Context(), api.Caller{Via: api.ViaCLI}, string(api.DaemonStatus), nil, nil)
	harness.Must(t, err)
}
