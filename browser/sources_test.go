package browser

import (
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"thole/internal/api"
)

// cartMap maps the whole first line of a script to line 42 of cart.ts.
const cartMap = `{"version":3,"sources":["cart.ts"],"mappings":"AAyCA,ggBAAA"}`

func inlineMap(content string) string {
	return "data:application/json;base64," + base64.StdEncoding.EncodeToString([]byte(content))
}

// serveScript serves a script with headers, which are given as names and values in turn.
func (a *agent) serveScript(path, script string, headers ...string) {
	a.mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		_, _ = io.WriteString(w, script)
	})
}

func TestAnErrorBeforeARedirectIsMapped(t *testing.T) {
	const pay = "function pay(to) { location = to; throw new Error('unpaid') }"
	a := newAgent(t)
	a.serve("/next", "<p>Next</p>")
	a.serveScript("/cart.map", cartMap)
	a.serveScript("/external.js", pay+"\n//# sourceMappingURL=cart.map\n", "ETag", `"1"`)
	a.serveScript("/inline.js", pay+"\n//# sourceMappingURL="+inlineMap(cartMap))
	a.serveScript("/header.js", pay, "SourceMap", "cart.map")
	a.serveScript("/evaluated.js", `eval("`+pay+`\n//# sourceMappingURL=`+inlineMap(cartMap)+`\n//# sourceURL=webpack-internal:///./cart.ts\n")`)
	for _, script := range []string{"external", "inline", "header", "evaluated"} {
		for _, to := range []string{"/next", a.otherSite + "/next"} {
			page := a.open(`<script src="/` + script + `.js"></script><button onclick="pay('` + to + `')">Pay</button>`)
			a.click(page.ref("Pay")).has("Next", "at cart.ts:42:1 in pay")
		}
	}
	for _, script := range []string{"external", "inline"} {
		a.open(`<script src="/` + script + `.js"></script><script>pay("/next")</script>`).has("at cart.ts:42:1 in pay")
	}

	a.serve("/frame", `<script src="/external.js"></script><button onclick="try { pay('/next') } catch (e) { console.warn(e) }">Pay</button>`)
	a.click(a.open(`<iframe src="/frame"></iframe>`).ref("Pay"))
	a.waitFor("Next")
	do(a, a.b.Console, api.ConsoleParams{}).has("at cart.ts:42:1 in pay")
}

func TestOnlyUnchangedScriptsOfAFormerPageAreMapped(t *testing.T) {
	a := newAgent(t)
	var edited, asked atomic.Bool
	a.mux.HandleFunc("/app.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("ETag", map[bool]string{false: `"old"`, true: `"new"`}[edited.Load()])
		_, _ = io.WriteString(w, "console.warn('careful')\n//# sourceMappingURL="+inlineMap(cartMap))
	})
	a.mux.HandleFunc("/logout", func(http.ResponseWriter, *http.Request) { asked.Store(true) })
	a.open(`<script src="/app.js"></script><script>console.warn("named")` + "\n//# sourceURL=" + a.site + "/logout\n</script>")
	a.open("<p>Next</p>")
	edited.Store(true)
	do(a, a.b.Console, api.ConsoleParams{Since: new(0)}).has("/app.js:1:", "/logout:1:").lacks("cart.ts")
	if asked.Load() {
		t.Error("an address that only a stack names was loaded")
	}
}

func TestAScriptWithoutAVersionIsComparedByItsContent(t *testing.T) {
	const warn, other = "console.warn('café')\n", "void 0\n"
	// This is more than Chromium's buffer for one response.
	large := "/*" + strings.Repeat(" ", 2<<20) + "*/\n"
	for name, c := range map[string]struct{ before, after, want string }{
		"unchanged":            {warn + other, warn + other, "at cart.ts:42:1"},
		"lines swapped":        {warn + other, other + warn, "/app.js:1:"},
		"large, unchanged":     {warn + large, warn + large, "at cart.ts:42:1"},
		"large, edited":        {warn + large, other + warn + large, "/app.js:1:"},
		"large, lines swapped": {warn + other + large, other + warn + large, "/app.js:1:"},
	} {
		for page, rest := range map[string]string{"stays": "", "leaves at once": `<script>location = "/next"</script>`} {
			t.Run(name+", on a page that "+page, func(t *testing.T) {
				a := newAgent(t)
				var edited atomic.Bool
				a.serve("/next", "<p>Next</p>")
				a.mux.HandleFunc("/app.js", func(w http.ResponseWriter, _ *http.Request) {
					w.Header().Set("Content-Type", "text/javascript")
					_, _ = io.WriteString(w, map[bool]string{false: c.before, true: c.after}[edited.Load()]+"//# sourceMappingURL="+inlineMap(cartMap))
				})
				a.open(`<script src="` + a.otherSite + `/app.js"></script>` + rest)
				a.await("the script's digest", func(p *profile) bool { return p.front.console[0].scripts.all[0].digest != nil })
				a.open("<p>Next</p>")
				edited.Store(true)
				do(a, a.b.Console, api.ConsoleParams{Since: new(0)}).has(c.want)
			})
		}
	}
}

func TestTheSameErrorFromAnotherCallerIsKeptApart(t *testing.T) {
	a := newAgent(t)
	// The first line is the project's, and the second a dependency's.
	bundleMap := `{"version":3,"sources":["cart.ts","node_modules/ui/index.js"],"mappings":"AAyCA,ggBAAA;ACAA,ggBAAA"}`
	a.serveScript("/bundle.js", "function total() { throw new Error('empty') } function pay() { total() } function save() { total() }\n"+
		"function twice(f) { setTimeout(() => f()); setTimeout(() => f()) }\n//# sourceMappingURL="+inlineMap(bundleMap))
	page := a.open(`<script src="/bundle.js"></script><button id="p">Pay</button><button id="s">Save</button><script>p.onclick = pay; s.onclick = save</script>`)
	a.click(page.ref("Pay")).has("in total").lacks("pay")
	a.click(page.ref("Save")).has("in total\n  at cart.ts:42:1 in HTMLButtonElement.save").lacks("times")
	a.click(page.ref("Pay")).has("(2 times)", ".pay")

	a.eval("twice(save); new Promise((done) => setTimeout(done))")
	all := do(a, a.b.Console, api.ConsoleParams{}).has(".pay", ".save", "(2 times)\n  at cart.ts:42:1 in total\n  at cart.ts:42:1 in save")
	if strings.Count(all.Text, "uncaught") != 3 {
		t.Errorf("want one entry for each of the project's callers:\n%s", all.Text)
	}
}
