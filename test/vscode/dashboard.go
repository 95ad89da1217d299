package vscode

import (
	"fmt"

	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"thole/test/harness"
)

// Selectors of what the dashboard's commands show.
const (
	SideBar = ".part.sidebar"
	// Announcement has the last notification's text, even if VS Code hides that notification because there are too many.
	Announcement = ".monaco-alert"
	Dialog       = ".monaco-dialog-box"
)

// LostRow is what the extension says when VS Code has not told it which row was clicked.
const LostRow = "The list changed as you clicked"

// Row selects the rows of the dashboard's views that have a label.
func Row(label string) string {
	return fmt.Sprintf("%s .monaco-list-row[aria-label^=%q]", SideBar, label+",")
}

// ShowDashboard puts Thole's views in the side bar.
func (w *Window) ShowDashboard() {
	w.t.Helper()
	// Wait for the extension's commands first: an open palette does not list commands that are added later.
	w.Await(`.activitybar [aria-label^="Thole"]`, "")
	w.Palette("Thole: Focus on Sessions View")
	w.Await(SideBar, "SESSIONS")
}

// Act clicks one of the buttons that a [Row] shows under the mouse, by the start of its title, and waits
// until the window shows text in an element for the selector.
//
// VS Code does not say which row was clicked while it redraws the row's parent, and nothing shows that a redraw is about
// to begin. The extension then refuses the click and asks for another, which is the only case in which this clicks again.
func (w *Window) Act(row, button, selector, text string) {
	w.t.Helper()
	for range 5 {
		w.AwaitGone(Picker, "")
		shown := fmt.Sprintf("%s:hover .action-label[aria-label^=%q]", row, button)
		// The mouse follows the row, which moves when a row above it comes or goes.
		w.await(shown, func() bool { return w.tryHover(row, "") && w.tryHover(shown, "") && w.Shows(shown+":hover", "") })
		w.ClickHere()
		var done bool
		w.await(fmt.Sprintf("%q in %s", text, selector), func() bool {
			done = w.Shows(selector, text)
			return done || w.Shows(Notification, LostRow)
		})
		if done {
			return
		}
		w.t.Logf("%s was being redrawn at the click on %s", row, button)
		w.Dismiss(LostRow)
	}
	w.t.Fatalf("%s never acted on %s", button, row)
}

// Dismiss closes the notification that holds text.
func (w *Window) Dismiss(text string) {
	w.t.Helper()
	w.Hover(Notification, text)
	w.Click(Notification+":hover .codicon-notifications-clear", "")
	w.AwaitGone(Notification, text)
}

// OpenMenu opens the context menu of a [Row], with an entry ready for Enter.
func (w *Window) OpenMenu(row, entry string) {
	w.t.Helper()
	w.Hover(row+" .label-name", "")
	harness.Must(w.t, w.page.Mouse.Click(proto.InputMouseButtonRight, 1))
	w.Hover(".monaco-menu .action-label", entry)
	w.Await(".monaco-menu .action-item.focused", entry)
}

// NoticeLate makes VS Code notice a second late that a tree has lost the keyboard. That lasts from the next
// press of Enter until undo is called.
func (w *Window) NoticeLate() (undo func()) {
	w.t.Helper()
	w.eval(`() => {
		const prompt = window.promptTimeout = window.setTimeout;
		let entered = false;
		window.addEventListener("keydown", ({key}) => entered ||= key === "Enter", true);
		const leavesTree = () => entered && ["blur", "focusout"].includes(window.event?.type) && window.event.target.closest?.(".customview-tree");
		window.setTimeout = (run, ms, ...rest) => prompt(run, ms === 0 && leavesTree() ? 1000 : ms, ...rest);
	}`)
	return func() { w.eval(`() => { window.setTimeout = window.promptTimeout }`) }
}

// ExpandStep expands a step of the walkthrough that is opening. The page slides in and expands its first step by
// itself, so this waits for that, and clicks the element and not a point on the screen.
func (w *Window) ExpandStep(title string) {
	w.t.Helper()
	const step = ".getting-started-step"
	w.Await(step+".expanded:focus", "")
	w.eval(`(selector, title) => { `+find+` find(selector).find(step => textOf(step).includes(title)).click() }`, step, title)
	w.Await(step+".expanded", title)
}

// Reply waits for the input box with a question, and answers it.
func (w *Window) Reply(question, answer string) {
	w.t.Helper()
	w.Await(Picker, question)
	w.fill(answer)
	w.Press(input.Enter)
}

// Confirm clicks a button of the modal dialog.
func (w *Window) Confirm(button string) {
	w.t.Helper()
	w.Click(Dialog+" .monaco-button", button)
	w.AwaitGone(Dialog, "")
}

// Comment leaves a review comment on the line that holds some words, in one side of a diff.
func (w *Window) Comment(side, words, text string) {
	w.t.Helper()
	w.Await(side+" .comment-range-glyph", "")
	w.Hover(side+" .view-line", words)
	w.Click(side+" .comment-range-glyph.line-hover", "")
	w.Await(".review-widget .monaco-editor.focused", "")
	w.Type(text)
	w.Click(".review-widget .monaco-button:not(.disabled)", "Add comment")
	w.Await(".review-widget .comment-body", text)
}

// Theme changes to the default dark or light theme, as the desktop's setting would.
func (w *Window) Theme(dark bool) {
	w.t.Helper()
	scheme, class := "light", ".monaco-workbench.vs"
	if dark {
		scheme, class = "dark", ".monaco-workbench.vs-dark"
	}
	features := []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	harness.Must(w.t, proto.EmulationSetEmulatedMedia{Features: features}.Call(w.page))
	w.Await(class, "")
}
