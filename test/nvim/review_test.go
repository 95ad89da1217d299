package nvim_test

import (
	"os"
	"testing"

	"thole/test/harness"
)

// startClaude starts the fake agent from the command line, and returns its pane.
func (d scene) startClaude() string {
	d.t.Helper()
	pane := d.home.Thole("new", "--", d.home.Write("../agents/claude", claudeSource))
	d.awaitHeard(pane, "claude started")
	return pane
}

func TestSelectionsFilesAndDiagnosticsAreSentToTheAgent(t *testing.T) {
	d := openScene(t, project(t), "--cmd", "map ,s <Plug>(thole-send)", "login.lua")
	d.Type("3GVjj,s")
	d.Await("can take it now")
	equal(t, "the register", d.Lua(`vim.fn.getreg('"')`), `"login.lua:3-5 "`)

	pane := d.startClaude()
	d.Palette("Send selection to agent")
	d.awaitBuffer("thole://shop/")
	d.AwaitLua("vim.fn.mode() == 't'")
	d.Type("is too long\r")
	d.awaitHeard(pane, "claude got <login.lua is too long>")
	d.Command("Thole send")
	d.Await("shows no file")

	d.Command("wincmd p | lua vim.diagnostic.set(vim.api.nvim_create_namespace('lint'), 0, {{lnum = 3, col = 0, message = 'unused'}})")
	d.Command("1,2Thole send diagnostics")
	d.Await("These lines have no problems.")
	d.Command("Thole send diagnostics")
	d.awaitHeard(pane, `The editor reports: login.lua:4 "unused"`)
}

func TestBuffersFollowAnAgentsEditsUnlessTheyHaveTheirOwn(t *testing.T) {
	d := openScene(t, project(t), "-o", "login.lua", "notes.txt", "new.txt")
	d.Keys("Omine", "Escape")
	d.goToNewPane()
	d.home.Write("login.lua", "theirs\n")
	d.home.Write("new.txt", "just created\n")
	harness.Must(t, os.Rename(d.home.Write("notes.tmp", "replaced whole\n"), d.home.Path("notes.txt")))
	d.Await("replaced whole")
	d.Await("just created")
	d.Type("no prompt\r")
	harness.Contains(t, d.Await("agent got <no prompt>"), "mine")
	harness.Lacks(t, d.Screen(), "theirs")
}

func TestAReviewShowsEveryKindOfChange(t *testing.T) {
	t.Parallel()
	home := harness.New(t).Repo("shop", map[string]string{
		"dos.txt": "\uFEFFsame\r\nold\r\n", "gone.txt": "was here\n", "image.bin": "\x00\x01", "login.lua": loginSource,
	})
	work := home.In(home.Thole("session", "new", "topic"))
	work.Write("dos.txt", "\uFEFFsame\r\nnew\r\n")
	work.Write("image.bin", "\x00\x02")
	work.Write("web/[id] #1%.txt", "brand new\n")
	work.Git("rm", "-q", "gone.txt")
	work.Git("mv", "login.lua", "moved.lua")
	work.Git("commit", "-qm", "Move")
	d := openScene(t, home)
	d.Command("Thole review")
	d.Await("Nothing has changed.")
	d.Command("Thole review topic")
	d.awaitBuffer("dos.txt")
	equal(t, "the line of the first change", d.Lua("vim.fn.line('.')"), "2")
	for _, c := range []struct{ row, shows string }{
		{"D gone", "was here"}, {"M image", "(not text)"}, {"R moved", "base/login.lua"}, {`A \[id`, "brand new"},
	} {
		d.Command("1wincmd w")
		d.press(c.row, "\r")
		d.Await(c.shows)
		d.AwaitLua("vim.wo.diff and vim.fn.winnr('$') == 3")
	}
	d.Command("execute 'normal oanother' | write")
	d.awaitRow(`A \[id\].* \+2 `)
	d.Command("1wincmd w")
	d.Type("q")
	d.AwaitLua("vim.fn.tabpagenr('$') == 1 and not vim.wo.diff")
}

func TestCommentsMoveWithTheirLinesAndOutlastNeovim(t *testing.T) {
	home := project(t)
	home.Write("notes.txt", "one\n2\nthree\n")
	d := openScene(t, home)
	d.Command("Thole review")
	d.awaitBuffer("shop/notes.txt")
	d.Command("Thole comment First thought")
	d.Await("First thought")
	d.Command("Thole comment")
	d.Answer("Comment: First thought", "Spell it out")
	d.Command("3Thole comment Never mind")
	d.Await("Send 2 comments")
	d.Command("execute 'normal ggOzero' | write | wincmd h")
	d.Command("2Thole comment This was right")
	d.Await("Send 3 comments")
	d.Command("Thole send review")
	d.Await("can take it now")
	d.Close()
	equal(t, "the comments that the daemon keeps", comments(home), "notes.txt:2-2 This was right; notes.txt:3-3 Spell it out; notes.txt:4-4 Never mind")

	d = openScene(t, home)
	pane := d.startClaude()
	d.Command("Thole review")
	d.awaitBuffer("shop/notes.txt")
	d.Command("1wincmd w")
	d.press("Never mind", "X")
	d.Await("Send 2 comments")
	d.Type("S")
	d.awaitHeard(pane, "Spell it out>")
	heard := home.Thole("capture", pane)
	harness.Contains(t, heard, "1. notes.txt:2 (before your changes)>", "2. notes.txt:3>")
	harness.Lacks(t, heard, "Never mind", "First thought")
}

func TestHunksAreKeptAndUndone(t *testing.T) {
	home := project(t)
	home.Write("notes.txt", "ONE\ntwo\nTHREE\n")
	d := openScene(t, home)
	d.Command("Thole turns")
	d.Choose("Not reviewed")
	d.awaitBuffer("shop/notes.txt")
	d.Command("1Thole comment Too loud")
	d.Await("┃ Too loud")
	d.awaitRow(`two .* two`) // The comment leaves the sides level.
	d.Command("1Thole keep")
	d.awaitRow(`ONE .* ONE`)
	d.Command("3Thole undo")
	d.AwaitGone("THREE")
	equal(t, "the file", home.Read("notes.txt"), "ONE\ntwo\nthree\n")
	d.Command("Thole redo")
	d.awaitRow(`three .* THREE`)
	d.Command("1wincmd w")
	d.Await("M notes")
	d.press("M notes", "a")
	d.Await("3 lines: ONE") // The sides are the same, so the diff is one fold.
	home.Write("notes.txt", "new\nnewer\nONE\ntwo\nTHREE\n")
	awaitComments(t, home, "notes.txt:3-3 Too loud")
	d.awaitRow(`ONE .* ONE.*\n.*┃ Too loud`)
}

func TestAnOpenDiffFollowsAMerge(t *testing.T) {
	home := project(t)
	work := home.In(home.Thole("session", "new", "topic"))
	work.Write("notes.txt", "ONE\ntwo\nthree\n")
	work.Git("commit", "-qam", "Shout")
	d := openScene(t, home)
	d.Command("Thole review topic")
	d.awaitRow(`one .* ONE`)
	home.Write("notes.txt", "one\ntwo\nthree\ntheirs\n")
	home.Git("commit", "-qam", "Add a line")
	work.Git("merge", "-q", "--no-edit", home.Git("rev-parse", "HEAD"))
	d.awaitRow(`theirs .* theirs`)
}
