package bench

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/test/harness"
)

type args = harness.Args

// A driver is an MCP server with a browser, and the tool calls that it needs for each step.
type driver struct {
	*harness.Agent
	name string
	// pids returns the server's processes, which may include Chromium's.
	pids func() []int
	// common are the arguments that every call needs.
	common args

	navigate, snapshot, screenshot string
	whole, jpeg                    args
	// ref matches the ref of the element whose name fills its %s.
	ref string
	// submit fills in the login form and sends it, in the fewest calls that the server allows.
	submit func(user, password, button string) string

	// bytes counts the text of the answers.
	bytes int
}

func (d *driver) call(tool string, given args) string {
	all := args{}
	maps.Copy(all, d.common)
	maps.Copy(all, given)
	answer := d.Call(tool, all)
	d.bytes += len(answer)
	return answer
}

// logIn does what an agent would, and asks for a snapshot only where an answer did not show the page.
func (d *driver) logIn(b *testing.B, site string) {
	d.bytes = 0
	page := d.call(d.navigate, args{"url": site + "/login"})
	if !strings.Contains(page, "Password") {
		page = d.call(d.snapshot, nil)
	}
	ref := func(element string) string {
		m := regexp.MustCompile(fmt.Sprintf(d.ref, element)).FindStringSubmatch(page)
		if m == nil {
			b.Fatalf("%s shows no %s:\n%s", d.name, element, page)
		}
		return m[1]
	}
	page = d.submit(ref(`textbox "Email`), ref(`textbox "Password`), ref(`button "Log in`))
	// If a server does not wait for the page, its early snapshots are not counted against it.
	for before, tries := d.bytes, 0; !strings.Contains(page, "Welcome, ada"); tries++ {
		if tries == 100 {
			b.Fatalf("%s did not log in:\n%s", d.name, page)
		}
		d.bytes = before
		page = d.call(d.snapshot, nil)
	}
}

// megabytes is the resident memory of the server without Chromium.
func (d *driver) megabytes() (total float64) {
	for _, pid := range d.pids() {
		p := process.Process{Pid: int32(pid)}
		program, _ := p.Exe()
		if memory, err := p.MemoryInfo(); err == nil && !strings.HasPrefix(filepath.Base(program), "chrom") {
			total += float64(memory.RSS) / 1e6
		}
	}
	return total
}

func tholeDriver(h *harness.Home) *driver {
	h.Thole("consent", "grant", "browser")
	d := &driver{
		Agent: h.Agent(), name: "Thole", navigate: "browser_navigate", snapshot: "browser_snapshot", screenshot: "browser_screenshot",
		whole: args{"full": true}, ref: `%s" \[(e\d+)\]`,
	}
	d.pids = func() []int {
		daemon, _ := proc.TreeOf(harness.MustCall(h, api.DaemonStatus, api.None{}).PID, proc.NewMark()).PIDs()
		return append(daemon, d.PID())
	}
	d.submit = func(user, password, _ string) string {
		return d.call("browser_type", args{"fields": []args{{"ref": user, "text": "ada"}, {"ref": password, "text": "secret"}}, "submit": true})
	}
	return d
}

