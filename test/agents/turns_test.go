//go:build linux

package agents

import (
	"os"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"thole/internal/api"
	"thole/internal/files"
	"thole/test/harness"
	"thole/test/nvim"
	"thole/test/vscode"
)

// A reviewer is a user who reviews turns in one editor.
type reviewer interface {
	// showSecondTurn leaves the cursor in the diff of list.txt.
	showSecondTurn()
	undoHunk()
	redo()
	keepAll()
	restore(checkpoint string)
}

// reviewTurns has the user review the second of a real Claude Code's three turns, and go back and forth.
func reviewTurns(t *testing.T, open func(*harness.Home) reviewer) {
	shop, model := claude().newProject(t)
	shop.Write("list.txt", "one\n-\ntwo\n-\nthree\n-\nfour\n")
	shop.Write("old.txt", "unwanted\n")
	shop.Git("add", "-A")
	shop.Git("commit", "-qm", "Add a list")
	shop.Thole("install", "claude")
	bash := claude().shell
	first := model.script(bash("sed -i s/one/ONE/ list.txt"))
	agent := start(shop, "claude", "--allowedTools=Bash", first.prompt)
	agent.shows(first.ending())
	for _, command := range []string{"sed -i 's/two/TWO/; s/three/THREE/' list.txt && rm old.txt", "sed -i s/four/FOUR/ list.txt"} {
		job := model.script(bash(command))
		agent.submit(job)
		agent.shows(job.ending())
	}
	holds := func(want string) {
		t.Helper()
		harness.Until(t, "list.txt to be "+want, func() bool { return shop.Read("list.txt") == want })
	}
	const all, undone = "ONE\n-\nTWO\n-\nTHREE\n-\nFOUR\n", "ONE\n-\ntwo\n-\nTHREE\n-\nFOUR\n"
	holds(all)

	user := open(shop)
	user.showSecondTurn()
	user.undoHunk()
	holds(undone)
	user.redo()
	holds(all)
	user.undoHunk()
	holds(undone)
	user.keepAll()
	awaitUnreviewed(shop, "one\n-\ntwo\n-\nTHREE\n-\nfour\n")
	user.restore("Before turn 1")
	holds("one\n-\ntwo\n-\nthree\n-\nfour\n")
	harness.Until(t, "old.txt to be back", func() bool { return files.Exists(shop.Path("old.txt")) })
	equal(t, shop.Read("old.txt"), "unwanted\n")
	user.restore("Before a restore")
	holds(undone)

	next := model.script()
	agent.submit(next)
	agent.shows(next.ending())
	equal(t, model.timesTold(" at line 3 (") > 0, true)
}

func TestTurnsAreReviewedInNeovim(t *testing.T) {
	reviewTurns(t, func(shop *harness.Home) reviewer {
		return inNeovim{nvim.Start(t, nvim.Options{Dir: shop.Dir, Env: shop.Env, Thole: harness.Bin(t) + "/thole"})}
	})
}

func (e inNeovim) showSecondTurn() {
	e.Command("Thole turns")
	e.Choose("Turn 2")
	e.Await("D old.txt")
	e.Await("base/list.txt")
	e.AwaitLua(`vim.fn.diff_hlID(1, 1) == 0 and vim.fn.diff_hlID(3, 1) > 0 and vim.fn.diff_hlID(7, 1) == 0`)
}

func (e inNeovim) undoHunk() {
	e.Await("TWO")
	e.Command("3Thole undo")
	e.AwaitGone("TWO")
	e.Await("+1 −1")
}

func (e inNeovim) redo()    { e.Command("Thole redo") }
func (e inNeovim) keepAll() { e.Command("Thole keep all") }

func (e inNeovim) restore(checkpoint string) {
	e.Command("Thole checkpoint restore")
	e.Choose(checkpoint)
	e.Await("A checkpoint is taken first")
	e.Choose("Restore")
}

func TestTurnsAreReviewedInVSCode(t *testing.T) {
	reviewTurns(t, func(shop *harness.Home) reviewer {
		return inVSCode{vscode.Start(shop.With("PATH="+os.Getenv("PATH"))).Open(t, shop.Dir)}
	})
}

func (w inVSCode) showSecondTurn() {
	w.Await(vscode.StatusBar, "needs you") // The extension has started.
	w.Palette("Thole: Choose changes to review…")
	w.Choose("Turn 2")
	w.Await(vscode.Row("old.txt"), "")
	w.Await(".editor.original .view-line", "ONE")
	w.Await(".editor.original .view-line", "FOUR")
}

func (w inVSCode) undoHunk() {
	w.Click(".editor.modified .view-line", "TWO")
	w.Press(input.ControlLeft, input.KeyK)
	w.Press(input.KeyN)
	w.AwaitGone(".editor.modified .view-line", "TWO")
	w.Await(vscode.Row("list.txt"), "+1")
}

func (w inVSCode) redo()    { w.Palette("Thole: Redo what was undone") }
func (w inVSCode) keepAll() { w.Palette("Thole: Keep all changes") }

func (w inVSCode) restore(checkpoint string) {
	w.Palette("Thole: Restore checkpoint…")
	w.Choose(checkpoint)
	w.Confirm("Restore")
}

// awaitUnreviewed waits until list.txt is the only file left to review, and has been reviewed as far as a text.
func awaitUnreviewed(shop *harness.Home, reviewed string) {
	harness.Until(shop.T, "only the other turns to be left to review", func() bool {
		old := harness.MustCall(shop, api.ReviewText, api.ReviewTextParams{Scope: api.Unreviewed, Path: "list.txt"})
		return old.Text == reviewed && harness.MustCall(shop, api.ReviewChanges, api.ReviewParams{}).Unreviewed == 1
	})
}
