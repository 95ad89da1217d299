package vscode_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-rod/rod/lib/input"

	"thole/internal/api"
	"thole/test/harness"
	"thole/test/vscode"
)

const (
	// formPage has a row every 80 pixels, and is dark in its top right corner.
	formPage = `<!doctype html><meta charset="utf-8"><title>Order</title>
		<style>body { font: 32px sans-serif; margin: 0; background: linear-gradient(black, black) no-repeat right top / 40px 40px }
		body > *:not(#log) { display: block; box-sizing: border-box; width: 600px; height: 70px; margin: 0 0 10px; padding: 0; font: inherit }
		#log { position: fixed; left: 640px; top: 40px; white-space: pre-line }</style>
		<body onchange="(async ({files, value}) => log.append((files?.length ? files[0].name + ': ' + await files[0].text() : 'chose ' + value) + '\n'))(event.target)">
		<input type="file" aria-label="Invoice">
		<select aria-label="Size"><option>Small<optgroup label="Big"><option selected>Large<option>Huge $(bug)</select>
		<input type="date" aria-label="Delivery" min="2030-01-01">
		<input aria-label="From" value="cut me" oncut="for (const end = Date.now() + 1000; Date.now() < end;);">
		<input aria-label="To">
		<p style="text-indent: 30px">Reference number</p>
		<a href="/login" target="_blank">Log in</a>
		<a href="/orders.csv" download>Export</a>
		<div id="log"></div>`
	popupPage = pageStyle + `<title>Sign-in window</title><body style="background: #123"><button style="top: 200px" onclick="window.close()">Allow</button>`
)

// openForm shows formPage in the browser pane, with an agent on it, and returns the site's address.
func (d driver) openForm() string {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); r.URL.Path == "/staff" && user+":"+password != "ada:hunter2" {
			w.Header().Set("WWW-Authenticate", "Basic")
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		_, _ = io.WriteString(w, map[string]string{
			"/": formPage, "/staff": popupPage, "/login": popupPage, "/orders.csv": "id,total\n7,42\n",
			"/enter": `<title>Entered</title><script>document.cookie = "name=ada"</script>`, "/whoami": "<p>Cookies: " + r.Header.Get("Cookie"),
		}[r.URL.Path])
	}))
	d.t.Cleanup(site.Close)
	d.app.Thole("consent", "grant", "browser")
	d.t.Cleanup(func() {
		d.agent.Call("browser_close", nil)
		d.app.Thole("consent", "revoke", "browser")
	})
	d.agent.Call("browser_navigate", harness.Args{"url": site.URL})
	d.Palette("Thole: Open browser")
	d.chooseOwnSession()
	d.AwaitShade(1270, 10, true)
	return site.URL
}

func (d driver) clickPage(x, y int) {
	d.t.Helper()
	d.PointAt(x, y)
	d.ClickHere()
}

func (d driver) awaitInPage(part string) {
	d.t.Helper()
	harness.Until(d.t, part, func() bool { return strings.Contains(d.agent.Go("browser_snapshot", nil).Wait().Text, part) })
}

// chooseFile gives a file from outside the project to the first field of formPage.
func (d driver) chooseFile() {
	d.t.Helper()
	path := d.app.Write(d.app.Root+"/papers/invoice.txt", "paid")
	d.clickPage(60, 20)
	d.Await(vscode.Picker, "File for the page: Invoice")
	d.Await(".quick-input-list .monaco-list-row", "..")
	// The dialog can lose an Enter that comes while it reads a folder.
	d.Press(input.ControlLeft, input.KeyA)
	d.Type(filepath.Dir(path) + "/")
	d.Await(".quick-input-list .monaco-list-row", "invoice.txt")
	d.picture("file")
	d.Choose("invoice.txt")
	d.AwaitGone(vscode.Picker, "")
}

