package vscode_test

import (
	"fmt"
	"syscall"

	"github.com/go-rod/rod/lib/input"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/test/harness"
	"thole/test/vscode"
)

// No session is open yet.
func firstSight(d driver) {
	d.dashboard()
	d.Await(vscode.SideBar, "New session")
	d.Click(vscode.SideBar+" a", "walkthrough")
	d.Await(".gettingStartedContainer", "Connect your agent")
	d.picture("empty")
}

func reconnect(d driver) {
	d.OpenFile("notes.txt")
	d.GoTo(3, 1)
	d.Type("typed ")
	restored := func(what string) {
		d.t.Helper()
		file := d.agent.AwaitFile(what, func(f api.File) bool { return f.Line == 3 && f.Column == 7 && f.Unsaved })
		harness.Contains(d.t, file.Excerpt, "typed third line")
	}
	restored("the unsaved text")

	// The stop comes first. A window that has just reconnected is still making calls, and any call starts the daemon.
	d.app.Thole("daemon", "stop")
	d.Await(vscode.StatusBar, "Thole is not connected")
	d.Palette("Thole: Approve permission")
	d.Await(vscode.Notification, "the daemon is out of reach")
	d.picture("down")
	d.app.Fails(int(api.CodeUnavailable), "daemon", "status")
	d.Click(".statusbar-item", "Thole is not connected")
	d.AwaitGone(vscode.StatusBar, "Thole is not connected")
	restored("the same after a stop")

	d.app.Thole("daemon", "restart")
	restored("the same from a new daemon")

	bridges := d.server.Bridges(d.t)
	equal(d.t, "the number of bridges", len(bridges), 1)
	harness.Must(d.t, proc.Signal(bridges[0], syscall.SIGKILL))
	harness.Until(d.t, "a new bridge", func() bool { now := d.server.Bridges(d.t); return len(now) == 1 && now[0] != bridges[0] })
	restored("the same through a new bridge")

	d.Palette("File: Revert File")
	d.agent.AwaitFile("the saved text", func(f api.File) bool { return !f.Unsaved })
}

func reload(d driver) {
	d.app.Write("a.txt", "reloaded words\n")
	d.dashboard()
	d.Palette("Thole: Review changes")
	d.chooseOwnSession()
	d.Comment(".editor.modified", "reloaded words", "Keep me.")
	d.closeEditors()

	pane := d.app.Thole("new", "--", "sh", "-c", "echo started elsewhere; exec cat")
	d.OpenPane(pane)
	d.Await(vscode.FocusedTerminal, "started elsewhere")
	d.inTerminal()

	d.Reload()
	d.Await(vscode.Terminal, "started elsewhere")
	d.Await(vscode.StatusBar, "Send 1 comment")
	d.Palette("Thole: Discard review")
	d.Confirm("Discard")
	d.AwaitGone(vscode.StatusBar, "Send 1 comment")
	d.OpenFile("notes.txt")
	d.at("notes.txt", 1)
	d.OpenPane(pane)
	equal(d.t, "the focused pane", fmt.Sprint(d.inTerminal().FocusedTab), pane)
	d.Type("typed after the reload")
	d.Press(input.Enter)
	d.awaitText(pane, "typed after the reload")
	equal(d.t, "the number of attached terminals", len(d.panes()[0].Clients), 1)

	d.Palette("Terminal: Kill the Active Terminal Instance")
	harness.Until(d.t, "the pane to live on alone", func() bool { panes := d.panes(); return len(panes) == 1 && len(panes[0].Clients) == 0 })
}

func pickerBesideARedraw(d driver) {
	other := d.app.In("../app-two")
	name := harness.MustCall(other, api.SessionOpen, api.Target{}).Name
	pane := d.app.Thole("new", "--", "sh", "-c", "echo still chosen; exec cat")
	d.dashboard()
	d.Click(vscode.Row("app-two")+" .label-name", "")
	d.Await(".customview-tree :focus", "")
	defer d.NoticeLate()()
	d.Palette("Thole: Open pane")
	d.Await(vscode.Choice, "pane "+pane)

	other.Thole("session", "rename", "redrawn")
	defer other.Thole("session", "rename", name)
	d.Await(vscode.SideBar, "redrawn")
	d.Await(vscode.Picker+" input:focus", "")
	d.Press(input.Enter)
	d.Await(vscode.FocusedTerminal, "still chosen")
}

// A webview takes the keyboard back a moment after a picker closes, even if another picker has opened meanwhile.
func pickerOverAWebview(d driver) {
	pane := d.app.Thole("new", "--", "sh", "-c", "echo beside the page; exec cat")
	d.OpenPane(pane)
	d.inTerminal()
	d.Palette("Thole: Open browser")
	d.chooseOwnSession()
	d.Await("#address:focus", "")

	settle := d.StealKeyboardLate("#address")
	d.Palette("Thole: Open pane")
	d.Await(vscode.Choice, "pane "+pane)
	settle()
	d.Await(vscode.Picker+" input:focus", "")
	d.Press(input.Enter)
	d.Await(vscode.FocusedTerminal, "beside the page")
	settle()
	d.Type("still here")
	d.awaitText(pane, "still here")
	d.closeEditors()
}

func crowd(d driver) {
	flood := vscode.Crowd(d.app.In("../app-two"))
	d.t.Cleanup(func() { d.app.Thole("kill", flood) })
	d.dashboard()
	d.Await(vscode.SideBar, "app-two")
	d.OpenPane(flood)
	d.Await(vscode.FocusedTerminal, "of the flood")
	d.picture("crowd")

	// By the time the extension shows a request, it has given the new terminal the keyboard for the last time.
	call := d.ask("in-a-crowd")
	d.approve()
	call.Succeeds()
	d.OpenFile("notes.txt")
	d.GoTo(3, 1)
	d.at("notes.txt", 3)

	last := harness.MustCall(d.app, api.PaneNew, api.NewPaneParams{Target: api.Target{Session: "work-100"},
		Command: []string{"sh", "-c", "thole notify --event needs-input; echo the last one; exec cat"}})
	d.Click(attentionItem, "1 needs you")
	d.Await(vscode.FocusedTerminal, "the last one")
	d.Type("an answer")
	d.awaitText(last.ID, "an answer")
	d.Await(vscode.Row("work-100")+".selected", "")
}
