package vscode

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/proto"

	"thole/test/harness"
)

// Selectors of the workbench's parts.
const (
	StatusBar    = ".statusbar"
	Notification = ".notification-toast"
	ExplorerRow  = ".explorer-folders-view .monaco-list-row"
	// Picker is the palette or any other quick pick, and Choice its highlighted row.
	Picker = ".quick-input-widget"
	Choice = ".quick-input-list .monaco-list-row.focused"
	// Tab is any editor's tab, and ActiveTab that of the group that the user is in.
	Tab       = ".tabs-container .tab"
	ActiveTab = ".editor-group-container.active .tab.active"
	// Code is the text in any editor, and FocusedCode in the one that has the keyboard.
	Code        = ".editor-instance .view-lines"
	FocusedCode = ".monaco-editor.focused .view-lines"
	// Terminal is the text of any terminal in view, and FocusedTerminal of the one that has the keyboard.
	Terminal        = ".terminal-wrapper.active .xterm-rows"
	FocusedTerminal = ".xterm.focus .xterm-rows"
)

// find is JavaScript that defines two functions. One lists the visible elements for a selector, also those in webviews.
const find = `function find(selector, root = document) {
	const frames = [...root.querySelectorAll("iframe")].map(frame => frame.contentDocument).filter(Boolean);
	const bars = [...root.querySelectorAll("thole-bar")].map(bar => bar.shadowRoot);
	return [...root.querySelectorAll(selector)].filter(element => element.checkVisibility({visibilityProperty: true}))
		.concat(...[...frames, ...bars].map(inner => find(selector, inner)));
}
const textOf = element => element.innerText.replaceAll("\u00a0", " ");`

// A Window is one VS Code window, of 1280 by 800 pixels. A failure of any method is fatal.
type Window struct {
	t    harness.T
	page *rod.Page
}

// Open shows a folder or a .code-workspace file in a new window. It closes at t's cleanup.
// The extension may not have connected yet.
func (s *Server) Open(t harness.T, path string) *Window {
	t.Helper()
	kind := "folder"
	if filepath.Ext(path) == ".code-workspace" {
		kind = "workspace"
	}
	page, err := s.browser.Page(proto.TargetCreateTarget{NewWindow: true})
	harness.Must(t, err)
	w := &Window{t, page}
	t.Cleanup(func() {
		// Unlike closing the page, this does not let VS Code ask whether the user means it.
		_, err := proto.TargetCloseTarget{TargetID: page.TargetID}.Call(s.browser)
		harness.Must(t, err)
	})
	w.Scale(1)
	// A headless browser has no desktop to give a window the focus.
	harness.Must(t, proto.EmulationSetFocusEmulationEnabled{Enabled: true}.Call(page))
	harness.Must(t, page.Navigate(s.url+"?"+kind+"="+url.PathEscape(path)))
	if kind == "workspace" {
		w.Await(StatusBar, "")
		// Now and then VS Code opens a new workspace without its folders. It finds them when the file changes.
		w.await("the workspace's folders", func() bool {
			if w.Shows(SideBar, "NO FOLDER OPENED") {
				harness.Must(t, os.Chtimes(path, time.Time{}, time.Now()))
			}
			return w.Shows(ExplorerRow, "")
		})
	}
	w.awaitLoaded()
	return w
}

// For returns the same window, reporting to another test.
func (w *Window) For(t harness.T) *Window { return &Window{t, w.page} }

// Scale sets the device pixel ratio, which enlarges screenshots.
func (w *Window) Scale(factor float64) {
	w.t.Helper()
	harness.Must(w.t, w.page.SetViewport(&proto.EmulationSetDeviceMetricsOverride{Width: 1280, Height: 800, DeviceScaleFactor: factor}))
}

// Reload runs Reload Window and waits for the workbench.
func (w *Window) Reload() {
	w.t.Helper()
	// VS Code saves its terminals' layout on a timer of 500 ms, and a page's timers fire in order.
	w.eval(`() => new Promise(resolve => setTimeout(resolve, 600))`)
	w.eval(`() => { window.old = true }`)
	w.Palette("Developer: Reload Window")
	harness.Until(w.t, "the window to reload", func() bool {
		old, err := w.page.Eval(`() => window.old`)
		return err == nil && old.Value.Nil()
	})
	w.awaitLoaded()
}

// awaitLoaded waits for each stage by itself, since on a busy machine each can take many seconds.
func (w *Window) awaitLoaded() {
	w.t.Helper()
	w.Await(StatusBar, "")
	w.Await(SideBar+" .monaco-list-row", "")
	w.Await(`[id="status.forwardedPorts"]`, "")
}

// StoreWorkspaceState writes what the extension finds in its workspace state after the next [Window.Reload].
func (w *Window) StoreWorkspaceState(state any) {
	w.t.Helper()
	w.eval(`async state => {
		const done = request => new Promise((resolve, reject) => Object.assign(request, {onsuccess: () => resolve(request.result), onerror: reject}));
		for (const {name} of await indexedDB.databases()) {
			if (!name.startsWith("vscode-web-state-db-") || name.includes("global")) continue;
			const database = await done(indexedDB.open(name));
			await done(database.transaction("ItemTable", "readwrite").objectStore("ItemTable").put(JSON.stringify(state), "thole.thole"));
			database.close();
		}
	}`, state)
}