// peerDrivers returns @playwright/mcp, chrome-devtools-mcp and agent-browser.
func peerDrivers(b *testing.B, h *harness.Home, chromium string) []*driver {
	modules := filepath.Join(harness.Root(), "test/bench/node_modules")
	if os.Geteuid() == 0 {
		chromium = h.Write(h.Root+"/root-chromium", "#!/bin/sh\nexec "+chromium+" --no-sandbox \"$@\"\n")
	}
	h = h.With("TMPDIR="+h.Root, "AGENT_BROWSER_EXECUTABLE_PATH="+chromium, "AGENT_BROWSER_NO_VERSION_CHECK=1", "CHROME_DEVTOOLS_MCP_NO_UPDATE_CHECKS=1")
	start := func(d *driver, program string, flags ...string) *driver {
		mark := proc.NewMark()
		d.Agent = h.AgentOn(h.With(mark).Command(filepath.Join(modules, program), flags...), "bench", args{})
		tree := proc.TreeOf(d.PID(), mark)
		d.pids = func() []int { pids, _ := tree.PIDs(); return pids }
		b.Cleanup(func() { harness.Must(b, tree.End(context.Background(), time.Second)) })
		return d
	}
	playwright := start(&driver{
		name: "@playwright/mcp", navigate: "browser_navigate", snapshot: "browser_snapshot", screenshot: "browser_take_screenshot",
		jpeg: args{"type": "jpeg", "scale": "css"}, ref: `%s"[^\n]*\[ref=(\w+)\]`,
	}, ".bin/playwright-mcp", "--headless", "--isolated", "--executable-path", chromium)
	playwright.submit = func(user, password, button string) string {
		playwright.call("browser_fill_form", args{"fields": []args{
			{"target": user, "name": "Email", "type": "textbox", "value": "ada"}, {"target": password, "name": "Password", "type": "textbox", "value": "secret"},
		}})
		return playwright.call("browser_click", args{"target": button})
	}
	devtools := start(&driver{
		name: "chrome-devtools-mcp", common: args{"pageId": 1}, navigate: "navigate_page", snapshot: "take_snapshot", screenshot: "take_screenshot",
		jpeg: args{"format": "jpeg"}, ref: `uid=(\S+) %s`,
	}, ".bin/chrome-devtools-mcp", "--headless", "--isolated", "--executablePath", chromium, "--viewport", "1280x720", "--no-usage-statistics", "--no-performance-crux")
	devtools.submit = func(user, password, button string) string {
		devtools.call("fill_form", args{"elements": []args{{"uid": user, "value": "ada"}, {"uid": password, "value": "secret"}}})
		return devtools.call("click", args{"uid": button, "includeSnapshot": true})
	}
	native := "agent-browser/bin/agent-browser-" + runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	harness.Must(b, os.Chmod(filepath.Join(modules, native), 0o755))
	agentBrowser := start(&driver{
		name: "agent-browser", navigate: "agent_browser_open", snapshot: "agent_browser_snapshot", screenshot: "agent_browser_screenshot",
		whole: args{"interactive": false}, jpeg: args{"format": "jpeg"}, ref: `%s[^\n]*ref=(e\d+)`,
	}, native, "mcp")
	agentBrowser.submit = func(user, password, button string) string {
		agentBrowser.call("agent_browser_fill", args{"selector": "@" + user, "text": "ada"})
		agentBrowser.call("agent_browser_fill", args{"selector": "@" + password, "text": "secret"})
		return agentBrowser.call("agent_browser_click", args{"selector": "@" + button})
	}
	return []*driver{playwright, devtools, agentBrowser}
}

const loginPage = `<title>Sign in</title><main><h1>Sign in</h1><form><label>Email <input name="email"></label>
<label>Password <input name="password" type="password"></label><button>Log in</button></form></main>
<script>document.forms[0].onsubmit = async (event) => {
  event.preventDefault();
  const answer = await fetch("/session", { method: "POST", body: new URLSearchParams(new FormData(event.target)) });
  document.querySelector("main").innerHTML = await answer.text();
}</script>`

// bigPages each end in the word "Finis".
func bigPages() map[string]string {
	var table, manual strings.Builder
	table.WriteString("<h1>Orders</h1><table><tr><th>Id<th>Customer<th>City<th>Total<th>State<th>")
	for i := range 2000 {
		fmt.Fprintf(&table, `<tr><td>%d<td><a href="/customers/%d">Customer %d</a><td>City %d<td>%d.50<td><span>open</span><td><button>Edit</button>`, i, i, i, i%40, i*7)
	}
	for i := range 300 {
		fmt.Fprintf(&manual, `<section><h2>Chapter %d <a href="#c%d">¶</a></h2><p>The <code>open%d</code> call takes a <a href="/types#path">path</a> and <em>returns</em> a handle. %s</p>
<ul><li><code>mode</code> is a <a href="/types#number">number</a><li><code>flags</code> is a string</ul><pre><span>const</span> file = <span>open%d</span>(path);
file.<span>close</span>();</pre></section>`, i, i, i, strings.Repeat("It fails if the file is missing or may not be read. ", 6), i)
	}
	return map[string]string{"2,000-row table": table.String() + "</table><p>Finis", "long manual": manual.String() + "<p>Finis"}
}

