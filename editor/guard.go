package editor

import (
	"context"
	"slices"
	"time"

	"go.lsp.dev/protocol"

	"thole/internal/paths"
)

// guardLimit is how long an agent's edit waits for an editor to list its unsaved files. After that, the editor's last
// report is used.
const guardLimit = 300 * time.Millisecond

// Unsaved returns the real paths of the given files that lie below dir and have unsaved changes. It asks only the
// windows that have one of the files open, so most calls wait for nothing.
func (ws *Windows) Unsaved(ctx context.Context, dir string, files []string) (unsaved []string) {
	var resolved []string
	for _, path := range files {
		resolved = append(resolved, realPath(path))
	}
	// Cancel the context after guardLimit, instead of giving it a deadline. A missed deadline would mark the window as
	// silent, and closing a session would then wait less for that window.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer time.AfterFunc(guardLimit, cancel).Stop()
	for _, s := range ws.surveyEach(ctx, ws.holding(resolved), dir) {
		for _, b := range s.unsaved {
			if path := paths.Abs(dir, b.Path); slices.Contains(resolved, path) && !slices.Contains(unsaved, path) {
				unsaved = append(unsaved, path)
			}
		}
	}
	return unsaved
}

// Warn shows a message in the windows that have one of the files open. files must be real paths.
func (ws *Windows) Warn(ctx context.Context, files []string, message string) {
	for _, w := range ws.holding(files) {
		// If the window has gone, there is nobody to tell.
		_ = w.conn.Send(ctx, protocol.MethodWindowShowMessage, protocol.ShowMessageParams{Type: protocol.MessageTypeWarning, Message: message})
	}
}

func (ws *Windows) holding(files []string) (windows []*window) {
	ws.mu.Lock()
	defer ws.mu.Unlock()
	for _, w := range ws.localLocked() {
		for _, f := range w.files {
			if f.listed && slices.Contains(files, f.path) {
				windows = append(windows, w)
				break
			}
		}
	}
	return windows
}
