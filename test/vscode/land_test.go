package vscode_test

import "thole/test/vscode"

func landTwoSessions(d driver) {
	// The sessions land in a project of their own, so that the other scenarios' files stay as they are.
	project := d.app.Repo(d.app.Root+"/landing", map[string]string{"count.txt": "one\n"})
	first, second := project.In(project.Thole("session", "new", "spanish")), project.In(project.Thole("session", "new", "german"))
	d.ShowDashboard()
	first.Write("count.txt", "uno\n")
	second.Write("count.txt", "eins\n")
	d.Await(vscode.Row("spanish"), "conflict")
	d.Await(vscode.Row("german"), "conflict")
	land := func(name string) {
		d.Palette("Thole: Land session")
		d.Choose(name)
		d.Await(vscode.Dialog, "Land "+name+" in main?")
		d.Click(vscode.Dialog+" .monaco-button:not(.secondary)", "Land")
	}

	land("spanish")
	d.Reply("Message for the uncommitted work", "Count in Spanish")
	d.Await(vscode.Announcement, "Landed spanish")
	equal(d.t, "the landed file", project.Read("count.txt"), "uno\n")

	second.Git("commit", "--quiet", "--all", "-m", "Count in German")
	land("german")
	d.Await(vscode.Dialog, "german conflicts with main")
	d.Confirm("Open the conflict")
	d.Await(vscode.Code, "<<<<<<<")
	d.Await(vscode.Announcement, "sync the session again")
	second.Write("count.txt", "uno eins\n")
	d.Palette("Thole: Sync session")
	d.Choose("german")
	d.Await(vscode.Announcement, "The conflict is resolved")
	land("german")
	d.Await(vscode.Announcement, "Landed german")
	equal(d.t, "the resolved file", project.Read("count.txt"), "uno eins\n")

	d.closeEditors()
	project.Thole("session", "close", "--force")
	project.Thole("session", "empty-trash")
}