func serveSite(b *testing.B) string {
	pages := bigPages()
	pages["login"] = loginPage
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		if r.Method != http.MethodPost {
			_, _ = io.WriteString(w, "<!doctype html>"+pages[r.URL.Path[1:]])
		} else if r.FormValue("email") == "ada" && r.FormValue("password") == "secret" {
			_, _ = io.WriteString(w, `<h1>Welcome, ada</h1><a href="/orders">Orders</a> <button>Log out</button>`)
		}
	}))
	b.Cleanup(site.Close)
	return site.URL
}

func BenchmarkBrowser(b *testing.B) {
	site := serveSite(b)
	h := harness.New(b)
	chromium := h.OfflineBrowser()
	shop := h.Repo("shop", nil)
	drivers := append([]*driver{tholeDriver(shop)}, peerDrivers(b, shop, chromium)...)

	each := func(f func(*driver) float64) (values []float64) {
		for _, d := range drivers {
			values = append(values, f(d))
		}
		return values
	}
	timed := func(rounds int, step func(*driver)) []float64 {
		var steps []func()
		for _, d := range drivers {
			steps = append(steps, func() { step(d) })
		}
		return race(rounds, steps...)
	}
	withBest := func(measure, unit string, values []float64, g goal) {
		best := 1 + slices.Index(values[1:], slices.Min(values[1:]))
		b.Logf("%s: %.1f %s", measure, values, unit)
		compare(measure, unit, values[0], drivers[best].name, values[best], g)
	}

	withBest("Browser: navigate", "ms", timed(21, func(d *driver) { d.call(d.navigate, args{"url": site + "/login"}) }), atMost(1.1))
	withBest("Browser: screenshot", "ms", timed(15, func(d *driver) { d.call(d.screenshot, d.jpeg) }), atMost(1.1))
	logins := timed(9, func(d *driver) { d.logIn(b, site) })
	for i, bound := range []float64{0.5, 0.5, 1} {
		compare("Browser: log in", "ms", logins[0], drivers[i+1].name, logins[i+1], atMost(bound))
	}
	withBest("Browser: answers to log in", "bytes", each(func(d *driver) float64 { return float64(d.bytes) }), atMost(0.5))

	for _, page := range slices.Sorted(maps.Keys(bigPages())) {
		for _, d := range drivers {
			d.call(d.navigate, args{"url": site + "/" + strings.ReplaceAll(page, " ", "%20")})
		}
		withBest("Browser: whole outline, "+page, "ms", timed(7, func(d *driver) {
			if !strings.Contains(d.call(d.snapshot, d.whole), "Finis") {
				b.Fatalf("the outline of %s is not whole", d.name)
			}
		}), atMost(0.25))
	}
	withBest("Browser: memory after big pages, without Chromium", "MB", each((*driver).megabytes), atMost(0.25))

	list := drivers[0].Request("tools/list", args{})
	browserTools := 0
	for _, tool := range harness.Decode[struct{ Tools []json.RawMessage }](b, list).Tools {
		if strings.Contains(string(tool), `"name":"browser_`) {
			browserTools += len(tool)
		}
	}
	limit("`tools/list`: the browser's tools", "KB", float64(browserTools)/1000, atMost(10))
	limit("`tools/list`: all tools", "KB", float64(len(list))/1000, atMost(16))
}
