// Package browser_test drives the built-in browser as an agent does: over MCP, through the real programs.
package browser_test

import (
	"bytes"
	"encoding/json"
	"image/jpeg"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/test/harness"
)

type args = harness.Args

func newShop(t *testing.T) *harness.Home {
	t.Parallel()
	h := harness.New(t)
	h.OfflineBrowser()
	return h.Repo("shop", nil)
}

func serve(t *testing.T, html string) string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<!doctype html>"+html) }))
	t.Cleanup(site.Close)
	return site.URL
}

func refOf(t *testing.T, outline, name string) string {
	t.Helper()
	m := regexp.MustCompile(`"` + name + `" \[(e\d+)\]`).FindStringSubmatch(outline)
	if m == nil {
		t.Fatalf("no %s in:\n%s", name, outline)
	}
	return m[1]
}

func TestLogInAndFindTheErrorInAViteAndReactApp(t *testing.T) {
	shop := newShop(t)
	modules, err := filepath.Abs("node_modules")
	harness.Must(t, err)
	harness.Must(t, os.CopyFS(shop.Dir, os.DirFS("testdata/shop")))
	harness.Must(t, os.Symlink(modules, shop.Path("web/node_modules")))
	shop.Thole("consent", "grant", "browser")
	agent := shop.Agent()
	harness.Contains(t, agent.Fails("browser_navigate", args{"url": "/"}), "no dev server of this session is listening")

	shop.Thole("server", "start", "web")
	page := agent.Call("browser_navigate", args{"url": "/"})
	harness.Contains(t, agent.Fails("browser_click", args{"ref": refOf(t, page, "Log in")}), "disabled")
	logIn := func(password string) string {
		return agent.Call("browser_type", args{"submit": true, "fields": []args{
			{"ref": refOf(t, page, "Email"), "text": "ada@example.com"}, {"ref": refOf(t, page, "Password"), "text": password},
		}})
	}
	wrong := logIn("difference")
	harness.Contains(t, wrong, "POST /api/login 401", "wrong password", `value="ada@example.com"`)
	harness.Lacks(t, wrong, "difference")
	page = logIn("analytical")
	harness.Contains(t, page, `heading "Welcome, Ada"`)

	const planted = "at web/src/Cart.tsx:11:"
	harness.Contains(t, agent.Call("browser_click", args{"ref": refOf(t, page, "Check out")}), "TypeError", planted)
	harness.Contains(t, agent.Call("browser_console", args{"level": "error"}), planted, "at web/src/Cart.tsx:18:")

	shop.Thole("daemon", "restart")
	harness.Contains(t, agent.Call("browser_snapshot", nil), "started again", "Welcome, Ada")
}

func TestScopesAndWhatTheUserSees(t *testing.T) {
	shop := newShop(t)
	site := serve(t, `<title>Till</title><p id="p">Closed</p>`)
	window, agent := shop.Window(), shop.Agent()

	call := agent.Go("browser_navigate", args{"url": site})
	if request := window.Answer(true); request.Scope != api.ScopeBrowser || !strings.Contains(request.Details[0], site) {
		t.Errorf("the request is %+v", request)
	}
	call.Succeeds()
	info := agent.Info()
	if page := info.Screen.Page; page == nil || *page != (api.Page{URL: site + "/", Title: "Till"}) {
		t.Errorf("session_info has the page %+v", page)
	}
	if !slices.ContainsFunc(info.Tabs, func(tab api.Tab) bool { return tab.Kind == "browser" && tab.Title == "Till" }) {
		t.Errorf("session_info has the tabs %+v", info.Tabs)
	}

	const script = "p.textContent = 'Open'"
	harness.Contains(t, agent.Fails("browser_navigate", args{"url": "javascript:" + script}), "Error:", "browser_evaluate")
	call = agent.Go("browser_evaluate", args{"script": script})
	if request := window.Answer(false); request.Scope != api.ScopeEvaluate || !strings.Contains(request.Details[0], script) {
		t.Errorf("the request is %+v", request)
	}
	call.Fails()
	harness.Contains(t, agent.Call("browser_snapshot", nil), `"Closed"`)
	harness.Contains(t, agent.Fails("browser_navigate", args{"url": "file://" + shop.Write(".env.local", "KEY=1")}), "secret")

	shot := agent.Go("browser_screenshot", args{"share": true}).Wait()
	if _, err := jpeg.Decode(bytes.NewReader(shot.Image)); err != nil {
		t.Fatalf("%v: %s", err, shot.Text)
	}
	_, file, _ := strings.Cut(shot.Text, "Shared with the user as ")
	if shop.Read(file) != string(shot.Image) {
		t.Errorf("%s is not the screenshot", file)
	}
	harness.Until(t, "the window to show the screenshot", func() bool {
		return strings.Contains(strings.Join(window.Heard("thole/show"), ""), filepath.Base(file))
	})

	agent.Call("browser_close", nil)
	if page := agent.Info().Screen.Page; page != nil {
		t.Errorf("after the close session_info has the page %+v", page)
	}
}

