package browser

import (
	"crypto/sha1"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"thole/internal/api"
)

// request returns the detail of the first listed request that has the text.
func (a *agent) request(text string) reply {
	a.Helper()
	id, _ := strconv.Atoi(do(a, a.b.Requests, api.RequestsParams{Filter: text}).match(`(?m)^(\d+) .*` + regexp.QuoteMeta(text)))
	return do(a, a.b.Requests, api.RequestsParams{ID: id})
}

func (a *agent) serveAs(path, kind, body string) {
	a.mux.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", kind)
		_, _ = io.WriteString(w, body)
	})
}

// acceptSockets completes a WebSocket's handshake, and then hangs up.
func acceptSockets(a *agent, path string) {
	a.mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
		conn, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer conn.Close()
		sum := sha1.Sum([]byte(r.Header.Get("Sec-WebSocket-Key") + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"))
		fmt.Fprintf(conn, "HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: %s\r\n\r\n", base64.StdEncoding.EncodeToString(sum[:]))
	})
}

func TestRequestsAreListed(t *testing.T) {
	a := newAgent(t)
	a.serveAs("/app.js", "text/javascript", "")
	a.serveAs("/api/items", "application/json", `{"items": [{"name": "kettle", "price": 12.50}]}`)
	a.mux.Handle("/api/old", http.RedirectHandler("/api/items?page=2", http.StatusFound))
	acceptSockets(a, "/socket")
	a.open(`<script>fetch("/earlier")</script>`)
	a.open(`<script src="/app.js"></script><img src="/gone.png">`)
	a.eval(`fetch("/api/old").then(r => r.json()).then(() => new Promise(onopen => Object.assign(new WebSocket("/socket"), { onopen }))).then(() => 1)`)
	do(a, a.b.Requests, api.RequestsParams{}).
		has("GET /api/old 302", "GET /api/items?page=2 200", "/gone.png 404 image", "/socket 101", "Left out: 1 asset;").lacks("app.js", "earlier", "favicon")
	do(a, a.b.Requests, api.RequestsParams{Filter: "*"}).has("/app.js 200 script")
	do(a, a.b.Requests, api.RequestsParams{Filter: "nothing such"}).has("No requests")
	a.request("/api/old").has("< location: /api/items?page=2").lacks("kettle")
	a.request("/api/items").has("< content-type: application/json", `< body {"items":[{"name":"kettle","price":12.50}]}`).lacks("location")
	refused(a, a.b.Requests, api.RequestsParams{ID: 999}).has("no request 999")
}

func TestARequestsDetailHasNoSecrets(t *testing.T) {
	a := newAgent(t)
	a.mux.HandleFunc("/api/login", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		http.SetCookie(w, &http.Cookie{Name: "visit", Value: "crumbly-biscuit", HttpOnly: true})
		fmt.Fprintf(w, `{"got": %s, "accessToken": "short", "t": "crumbly-biscuit", "plan": "pro"}`, body)
	})
	a.serveAs("/api/me", "text/plain", "ada")
	page := a.open(`<input type="password" aria-label="Password" id="field"><button onclick="
		fetch('/api/login?api_key=k1&page=3', { method: 'POST', headers: { 'X-Mine': 'hush' }, body: JSON.stringify({ who: 'ada', p: field.value }) })
			.then(r => r.text()).then(() => fetch('/api/me'))">Go</button>`)
	do(a, a.b.Type, api.TypeParams{Ref: page.ref("Password"), Text: new("plum tart")})
	a.click(page.ref("Go"))
	a.request("/api/login").
		has("api_key=***&page=3", `> body {"who":"ada","p":"***"}`, "> x-mine: ***", "< set-cookie: visit=***; HttpOnly", `"plan":"pro"`).
		lacks("plum", "crumbly", "short", "hush", "k1")
	a.request("/api/me").has("> cookie: visit=***").lacks("crumbly")
	do(a, a.b.Requests, api.RequestsParams{Filter: "k1"}).has("No requests")
}

