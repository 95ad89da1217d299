package harness

import (
	"fmt"

	"go.lsp.dev/uri"

	"thole/internal/api"
	"thole/internal/frame"
)

// A Window is a scripted editor on a real `thole lsp`. Its methods return once the daemon has handled
// the message.
type Window struct {
	*Peer
	home *Home
	// Screen is the thole/screen report that [Window.Report] sends.
	Screen Args
	files  []Args
}

// Window connects an editor that shows the working directory.
func (h *Home) Window() *Window { return h.WindowCalled("Scripted") }

// WindowCalled is [Home.Window] with the editor's name.
func (h *Home) WindowCalled(name string) *Window {
	h.T.Helper()
	w := &Window{Peer: h.Connect(h.Command("thole", "lsp"), frame.Headers{}), home: h, Screen: Args{"active": true, "focus": "code"}}
	w.Request("initialize", Args{"clientInfo": Args{"name": name}, "capabilities": Args{}, "initializationOptions": Args{"plugin": true},
		"workspaceFolders": []Args{{"uri": uri.File(h.Dir), "name": "folder"}}})
	w.Notify("initialized", Args{})
	Until(h.T, "the window to be connected", func() bool { return len(w.Heard("thole/approvals")) > 0 && len(w.Heard("thole/event")) > 0 })
	w.Report()
	return w
}

// URI returns the URI of a path, which may be relative to the window's folder.
func (w *Window) URI(path string) uri.URI { return uri.File(w.home.Path(path)) }

// Tell sends a notification, and waits until it has been handled.
func (w *Window) Tell(method string, params Args) {
	w.t.Helper()
	w.Notify(method, params)
	w.Request("thole/daemon/status", Args{})
}

// Report sends the screen.
func (w *Window) Report() {
	w.t.Helper()
	w.Screen["files"] = w.files
	w.Tell("thole/screen", w.Screen)
}

// Open opens a buffer with the text, and puts the cursor at its start.
func (w *Window) Open(path, text string, unsaved bool) {
	w.t.Helper()
	w.Notify("textDocument/didOpen", Args{"textDocument": Args{"uri": w.URI(path), "languageId": "text", "version": 1, "text": text}})
	w.files = append(w.files, Args{"uri": w.URI(path), "unsaved": unsaved})
	w.Report()
	w.Move(path, 0, 0)
}

// Move puts the cursor at an LSP position.
func (w *Window) Move(path string, line, character int) {
	w.t.Helper()
	w.Tell("thole/cursor", Args{"uri": w.URI(path), "position": Args{"line": line, "character": character}})
}

// AwaitRequests returns the waiting requests once the window shows n.
func (w *Window) AwaitRequests(n int) (requests []api.Request) {
	w.t.Helper()
	Await(w.t, fmt.Sprint(n, " waiting requests"), func() error {
		heard := w.Heard("thole/approvals")
		requests = Decode[api.Waiting](w.t, heard[len(heard)-1]).Requests
		if len(requests) != n {
			return fmt.Errorf("the window shows %v", requests)
		}
		return nil
	})
	return requests
}

// Answer waits for one request, answers it, and returns it.
func (w *Window) Answer(approve bool) api.Request {
	w.t.Helper()
	r := w.AwaitRequests(1)[0]
	w.Request("thole/approval/answer", api.AnswerParams{ID: r.ID, Approve: approve})
	Until(w.t, "the request to go", func() bool {
		heard := w.Heard("thole/approvals")
		left := Decode[api.Waiting](w.t, heard[len(heard)-1]).Requests
		return len(left) == 0 || left[0].ID != r.ID
	})
	return r
}
