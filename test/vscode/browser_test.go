package vscode_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/go-rod/rod/lib/input"

	"thole/internal/api"
	"thole/test/harness"
	"thole/test/vscode"
)

const (
	pageStyle = `<!doctype html><meta charset="utf-8"><style>body { font: 32px sans-serif; margin: 40px }
		input, button { position: absolute; left: 40px; width: 500px; height: 60px; font: inherit }</style>`
	loginPage = pageStyle + `<title>Log in</title><h1>Shop</h1><form method="post" action="/login">
		<input name="user" aria-label="User" style="top: 200px">
		<input name="password" aria-label="Password" type="password" style="top: 300px">
		<button style="top: 400px">Log in</button></form>`
	ordersPage = pageStyle + `<title>Orders $(bug)</title><body style="background: #123; color: white; height: 3000px"><h1>Orders of %s</h1>
		<button class="rename" style="top: 200px" onclick="this.textContent = prompt('<img src=x> New name?', 'old')">Rename</button>
		<div style="position: absolute; inset: 900px 0 auto; height: 2000px; background: white"></div>`
)

func shopSite(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/html")
	if user, err := r.Cookie("user"); err == nil && r.URL.Path == "/orders" {
		fmt.Fprintf(w, ordersPage, user.Value)
	} else if r.FormValue("user") == "Al ë" && r.FormValue("password") == "first line" {
		http.SetCookie(w, &http.Cookie{Name: "user", Value: "Al", HttpOnly: true})
		http.Redirect(w, r, "/orders", http.StatusSeeOther)
	} else {
		_, _ = io.WriteString(w, loginPage)
	}
}

func browserPane(d driver) {
	site := httptest.NewServer(http.HandlerFunc(shopSite))
	d.t.Cleanup(site.Close)
	d.app.Thole("consent", "grant", "browser")
	d.t.Cleanup(func() {
		d.agent.Call("browser_close", nil)
		d.app.Thole("consent", "revoke", "browser")
	})
	awaitOutline := func(part string) {
		d.t.Helper()
		harness.Until(d.t, part, func() bool { return strings.Contains(d.agent.Go("browser_snapshot", nil).Wait().Text, part) })
	}
	// The password is on the clipboard.
	d.OpenFile("notes.txt")
	d.Press(input.ShiftLeft, input.End)
	d.Press(input.ControlLeft, input.KeyC)

	d.Palette("Thole: Open browser")
	d.chooseOwnSession()
	d.Await("#empty", "No page is open")
	d.Await("#address:focus", "")
	d.Type("javascript:alert(1)")
	d.Press(input.Enter)
	d.Await("#notice", "opens only http:")
	d.Press(input.ControlLeft, input.KeyA)
	d.Type(strings.TrimPrefix(site.URL, "http://") + "/login")
	d.Press(input.Enter)
	d.Await(vscode.ActiveTab, "Log in")
	d.AwaitShade(1000, 600, false)
	awaitOutline(`textbox "Password"`)
	screen := d.agent.AwaitScreen("the focus in the browser", func(s api.Screen) bool { return s.Focused == api.FocusBrowser })
	equal(d.t, "the page", *screen.Page, api.Page{URL: site.URL + "/login", Title: "Log in"})
	equal(d.t, "the file", screen.File.Path, "notes.txt")

	d.PointAt(300, 230)
	d.ClickHere()
	d.Press(input.KeyX)
	d.Press(input.ControlLeft, input.KeyA)
	d.Press(input.ShiftLeft, 'A')
	for _, key := range []input.Key{input.KeyL, input.KeyX, input.Backspace, input.Space} {
		d.Press(key)
	}
	d.Type("ë")
	d.Press(input.Tab)
	d.Press(input.ControlLeft, input.KeyV)
	d.PointAt(300, 430)
	d.picture("login")
	d.ClickHere()
	d.Await(vscode.ActiveTab, "Orders $")
	d.AwaitShade(1000, 600, true)
	harness.Contains(d.t, d.agent.Call("browser_snapshot", nil), `heading "Orders of Al"`)

	d.PointAt(300, 230)
	d.ClickHere()
	d.Await("#question", "<img src=x> New name?")
	d.Await("#reply:focus", "")
	d.picture("dialog")
	d.Type("Checkout")
	d.Press(input.Enter)
	d.AwaitGone("#question", "")
	awaitOutline(`button "Checkout"`)

	pane := d.app.Thole("new", "--", d.app.Root+"/home/bin/claude")
	d.awaitText(pane, "started")
	d.ClickInWebview("#pick")
	d.Await("canvas.picking", "")
	d.PointAt(300, 230)
	d.ClickHere()
	d.Await(vscode.StatusBar, "Typed to the agent")
	d.awaitText(pane, `button "Checkout" \[e\d+\] \(button.rename\)`)
	equal(d.t, "a dialog from the click that picked", d.Shows("#question", ""), false)

	d.Scroll(1000)
	d.AwaitShade(1000, 600, false)
	d.ClickInWebview("#back")
	d.Await(vscode.ActiveTab, "Log in")

	d.Click(vscode.Code, "")
	d.agent.AwaitScreen("the focus back in the code", func(s api.Screen) bool { return s.Focused == api.FocusCode && s.Page != nil })
	// Behind another tab the pane stops, and then catches up with the agent.
	d.Palette("View: Join All Editor Groups")
	d.AwaitGone(vscode.Picture, "")
	d.agent.Call("browser_navigate", harness.Args{"url": site.URL + "/orders"})
	d.Click(vscode.Tab, "Log in")
	d.Await(vscode.ActiveTab, "Orders $")
	d.AwaitShade(1000, 600, true)

	d.ClickInWebview("#fit")
	d.AwaitGone(vscode.Picture+`[width="1280"]`, "")
	d.picture("fitted")
	d.app.Thole("daemon", "restart")
	d.Await(vscode.Picture+`[width="1280"]`, "")
	d.Await(vscode.ActiveTab, "Orders $")
}