func TestAFormKeepsItsBodyOverARedirect(t *testing.T) {
	a := newAgent(t)
	a.mux.Handle("/save", http.RedirectHandler("/saved", http.StatusSeeOther))
	a.serve("/saved", "Saved")
	a.write("notes.txt", "private")
	const form = `<form method="post" action="/save" enctype="%s"><input name="city" value="Oslo">
		<input type="password" name="x" value="plum tart"><input type="file" name="f" aria-label="File"><button>Save</button></form>`
	a.click(a.open(fmt.Sprintf(form, "application/x-www-form-urlencoded")).ref("Save"))
	a.request("POST /save").has("303", "> body city=Oslo&x=***").lacks("plum")

	// Chromium does not report a body that holds a file.
	page := a.open(fmt.Sprintf(form, "multipart/form-data"))
	do(a, a.b.Upload, api.UploadParams{Ref: page.ref("File"), Paths: []string{"notes.txt"}})
	a.click(page.ref("Save"))
	a.request("POST /save").has("no longer has the request's body").lacks("plum", "private")
}

func TestOnlySecretsAreMaskedInFailures(t *testing.T) {
	a := newAgent(t)
	a.serveAs("/api/start", "application/json", `{"k": "ab12cd34", "next": "dashboard"}`)
	a.mux.HandleFunc("/api/dashboard/", func(w http.ResponseWriter, r *http.Request) {
		w.WriteHeader(http.StatusUnprocessableEntity)
		fmt.Fprintf(w, `{"msg": "too short", "input": %q, "by": %q}`, r.FormValue("p"), r.Header.Get("X-Mine"))
	})
	page := a.open(`<script src="/4bd1b696-c023c6e3521b1417.js"></script><input type="password" aria-label="Password" id="field"><button onclick="
		localStorage.view = 'dashboard'
		fetch('/api/start').then(r => r.json()).then(j => fetch('/api/dashboard/sk9Fh27Qm1Lz84Tb0Xc5Vd3w?p=' + field.value, { headers: { 'X-Mine': j.k } }))
			.then(r => r.text())">Go</button>`).has("failed GET /4bd1b696-c023c6e3521b1417.js 404")
	do(a, a.b.Type, api.TypeParams{Ref: page.ref("Password"), Text: new("plum tart")})
	for _, answer := range []reply{a.click(page.ref("Go")), a.request("/api/dashboard"), do(a, a.b.NetworkFailures, api.FailuresParams{})} {
		answer.has("GET /api/dashboard/***?p=*** 422", "too short").lacks("plum", "ab12", "sk9")
	}
	a.request("/api/start").has(`{"k":"***","next":"dashboard"}`)
}

func TestAddressesAreMasked(t *testing.T) {
	for address, want := range map[string]string{
		"http://ada:pw@h/back?code=c1&state=s":     "http://h/back?code=***&state=s",
		"http://h/back#access_token=t1&type=login": "http://h/back#access_token=***&type=login",
		"/back?to=home#id_token=t1":                "/back?to=home#id_token=***",
		"http://h/find?q=a&access%5Ftoken=t1":      "http://h/find?q=a&access_token=***",
		"http://h/in?next=%2Fa%3Ftoken%3Dt1":       "http://h/in?next=/a?token=***",
		"http://h/cart;jsessionid=t1":              "http://h/cart;jsessionid=***",
	} {
		if got := (&trafficMask{}).address(address, false); got != want {
			t.Errorf("%s\n got %s\nwant %s", address, got, want)
		}
	}
}

