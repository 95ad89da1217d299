package vscode_test

import (
	"thole/internal/api"
	"thole/test/harness"
	"thole/test/vscode"
)

func baseTrustAndFailedSetup(d driver) {
	repo := d.app.Repo("../mend", nil)
	repo.Git("branch", "develop")
	repo.Write("thole.toml", "[worktree]\nsetup = 'echo no network; test -e fixed'\n")
	repo.Thole("session", "info")
	d.ShowDashboard()
	d.Await(vscode.Row("mend"), "")

	d.Palette("Thole: New session")
	d.Reply("Name of the new session", "mend")
	d.Choose("No agent")
	d.Choose(repo.Dir)
	d.Await(vscode.Picker, "already has a session")
	d.Reply("Name of the new session", "broken")
	d.Await(vscode.Choice, "the main checkout")
	d.Choose("develop")
	d.Await(vscode.Dialog, "echo no network")
	d.Confirm("Trust")
	d.Await(vscode.Row("broken"), "setup failed")
	d.Click(vscode.SideBar+" .monaco-list-row", "Show why the setup failed")
	d.Await(".view-lines", "network")

	repo.In(harness.MustCall(repo, api.SessionOpen, api.Target{Session: "broken"}).Dir).Write("fixed", "")
	d.Click(vscode.Notification+" .monaco-button", "Run setup again")
	d.AwaitGone(vscode.Row("broken"), "setup failed")
	repo.Thole("session", "close", "broken", "--force")
	repo.Thole("session", "close", "mend")
	repo.Thole("session", "empty-trash", "broken")
	repo.Thole("session", "empty-trash", "mend")
}
