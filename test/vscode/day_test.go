package vscode_test

import (
	"fmt"
	"os"

	"github.com/go-rod/rod/lib/input"

	"thole/internal/api"
	"thole/test/harness"
	"thole/test/vscode"
)

const projectFile = `[servers.web]
command = "node server.cjs"

[tasks.check]
command = "echo 'login.ts:4:5: error: a string is no number'; exit 3"

[tasks.tidy]
command = "echo tidied"
`

const webServer = `require("http").createServer((request, response) => {
  console.log("served", request.url);
  response.end("<title>Shop front</title><h1>Welcome</h1>");
}).listen(process.env.PORT, "127.0.0.1", () => console.log("web is up"));
`

const attentionItem = `[id="thole.thole.attention"]`

// dashboard shows Thole's views until the scenario ends.
func (d driver) dashboard() {
	d.t.Helper()
	d.ShowDashboard()
	d.t.Cleanup(func() {
		d.Press(input.Escape)
		d.Palette("Explorer: Focus on Folders View")
	})
}

// project selects the row of the project, whose main session may have the same name.
var project = vscode.Row("app") + `[aria-level="1"]`

// A day is the scenario of one session's life. Its steps build on each other.
type day struct {
	driver
	tree *harness.Home
	pane string
}

func daysWork(at driver) {
	at.dashboard()
	d := &day{driver: at}
	d.start()
	d.approveAndTrust()
	d.serve()
	d.getCalled()
	d.readFailedRun()
	d.review()
	d.closeAndRestore()
}

func (d *day) agentDoes(command string) { d.app.Thole("send", d.pane, "do "+command) }

func (d *day) start() {
	d.Palette("Thole: New session")
	d.Reply("Name of the new session", "fix")
	d.Choose("Claude Code")
	d.Await(vscode.Choice, d.app.Dir)
	d.Press(input.Enter)
	d.Reply("First prompt", "mend the login")
	d.pane = fmt.Sprint(d.agentPane().ID)
	d.Await(vscode.FocusedTerminal, "mend the login")
	d.tree = d.app.In(harness.MustCall(d.app, api.SessionOpen, api.Target{Session: "fix"}).Dir)

	d.Palette("Thole: Rename session")
	d.Await(vscode.Choice, "fix")
	d.Press(input.Enter)
	d.Reply("New name of fix", "fix: it")
	d.Await(vscode.Picker, "use no colon")
	d.AwaitInput("fix: it")
	d.Press(input.Escape)
}

func (d *day) approveAndTrust() {
	d.agentDoes("thole session rename fix-login")
	d.approve()
	d.Await(vscode.Row("fix-login"), "fix")

	d.Await(project, "untrusted")
	d.Act(project, "Trust project", vscode.Dialog, "Trust app?")
	d.Confirm("Trust")
	d.AwaitGone(project, "untrusted")

	d.Palette("Thole: Show and revoke consent")
	d.Await(vscode.Choice, "app")
	d.Press(input.Enter)
	d.Choose("controlin fix")
	d.Await(vscode.Notification, "must ask again to "+api.ScopeControl.Allows())
	equal(d.t, "the consents", len(harness.MustCall(d.tree, api.ConsentList, api.Target{})), 0)
	d.Palette("Notifications: Clear All Notifications")
}

func (d *day) serve() {
	d.Act(vscode.Row("web"), "Start server", vscode.Row("fix-login"), " :")
	server := harness.MustCall(d.tree, api.ServerList, api.Target{}).Servers[0]
	d.Await(vscode.Row("web"), fmt.Sprint(":", server.Ports[0]))
	d.Click(vscode.Row("web")+" .label-name", "")
	d.Await(vscode.Code, "web is up")
	d.Act(vscode.Row("web"), "Open browser", vscode.ActiveTab, "Shop front")
	d.Await(vscode.Code, "served /")
	d.picture("server")
	d.Act(vscode.Row("web"), "Stop server", vscode.Row("web")+".selected", "stopped")
	d.AwaitGone(vscode.Row("fix-login"), " :")
	d.closeEditors()
}