func TestBodiesAreMasked(t *testing.T) {
	const form = "application/x-www-form-urlencoded"
	for _, c := range []struct{ kind, body, want string }{
		{"", `{"user": {"password": "x", "age": 3}, "pin": 1234}`, `{"user":{"password":"***","age":3},"pin":***}`},
		{"", `[{"name": "csrf", "value": "x"}, {"name": "city", "value": "Oslo"}]`, `[{"name":"csrf","value":"***"},{"name":"city","value":"Oslo"}]`},
		{"", `{"vars": "{\"token\":\"x\"}"}`, `{"vars":"{\"token\":\"***\"}"}`},
		{"", `{"k": "sk9Fh27Qm1Lz84Tb0Xc5Vd3w"}`, `{"k":"***"}`},
		{"", `{"id": "3f2b8c1e-9a4d-4e7f-b123-0c5d6e7f8a9b", "author": "ada"}`, `{"id":"3f2b8c1e-9a4d-4e7f-b123-0c5d6e7f8a9b","author":"ada"}`},
		{form, "user%5Bpass%5D=x&q=red+shoes&other=plum+tart", "user[pass]=***&q=red shoes&other=***"},
		{"text/html", `<input name="x" value="hidden">`, `"<input name=\"x\" value=***>"`},
		{"text/event-stream", `data: {"otp": "1"}`, `"data: {\"otp\":\"***\"}"`},
		{"multipart/form-data; boundary=b", "--b\r\nContent-Disposition: form-data; name=f; filename=a\r\n\r\nprivate\r\n--b--\r\n", "f=(file)"},
		{"", "\x00\x01", "(binary, 2 B)"},
	} {
		m := &trafficMask{known: map[string]bool{}}
		m.addPasswords("plum tart")
		if got := m.body(c.kind, c.body); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.body, got, c.want)
		}
	}
}

func TestFakes(t *testing.T) {
	a := newAgent(t)
	a.serveAs("/api/", "text/plain", "real")
	fake := func(p api.FakeParams) reply { return do(a, a.b.Fake, p) }
	get := func(args string) reply {
		return a.eval(`fetch(` + args + `).then(async r => r.status + " " + await r.text(), String)`)
	}
	fake(api.FakeParams{URL: "/api/items", Status: 503, Body: `{"error": "later"}`})
	a.open(`<p id="out"></p><script>fetch("/api/items?page=1").then(r => r.json()).then(j => out.append(j.error))</script>`).
		has(`"later"`, "Still on: faked /api/items 503.")
	do(a, a.b.Requests, api.RequestsParams{Filter: "faked"}).has("/api/items?page=1 503")
	get(`"/api/items/2"`).has("200 real")

	fake(api.FakeParams{URL: "/api/*", Method: "post", Fail: true})
	get(`"/api/x", { method: "POST" }`).has("Failed to fetch")
	get(`"/api/x"`).has("200 real")
	get(`"` + a.otherSite + `/api/items", { method: "PUT", headers: { "X-A": "b" }, credentials: "include" }`).has("503")
	a.serveAs("/worker.js", "text/javascript", `fetch("/api/items").then(r => postMessage("worker " + r.status))`)
	a.eval(`new Promise(done => { new Worker("/worker.js").onmessage = e => done(e.data) })`).has("worker 503")

	if title := a.b.Page(a.call.Session.ID).Title; !strings.HasPrefix(title, "[faked POST /api/* fails, faked /api/items 503] ") {
		t.Errorf("the user sees the title %q", title)
	}
	a.snapshot().lacks("[faked")
	other := agentOf(t, shared)
	other.visit(a.site + "/api/items").has("real")

	refused(a, a.b.Fake, api.FakeParams{URL: "/never", Clear: true}).has("no fake has")
	fake(api.FakeParams{URL: "/api/items", Clear: true}).has("POST /api/* fails").lacks("503")
	fake(api.FakeParams{Clear: true}).has("Nothing is faked")
	get(`"/api/items", { method: "POST" }`).has("200 real").lacks("Still on")
}

func TestFakePatterns(t *testing.T) {
	for pattern, addresses := range map[string]string{
		"/api/items":       "+http://h/api/items +https://h:1/api/items?a=b -http://h/api/items/1 -http://h/v2/api/items -file:///api/items",
		"/api/*/tags":      "+http://h/api/1/tags -http://h/api/tags",
		"/find?q=a":        "+http://h/find?q=a&n=1 -http://h/find?q=ab -http://h/find",
		"*.png":            "+http://h/a/b.png?v=1 -http://h/bxpng -file:///b.png",
		"http://h:1/api/*": "+http://h:1/api/x -http://h:2/api/x",
	} {
		for address := range strings.FieldsSeq(addresses) {
			if newFake(api.FakeParams{URL: pattern}).pattern.MatchString(address[1:]) != (address[0] == '+') {
				t.Errorf("%s is wrong about %s", pattern, address)
			}
		}
	}
}

