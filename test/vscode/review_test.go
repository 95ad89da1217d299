package vscode_test

import (
	"fmt"

	"github.com/go-rod/rod/lib/input"

	"thole/internal/api"
	"thole/test/harness"
	"thole/test/vscode"
)

const oldSide, newSide = ".editor.original .view-line", ".editor.modified .view-line"

// decide puts the cursor on some words of a diff's new side, and presses Ctrl+K and then the keys.
func (d driver) decide(words string, keys ...input.Key) {
	d.t.Helper()
	d.Click(newSide, words)
	d.Press(input.ControlLeft, input.KeyK)
	d.Press(keys...)
}

func keepAndUndo(d driver) {
	tree := d.app.In(d.app.Thole("session", "new", "decided"))
	tree.Write("notes.txt", "FIRST\nsecond line\nTHIRD\n")
	d.ShowDashboard()
	d.Await(vscode.Row("decided"), "1 to review")
	d.Act(vscode.Row("decided"), "Review changes", newSide, "FIRST")
	d.Palette("Thole: Choose changes to review…")
	d.Choose("Not reviewed")
	d.Await(".pane-header", "not reviewed")
	d.decide("FIRST", input.KeyY)
	d.Await(oldSide, "FIRST")
	d.decide("THIRD", input.KeyN)
	d.Await(newSide, "third line")
	equal(d.t, "the file", tree.Read("notes.txt"), "FIRST\nsecond line\nthird line\n")
	d.Click(vscode.Notification+" .monaco-button", "Redo")
	d.Await(newSide, "THIRD")
	d.Await(vscode.Row("notes.txt"), "")
	d.Palette("Thole: Keep all changes")
	d.Await(oldSide, "THIRD")
	d.AwaitGone(vscode.Row("decided"), "to review")
	d.closeEditors()
	d.app.Thole("session", "close", "decided", "--force")
	d.app.Thole("session", "empty-trash", "decided")
}

func decideAmongAllChanges(d driver) {
	tree := d.app.In(d.app.Thole("session", "new", "together"))
	tree.Write("notes.txt", "FIRST\nsecond line\nTHIRD\n")
	tree.Write("dos.txt", "\ufeffONE\r\n"+tree.Read("dos.txt")[len("\ufeffone\r\n"):])
	d.ShowDashboard()
	d.Act(vscode.Row("together"), "Review changes", newSide, "ONE")
	d.Click(`.editor-actions [aria-label^="Undo hunk"]`, "")
	harness.Until(d.t, "dos.txt to be as it was", func() bool { return tree.Read("dos.txt") == d.app.Read("dos.txt") })
	d.closeEditors()
	d.Palette("Thole: Open all changes")
	d.Await(".multiDiffEditor", "FIRST")
	d.decide("FIRST", input.KeyY)
	harness.Until(d.t, "the first hunk to be kept", func() bool {
		return harness.MustCall(tree, api.ReviewText, api.ReviewTextParams{Scope: api.Unreviewed, Path: "notes.txt"}).Text == "FIRST\nsecond line\nthird line\n"
	})

	// The first tab keeps its scope. In the second one the kept hunk is no change.
	d.Palette("Thole: Choose changes to review…")
	d.Choose("Not reviewed")
	d.Await(vscode.ActiveTab, "notes.txt (together, not reviewed)")
	d.Palette("Thole: Open all changes")
	d.Await(vscode.ActiveTab, "Changes in together, not reviewed")
	d.Click(vscode.Tab, "Changes in together (")
	d.Await(oldSide, "first line")
	d.decide("FIRST", input.KeyN)
	harness.Until(d.t, "the first hunk to be undone", func() bool { return tree.Read("notes.txt") == "first line\nsecond line\nTHIRD\n" })
	d.closeEditors()
	d.app.Thole("session", "close", "together", "--force")
	d.app.Thole("session", "empty-trash", "together")
}

func aDiffFollowsAMerge(d driver) {
	tree := d.app.In(d.app.Thole("session", "new", "merging"))
	tree.Write("notes.txt", "FIRST\nsecond line\nthird line\n")
	tree.Git("commit", "-qam", "Shout")
	d.ShowDashboard()
	d.Act(vscode.Row("merging"), "Review changes", newSide, "FIRST")
	d.Palette("View: Show Explorer") // The list of changes is no longer watched.
	d.AwaitGone(vscode.Row("merging"), "")
	before := d.app.Git("rev-parse", "HEAD")
	d.app.Write("notes.txt", "first line\nsecond line\nthird line\nfrom main\n")
	d.app.Git("commit", "-qm", "Add a line", "notes.txt")
	defer d.app.Git("reset", "-q", "--keep", before)
	tree.Git("merge", "-q", "--no-edit", d.app.Git("rev-parse", "HEAD"))
	d.Await(newSide, "from main")
	d.Await(oldSide, "from main")
	d.closeEditors()
	d.app.Thole("session", "close", "merging", "--force")
	d.app.Thole("session", "empty-trash", "merging")
}

// hookRunner stands in for Claude Code. It runs its hook on each line of input.
const hookRunner = `#!/bin/sh
while read -r payload; do echo "$payload" | thole hook claude working; echo "$payload ran"; done
`

func theAgentLearnsOfHandEdits(d driver) {
	tree := d.app.In(d.app.Thole("session", "new", "handmade"))
	agent := tree.Launch(tree.Command(d.app.Write(d.app.Root+"/hooks/claude", hookRunner)))
	hook := func(event, call string) {
		fmt.Fprintf(agent.Stdin, `{"session_id":"c1","hook_event_name":%q,"tool_name":"Write","tool_input":{"file_path":"notes.txt"},"tool_use_id":%q}`+"\n", event, call)
		agent.AwaitOutput(call + `"} ran`)
	}
	awaitClean := func(name string) {
		tree.Agent().AwaitFile(name+" to be clean", func(f api.File) bool { return !f.Unsaved })
	}
	typeIn := func(name string) {
		d.OpenFile(tree.Path(name))
		d.Type("typed ")
		tree.Agent().AwaitFile("the edit", func(f api.File) bool { return f.Path == name && f.Unsaved })
	}
	hook("UserPromptSubmit", "first")
	typeIn("diff.txt")
	d.Palette("File: Revert File")
	awaitClean("diff.txt")
	typeIn("notes.txt")
	hook("PreToolUse", "stopped")
	agent.AwaitOutput("the user has unsaved changes in")
	d.Await(vscode.Notification, `was stopped from editing "notes.txt"`)
	d.Press(input.ControlLeft, input.KeyS)
	awaitClean("notes.txt")
	hook("UserPromptSubmit", "after an interrupt")
	agent.AwaitOutput(`The user changed \"notes.txt\" by hand`)
	harness.Must(d.t, agent.Stdin.Close())
	d.closeEditors()
	d.app.Thole("session", "close", "handmade", "--force")
	d.app.Thole("session", "empty-trash", "handmade")
}
