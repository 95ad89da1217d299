package vscode_test

import (
	"fmt"
	"strings"

	"github.com/go-rod/rod/lib/input"

	"thole/internal/api"
	"thole/test/harness"
	"thole/test/vscode"
)

const (
	asks        = "Claude Code asks to control this session"
	requestItem = `[id="thole.thole.request"]`
)

// ask has the agent ask to rename its session, and waits until the status bar says so.
func (d driver) ask(name string) harness.Pending {
	d.t.Helper()
	call := d.agent.Go("session_rename", harness.Args{"name": name})
	d.Await(requestItem, asks)
	return call
}

// approve answers from the status bar. The palette's command would ask which request is meant if another has just gone.
func (d driver) approve() {
	d.t.Helper()
	d.Click(requestItem, asks)
	d.Choose("Approve")
}

func (d driver) waiting() []api.Request { return harness.MustCall(d.app, api.ApprovalList, api.None{}) }

// button clicks a button of the notification that holds a word. It uses the notification center, which also has the hidden ones.
func (d driver) button(word, label string) {
	d.t.Helper()
	if !d.Shows(".notifications-center", "") {
		d.Palette("Notifications: Show Notifications")
	}
	d.Click(".notifications-center .monaco-list-row[aria-label*="+word+"] .monaco-button", label)
}

func answerFromNotification(d driver) {
	d.ask("stale-name").Cancel()
	d.AwaitGone(requestItem, "")
	call := d.ask("fresh-name")
	d.button("stale-name", "Approve")
	d.Await(".notification-list-item", "nothing was answered")
	equal(d.t, "the number of waiting requests", len(d.waiting()), 1)
	d.button("fresh-name", "Deny")
	harness.Contains(d.t, call.Fails(), "denied")
	d.Palette("Notifications: Clear All Notifications")

	// An agent's text must not become a link or an icon, and the details must show all of it.
	forged := d.app.AgentOn(d.app.Command("thole", "mcp"), "[a](command:thole.approve) $(check)", harness.Args{})
	call = forged.Go("session_rename", harness.Args{"name": "forged-name"})
	// VS Code shows only three toasts in 800 ms, and this may be the fourth. The notification center has them all.
	d.Palette("Notifications: Show Notifications")
	d.Await(".notifications-center .notification-list-item-message", "(command:thole.approve)")
	equal(d.t, "a link in the notification", d.Shows(".notification-list-item-message a", ""), false)
	d.Palette("Notifications: Clear All Notifications")
	equal(d.t, "an icon of the agent's", d.Shows(requestItem+" .codicon-check", ""), false)
	for i := range 8 {
		forged.Go("session_rename", harness.Args{"name": fmt.Sprint("joined-", i, strings.Repeat("-long", 10))})
	}
	d.Await(requestItem+`[aria-label*="the rest is under Details"]`, "")
	d.Click(requestItem, "")
	d.Await(vscode.Picker, "Always for this project")
	d.picture("review")
	d.Choose("Details")
	for i := range 8 {
		d.Await(vscode.Code, fmt.Sprint("joined-", i))
	}
	d.picture("details")
	d.Click(requestItem, "")
	d.Await(vscode.Picker, "Always for this project")
	d.Choose("Deny")
	harness.Contains(d.t, call.Fails(), "denied")
	d.Await(vscode.Code, "No request is waiting")
}

func severalRequests(d driver) {
	d.Palette("Thole: Approve permission")
	d.Await(vscode.Notification, "No request is waiting")

	ours := d.ask("our-name")
	theirs := d.app.In("../app-two").Agent().Go("session_rename", harness.Args{"name": "their-name"})
	d.Await(requestItem, "+1")
	d.Palette("Thole: Deny permission")
	d.Await(vscode.Picker, "their-name")
	d.picture("several")
	d.Choose("their-name")
	harness.Contains(d.t, theirs.Fails(), "denied")

	d.AwaitGone(requestItem, "+1")
	d.Click(requestItem, "")
	d.Choose("Always for this project")
	ours.Succeeds()
	equal(d.t, "the consent", harness.MustCall(d.app, api.ConsentList, api.Target{})[0], api.Consent{Scope: api.ScopeControl})
}

// Another request replaces the waiting one just before the user presses Enter.
func replacedRequest(d driver) {
	seen := d.ask("seen-name")
	d.Highlight("Thole: Approve permission")
	seen.Cancel()
	d.AwaitGone(requestItem, "")
	unseen := d.ask("unseen-name")
	d.Press(input.Enter)
	d.Await(vscode.Choice, "unseen-name")
	equal(d.t, "the number of waiting requests", len(d.waiting()), 1)
	d.Press(input.Enter)
	unseen.Succeeds()
}