func pickersAndClipboard(d driver) {
	d.openForm()
	d.chooseFile()
	d.awaitInPage("invoice.txt: paid")

	d.clickPage(100, 110)
	d.Await(vscode.Choice, "Large")
	d.picture("select")
	d.Press(input.Escape)
	d.AwaitGone(vscode.Picker, "")
	d.clickPage(100, 110)
	d.Choose("Huge $")
	d.awaitInPage("chose Huge")
	d.AwaitGone(vscode.Picker, "")

	d.clickPage(582, 195)
	d.Reply("Date for the page: Delivery", "2029-12-31")
	d.Await(vscode.Picker, `does not take "2029-12-31": it is too early`)
	d.picture("date")
	d.Reply("Date for the page", "2030-02-28")
	d.awaitInPage("chose 2030-02-28")
	d.Await("#keyboard:focus", "")

	// An older clipboard must not reach the page, even if a click and the paste come while the page is busy with the cut.
	d.PointAt(70, 420)
	d.DoubleClickHere()
	d.Press(input.ControlLeft, input.KeyC)
	d.AwaitClipboard("Reference")
	d.clickPage(300, 275)
	d.Press(input.ControlLeft, input.KeyA)
	d.Press(input.ControlLeft, input.KeyX)
	d.PointAt(300, 355)
	d.DoubleClickHere()
	d.Press(input.ControlLeft, input.KeyV)
	d.AwaitClipboard("cut me")
	d.Press(input.ControlLeft, input.KeyV)
	d.awaitInPage(`value="cut mecut me"`)
	d.PointAt(20, 420)
	d.DragTo(500, 420)
	d.Press(input.ControlLeft, input.KeyC)
	d.AwaitClipboard("Reference number")
	d.picture("form")

	d.clickPage(40, 580)
	d.Await(vscode.Code, "7,42")
}

func tabsOfThePane(d driver) {
	const current = `[role="tab"][aria-selected="true"]`
	d.openForm()
	d.clickPage(40, 500)
	d.Await("#tabs "+current, "Sign-in window")
	d.AwaitShade(1000, 600, true)
	// No agent runs in a pane, so the picked element goes to the clipboard.
	d.ClickInWebview("#pick")
	d.Await("canvas.picking", "")
	d.clickPage(300, 230)
	var picked []string
	harness.Until(d.t, "the picked element", func() bool {
		picked = regexp.MustCompile(`button "Allow" \[(e\d+)\]`).FindStringSubmatch(d.Clipboard())
		return picked != nil
	})
	harness.Contains(d.t, d.agent.Call("browser_hover", harness.Args{"ref": picked[1]}), "The user went from tab")
	harness.Contains(d.t, d.agent.Call("browser_snapshot", nil), `button "Allow"`)
	d.Await("#tabs "+current, "Sign-in window")
	d.picture("tabs")
	d.ClickInWebview(`#tabs [aria-selected="false"]`)
	d.Await("#tabs "+current, "Order")
	harness.Contains(d.t, d.agent.Call("browser_snapshot", nil), "Invoice")
	d.ClickInWebview(`#tabs [aria-selected="false"]`)
	d.AwaitShade(1000, 600, true)
	d.clickPage(300, 230)
	d.AwaitGone("#tabs", "Sign-in window")
	harness.Contains(d.t, d.agent.Call("browser_snapshot", nil), "Invoice", "back on tab")

	d.ClickInWebview("#new")
	d.Await("#tabs "+current, "New tab")
	d.Await("#address:focus", "")
	d.Type("/cart")
	d.Press(input.Enter)
	d.Await("#notice", "no dev server of this session is listening; start one, or enter a full address")
	d.ClickInWebview(".tab:last-child .close")
	d.AwaitGone("#tabs", "New tab")
	d.AwaitShade(1270, 10, true)
	d.clickPage(1000, 600)
	d.Press(input.AltLeft, input.ArrowLeft)
	d.Await("#notice", "the tab's history has no page there; enter an address")
}

