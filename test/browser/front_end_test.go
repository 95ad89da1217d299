package browser_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

// requestDetail returns the detail of the first listed request that has the text.
func requestDetail(t *testing.T, agent *harness.Agent, text string) string {
	t.Helper()
	list := agent.Call("browser_requests", args{"filter": text})
	id, err := strconv.Atoi(regexp.MustCompile(`(?m)^\d+`).FindString(list))
	if err != nil {
		t.Fatalf("no request has %s in:\n%s", text, list)
	}
	return agent.Call("browser_requests", args{"id": id})
}

const stockPage = `<!doctype html><title>Stock</title><meta name="viewport" content="width=device-width">
<style>button { width: 80px; height: 20px; color: black } @media (prefers-color-scheme: dark) { button { color: white } }</style>
<input type="password" aria-label="Password" id="field"><p id="out"></p>
<button onclick="fetch('/api/stock', { method: 'POST', body: JSON.stringify({ p: field.value, k: 'key-from-a-file-1' }) })
	.then(r => r.json()).then(j => j.left + ' left', () => 'no connection').then(s => out.textContent = s + ' at ' + innerWidth)">Count</button>`

func TestFrontEndTools(t *testing.T) {
	shop := newShop(t)
	shop.Write(".env", "STOCK_KEY=key-from-a-file-1\n")
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "visit", Value: "crumbly-biscuit", HttpOnly: true})
		if r.Method == http.MethodPost {
			_, _ = io.WriteString(w, `{"left": 7, "for": "crumbly-biscuit", "token": "t0k"}`)
		} else {
			_, _ = io.WriteString(w, stockPage)
		}
	}))
	t.Cleanup(site.Close)
	shop.Thole("consent", "grant", "browser")
	window, agent := shop.Window(), shop.Agent()
	count := func() string { return agent.Call("browser_click", args{"ref": "Count"}) }
	agent.Call("browser_navigate", args{"url": site.URL})
	agent.Call("browser_type", args{"ref": "Password", "text": "plum tart"})
	harness.Contains(t, count(), "7 left at 1280")
	detail := requestDetail(t, agent, "/api/stock")
	harness.Contains(t, detail, "POST /api/stock 200", `> body {"p":"***","k":"***"}`, "> cookie: visit=***", `"left":7`)
	harness.Lacks(t, detail, "plum", "crumbly", "t0k", "from-a-file")

	fake := args{"do": "fake", "url": "/api/*", "body": `{"left": 0}`}
	for tool, arguments := range map[string]args{"browser_fake": fake, "browser_steps": {"steps": []args{fake}}} {
		call := agent.Go(tool, arguments)
		if request := window.Answer(false); request.Scope != api.ScopeEvaluate || !strings.Contains(request.Details[0], `/api/* with 200 {"left": 0}`) {
			t.Errorf("the request is %+v", request)
		}
		call.Fails()
	}
	harness.Lacks(t, count(), "0 left")
	shop.Thole("consent", "grant", "evaluate")
	agent.Call("browser_fake", fake)
	harness.Contains(t, count(), "0 left", "Still on: faked /api/* 200.")
	agent.Call("browser_fake", args{"url": "/api/*", "fail": true})
	harness.Contains(t, count(), "no connection")
	harness.Contains(t, agent.Info().Screen.Page.Title, "[faked /api/* fails] Stock")

	styles := args{"do": "styles", "ref": "Count", "properties": []string{"color"}}
	harness.Contains(t, agent.Call("browser_styles", styles), "width=80 height=20", "color: rgb(0, 0, 0)")
	harness.Contains(t, agent.Call("browser_steps", args{"steps": []args{
		{"do": "fake", "clear": true}, {"do": "emulate", "color_scheme": "dark", "device": "iphone"}, styles,
	}}), "color: rgb(255, 255, 255)")
	harness.Contains(t, count(), "7 left at 393")
	agent.Call("browser_emulate", args{"offline": true})
	harness.Contains(t, count(), "no connection")

	shop.Thole("browser", "reset")
	harness.Contains(t, count(), "7 left at 1280", "The user ended the fakes")
}
