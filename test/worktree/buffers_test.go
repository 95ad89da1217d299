package worktree

import (
	"encoding/json"
	"syscall"
	"testing"

	"thole/test/harness"
)

// pause stops a window's bridge until resume is called or the test ends.
func pause(t *testing.T, window *harness.Window) (resume func()) {
	resume = func() { _ = syscall.Kill(window.PID(), syscall.SIGCONT) }
	t.Cleanup(resume)
	harness.Must(t, syscall.Kill(window.PID(), syscall.SIGSTOP))
	return resume
}

func TestACloseWaitsForEditorsThatAreReconnecting(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	window := fix.Window()
	window.Open("cart.go", "typed", true)
	for range 3 {
		shop.Thole("daemon", "restart")
		harness.Contains(t, shop.Fails(1, "session", "close", "fix"), "1 unsaved buffer")
	}

	resume := pause(t, window)
	shop.Thole("daemon", "restart")
	harness.Contains(t, shop.Fails(1, "session", "close", "fix"), "1 editor that may have unsaved buffers", "has not reconnected")
	resume()
	harness.Contains(t, shop.Fails(1, "session", "close", "fix"), "1 unsaved buffer")

	shop.Thole("daemon", "stop")
	window.Kill()
	shop.Thole("session", "close", "fix")
}

func TestABusyEditorBlocksOnlySessionsWhoseFilesItHas(t *testing.T) {
	shop := newShop(t, nil)
	window := start(shop, "fix").Window()
	start(shop, "other")
	window.Open("cart.go", "package cart\n", false)
	pause(t, window)
	shop.Thole("session", "close", "other")
	harness.Contains(t, shop.Fails(1, "session", "close", "fix"), "Scripted is busy")
}

func TestACloseAsksForBuffersThatWereNotReported(t *testing.T) {
	shop := newShop(t, nil)
	window := start(shop, "fix").Window()
	window.Handle("thole/unsaved", func(json.RawMessage) any {
		return harness.Args{"files": []harness.Args{{"uri": window.URI("new/file.go"), "version": 1}}}
	})
	harness.Contains(t, shop.Fails(1, "session", "close", "fix"), "1 unsaved buffer in the editor (new/file.go)")
	harness.Contains(t, shop.Thole("session", "close", "fix", "--force"), "did not hand over the unsaved text of new/file.go")
}
