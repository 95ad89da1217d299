package browser

import (
	"crypto/md5"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"thole/internal/api"
)

const protectedPage = `<!doctype html><link rel="stylesheet" href="/site/style.css"><script src="/site/app.js"></script>
	<img src="/site/dot.svg" onload="this.alt='image loaded'" alt="no image"><iframe src="/site/frame"></iframe><p id="out"></p>
	<button onclick="fetch('data').then(r => r.text()).then(s => out.append(s))">Fetch</button>
	<button onclick="new Worker('/site/worker.js').onmessage = e => out.append(e.data)">Work</button>`

// protect serves a site with every kind of subresource under /site/, to the requests that admit allows.
func protect(a *agent, challenge string, admit func(*http.Request) bool) {
	files := map[string][2]string{
		"":          {"text/html", protectedPage},
		"style.css": {"text/css", "#out::before { content: 'styled ' }"},
		"app.js":    {"text/javascript", "document.title = 'scripted'"},
		"dot.svg":   {"image/svg+xml", `<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>`},
		"frame":     {"text/html", "framed"},
		"data":      {"text/plain", "fetched"},
		"worker.js": {"text/javascript", "fetch('data').then(r => r.text()).then(s => postMessage('worker ' + s))"},
	}
	a.mux.HandleFunc("/site/", func(w http.ResponseWriter, r *http.Request) {
		if !admit(r) {
			w.Header().Set("WWW-Authenticate", challenge)
			http.Error(w, "who are you", http.StatusUnauthorized)
			return
		}
		file, known := files[strings.TrimPrefix(r.URL.Path, "/site/")]
		if !known {
			file = [2]string{"text/plain", "you sent " + r.Header.Get("Authorization")}
		}
		w.Header().Set("Content-Type", file[0])
		_, _ = io.WriteString(w, file[1])
	})
}

func protectBasic(a *agent, password string) {
	protect(a, `Basic realm="staging"`, func(r *http.Request) bool {
		user, given, _ := r.BasicAuth()
		return user == "ada" && given == password
	})
}

func worksWholly(a *agent, page reply) {
	a.Helper()
	page.has(`page "scripted"`, "image loaded", "framed").lacks("failed")
	a.eval("getComputedStyle(out, '::before').content").has("styled")
	a.click(page.ref("Fetch")).has("fetched")
	a.click(page.ref("Work"))
	a.waitFor("worker fetched")
}

// signIn answers the page's question as a user does in the pane, and returns the question.
func signIn(a *agent, user, password string) string {
	a.Helper()
	a.await("the question", func(p *profile) bool { return p.front.user.question != nil })
	loads := read(a.b, func() int { return a.b.profiles[a.call.Session.ID].front.loads })
	q, err := a.b.Question(a.Context(), a.call, api.Target{})
	if err != nil || q.Kind != api.PageAsksLogin {
		a.Fatalf("the question is %+v: %v", q, err)
	}
	if _, err := a.b.Answer(a.Context(), a.call, api.PageAnswer{ID: q.ID, Text: user, Password: password}); err != nil {
		a.Fatal(err)
	}
	a.await("the reload", func(p *profile) bool { return p.front.loads > loads && !p.front.loading })
	return q.Title
}

func TestAPasswordInTheAddressOpensTheWholeSite(t *testing.T) {
	a := newAgent(t)
	protectBasic(a, "p@ss word")
	with := func(credential string) string {
		return strings.Replace(a.site, "//", "//"+credential+"@", 1) + "/site/"
	}
	refused(a, a.b.Navigate, api.NavigateParams{URL: "/site/"}).has(a.site+" asks for a user name and a password", "browser pane")
	refused(a, a.b.Navigate, api.NavigateParams{URL: with("ada:wrong")}).has("refused the user name or the password")
	worksWholly(a, a.visit(with("ada:p%40ss%20word")))
	a.eval("location.href + document.baseURI").lacks("ada")

	other := agentOf(t, shared)
	refused(other, other.b.Navigate, api.NavigateParams{URL: a.site + "/site/"}).has("asks for a user name")
	// The password is for one origin.
	refused(a, a.b.Navigate, api.NavigateParams{URL: a.otherSite + "/site/"}).has(a.otherSite + " asks for a user name")
}

