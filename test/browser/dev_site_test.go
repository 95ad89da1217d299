package browser_test

import (
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

// secureServer keeps a login in a cookie and in local storage.
const secureServer = `import { readFileSync } from "node:fs";
import { createServer } from "node:https";
const pem = readFileSync(process.argv[2]);
createServer({ key: pem, cert: pem }, (request, response) => {
  response.setHeader("Content-Type", "text/html");
  response.end("<button onclick=\"localStorage.user = 'ada'; document.cookie = 'user=ada'; location.reload()\">Log in</button>" +
    "<p>sent " + request.headers.cookie + "<p>stored <script>document.write(localStorage.user)</script>");
}).listen(process.env.PORT, "127.0.0.1", () => console.log("https://localhost:" + process.env.PORT));
`

func TestALoginOnTheSessionsOwnSecureServer(t *testing.T) {
	shop := newShop(t)
	// The stranger has the same certificate as the session's server.
	stranger := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request reached the stranger") }))
	t.Cleanup(stranger.Close)
	key, err := x509.MarshalPKCS8PrivateKey(stranger.TLS.Certificates[0].PrivateKey)
	harness.Must(t, err)
	certificate := shop.Write(shop.Root+"/site.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))+
		string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: stranger.Certificate().Raw})))
	shop.Write("serve.mjs", secureServer)
	shop.Write("thole.toml", "[servers.web]\ncommand = 'node serve.mjs "+certificate+"'\n")
	shop.Git("add", ".")
	shop.Git("commit", "-m", "Serve")
	shop.Thole("consent", "grant", "browser")
	open := func(session *harness.Home) (agent *harness.Agent, page string) {
		session.Thole("server", "start", "web")
		agent = session.Agent()
		return agent, agent.Call("browser_navigate", args{"url": "/"})
	}
	newSession := func(name string) *harness.Home {
		words := strings.Fields(shop.Thole("session", "new", name))
		return shop.In(words[len(words)-1])
	}
	loggedIn, loggedOut := []string{"sent user=ada", "stored ada"}, []string{"sent undefined", "stored undefined"}

	agent, page := open(shop)
	address := regexp.MustCompile(`https://\S+`).FindString(page)
	harness.Contains(t, agent.Fails("browser_navigate", args{"url": stranger.URL}), "ERR_CERT_AUTHORITY_INVALID")
	agent.Call("browser_navigate", args{"url": "/"})
	harness.Contains(t, agent.Call("browser_click", args{"ref": "Log in"}), loggedIn...)
	shop.Thole("daemon", "restart")
	harness.Contains(t, agent.Call("browser_snapshot", nil), loggedIn...)

	older := newSession("older")
	for _, verb := range []string{"share-login", "unshare-login", "shared-login", "reset"} {
		harness.Contains(t, shop.AsAgent().Fails(1, "browser", verb), "only the user may do this")
	}
	harness.Contains(t, shop.Thole("browser", "shared-login"), "start logged out")
	harness.Contains(t, shop.Thole("browser", "share-login"), "start with the login that shop had")
	_, page = open(newSession("newer"))
	harness.Contains(t, page, loggedIn...)
	other, page := open(older)
	harness.Contains(t, page, loggedOut...)
	harness.Contains(t, other.Fails("browser_navigate", args{"url": address}), "ERR_CERT_AUTHORITY_INVALID")

	shop.Thole("browser", "unshare-login")
	_, page = open(newSession("last"))
	harness.Contains(t, page, loggedOut...)
}

func TestTheUserSignsInToAProtectedSite(t *testing.T) {
	shop := newShop(t)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "plum-tart" {
			w.Header().Set("WWW-Authenticate", `Basic realm="staging"`)
			w.WriteHeader(http.StatusUnauthorized)
		} else if r.URL.Path == "/data" {
			_, _ = io.WriteString(w, "fetched with "+r.Header.Get("Authorization"))
		} else {
			_, _ = io.WriteString(w, `<!doctype html><body><script>fetch("data").then(r => r.text()).then(s => document.body.append(s))</script>`)
		}
	}))
	t.Cleanup(site.Close)
	shop.Thole("consent", "grant", "browser")
	agent := shop.Agent()
	harness.Contains(t, agent.Fails("browser_navigate", args{"url": site.URL}), "asks for a user name and a password")

	question := harness.MustCall(shop, api.BrowserQuestion, api.Target{})
	harness.MustCall(shop, api.BrowserAnswer, api.PageAnswer{ID: question.ID, Text: "ada", Password: "plum-tart"})
	all := agent.Call("browser_wait_for", args{"text": "fetched"}) + agent.Call("browser_snapshot", nil) + requestDetail(t, agent, "/data")
	harness.Contains(t, all, "fetched with Basic ***", "> authorization: ***")
	harness.Lacks(t, all, "plum", "YWRhOnBsdW0")
}
