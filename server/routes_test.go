package server

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"thole/internal/api"
	"thole/internal/desktop"
	"thole/internal/environ"
	"thole/terminal"
	"thole/test/harness"
)

var update = flag.Bool("update", false, "write testdata/routes.golden anew")

var user = api.Caller{Via: api.ViaCLI}

// built returns a daemon in this process that does not listen.
func built(t *testing.T, h *harness.Home) *server {
	t.Setenv("HOME", h.Root+"/home")
	t.Setenv("PATH", environ.Get(h.Env, "PATH"))
	t.Setenv("DBUS_SESSION_BUS_ADDRESS", environ.Get(h.Env, "DBUS_SESSION_BUS_ADDRESS"))
	at := h.Dialer().Home
	folders, err := at.Folders()
	harness.Must(t, err)
	harness.Must(t, at.MakeRuntime())
	ctx, stop := context.WithCancel(context.Background())
	s := &server{stop: stop, lacksKeychain: desktop.LacksKeychain, Options: Options{
		Home: at, Folders: folders, Program: harness.Bin(t) + "/tholed", Log: slog.New(slog.DiscardHandler), After: time.After,
	}}
	harness.Must(t, s.build(ctx))
	t.Cleanup(func() {
		harness.Must(t, s.panes.KillSession(ctx, 0))
		harness.Must(t, s.close())
	})
	return s
}

// A probe is a daemon whose operations only say which session they were given, and whose user denies every request.
type probe struct {
	*server
	t          *testing.T
	shop, blog api.Session
	// pane belongs to shop.
	pane  api.PaneID
	asked chan api.Scope
}

func newProbe(t *testing.T) *probe {
	h := harness.New(t)
	shop, blog := h.Repo("shop", nil), h.Repo("blog", nil)
	p := &probe{server: built(t, h), t: t, asked: make(chan api.Scope, 1)}
	var err error
	p.shop, err = p.sessions.ForDir(t.Context(), shop.Dir)
	harness.Must(t, err)
	p.blog, err = p.sessions.ForDir(t.Context(), blog.Dir)
	harness.Must(t, err)
	pane, err := p.panes.Start(t.Context(), terminal.Spec{Session: p.shop, Argv: []string{"cat"}})
	harness.Must(t, err)
	p.pane = pane.ID

	go func() {
		_, _ = p.approvals.Watch(t.Context(), api.Call{Caller: user, Stream: func(v any) error {
			for _, r := range v.(api.Waiting).Requests {
				p.asked <- r.Scope
				_, _ = p.approvals.Answer(t.Context(), api.Call{Caller: user}, api.AnswerParams{ID: r.ID})
			}
			return nil
		}}, api.None{})
	}()
	harness.Until(t, "the window", func() bool { return p.approvals.Windows() == 1 })

	for method, r := range p.routes {
		// Only the target is kept of the parameters, so that the test needs no valid values for the rest.
		decode := r.decode
		r.decode = func(data []byte) (any, error) {
			params, err := decode(data)
			switch params := params.(type) {
			case namesSession:
				return params.TargetSession(), err
			case namesPane:
				return api.PaneTarget{Pane: params.TargetPane()}, err
			}
			return api.None{}, err
		}
		r.operation = func(_ context.Context, call api.Call, _ any) (any, error) { return call.Session.Name, nil }
		if r.hosts.everywhere != nil {
			r.hosts.everywhere = func(_ *server, ctx context.Context, call api.Call, r request) (any, error) {
				result, err := r.run(ctx, call)
				return fmt.Sprint(result, "all hosts"), err
			}
		}
		p.routes[method] = r
	}
	return p
}

// targets returns each way in which a method's parameters can name shop or its pane.
func (p *probe) targets(method string) []string {
	switch params, _ := p.routes[method].decode(nil); params.(type) {
	case namesSession:
		return []string{`{"session":"shop"}`, fmt.Sprintf(`{"session":%q}`, p.shop.Dir), fmt.Sprintf(`{"session_id":%d}`, p.shop.ID),
			fmt.Sprintf(`{"session_id":%d,"session":"shop"}`, p.shop.ID)}
	case namesPane:
		return []string{fmt.Sprintf(`{"pane":%d}`, p.pane)}
	}
	return nil
}

// outcome says in a few words what a caller gets.
func (p *probe) outcome(caller api.Caller, method, params string) string {
	result, err := (&peer{s: p.server}).dispatch(p.t.Context(), caller, method, []byte(params), nil)
	switch {
	case err == nil && result == "":
		return "runs"
	case err == nil:
		return fmt.Sprint("runs in ", result)
	case len(p.asked) > 0:
		return "asks " + string(<-p.asked)
	case strings.Contains(err.Error(), "only the user"):
		return "refused"
	case strings.Contains(err.Error(), "thole trust set"):
		return "needs trust"
	case strings.Contains(err.Error(), "only its own session") || err.Error() == terminal.Unknown(p.pane).Error():
		return "out of reach"
	}
	return err.Error()
}