func TestEmulation(t *testing.T) {
	a := newAgent(t)
	emulate := func(p api.EmulateParams) reply { return do(a, a.b.Emulate, p) }
	const state = `[matchMedia("(prefers-color-scheme: dark)").matches, innerWidth, navigator.maxTouchPoints, /iPhone/.test(navigator.userAgent), navigator.onLine].join()`
	a.mux.HandleFunc("/agent", func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.UserAgent()) })
	emulate(api.EmulateParams{ColorScheme: "dark"}).has("Emulating: dark.")
	a.open(`<meta name="viewport" content="width=device-width"><style>@media (min-width: 600px) { button { display: none } }</style>
		<button onclick="this.textContent = 'Opened'">Menu</button>`).lacks("Menu")
	a.eval(state).has("true,1280,0,false,true")

	page := emulate(api.EmulateParams{Device: "iphone"}).has("dark, iphone", `button "Menu"`)
	a.eval(state).has("true,393,5,true,true")
	a.eval(`fetch("/agent").then(r => r.text())`).has("iPhone")
	a.click(page.ref("Menu")).has("Opened")
	do(a, a.b.Screenshot, api.ScreenshotParams{}).has("393x852")
	a.eval(`document.body.style.height = "1500px"`)
	do(a, a.b.Screenshot, api.ScreenshotParams{FullPage: true}).has("393x15")
	a.eval(`matchMedia("(hover: hover)").matches + " " + devicePixelRatio`).has("false 3")

	emulate(api.EmulateParams{Offline: new(true)})
	a.eval(state).has("true,393,5,true,false")
	a.eval(`fetch("/agent").catch(String)`).has("Failed to fetch", "Still on: dark, iphone, offline.")
	do(a, a.b.Tabs, api.TabsParams{Action: "new"})
	refused(a, a.b.Navigate, api.NavigateParams{URL: "/agent"}).has("ERR_INTERNET_DISCONNECTED", "offline")
	do(a, a.b.Tabs, api.TabsParams{Action: "select", ID: 1})

	emulate(api.EmulateParams{Device: "android"})
	a.eval(`navigator.userAgentData.mobile + " " + navigator.userAgentData.platform`).has("true Android")

	emulate(api.EmulateParams{ColorScheme: "light", Device: "desktop", Offline: new(false)})
	a.eval(state).has("false,1280,0,false,true").lacks("Still on")
	a.eval(`matchMedia("(hover: hover)").matches`).has("true")
}

func TestOfflineReachesAServiceWorker(t *testing.T) {
	a := newAgent(t)
	a.serveAs("/data", "text/plain", "from the server")
	a.serveAs("/sw.js", "text/javascript", `onactivate = () => clients.claim()
		onfetch = e => e.respondWith(fetch(e.request, { cache: "no-store" }).catch(() => new Response("from the worker")))`)
	a.open("")
	a.eval(`new Promise(done => { navigator.serviceWorker.oncontrollerchange = () => done(1); navigator.serviceWorker.register("/sw.js") })`)
	for _, offline := range []bool{true, false} {
		do(a, a.b.Emulate, api.EmulateParams{Offline: &offline})
		a.eval(`fetch("/data").then(r => r.text())`).has(map[bool]string{true: "from the worker", false: "from the server"}[offline])
	}
}

func TestStyles(t *testing.T) {
	a := newAgent(t)
	page := a.open(`<style>button { position: absolute; left: 10px; top: 20px; width: 100px; height: 30.5px; color: red; border: 1px solid blue; --gap: 4px }
		button::after { content: "!" }</style><button aria-label="Pay"></button>`)
	do(a, a.b.Styles, api.StylesParams{Ref: page.ref("Pay")}).
		has("box x=10 y=20 width=100 height=30.5", "color: rgb(255, 0, 0)", "position: absolute", "border: 1px solid rgb(0, 0, 255)").lacks("float", "border-top")
	do(a, a.b.Styles, api.StylesParams{Ref: page.ref("Pay"), Properties: []string{"--gap", "float", "colour", "borderTopWidth"}}).
		has("--gap: 4px", "float: none", "colour: (no such property)", "border-top-width: 1px").lacks("position")
}
