package browser

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"thole/internal/api"
)

func TestConsoleCoversPageLoadAndIsBounded(t *testing.T) {
	a := newAgent(t)
	a.serve("/frame", `<script>throw new Error("in a frame")</script>`)
	a.open(`<script>console.log("%c%s is", "color:red", "n", 1, {a: 2}, [3]); console.debug("quiet"); console.warn("careful")
Promise.reject(new TypeError("refused")); missing()</script><iframe src="`+a.otherSite+`/frame"></iframe>`).
		has(`uncaught "ReferenceError: missing is not defined"`, `unhandled rejection "TypeError: refused"`, "in a frame").lacks("careful")
	a.snapshot().lacks("ReferenceError")
	all := do(a, a.b.Console, api.ConsoleParams{}).has(`console.log "n is 1 {a: 2} [3]"`, "careful", "ReferenceError").lacks("quiet")
	do(a, a.b.Console, api.ConsoleParams{Level: "error"}).has("ReferenceError").lacks("careful")
	refused(a, a.b.Console, api.ConsoleParams{Level: "loud"}).has("level must be")

	since, _ := strconv.Atoi(all.match(`since=(\d+)`))
	a.eval(`for (let i = 0; i < 900; i++) { console.log(i + "x".repeat(900)); console.error("again") }`)
	do(a, a.b.Console, api.ConsoleParams{Since: &since}).has(`"again" (900 times)`, `"899x`, "did not fit").lacks("ReferenceError")
	if got := do(a, a.b.Console, api.ConsoleParams{}).has("ReferenceError"); len(got.Text) > 10000 {
		t.Errorf("the answer has %d bytes", len(got.Text))
	}
	a.open("<p>Clean</p>")
	do(a, a.b.Console, api.ConsoleParams{}).has("No messages")
	do(a, a.b.Console, api.ConsoleParams{Since: new(0)}).has("ReferenceError")
}

func TestErrorsAreMappedToTheProject(t *testing.T) {
	a := newAgent(t)
	a.write("web/src/[id]/cart.ts", "")
	sourceMap := func(source string) string { return `{"version":3,"sources":["` + source + `"],"mappings":"AAyCA"}` }
	a.mux.HandleFunc("/assets/app.js.map", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, sourceMap("../src/[id]/cart.ts"))
	})
	a.mux.HandleFunc("/assets/app.js", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "function pay() { throw new Error('external') }\n//# sourceMappingURL=app.js.map")
	})
	evaluated := func(name, mapURL string) string {
		return `eval("function ` + name + `() { console.error(new Error('x')) }\n//# sourceURL=webpack-internal:///./` + name + `.js\n//# sourceMappingURL=` + mapURL + `");`
	}
	page := a.open(`<script src="/assets/app.js"></script><script>` + evaluated("good", inlineMap(sourceMap("webpack://app/./src/[id]/cart.ts"))) +
		evaluated("bad", inlineMap(`{"version":3,"sources":[],"mappings":"AEAA"}`)) + evaluated("worse", inlineMap(`{"version":3,"sections":[{}]}`)) +
		`</script><button onclick="pay()">Pay</button><button onclick="good()">Good</button><button onclick="bad();worse()">Bad</button>`)
	a.click(page.ref("Pay")).has("at web/src/[id]/cart.ts:42:1 in pay")
	a.click(page.ref("Good")).has("at web/src/[id]/cart.ts:42:1 in good")
	a.click(page.ref("Bad")).has("/bad.js:1:", "/worse.js:1:")
}

func TestNetworkFailures(t *testing.T) {
	a := newAgent(t)
	closed := httptest.NewServer(nil)
	closed.Close()
	a.mux.HandleFunc("/api", func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusInternalServerError)
		_, _ = io.WriteString(w, `{"error":"no table users","got":"`+r.Header.Get("Authorization")+`","password":"hunter2","rest":"`+strings.Repeat("x", 9000)+`"}`)
	})
	page := a.open(`<img src="/missing.png"><button onclick="fetch('/api?page=2&api_key=hunter2',{method:'POST',headers:{Authorization:'Bearer hunter2hunter2'}}).then(r=>r.text())">Save</button>
<button onclick="fetch('` + closed.URL + `').catch(()=>{});fetch('` + a.otherSite + `/api').catch(()=>{})">Far</button>`).has("failed GET /missing.png 404")
	a.click(page.ref("Save")).has("failed POST /api?page=2&api_key=*** 500", "no table users").lacks("hunter2", "missing.png")
	a.click(page.ref("Far"))
	do(a, a.b.NetworkFailures, api.FailuresParams{}).has("missing.png", "no table users", "ERR_CONNECTION_REFUSED", "CORS").lacks("hunter2", "favicon")

	refused(a, a.b.Navigate, api.NavigateParams{URL: closed.URL}).has("ERR_CONNECTION_REFUSED", "server_list")
	a.snapshot().has("did not load")
	a.visit("/nowhere").has("status=404", "404 page not found")
}

func TestRedact(t *testing.T) {
	for body, want := range map[string]string{
		`{"access_token": "a\"b", "n": 1}`:      `{"access_token": ***, "n": 1}`,
		`{"body":"{\"password\":\"abc\"}"}`:     `{"body":"{\"password\":***}"}`,
		`user=a&password=b&x=1`:                 `user=a&password=***&x=1`,
		"Cookie: a=1; b=2\nHost: x":             "Cookie: ***\nHost: x",
		`bad eyJhbGci.eyJzdWIi.c2ln here`:       `bad *** here`,
		`postgres://app:pw@db/shop refused`:     `postgres://db/shop refused`,
		`{"secret":"cut off`:                    `{"secret":***`,
		`Unexpected token: < in JSON, code=500`: `Unexpected token: < in JSON, code=500`,
	} {
		if got := redact(body); got != want {
			t.Errorf("redact(%s) = %s, want %s", body, got, want)
		}
	}
}

func TestAFailureHasItsBodyAlthoughThePageNeverReadsIt(t *testing.T) {
	a := newAgent(t)
	a.mux.HandleFunc("/api", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		http.Error(w, `{"error":"no table users","token":"hunter2"}`, http.StatusInternalServerError)
	})
	a.open(`<script>fetch("/api").then((r) => (window.kept = r))</script>`)
	a.await("the body", func(p *profile) bool { return len(p.front.failures) > 0 && p.front.failures[0].failure.body != "" })
	do(a, a.b.NetworkFailures, api.FailuresParams{}).has("failed GET /api 500", "no table users").lacks("hunter2")
}

func TestWorkersAreNotWaitedForButTheirErrorsAreKept(t *testing.T) {
	a := newAgent(t)
	a.mux.HandleFunc("/worker.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		_, _ = io.WriteString(w, `throw new Error("out of work")`)
	})
	a.open(`<script>new SharedWorker("/worker.js"); new Worker("/worker.js")</script>`).lacks("Still waiting")
	a.await("the error", func(p *profile) bool { return len(p.front.console) > 0 })
	do(a, a.b.Console, api.ConsoleParams{}).has("out of work", "/worker.js:1")
}
