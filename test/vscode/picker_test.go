package vscode_test

import (
	"github.com/go-rod/rod/lib/input"

	"thole/test/vscode"
)

// A command must not act on something else when VS Code cannot say which row it was for.
func menuOfARowThatHasGone(d driver) {
	d.app.Thole("session", "new", "brief")
	d.ShowDashboard()
	d.Await(vscode.SideBar+" .monaco-list:focus", "brief") // The tree would close the menu if it took the keyboard later.
	d.OpenMenu(vscode.Row("brief"), "Rename")
	d.app.Thole("session", "close", "--force", "brief")
	d.app.Thole("session", "empty-trash", "brief")
	d.AwaitGone(vscode.Row("brief"), "")
	d.Press(input.Enter)
	d.Dismiss(vscode.LostRow)
}

// The walkthrough takes the keyboard when Enter is released over one of its steps.
func newSessionFromTheWalkthrough(d driver) {
	const nameBox = vscode.Picker + " input[placeholder=fix-login]"
	begin := func() {
		d.t.Helper()
		d.Click(".gettingStartedContainer .monaco-button", "New session")
		d.Await(nameBox+":focus", "")
	}
	d.Palette("Thole: Get started")
	d.ExpandStep("Start a session")
	begin()
	d.Type("tapped")
	d.TapEnter()
	d.Await(vscode.Choice, "Claude Code")
	d.Await(vscode.Picker+" input:focus", "")

	// A picker and an input box both stay while the keyboard is elsewhere.
	leave := func() {
		d.t.Helper()
		d.Click(vscode.SideBar+" .title-label", "")
		d.AwaitGone(vscode.Picker+" input:focus", "")
	}
	leave()
	d.Choose("Claude Code")
	d.Choose(d.app.Dir + "-two")
	d.Await(vscode.Picker, "First prompt")
	d.Type("half a thought")
	leave()
	d.AwaitInput("half a thought")

	// The palette takes the picker's place and ends the command. The next try starts with what was typed.
	d.Highlight("Thole: Get started")
	d.Press(input.Escape)
	begin()
	d.AwaitInput("tapped")
	d.Press(input.Enter)
	d.Choose("Claude Code")
	d.Choose(d.app.Dir + "-two")
	d.AwaitInput("half a thought")
	d.Press(input.Enter)
	d.Await(vscode.FocusedTerminal, "half a thought")
	d.app.Thole("session", "close", "tapped", "--force")
	d.app.Thole("session", "empty-trash", "tapped")
}
