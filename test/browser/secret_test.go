package browser_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"thole/test/harness"
)

func TestSecretValuesAndCredentialsInAPageAreMasked(t *testing.T) {
	const password = "hunter2-xyzzy-plugh"
	shop := newShop(t)
	shop.Write(".env", "DB_PASSWORD="+password+"\n")
	shop.Thole("consent", "grant", "browser")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			http.Error(w, "cannot connect with "+password, http.StatusInternalServerError)
			return
		}
		_, _ = io.WriteString(w, `<!doctype html><title>`+password+`</title><p>It is `+password+`.</p><p id=long></p><script>
			const value = "`+password+`";
			long.textContent = (value + ",").repeat(7) + "!" + (value + ",").repeat(150);
			console.log("connecting with", value);
			console.log("x".repeat(585) + value);
			console.log("Authorization: Bearer from-no-file");
			console.log({accessToken: "from-no-file", user: "ada"});
			fetch("/api/" + value).then((r) => r.text()).then(() => document.body.append("fetched"));
		</script>`)
	}))
	t.Cleanup(site.Close)
	agent := shop.Agent()
	all := agent.Call("browser_navigate", args{"url": site.URL}) + agent.Call("browser_wait_for", args{"text": "fetched"}) +
		agent.Call("browser_console", nil) + agent.Call("browser_network_failures", nil) + agent.Call("session_info", nil)
	harness.Contains(t, all, "It is ***.", "connecting with ***", "Authorization: ***", "{accessToken: ***, user: ada}", "/api/*** 500", "cannot connect with ***")
	harness.Lacks(t, all, "hunt", "xyzz", "plugh", "from-no-file")
	harness.Contains(t, agent.Call("browser_snapshot", args{"find": "is hu"}), "None of the")

	agent.Call("browser_navigate", args{"url": site.URL + "/?at=" + password})
	agent.Call("browser_wait_for", args{"url": "at=***"})
	harness.Contains(t, agent.Fails("browser_wait_for", args{"url": "at=hu", "timeout_seconds": 0.01}), "the address does not hold")
}