// outcomeAtShop is the outcome of a call that names shop. It must not depend on how shop is named.
func (p *probe) outcomeAtShop(caller api.Caller, method string) string {
	targets := p.targets(method)
	if targets == nil {
		return p.outcome(caller, method, "{}")
	}
	first := p.outcome(caller, method, targets[0])
	for _, params := range targets[1:] {
		if got := p.outcome(caller, method, params); got != first {
			p.t.Errorf("%s as %q: %q with %s, but %q with %s", method, caller.Agent, first, targets[0], got, params)
		}
	}
	return first
}

func agentIn(s api.Session) api.Caller {
	return api.Caller{Agent: "Codex", Via: api.ViaMCP, Dir: s.Dir}
}

// TestWhatEachCallerGets calls every method for the session shop, and compares the outcomes with a golden file.
// After a deliberate change, run `go test ./server -update` and read the difference.
func TestWhatEachCallerGets(t *testing.T) {
	p := newProbe(t)
	methods := slices.Sorted(maps.Keys(p.routes))
	untrusted := map[string]string{}
	for _, method := range methods {
		untrusted[method] = p.outcomeAtShop(agentIn(p.shop), method)
	}
	_, err := p.trust.Set(t.Context(), api.Call{Caller: user}, api.TrustParams{Project: p.shop.Dir, Trusted: true})
	harness.Must(t, err)

	var got strings.Builder
	table := tabwriter.NewWriter(&got, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "METHOD\tTHE USER\tAN AGENT OF SHOP\tAN AGENT OF BLOG\tNEEDS FOLDER\tHOST ALSO IN")
	for _, method := range methods {
		r := p.routes[method]
		own, other := p.outcomeAtShop(agentIn(p.shop), method), p.outcomeAtShop(agentIn(p.blog), method)
		if untrusted[method] != own {
			own = untrusted[method] + ", then " + own
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%t\t%s\n", method, p.outcomeAtShop(user, method), own, other, r.folder, cmp.Or(r.hosts.field, "-"))

		// These hold whatever the golden file says.
		if p.targets(method) != nil && other != "refused" && other != "out of reach" {
			t.Errorf("%s lets an agent name another session: %q", method, other)
		}
		if strings.Contains(own+other, "all hosts") {
			t.Errorf("%s lets an agent reach other hosts", method)
		}
		if nobody := p.outcomeAtShop(api.Caller{}, method); !strings.Contains(nobody, "neither the user nor an agent") {
			t.Errorf("%s as the zero caller: %q", method, nobody)
		}
	}
	harness.Must(t, table.Flush())

	const golden = "testdata/routes.golden"
	if *update {
		harness.Must(t, os.WriteFile(golden, []byte(got.String()), 0o644))
	}
	want, err := os.ReadFile(golden)
	harness.Must(t, err)
	for label, pair := range map[string][2]string{"now": {got.String(), string(want)}, "was": {string(want), got.String()}} {
		for line := range strings.Lines(pair[0]) {
			if !slices.Contains(slices.Collect(strings.Lines(pair[1])), line) {
				t.Errorf("%s (if that is meant, run with -update): %s", label, line)
			}
		}
	}
}

func TestAnAgentsOwnNameDoesNotCoverAnotherSessionsID(t *testing.T) {
	p := newProbe(t)
	for _, params := range []string{
		fmt.Sprintf(`{"session":"blog","session_id":%d}`, p.shop.ID),
		fmt.Sprintf(`{"session":"shop","session_id":%d}`, p.blog.ID),
		`{"session_id":999}`,
	} {
		if got := p.outcome(agentIn(p.blog), string(api.SessionInfo), params); got != "out of reach" {
			t.Errorf("%s: %q", params, got)
		}
	}
}

func TestEveryMethodHasOneRow(t *testing.T) {
	sources, err := filepath.Glob("../internal/api/*.go")
	harness.Must(t, err)
	rows := map[string]int{}
	for _, r := range new(server).routeTable() {
		rows[r.method]++
	}
	for _, file := range sources {
		source, err := os.ReadFile(file)
		harness.Must(t, err)
		for _, declared := range regexp.MustCompile(`Method\[.*\] += "(.*)"`).FindAllStringSubmatch(string(source), -1) {
			if method := declared[1]; rows[method] != 1 {
				t.Errorf("%s has %d rows in routes.go", method, rows[method])
			}
			delete(rows, declared[1])
		}
	}
	if len(rows) > 0 {
		t.Errorf("internal/api does not declare %v", slices.Sorted(maps.Keys(rows)))
	}
}

func TestAPanicFailsThatCallAlone(t *testing.T) {
	s := built(t, harness.New(t))
	s.routes["boom"] = row("boom", free, oneHost, func(context.Context, api.Call, api.None) (api.None, error) { panic("boom") })
	p := &peer{s: s}
	_, err := p.dispatch(t.Context(), user, "boom", nil, nil)
	harness.Contains(t, fmt.Sprint(err), "a fault in Thole", "boom")
	_, err = p.dispatch(t.Context(), user, string(api.DaemonStatus), nil, nil)
	harness.Must(t, err)
}
