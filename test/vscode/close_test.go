package vscode_test

import (
	"github.com/go-rod/rod/lib/input"

	"thole/internal/api"
	"thole/test/harness"
	"thole/test/vscode"
)

func closeOverUnsavedText(d driver) {
	tree := d.app.In(d.app.Thole("session", "new", "draft"))
	d.OpenFile(tree.Path("notes.txt"))
	d.Type("typed ")
	tree.Agent().AwaitFile("the edit", func(f api.File) bool { return f.Unsaved })

	d.Palette("Thole: Close session")
	d.Choose("draft")
	d.Await(vscode.Dialog, "1 unsaved buffer")
	tree.Write("later.txt", "written while the dialog was open")
	d.Click(vscode.Dialog+" .monaco-button", "Close anyway")
	d.Await(vscode.Dialog, "later.txt")
	d.Confirm("Close anyway")
	d.Await(vscode.Announcement, "Closed draft.")
	const typed = "typed first line\nsecond line\nthird line\n"
	equal(d.t, "the kept text", d.app.MustExec("sh", "-c", "cat ../thole/data/unsaved/*/buffers/notes.txt")+"\n", typed)

	d.Click(vscode.Code, "typed")
	d.Await(vscode.Tab+".dirty", "notes.txt")
	d.Press(input.ControlLeft, input.KeyS)
	// VS Code reads the file's time after writing it, so the restore must not move the file before the tab says that it is saved.
	d.AwaitGone(vscode.Tab+".dirty", "notes.txt")
	equal(d.t, "the saved text", tree.Read("notes.txt"), typed)
	harness.Contains(d.t, d.app.Run("session", "restore", "draft").Stderr, "notes.txt was saved after the close")
	equal(d.t, "the restored files", tree.Read("notes.txt")+tree.Read("later.txt"), typed+"written while the dialog was open")

	d.closeEditors()
	d.app.Thole("session", "close", "draft", "--force")
	d.app.Thole("session", "empty-trash", "draft")
}