func httpPassword(d driver) {
	site := d.openForm()
	signIn := func(password string) {
		d.t.Helper()
		d.ClickInWebview("#signin")
		d.Reply("User name. "+site, "ada")
		d.Await(vscode.Picker+` input[type="password"]`, "")
		d.Reply("Password. "+site, password)
		d.AwaitGone(vscode.Picker, "")
	}
	d.ClickInWebview("#address")
	d.Await("#address:focus", "")
	d.Press(input.ControlLeft, input.KeyA)
	d.Type(site + "/staff")
	d.Press(input.Enter)
	d.Await("#realm", site+" asks for a user name and a password")
	d.Await("#notice", "sign in to see the page")
	d.AwaitShade(1270, 10, false)
	d.picture("password")
	signIn("wrong")
	d.Await("#realm", "refused the user name or the password")
	signIn("hunter2")
	d.Await(vscode.ActiveTab, "Sign-in window")
	d.AwaitGone("#login", "")
	equal(d.t, "the notice after signing in", d.Shows("#notice", "sign in"), false)
	outline := d.agent.Call("browser_snapshot", nil)
	harness.Contains(d.t, outline, `button "Allow"`)
	harness.Lacks(d.t, outline, "hunter2")
}

func sharedLogin(d driver) {
	// From the palette, the command would come before New session in later searches.
	run := func() {
		d.t.Helper()
		d.OpenMenu(vscode.Row("Entered"), "Share browser login")
		d.Press(input.Enter)
	}
	d.ShowDashboard()
	site := d.openForm()
	d.agent.Call("browser_navigate", harness.Args{"url": site + "/enter"})
	d.t.Cleanup(func() { d.app.Thole("browser", "unshare-login") })
	visitor := func(name string) string {
		session := d.app.In(d.app.Thole("session", "new", name))
		return harness.MustCall(session, api.BrowserNavigate, api.NavigateParams{URL: site + "/whoami"}).Text
	}
	run()
	d.Await(vscode.Dialog, "can act as you")
	d.picture("share-login")
	d.Confirm("Share this login")
	d.Await(vscode.Notification, "New sessions of app start with the login of")
	harness.Contains(d.t, visitor("member"), "name=ada")

	run()
	d.Confirm("Stop sharing")
	d.Await(vscode.Notification, "start logged out")
	harness.Contains(d.t, visitor("guest"), `"Cookies:"`)
}

func failedStarts(d driver) {
	program := d.app.Root + "/offline-chromium"
	working := d.app.Read(program)
	mend := func() {
		d.app.Write("server.cjs", webServer)
		d.app.Write(program, working)
	}
	d.t.Cleanup(func() {
		mend()
		d.app.Thole("server", "stop", "web")
	})
	d.app.Write("server.cjs", `require("left-pad")`)
	d.Palette("Thole: Start server")
	d.chooseOwnSession()
	d.Await(vscode.Notification, "web exited with code 1: Error: Cannot find module 'left-pad'")
	d.Await(vscode.Code, "Require stack")
	equal(d.t, "a stack trace in the toast", d.Shows(vscode.Notification, "node:internal"), false)
	d.picture("server")
	mend()
	d.Click(vscode.Notification+" .monaco-button", "Try again")
	d.Await(vscode.StatusBar, "web is at")
	d.closeEditors()

	d.app.Write(program, "#!/bin/sh\necho '[1:1:FATAL:gpu.cc(7)] No usable display' >&2\necho '#0 0x55d0 base::debug::StackTrace' >&2\nexit 1\n")
	d.Palette("Thole: Open browser")
	d.chooseOwnSession()
	d.Await("#cause", "did not start: No usable display")
	d.Await("#log", "#0 0x55d0")
	d.app.Write(program, "#!/bin/sh\necho '[1:1:FATAL:gpu.cc(7)] Still no display' >&2\nexit 1\n")
	d.ClickInWebview("#retry")
	d.Await("#cause", "Still no display")
	d.Await(`body[aria-busy="false"] #cause`, "")
	equal(d.t, "the cause in a toast", d.Shows(vscode.Notification, "display"), false)
	equal(d.t, "the cause in the pane's notice", d.Shows("#notice", "display"), false)
	d.picture("browser")
	mend()
	d.ClickInWebview("#retry")
	d.Await(vscode.ActiveTab, "Shop front")
	d.app.Thole("consent", "grant", "browser")
	d.agent.Call("browser_close", nil)
	d.app.Thole("consent", "revoke", "browser")
}
