package vscode

import (
	"fmt"
	"path/filepath"

	"github.com/go-rod/rod/lib/input"
)

// Palette runs a command by its whole title, such as "Thole: Approve permission".
func (w *Window) Palette(title string) {
	w.t.Helper()
	w.quickOpen(">"+title, title, w.enter)
}

// Highlight opens the palette with a command ready for Enter.
func (w *Window) Highlight(title string) {
	w.t.Helper()
	w.quickOpen(">"+title, title, func(string) bool { return true })
}

// Choose picks the entry of the open quick pick that holds label.
func (w *Window) Choose(label string) {
	w.t.Helper()
	w.Click(".quick-input-list .monaco-list-row", label)
}

// OpenFile goes to a file by its path in the workspace.
func (w *Window) OpenFile(path string) {
	w.t.Helper()
	w.quickOpen(path, filepath.Base(path), w.enter)
	w.Await(ActiveTab, filepath.Base(path))
	w.Await(FocusedCode, "")
}

// GoTo moves the cursor. Lines and columns count from 1, columns in UTF-16 units.
func (w *Window) GoTo(line, column int) {
	w.t.Helper()
	w.quickOpen(fmt.Sprintf(":%d:%d", line, column), fmt.Sprint("line ", line), w.enter)
	w.Await(FocusedCode, "")
}

// quickOpen types a query until a choice is highlighted and taken. A terminal, a tree or a webview may take
// the keyboard late at any step, which closes the picker. It is then opened again.
func (w *Window) quickOpen(query, choice string, take func(choice string) bool) {
	w.t.Helper()
	open := false
	w.await(fmt.Sprintf("%q in %s", choice, Choice), func() bool {
		if !open {
			w.Press(input.F1) // The one way in that works from a terminal too.
		}
		// In one step, so that the query goes nowhere else.
		open = w.eval(`(selector, query) => {
			const box = document.querySelector(selector);
			if (box && box.value !== query) {
				box.select();
				document.execCommand("insertText", false, query);
			}
			return !!box;
		}`, Picker+" input:focus", query).Value.Bool()
		return open && w.Shows(Choice, choice) && take(choice)
	})
}

// enter presses Enter, and reports whether the picker got it with the choice highlighted. If not, nothing
// in the workbench gets it.
func (w *Window) enter(choice string) bool {
	w.t.Helper()
	w.eval(`(picker, selector, choice) => { `+find+`
		window.missed = true;
		window.addEventListener("keydown", window.guard = event => {
			window.missed = !event.target.closest(picker) || !find(selector).some(row => textOf(row).includes(choice));
			if (!window.missed) return;
			event.preventDefault();
			event.stopImmediatePropagation();
		}, true);
	}`, Picker, Choice, choice)
	w.Press(input.Enter)
	// The command may be reloading the window, which then has no guard, or no context for a script.
	missed, err := w.page.Eval(`() => { window.removeEventListener("keydown", window.guard, true); return window.missed }`)
	return err != nil || !missed.Value.Bool()
}