func TestTheUserGivesAPasswordThatAgentsNeverSee(t *testing.T) {
	a := newAgent(t)
	protectBasic(a, "plum-tart")
	refused(a, a.b.Navigate, api.NavigateParams{URL: "/site/"})
	signIn(a, "ada", "wrong")
	if asked := signIn(a, "ada", "plum-tart"); asked != a.site+" refused the user name or the password" {
		t.Errorf("after a wrong password the pane says %q", asked)
	}
	worksWholly(a, a.snapshot())
	encoded := credential{"ada", "plum-tart"}.basic()
	a.eval("fetch('echo').then(r => r.text())").has("you sent Basic ***").lacks(encoded)
	a.request("/site/echo").has("authorization: ***", "you sent").lacks(encoded, "plum")
	a.visit("/site/echo").lacks(encoded)

	do(a, a.b.Shut, api.Target{})
	a.visit("/site/").has("scripted")
	saved, _ := filepath.Glob(filepath.Join(a.b.opts.Dir, fmt.Sprint(a.call.Session.ID, ".*")))
	for _, file := range saved {
		if data, _ := os.ReadFile(file); strings.Contains(string(data), "plum") || strings.Contains(string(data), encoded) {
			t.Errorf("%s has the password", file)
		}
	}
}

func TestAnotherAccountReplacesTheFirst(t *testing.T) {
	a := newAgent(t)
	a.mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		user, _, ok := r.BasicAuth()
		if !ok {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
		}
		_, _ = io.WriteString(w, "hello "+user)
	})
	for _, user := range []string{"ada", "grace"} {
		a.visit(strings.Replace(a.site, "//", "//"+user+":x@", 1)).has("hello " + user)
	}
}

func TestDigestAuthentication(t *testing.T) {
	a := newAgent(t)
	sum := func(parts ...string) string { return fmt.Sprintf("%x", md5.Sum([]byte(strings.Join(parts, ":")))) }
	response := regexp.MustCompile(`response="(\w+)"`)
	protect(a, `Digest realm="r", nonce="n"`, func(r *http.Request) bool {
		m := response.FindStringSubmatch(r.Header.Get("Authorization"))
		return m != nil && m[1] == sum(sum("ada", "r", "pw"), "n", sum(r.Method, r.RequestURI))
	})
	worksWholly(a, a.visit(strings.Replace(a.site, "//", "//ada:pw@", 1)+"/site/"))
}

func TestAnOpenPageWithProtectedData(t *testing.T) {
	a := newAgent(t)
	protectBasic(a, "pw")
	a.open(`<p id="out"></p><script>fetch("/site/data").then(r => r.text()).then(s => out.append(s))</script>`)
	signIn(a, "ada", "pw")
	a.waitFor("fetched")

	other := agentOf(t, shared)
	a.serve("/blocked", `<script src="/site/app.js"></script>`)
	other.visit(a.site+"/blocked").has("failed GET /site/app.js 401", "asks for a user name and a password")
}

func TestOnlyTheSessionsServerMayHaveItsOwnCertificate(t *testing.T) {
	a := newAgent(t)
	var strayed atomic.Int64
	stranger := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Add(1) }))
	defer stranger.Close()
	own := httptest.NewTLSServer(a.mux)
	defer own.Close()
	protect(a, "", func(*http.Request) bool { return true })
	acceptSockets(a, "/socket")

	refused(a, a.b.Navigate, api.NavigateParams{URL: own.URL + "/site/"}).has("ERR_CERT_AUTHORITY_INVALID", "own dev servers")
	a.runs("web", own.URL)
	worksWholly(a, a.visit(own.URL+"/site/"))
	a.eval(`new Promise((open, fail) => Object.assign(new WebSocket("/socket"), { onopen: () => open("connected"), onerror: fail }))`).has("connected")

	// The stranger has the same host and the same certificate.
	a.eval(`fetch("` + stranger.URL + `", { mode: "no-cors" }).catch(String)`).has("Failed to fetch")
	do(a, a.b.NetworkFailures, api.FailuresParams{}).has(stranger.URL + "/ net::ERR_CERT_AUTHORITY_INVALID")
	refused(a, a.b.Navigate, api.NavigateParams{URL: stranger.URL}).has("ERR_CERT_AUTHORITY_INVALID")
	other := agentOf(t, shared)
	refused(other, other.b.Navigate, api.NavigateParams{URL: own.URL + "/site/"}).has("ERR_CERT_AUTHORITY_INVALID")
	if strayed.Load() != 0 {
		t.Error("a request reached the server that is not the session's")
	}
}

func TestServes(t *testing.T) {
	s := api.Server{Address: "https://localhost:4300/app", Ports: []int{4300, 24678}}
	for address, want := range map[string]bool{
		"https://localhost:4300/x": true, "wss://localhost:24678/": true, "https://127.0.0.1:4300/": true,
		"https://localhost:4301/": false, "https://localhost/": false, "https://example.test:4300/": false,
		"https://localhost:4300@example.test/": false, "https://127.0.0.1:24678/": false,
	} {
		if serves(s, address) != want {
			t.Errorf("%s: want %v", address, want)
		}
	}
}