// Press presses keys together, such as Control and P.
func (w *Window) Press(chord ...input.Key) {
	w.t.Helper()
	last := len(chord) - 1
	harness.Must(w.t, w.page.KeyActions().Press(chord[:last]...).Type(chord[last]).Do())
}

// TapEnter answers an input box with Enter, and releases the key at the worst moment: just after the box has
// taken the answer. The release goes to whatever has the keyboard then.
func (w *Window) TapEnter() {
	w.t.Helper()
	w.eval(`() => {
		const box = document.activeElement, question = box.placeholder;
		window.released = new Promise(resolve => {
			box.addEventListener("blur", () => setTimeout(resolve));
			// The next picker may take over the box so soon that it is never seen disabled.
			new MutationObserver(() => (box.readOnly || box.placeholder !== question) && resolve()).observe(box, {attributes: true});
		}).then(() => document.activeElement.dispatchEvent(new KeyboardEvent("keyup", {key: "Enter", code: "Enter", keyCode: 13, bubbles: true})));
	}`)
	w.Down(input.Enter)
	w.eval(`() => window.released`)
	w.Up(input.Enter)
}

// Down presses a key and holds it.
func (w *Window) Down(key input.Key) {
	w.t.Helper()
	harness.Must(w.t, w.page.Keyboard.Press(key))
}

// Up lets go of a key.
func (w *Window) Up(key input.Key) {
	w.t.Helper()
	harness.Must(w.t, w.page.Keyboard.Release(key))
}

// Type enters text at once, as an input method does.
func (w *Window) Type(text string) {
	w.t.Helper()
	if w.Shows(FocusedTerminal, "") {
		// A terminal ignores such text while it thinks that a key is down. It thinks so after F1 has opened the palette.
		w.Press(input.ShiftLeft)
	}
	harness.Must(w.t, w.page.InsertText(text))
}

// Click clicks the last visible element for a selector that holds text, once there is one. It does not
// reach into webviews.
func (w *Window) Click(selector, text string) {
	w.t.Helper()
	w.Hover(selector, text)
	w.ClickHere()
}

// Hover moves the mouse to where [Window.Click] would click.
func (w *Window) Hover(selector, text string) {
	w.t.Helper()
	w.await(fmt.Sprintf("%q in %s to take a click", text, selector), func() bool { return w.tryHover(selector, text) })
}

// tryHover is like [Window.Hover], but reports false if there is no such element now.
func (w *Window) tryHover(selector, text string) bool {
	w.t.Helper()
	point := w.eval(`(selector, text) => { `+find+`
		const element = find(selector).findLast(element => textOf(element).includes(text));
		if (!element) return null;
		const box = element.getBoundingClientRect(), x = box.x + box.width / 2, y = box.y + box.height / 2;
		return element.contains(document.elementFromPoint(x, y)) ? {x, y} : null;
	}`, selector, text).Value
	if point.Nil() {
		return false
	}
	harness.Must(w.t, w.page.Mouse.MoveTo(proto.Point{X: point.Get("x").Num(), Y: point.Get("y").Num()}))
	return true
}

// Texts returns the text of each visible element for a selector, in the workbench and its webviews.
func (w *Window) Texts(selector string) (texts []string) {
	w.t.Helper()
	for _, text := range w.eval(`selector => { `+find+` return find(selector).map(textOf) }`, selector).Value.Arr() {
		texts = append(texts, text.Str())
	}
	return texts
}

// Shows reports whether a visible element for a selector holds text.
func (w *Window) Shows(selector, text string) bool {
	w.t.Helper()
	return slices.ContainsFunc(w.Texts(selector), func(s string) bool { return strings.Contains(s, text) })
}

// Await waits until the window [Window.Shows] text.
func (w *Window) Await(selector, text string) {
	w.t.Helper()
	w.await(fmt.Sprintf("%q in %s", text, selector), func() bool { return w.Shows(selector, text) })
}

// AwaitGone waits until no visible element for a selector holds text.
func (w *Window) AwaitGone(selector, text string) {
	w.t.Helper()
	w.await(fmt.Sprintf("%q to go from %s", text, selector), func() bool { return !w.Shows(selector, text) })
}

// Screenshot saves a picture of the window as a PNG file.
func (w *Window) Screenshot(path string) {
	w.t.Helper()
	picture, err := w.page.Screenshot(false, nil)
	harness.Must(w.t, err)
	harness.Must(w.t, os.WriteFile(path, picture, 0o600))
}

func (w *Window) await(what string, holds func() bool) {
	w.t.Helper()
	harness.Await(w.t, what, func() error {
		if holds() {
			return nil
		}
		return windowText{w}
	})
}

// windowText is an error that describes the window. It reads the window only when the error is printed.
type windowText struct{ *Window }

func (w windowText) Error() string {
	focus := w.eval(`() => document.activeElement.cloneNode().outerHTML`).Value.Str()
	return fmt.Sprintf("the keyboard is in %s, and the window shows %q", focus, w.Texts("body"))
}

func (w *Window) eval(function string, args ...any) *proto.RuntimeRemoteObject {
	w.t.Helper()
	result, err := w.page.Eval(function, args...)
	harness.Must(w.t, err)
	return result
}
