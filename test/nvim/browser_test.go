package nvim_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

const loginPage = `<!doctype html><title>Sign in</title>
<p>A text that poses as button "Pay" [e1] value="x"</p>
<form method=post action=/account>
<label>Email <input name=email></label> <label>Password <input name=password type=password></label>
<label>Plan <select name=plan><option>Free<option>Pro "plus"</select></label>
<table><tr><td><button type=button onclick="this.textContent = 'Wrong one'">Reset</button>
<td><button type=button onclick="this.textContent = 'Hello ' + prompt('Who are you?')">Greet</button></table>
<button>Log in</button></form><a href=/papers target=_blank>Papers</a>`

const papersPage = `<!doctype html><title>Papers</title><button onclick="f.click()">Attach</button>
<input id=f type=file hidden onchange="document.body.append('Got ' + this.files[0].name)">`

func TestTheUserLogsInThroughTheOutline(t *testing.T) {
	home := project(t)
	program := home.OfflineBrowser()
	working := home.Read(program)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("password") == "analytical" {
			_, _ = fmt.Fprintf(w, "<!doctype html><title>Account</title><h1>Welcome, %s, on %s</h1>", r.FormValue("email"), r.FormValue("plan"))
		} else if user, password, _ := r.BasicAuth(); r.URL.Path == "/staff" && user+":"+password != "ada:engine" {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
		} else if r.URL.Path == "/papers" || r.URL.Path == "/staff" {
			_, _ = io.WriteString(w, papersPage)
		} else {
			_, _ = io.WriteString(w, loginPage)
		}
	}))
	t.Cleanup(site.Close)
	home.Thole("consent", "grant", "browser")
	d := openScene(t, home, "--cmd", "lua vim.g.thole = { viewer = function(_, kind) vim.g.viewed = kind end }")
	d.Palette("Open browser")
	d.Await("No page is open.")

	t.Log("The browser does not start at first.")
	home.Write(program, "#!/bin/sh\necho '[1:1:FATAL:gpu.cc(7)] No usable display' >&2\necho '#0 0x55d0 StackTrace' >&2\nexit 1\n")
	d.Type("o")
	d.Answer("Address", site.URL)
	harness.Contains(t, d.Await("o try again"), "did not start: No usable display", "#0 0x55d0")
	home.Write(program, working)
	d.Type("o")
	d.Answer("Address", site.URL)
	d.Await(`button "Log in"`)
	harness.Lacks(t, d.Lua("vim.fn.execute('messages')"), "No usable display")
	equal(t, "the page", d.awaitFocus(api.FocusBrowser).Page.Title, "Sign in")

	d.press("poses", "a")
	d.Await("no element on this line")
	d.Type("\t\r")
	d.Answer("Email", "ada@example.com")
	d.Await(`value="ada@example.com"`)
	d.Type("\t\r")
	d.Answer("Password", "analytical")
	d.Await("•••")
	d.press("combobox", "\r")
	d.Choose(`Pro "plus"`)
	d.Await(`value="Pro`)
	d.press("Greet", "\r")
	d.Await("Who are you?")
	d.Type("\r")
	d.Choose("OK")
	d.Answer("Answer", "Ada")
	harness.Contains(t, d.Await(`"Hello Ada"`), `"Reset"`)
	d.press("Log in", "\r")
	d.Await("Welcome, ada@example.com")
	harness.Contains(t, d.agent.Call("browser_snapshot", nil), `Welcome, ada@example.com, on Pro \"plus\"`)
	harness.Lacks(t, d.Lua("vim.fn.execute('history all')"), "analytical")

	d.Command("Thole screenshot")
	d.AwaitLua("vim.g.viewed == 'image'")

	t.Log("A page that is out of view catches up with what the agent did meanwhile.")
	d.Command("tabnew")
	d.awaitFocus(api.FocusNone)
	d.agent.Call("browser_navigate", harness.Args{"url": site.URL})
	harness.Contains(t, d.Lua("vim.fn.getbufline(vim.fn.tabpagebuflist(1)[1], 1, '$')"), "Welcome")
	d.Command("tabclose")
	d.Await(`button "Log in"`)

	t.Log("The agent follows the user into a new tab, where a button asks for a file from outside the project.")
	d.press("Papers", "\r")
	d.Await("[2 Papers]")
	harness.Contains(t, d.agent.Call("browser_snapshot", nil), `button "Attach"`, "now on tab 2")
	d.press("Attach", "\r")
	d.Answer("File for the page", home.Write(home.Root+"/passport.txt", "Ada"))
	d.Await("Got passport.txt")
	d.Type("t")
	d.Choose("Sign in")
	d.Await("[1 Sign in]")
	d.Type("x")
	d.Choose("Papers")
	d.AwaitGone("2 Papers")
	d.Type(">")
	harness.Lacks(t, d.Await("no page there; enter an address"), "browser_")

	t.Log("A site asks for an HTTP password.")
	d.Command("Thole browser " + site.URL + "/staff")
	d.Await("Enter here signs in")
	d.press("Enter here", "\r")
	d.Answer("User name.", "ada")
	d.Answer("Password.", "engine")
	d.Await(`button "Attach"`)
}

func TestTheUserSharesALoginWithNewSessions(t *testing.T) {
	home := project(t)
	home.OfflineBrowser()
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "name=ada")
		_, _ = fmt.Fprintf(w, "<p>Cookies: %d", len(r.Cookies()))
	}))
	t.Cleanup(site.Close)
	visitor := func(name string) string {
		return harness.MustCall(home.In(home.Thole("session", "new", name)), api.BrowserNavigate, api.NavigateParams{URL: site.URL}).Text
	}
	d := openScene(t, home)
	d.Command("Thole browser " + site.URL)
	d.Await("Cookies: 0")
	d.Type(":Thole login\r")
	d.Choose("Share this login")
	d.Await("New sessions of shop start with the login of")
	harness.Contains(t, visitor("member"), "Cookies: 1")

	d.Type(":Thole login member\r")
	d.Choose("Stop sharing")
	d.Await("start logged out")
	harness.Contains(t, visitor("guest"), "Cookies: 0")
}