func (d *day) getCalled() {
	d.OpenFile("notes.txt")
	d.agentDoes("thole notify --event working")
	d.Await(attentionItem, "1 working")
	shot := d.app.Write("../shot.png", pngOf(d.t))
	d.agentDoes("cp " + shot + " shot.png; thole share shot.png --note 'the new form'; thole notify --event done")
	d.Await("body.ready img", "")
	d.Await(attentionItem, "1 needs you")
	d.Await(vscode.Row("claude"), "done")
	d.picture("called")
	d.Palette("Thole: Go to next pane that needs me")
	equal(d.t, "the pane that has the keyboard", fmt.Sprint(d.agentPane().ID), d.pane)
	d.AwaitGone(attentionItem, "needs you")

	d.closeEditors()
	d.Click(vscode.Row("shot.png"), "the new form")
	d.Await("body.ready img", "")
	harness.Must(d.t, os.Remove(d.tree.Path("shot.png")))
	d.closeEditors()
}

func (d *day) readFailedRun() {
	d.Palette("Thole: Run task")
	d.Choose("fix-login")
	d.Choose("tidy")
	d.Await(vscode.StatusBar+", "+vscode.Notification, "tidy passed.")
	d.Await(vscode.Row("You"), "1 run")
	d.Palette("Notifications: Clear All Notifications")

	d.agentDoes("thole task run check; echo ended with $?")
	d.awaitText(d.pane, "ended with 3")
	d.Await(vscode.Row("Claude Code"), "fix-login")
	d.Click(vscode.Row("check"), "failed with 3")
	d.Await(vscode.Code, "a string is no number")
	d.Palette("View: Focus Problems")
	d.Await(".markers-panel .monaco-list-row", "a string is no number")
	harness.Lacks(d.t, d.agent.Call("editor_diagnostics", nil)+d.agent.Call("session_info", nil), `"message":"a string is no number`)
	d.picture("run")
	d.Act(vscode.Row("check"), "Diagnose", vscode.FocusedTerminal, "heard")
	d.awaitText(d.pane, "heard .*a string is no number")
	d.Palette("Thole: Clear run's problems")
	d.closeEditors()
}

func (d *day) review() {
	d.agentDoes(`sed -i 's/old words/new words/' diff.txt; rm notes.txt; echo added >added.txt; thole notify --event working; thole notify --event idle`)
	d.Await(vscode.Row("fix-login"), "+2 −4")
	d.Act(vscode.Row("fix-login"), "Review changes", ".editor.modified .view-line", "added")
	d.Click(vscode.Row("diff.txt"), "+1 −1")
	d.Comment(".editor.modified", "new words", "Say which words.")
	d.Await(vscode.Row("Say which words."), "line 2")
	d.picture("review")

	d.Click(vscode.Row("notes.txt"), "")
	d.Comment(".editor.original", "second line", "Keep this line.")
	d.Click(".statusbar-item", "Send 2 comments")
	d.awaitText(d.pane, `(?s)heard 1\. diff\.txt:2\nheard > new words\nheard Say which words.*heard 2\. notes\.txt:2 \(before your changes\)\nheard > second line\nheard Keep this line`)
	d.Await(vscode.FocusedTerminal, "Keep this line")
	d.AwaitGone(vscode.StatusBar, "comments")
	d.AwaitGone(".review-widget", "")

	d.Palette("Thole: Open all changes")
	d.Await(".multiDiffEditor", "new words")
	d.picture("all-changes")
	d.closeEditors()
}

func (d *day) closeAndRestore() {
	d.Palette("Thole: Close session")
	d.Choose("fix-login")
	d.Await(vscode.Dialog, "3 uncommitted")
	d.picture("close")
	d.Confirm("Close anyway")
	d.Click(vscode.Row("Closed"), "1 session")
	if _, err := os.Stat(d.tree.Dir); err == nil {
		d.t.Errorf("%s is still there", d.tree.Dir)
	}
	d.Act(vscode.Row("fix-login"), "Restore", vscode.Row("fix-login"), "+2 −4")
	equal(d.t, "the restored work", d.tree.Read("added.txt"), "added\n")
}
