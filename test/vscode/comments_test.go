package vscode_test

import (
	"fmt"
	"strings"

	"github.com/go-rod/rod/lib/input"

	"thole/internal/api"
	"thole/test/harness"
	"thole/test/vscode"
)

const commentBody = ".review-widget .comment-body"

// awaitComments waits until the daemon has exactly these comments for a session, each written as FILE:LINE TEXT.
func awaitComments(session *harness.Home, want ...string) {
	session.T.Helper()
	harness.Await(session.T, fmt.Sprintf("the comments %q", want), func() error {
		var got []string
		for _, c := range harness.MustCall(session, api.CommentList, api.Target{}) {
			side := map[bool]string{true: " (old side)"}[c.Base]
			got = append(got, fmt.Sprintf("%s:%d%s %s", strings.TrimPrefix(c.Path, session.Dir+"/"), c.StartLine, side, c.Text))
		}
		if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
			return fmt.Errorf("the session has %q", got)
		}
		return nil
	})
}

func commentsFollowTheirLines(d driver) {
	tree := d.app.In(d.app.Thole("session", "new", "commented"))
	harness.MustCall(tree, api.CommentPut, api.PutCommentsParams{Comments: []api.Comment{
		{Remark: api.Remark{Path: tree.Path("notes.txt"), StartLine: 2, EndLine: 2, Text: "From another editor."}},
	}})
	d.Await(vscode.StatusBar, "Send 1 comment")
	d.OpenFile(tree.Path("notes.txt"))
	d.Click(".comment-range-glyph.comment-thread", "")
	d.Await(commentBody, "From another editor.")

	typeAtTheTop := func(text string) {
		d.t.Helper()
		d.Click(".editor-instance .view-line", "first line")
		d.Press(input.ControlLeft, input.Home)
		d.Type(text)
		d.Await(vscode.Code, strings.TrimSpace(text))
	}
	typeAtTheTop("saved\n")
	d.Press(input.ControlLeft, input.KeyS)
	awaitComments(tree, "notes.txt:3 From another editor.")

	// With no agent the review goes to the clipboard, and the comments stay.
	typeAtTheTop("unsaved\n")
	d.Palette("Thole: Send review")
	d.Await(vscode.Announcement, "Copied to the clipboard")
	awaitComments(tree, "notes.txt:3 From another editor.") // The agent reads the saved file.
	d.Palette("File: Revert File")
	d.AwaitGone(vscode.Code, "unsaved")

	d.Hover(commentBody, "")
	d.Click(`.review-widget .action-label[aria-label^="Edit comment"]`, "")
	d.Await(".review-widget .monaco-editor.focused", "")
	d.Type(" Edited.")
	d.Click(".review-widget .monaco-button", "Save")
	awaitComments(tree, "notes.txt:3 From another editor. Edited.")

	d.Hover(commentBody, "")
	d.Click(`.review-widget .action-label[aria-label^="Delete comment"]`, "")
	d.AwaitGone(".review-widget", "")
	awaitComments(tree)
	d.closeEditors()
	d.app.Thole("session", "close", "commented", "--force")
	d.app.Thole("session", "empty-trash", "commented")
}

// Earlier releases kept comments in the window's workspace state.
func importOldComments(d driver) {
	stored := func(session *harness.Home, base bool, text string) harness.Args {
		return harness.Args{
			"session": fmt.Sprint(harness.MustCall(session, api.SessionOpen, api.Target{}).ID), "path": session.Path("notes.txt"), "base": base,
			"uri": "file://" + session.Path("notes.txt"), "start_line": 2, "end_line": 2, "text": text,
		}
	}
	closed := d.app.In(d.app.Thole("session", "new", "shelved"))
	d.StoreWorkspaceState(harness.Args{"comments": []harness.Args{
		stored(closed, false, "Waits."), stored(d.app, false, "New side é😀."), stored(d.app, true, "Old side."),
	}})
	d.app.Thole("session", "close", "shelved")
	d.Reload()
	awaitComments(d.app, "notes.txt:2 New side é😀.", "notes.txt:2 (old side) Old side.")
	d.Await(vscode.StatusBar, "Send 2 comments")
	d.Palette("Thole: Discard review")
	d.Confirm("Discard")
	awaitComments(d.app)

	// The import runs again for the restored session, and does not bring back the discarded comments.
	d.app.Thole("session", "restore", "shelved")
	awaitComments(closed, "notes.txt:2 Waits.")
	d.Await(vscode.StatusBar, "Send 1 comment")
	d.Palette("Thole: Discard review")
	d.Confirm("Discard")
	awaitComments(closed)
	awaitComments(d.app)
	d.app.Thole("session", "close", "shelved")
	d.app.Thole("session", "empty-trash", "shelved")
}
