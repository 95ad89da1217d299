package vscode

import (
	"fmt"
	"path/filepath"

	"github.com/go-rod/rod/lib/input"
)

// Palette runs a command by its whole title, such as "Thole: Approve permission".
func (w *Window) Palette(title string) {
	w.t.Helper()
	w.Highlight(title)
	w.Press(input.Enter)
}

// Highlight opens the palette with a command ready for Enter.
func (w *Window) Highlight(title string) {
	w.t.Helper()
	w.search(">"+title, title)
}

// Choose picks the entry of the open quick pick that holds label.
func (w *Window) Choose(label string) {
	w.t.Helper()
	w.Click(".quick-input-list .monaco-list-row", label)
}

// OpenFile goes to a file by its path in the workspace.
func (w *Window) OpenFile(path string) {
	w.t.Helper()
	w.search(path, filepath.Base(path))
	w.Press(input.Enter)
	w.Await(ActiveTab, filepath.Base(path))
	w.Await(FocusedCode, "")
}

// GoTo moves the cursor. Lines and columns count from 1, columns in UTF-16 units.
func (w *Window) GoTo(line, column int) {
	w.t.Helper()
	w.search(fmt.Sprintf(":%d:%d", line, column), fmt.Sprint("line ", line))
	w.Press(input.Enter)
	w.Await(FocusedCode, "")
}

// OpenPane goes to a pane by its id.
func (w *Window) OpenPane(id string) {
	w.t.Helper()
	w.Palette("Thole: Open pane")
	w.Choose("pane " + id)
}

// AwaitInput waits until the open picker's box holds exactly this text.
func (w *Window) AwaitInput(text string) {
	w.t.Helper()
	w.await(fmt.Sprintf("%q in the picker's box", text), func() bool {
		return w.eval(`(selector, text) => { `+find+` return find(selector).some(box => box.value === text) }`, Picker+" input", text).Value.Bool()
	})
}

// search opens the palette, types a query in place of its ">", and waits until a choice is highlighted.
// It tries once: if something takes the keyboard and so closes the palette, the test fails.
func (w *Window) search(query, choice string) {
	w.t.Helper()
	w.Press(input.F1) // The only key for this that also works in a terminal.
	w.AwaitInput(">")
	w.fill(query)
	w.Await(Choice, choice)
}

// fill replaces the text in the picker's box, once that has the keyboard.
func (w *Window) fill(text string) {
	w.t.Helper()
	w.Await(Picker+" input:focus", "")
	w.eval(`() => document.activeElement.select()`)
	w.Type(text)
}
