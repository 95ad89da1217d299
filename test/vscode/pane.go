package vscode

import (
	"fmt"

	"github.com/go-rod/rod/lib/proto"

	"thole/test/harness"
)

// Picture selects the page in a browser pane.
const Picture = "canvas#page"

// ClickInWebview clicks the middle of the visible element for a selector in a webview, once there is one.
func (w *Window) ClickInWebview(selector string) {
	w.t.Helper()
	w.moveInWebview(selector, nil)
	w.ClickHere()
}

// PointAt moves the mouse to a point of the page that a browser pane shows, in the page's CSS pixels.
func (w *Window) PointAt(x, y int) {
	w.t.Helper()
	w.moveInWebview(Picture, []int{x, y})
}

// ClickHere clicks wherever the mouse is.
func (w *Window) ClickHere() {
	w.t.Helper()
	harness.Must(w.t, w.page.Mouse.Click(proto.InputMouseButtonLeft, 1))
}

// DoubleClickHere clicks twice wherever the mouse is.
func (w *Window) DoubleClickHere() {
	w.t.Helper()
	w.ClickHere()
	harness.Must(w.t, w.page.Mouse.Click(proto.InputMouseButtonLeft, 2))
}

// DragTo holds the button down, from wherever the mouse is to a point of the page that a browser pane shows.
func (w *Window) DragTo(x, y int) {
	w.t.Helper()
	harness.Must(w.t, w.page.Mouse.Down(proto.InputMouseButtonLeft, 1))
	w.PointAt(x, y)
	harness.Must(w.t, w.page.Mouse.Up(proto.InputMouseButtonLeft, 1))
}

// AwaitClipboard waits until the clipboard holds exactly this text.
func (w *Window) AwaitClipboard(text string) {
	w.t.Helper()
	w.await(fmt.Sprintf("%q on the clipboard", text), func() bool { return w.Clipboard() == text })
}

// Clipboard returns the text on the clipboard.
func (w *Window) Clipboard() string {
	w.t.Helper()
	return w.eval(`() => navigator.clipboard.readText()`).Value.Str()
}

// Scroll turns the mouse's wheel.
func (w *Window) Scroll(dy float64) {
	w.t.Helper()
	harness.Must(w.t, w.page.Mouse.Scroll(0, dy, 1))
}

func (w *Window) moveInWebview(selector string, onCanvas []int) {
	w.t.Helper()
	var at proto.Point
	w.await(selector+" in a webview", func() bool {
		point := w.eval(`(selector, at) => { `+find+`
			const [element] = find(selector);
			if (!element) return null;
			let {x, y, width, height} = element.getBoundingClientRect();
			x += width * (at ? at[0] / element.width : 0.5);
			y += height * (at ? at[1] / element.height : 0.5);
			for (let frame = element; frame = frame.ownerDocument.defaultView.frameElement;) {
				const box = frame.getBoundingClientRect();
				x += box.x;
				y += box.y;
			}
			return document.elementFromPoint(x, y)?.matches("iframe") ? {x, y} : null;
		}`, selector, onCanvas)
		at = proto.Point{X: point.Value.Get("x").Num(), Y: point.Value.Get("y").Num()}
		return !point.Value.Nil()
	})
	harness.Must(w.t, w.page.Mouse.MoveTo(at))
}

// StealKeyboardLate makes a webview take the keyboard 50 ms after its frame got it, whatever has it by then, as
// VS Code sometimes does. The selector names an element in that webview. settle waits until that has happened.
func (w *Window) StealKeyboardLate(selector string) (settle func()) {
	w.t.Helper()
	w.eval(`selector => { `+find+`
		const content = find(selector)[0].ownerDocument.defaultView;
		content.frameElement.ownerDocument.defaultView.addEventListener("focus", () => window.handBack = new Promise(done => setTimeout(() => done(content.focus()), 50)));
	}`, selector)
	return func() { w.eval(`() => window.handBack`) }
}

// AwaitShade waits until the page that a browser pane shows is dark, or light, at a point. It looks at
// each of the window's animation frames, so a benchmark may time it.
func (w *Window) AwaitShade(x, y int, dark bool) {
	w.t.Helper()
	w.await(fmt.Sprintf("the page's point %d, %d to have dark = %v", x, y, dark), func() bool {
		return w.eval(`async (selector, x, y, dark) => { `+find+`
			const [canvas] = find(selector);
			for (const end = Date.now() + 1000; canvas && Date.now() < end; await new Promise(requestAnimationFrame)) {
				const [red] = canvas.getContext("2d", {alpha: false}).getImageData(x, y, 1, 1).data;
				if (red < 128 === dark) return true;
			}
			return false;
		}`, Picture, x, y, dark).Value.Bool()
	})
}