func TestClosingASessionErasesItsCookies(t *testing.T) {
	shop := newShop(t)
	site := serve(t, `<body><script>document.write("had " + document.cookie); document.cookie = "crumb=1"</script>`)
	shop.Thole("consent", "grant", "browser")
	var dir string
	visit := func(verb string) string {
		if words := strings.Fields(shop.Thole("session", verb, "fix")); verb == "new" {
			dir = words[len(words)-1]
		}
		agent := shop.In(dir).Agent()
		first := agent.Call("browser_navigate", args{"url": site})
		harness.Contains(t, agent.Call("browser_reload", nil), "had crumb=1")
		shop.Thole("session", "close", "fix")
		return first
	}
	visit("new")
	harness.Lacks(t, visit("restore"), "crumb")
	harness.Lacks(t, visit("new"), "crumb")
	harness.Until(t, "the saved state to be erased", func() bool {
		kept, _ := filepath.Glob(shop.Root + "/thole/data/browser/*")
		return len(kept) == 0
	})
}

func TestChromiumHasNoPortAndEndsWithTheDaemon(t *testing.T) {
	shop := newShop(t)
	shop.Thole("consent", "grant", "browser")
	agent := shop.Agent()
	agent.Call("browser_navigate", args{"url": serve(t, "<h1>Kept</h1>")})
	daemon := harness.MustCall(shop, api.DaemonStatus, api.None{}).PID
	tree := proc.TreeOf(daemon, proc.NewMark())
	if ports, err := tree.Listeners(); err != nil || len(ports) > 0 {
		t.Errorf("listening on %v, %v", ports, err)
	}
	pids, err := tree.PIDs()
	harness.Must(t, err)
	pids = slices.DeleteFunc(pids, func(pid int) bool {
		return !strings.Contains(strings.ToLower(strings.Join(proc.Command(pid), " ")), "chrom")
	})
	if len(pids) < 2 {
		t.Fatalf("Chromium's processes are %v", pids)
	}
	harness.Until(t, "the page to be saved", func() bool {
		kept, _ := filepath.Glob(shop.Root + "/thole/data/browser/*.json")
		return len(kept) == 1 && strings.Contains(shop.Read(kept[0]), "http://")
	})
	harness.Must(t, proc.Signal(daemon, syscall.SIGKILL))
	harness.Until(t, "Chromium to end", func() bool { return !slices.ContainsFunc(pids, proc.Alive) })
	harness.Contains(t, agent.Call("browser_snapshot", nil), `heading "Kept"`)
}

func TestToolsStayWithinTheirBudget(t *testing.T) {
	list, size := newShop(t).Agent().Request("tools/list", args{}), 0
	for _, tool := range harness.Decode[struct{ Tools []json.RawMessage }](t, list).Tools {
		if bytes.Contains(tool, []byte(`"name":"browser_`)) {
			size += len(tool)
		}
	}
	t.Logf("all tools take %d bytes, and the browser's %d", len(list), size)
	if size == 0 || size > 10_000 || len(list) > 16_000 {
		t.Error("the limits are 16,000 and 10,000")
	}
}

func TestEscapesDoNotExceedTheAnswerLimit(t *testing.T) {
	shop := newShop(t)
	shop.Thole("consent", "grant", "browser")
	site := serve(t, `<meta charset="utf-8"><p>`+strings.Repeat("\x7f\u202e", 5000))
	page := shop.Agent().Call("browser_navigate", args{"url": site})
	harness.Contains(t, page, "cut short", "</untrusted>")
	harness.Lacks(t, page, "\u202e")
	if len(page) > api.MaxAnswer {
		t.Errorf("the answer has %d bytes", len(page))
	}
}
