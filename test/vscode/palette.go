package vscode

import (
	"fmt"
	"path/filepath"
	"time"

	"github.com/go-rod/rod/lib/input"
)

// lostKey is how long after F1 the palette must have opened. A window that has just loaded can miss that key.
const lostKey = 10 * time.Second

// Palette runs a command by its whole title, such as "Thole: Approve permission".
func (w *Window) Palette(title string) {
	w.t.Helper()
	w.search(">"+title, title, w.enter)
}

// Highlight opens the palette with a command ready for Enter.
func (w *Window) Highlight(title string) {
	w.t.Helper()
	w.search(">"+title, title, func(string) bool { return true })
}

// Choose picks the entry of the open quick pick that holds label.
func (w *Window) Choose(label string) {
	w.t.Helper()
	w.Click(".quick-input-list .monaco-list-row", label)
}

// OpenFile goes to a file by its path in the workspace.
func (w *Window) OpenFile(path string) {
	w.t.Helper()
	w.search(path, filepath.Base(path), w.enter)
	w.Await(ActiveTab, filepath.Base(path))
	w.Await(FocusedCode, "")
}

// GoTo moves the cursor. Lines and columns count from 1, columns in UTF-16 units.
func (w *Window) GoTo(line, column int) {
	w.t.Helper()
	w.search(fmt.Sprintf(":%d:%d", line, column), fmt.Sprint("line ", line), w.enter)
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

// search opens VS Code's own palette, puts a query in it, and calls take once a choice is highlighted.
//
// VS Code closes that palette when one of its own webviews or trees takes the keyboard late, and an extension can
// neither see nor prevent that. So it is opened up to three times. Thole's pickers are never opened again.
func (w *Window) search(query, choice string, take func(choice string) bool) {
	w.t.Helper()
	for range 3 {
		w.eval(`picker => {
			window.paletteOpened = false;
			window.addEventListener("focusin", window.noteOpening ??= ({target}) => window.paletteOpened ||= !!target.closest(picker), true);
		}`, Picker)
		w.Press(input.F1) // The only key for this that also works in a terminal.
		state, pressed := "", time.Now()
		w.await(fmt.Sprintf("%q in %s", choice, Choice), func() bool {
			// One script checks the focus and types, so that the query goes nowhere else.
			state = w.eval(`(selector, query) => {
				const box = document.querySelector(selector);
				if (!box) return window.paletteOpened ? "closed" : "opening";
				if (box.value !== query) {
					box.select();
					document.execCommand("insertText", false, query);
				}
				return "open";
			}`, Picker+" input:focus", query).Value.Str()
			lost := state == "opening" && time.Since(pressed) > lostKey
			return lost || state == "closed" || state == "open" && w.Shows(Choice, choice)
		})
		if state == "open" && take(choice) {
			return
		}
	}
	w.t.Fatalf("the palette lost the keyboard three times before %q was chosen: %v", choice, windowText{w})
}

// enter presses Enter, and reports whether the palette got the key with the choice highlighted. Otherwise the key
// is swallowed, so that it does nothing elsewhere in the workbench.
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

// fill replaces the text in the picker's box, once that has the keyboard.
func (w *Window) fill(text string) {
	w.t.Helper()
	w.Await(Picker+" input:focus", "")
	w.eval(`() => document.activeElement.select()`)
	w.Type(text)
}
