package browser

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"thole/browser/chromium"
	"thole/internal/api"
	"thole/internal/events"
	"thole/internal/proc"
)

// withLogin serves /login, which sets a cookie that lasts for the browser's session, and /me.
func withLogin(a *agent) {
	a.mux.HandleFunc("/login", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "user", Value: "ada", HttpOnly: true})
		http.Redirect(w, r, "/me", http.StatusFound)
	})
	a.mux.HandleFunc("/me", func(w http.ResponseWriter, r *http.Request) {
		_, _ = w.Write([]byte("<html><button>cookies: " + r.Header.Get("Cookie") + "</button>"))
	})
}

func TestSessionsShareNothing(t *testing.T) {
	one := newAgent(t)
	two := agentOf(t, shared)
	withLogin(one)
	one.visit("/login").has("user=ada")
	one.eval("localStorage.kept = 'yes'")
	refused(two, two.b.Snapshot, api.SnapshotParams{}).has("no page is open")
	two.visit(one.site + "/me").lacks("ada")
	two.eval("localStorage.kept").has("undefined")
	do(two, two.b.Tabs, api.TabsParams{Action: "list"}).has("tab 1").lacks("tab 2")
	do(two, two.b.Shut, api.Target{})
	one.snapshot().has("user=ada")
}

func TestAgentsKeepTheirOwnTabs(t *testing.T) {
	one := newAgent(t)
	two := one.colleague()
	process := exec.Command("cat")
	input, _ := process.StdinPipe()
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	two.call.PID = process.Process.Pid
	first := one.open("<button>First</button>")
	two.snapshot().has("First")
	two.open("<button>Second</button>")
	one.snapshot().has("First")
	two.snapshot().has("Second")
	refused(two, two.b.Click, api.ClickParams{Ref: first.ref("First")}).has("not on this page")

	// The tab of an agent that has exited goes to the next one.
	input.Close()
	if err := process.Wait(); err != nil {
		t.Fatal(err)
	}
	three := one.colleague()
	three.open("<title>Third</title>")
	do(three, three.b.Tabs, api.TabsParams{Action: "list"}).has(`tab 2 page "Third"`).lacks("tab 3")
}

func TestPopupsAndTabs(t *testing.T) {
	a := newAgent(t)
	a.serve("/popup", `<script>console.error("early")</script><button onclick="opener.out.textContent='signed in';window.close()">Allow</button>`)
	page := a.open(`<button onclick="window.open('/popup')">Sign in</button><a href="/popup" target="_blank">New</a><p id="out"></p>`)
	popup := a.click(page.ref("Sign in")).has("now on tab 2", `"early"`)
	got := a.click(popup.ref("Allow"))
	a.await("the popup's end", func(p *profile) bool { return len(p.tabs) == 1 })
	got.Text += a.snapshot().Text
	got.has("Tab 2 is gone", "signed in")

	a.click(page.ref("New")).has("now on tab 3", `button "Allow"`)
	do(a, a.b.Tabs, api.TabsParams{Action: "select", ID: 1}).has(`button "Sign in"`)
	do(a, a.b.Tabs, api.TabsParams{Action: "close", ID: 3}).lacks("tab 3")
	do(a, a.b.Tabs, api.TabsParams{Action: "new"}).has(`tab 4 page "" about:blank current`)
	refused(a, a.b.Tabs, api.TabsParams{Action: "select", ID: 3}).has("no such tab", "tab 4")

	got = a.eval("setTimeout(close)")
	a.await("the tab's end", func(p *profile) bool { return len(p.tabs) == 1 })
	got.Text += a.snapshot().Text
	got.has("Tab 4 is gone", `button "Sign in"`)
}

func TestCookiesAndPageComeBackUntilTheSessionEnds(t *testing.T) {
	t.Parallel()
	opts := options(t.TempDir())
	a := agentOf(t, New(opts))
	t.Cleanup(func() { a.b.Close() })
	withLogin(a)
	before := a.visit("/login").ref("cookies: user=ada")

	a.await("the save", func(p *profile) bool { return strings.Contains(string(p.cookies), "ada") })
	if err := proc.Signal(read(a.b, func() *chromium.Process { return a.b.process }).PID(), syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	a.snapshot().has("started again", "user=ada")

	a.b.Close()
	a.b = New(opts)
	a.snapshot().has("/me", "user=ada")
	refused(a, a.b.Click, api.ClickParams{Ref: before}).has("not on this page")

	p := a.b.profileOf(a.call.Session)
	top := read(a.b, func() *tab { return p.front })
	ctx, cancel := context.WithCancel(t.Context())
	go func() { _, _ = top.process.Call(ctx, string(top.session), "Page.crash", nil) }()
	a.await("the crash", func(*profile) bool { return top.closed != nil })
	cancel()
	a.snapshot().has("user=ada")

	do(a, a.b.Shut, api.Target{})
	if read(a.b, func() bool { return a.b.process != nil }) {
		t.Error("Chromium runs without a profile")
	}
	refused(a, a.b.Snapshot, api.SnapshotParams{}).has("no page is open")
	a.visit("/me").has("user=ada")

	if err := a.b.Forget(t.Context(), a.call.Session); err != nil {
		t.Fatal(err)
	}
	a.b.Close()
	if left, err := os.ReadDir(opts.Dir); err != nil || len(left) > 0 {
		t.Errorf("left behind: %v, %v", left, err)
	}
}

func TestPageChangesArePublished(t *testing.T) {
	t.Parallel()
	var bus events.Bus
	stream, cancel := bus.Subscribe()
	defer cancel()
	opts := options(t.TempDir())
	opts.Publish = bus.Publish
	a := agentOf(t, New(opts))
	t.Cleanup(a.b.Close)
	a.open("<title>One</title>")
	a.eval("setTimeout(() => { history.pushState(0, '', '/two'); setTimeout(() => document.title = 'Two', 50) }, 50)")
	want := api.Page{URL: a.site + "/two", Title: "Two"}
	for e := (api.Event{}); e.Data != want; {
		select {
		case e = <-stream:
		case <-time.After(patience):
			t.Fatalf("no event; the page is %+v", a.b.Page(a.call.Session.ID))
		}
	}
	if got := a.b.Page(a.call.Session.ID); *got != want {
		t.Errorf("the page is %+v", got)
	}
	do(a, a.b.Shut, api.Target{})
	if got := a.b.Page(a.call.Session.ID); got != nil {
		t.Errorf("after the close the page is %+v", got)
	}
}

func TestMissingOrBrokenBrowser(t *testing.T) {
	for program, advice := range map[string]string{"": "install Chrome", "/no/such": "config.toml", "/bin/cat": "did not start"} {
		if program == "" && runtime.GOOS == "darwin" {
			continue // An empty PATH does not hide a Mac's browsers.
		}
		opts := options(t.TempDir())
		opts.Settings = func() chromium.Settings { return chromium.Settings{Program: program} }
		a := agentOf(t, New(opts))
		refused(a, a.b.Navigate, api.NavigateParams{URL: "/"}).has(advice)
		a.b.Close()
	}
}
