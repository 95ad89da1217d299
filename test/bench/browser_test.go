package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shirou/gopsutil/v4/process"

	"thole/test/browser/suite"
	"thole/test/harness"
)

type args = harness.Args

// A driver is an MCP server with a browser, and the names and arguments of its tools.
type driver struct {
	*suite.Driver
	navigate, snapshot, screenshot string
	// common are the arguments that every call needs.
	common, whole, jpeg args
}

func (d *driver) call(tool string, given args) string {
	all := args{}
	maps.Copy(all, d.common)
	maps.Copy(all, given)
	return d.Call(tool, all)
}

// megabytes is the resident memory of the server without Chromium.
func (d *driver) megabytes() (total float64) {
	for _, pid := range d.PIDs() {
		p := process.Process{Pid: int32(pid)}
		program, _ := p.Exe()
		if memory, err := p.MemoryInfo(); err == nil && !strings.HasPrefix(filepath.Base(program), "chrom") {
			total += float64(memory.RSS) / 1e6
		}
	}
	return total
}

func startDrivers(h *harness.Home, chromium string) []*driver {
	peers := suite.Peers(h, chromium)
	agentBrowser := func(d *suite.Driver) *driver {
		return &driver{d, "agent_browser_open", "agent_browser_snapshot", "agent_browser_screenshot", nil, args{"interactive": false}, args{"format": "jpeg"}}
	}
	return []*driver{
		{suite.Thole(h), "browser_navigate", "browser_snapshot", "browser_screenshot", nil, args{"full": true}, nil},
		{peers[0], "browser_navigate", "browser_snapshot", "browser_take_screenshot", nil, nil, args{"type": "jpeg", "scale": "css"}},
		{peers[1], "navigate_page", "take_snapshot", "take_screenshot", args{"pageId": 1}, nil, args{"format": "jpeg"}},
		agentBrowser(peers[2]), agentBrowser(peers[3]),
	}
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
	drivers := startDrivers(shop, chromium)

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
		compare(measure, unit, values[0], drivers[best].Name, values[best], g)
	}

	withBest("Browser: navigate", "ms", timed(21, func(d *driver) { d.call(d.navigate, args{"url": site + "/login"}) }), atMost(1.1))
	withBest("Browser: screenshot", "ms", timed(15, func(d *driver) { d.call(d.screenshot, d.jpeg) }), atMost(1.1))
	bytes := map[*driver]float64{}
	withBest("Browser: log in", "ms", timed(9, func(d *driver) {
		r := d.Do(site+"/login", suite.LogIn())
		if r.Err != nil {
			b.Fatalf("%s did not log in: %v\n%s", d.Name, r.Err, r.Transcript)
		}
		bytes[d] = float64(r.Bytes)
	}), atMost(0.5))
	withBest("Browser: answers to log in", "bytes", each(func(d *driver) float64 { return bytes[d] }), atMost(0.33))

	for _, page := range slices.Sorted(maps.Keys(bigPages())) {
		for _, d := range drivers {
			d.call(d.navigate, args{"url": site + "/" + strings.ReplaceAll(page, " ", "%20")})
		}
		withBest("Browser: whole outline, "+page, "ms", timed(7, func(d *driver) {
			if !strings.Contains(d.call(d.snapshot, d.whole), "Finis") {
				b.Fatalf("the outline of %s is not whole", d.Name)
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
