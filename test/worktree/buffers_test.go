package worktree

import (
	"encoding/json"
	"regexp"
	"syscall"
	"testing"

	"thole/internal/proc"
	"thole/test/harness"
)

// pause stops a window's `thole lsp` process until resume is called or the test ends.
func pause(t *testing.T, window *harness.Window) (resume func()) {
	resume = func() { _ = proc.Signal(window.PID(), syscall.SIGCONT) }
	t.Cleanup(resume)
	harness.Must(t, proc.Signal(window.PID(), syscall.SIGSTOP))
	return resume
}

// namedFile returns the text of the file that follows some words in a restore's notes.
func namedFile(h *harness.Home, notes, words string) string {
	h.T.Helper()
	found := regexp.MustCompile(regexp.QuoteMeta(words) + ` (\S+)\.(\n|$)`).FindStringSubmatch(notes)
	if found == nil {
		h.T.Fatalf("the notes lack %q: %s", words, notes)
	}
	return h.Read(found[1])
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

func TestARestoreGivesBackUnsavedText(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	fix.Window().Open("cart.go", "typed", true)
	harness.Contains(t, shop.Thole("session", "close", "fix", "--force"), "The unsaved text is kept")
	shop.Thole("daemon", "restart")
	notes := shop.Run("session", "restore", "fix").Stderr
	equal(t, namedFile(shop, notes, "cart.go that was unsaved at the close is in"), "typed")
	equal(t, fix.Read("cart.go"), "package cart\n")
}

func TestEmptyingTheTrashDeletesUnsavedText(t *testing.T) {
	shop := newShop(t, nil)
	start(shop, "fix").Window().Open("cart.go", "typed", true)
	shop.Thole("session", "close", "fix", "--force")
	equal(t, shop.MustExec("grep", "-rh", "typed", "../thole/data/unsaved"), "typed")
	shop.Thole("session", "empty-trash")
	equal(t, shop.MustExec("ls", "-A", "../thole/data/unsaved"), "")
}

func TestASaveAfterTheCloseComesBackWithTheRestore(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	fix.Write("cart.go", "uncommitted")
	window := fix.Window()
	window.Open("cart.go", "typed", true)
	window.Open("new/file.go", "new", true)
	shop.Thole("session", "close", "fix", "--force")

	fix.Write("unrelated.txt", "not an editor's")
	harness.Contains(t, shop.Fails(1, "session", "restore", "fix"), "exists again")
	shop.MustExec("rm", fix.Path("unrelated.txt"))

	fix.Write("cart.go", "typed")
	fix.Write("new/file.go", "new")
	notes := shop.Run("session", "restore", "fix").Stderr
	equal(t, namedFile(shop, notes, "Its earlier version is in"), "uncommitted")
	harness.Lacks(t, notes, "unsaved at the close")
	equal(t, fix.Read("cart.go")+" "+fix.Read("new/file.go")+" "+fix.Git("branch", "--show-current"), "typed new fix")
	equal(t, shop.MustExec("ls", "-A", fix.Path("..")), "fix")
}

func TestACloseWaitsForEditorsOfADaemonThatKeptNoRecords(t *testing.T) {
	shop := newShop(t, nil)
	start(shop, "fix").Window().Open("cart.go", "typed", true)
	for range 3 {
		shop.MustExec("rm", "-r", "../thole/data/editors")
		shop.Thole("daemon", "restart")
		harness.Contains(t, shop.Fails(1, "session", "close", "fix"), "1 unsaved buffer")
	}
}
