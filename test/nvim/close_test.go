package nvim_test

import (
	"os"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

// inWorktree starts Neovim in a new session of the project.
func inWorktree(t *testing.T, args ...string) (d scene, home *harness.Home) {
	home = project(t)
	return openScene(t, home.In(home.Thole("session", "new", "topic")), args...), home
}

func TestACloseJustAfterARestartSeesUnsavedBuffers(t *testing.T) {
	d, home := inWorktree(t, "notes.txt")
	d.Command("normal Otyped")
	d.Await("typed\none")
	for range 3 {
		home.Thole("daemon", "restart")
		harness.Contains(t, home.Fails(1, "session", "close", "topic"), "1 unsaved buffer in the editor (notes.txt)")
	}
}

func TestAForcedCloseKeepsTheTextOfEveryBuffer(t *testing.T) {
	d, home := inWorktree(t, "notes.txt")
	d.Command("set ff=dos | execute 'normal Otyped' | hide edit new/huge.txt | call setline(1, repeat([repeat('x', 99)], 50000))")
	d.AwaitLua("vim.fn.line('$') == 50000")
	d.Lua(`(function() local buf = vim.fn.bufadd('login.lua'); vim.fn.bufload(buf); return vim.fn.setbufline(buf, 1, 'unlisted') end)()`)
	harness.Contains(t, home.Thole("session", "close", "topic", "--force"), "3 unsaved buffers in the editor (login.lua, new/huge.txt, notes.txt)")

	kept := home.In(home.MustExec("sh", "-c", "echo ../thole/data/unsaved/*/buffers"))
	equal(t, "the text with its line endings", kept.Read("notes.txt"), "typed\r\none\r\ntwo\r\nthree\r\n")
	equal(t, "the size of the new file", len(kept.Read("new/huge.txt")), 5_000_000)
	harness.Contains(t, kept.Read("login.lua"), "unlisted")
	equal(t, "the buffers that are still unsaved", d.Lua("#vim.fn.getbufinfo({bufmodified = 1})"), "3")
}

func TestAWriteAfterAForcedCloseComesBackWithTheRestore(t *testing.T) {
	for name, setup := range map[string]string{"global directory": "pwd", "window's directory": "lcd ."} {
		t.Run(name, func(t *testing.T) {
			d, home := inWorktree(t, "notes.txt", "login.lua")
			d.Command("silent " + setup + " | normal Otyped")
			d.Await("typed\none")
			home.Thole("session", "close", "topic", "--force")
			d.AwaitLua("#vim.fn.getbufinfo({buflisted = 1}) == 1")
			d.Command("silent write")
			d.AwaitLua("not vim.bo.modified")
			equal(t, "what the trash has", home.MustExec("find", "../thole/data/trash", "-name", "notes.txt", "-exec", "cat", "{}", "+"), "one\ntwo\nthree")

			harness.Contains(t, home.Run("session", "restore", "topic").Stderr, "notes.txt was saved after the close")
			equal(t, "the restored file", d.home.Read("notes.txt"), "typed\none\ntwo\nthree\n")
		})
	}
}

func TestANeovimThatMissedTheCloseDoesNotWriteIntoTheTrash(t *testing.T) {
	d, home := inWorktree(t, "notes.txt")
	d.Command("lua require('thole.client').stop()")
	d.Command("normal Otyped")
	d.Await("typed\none")
	home.Thole("session", "close", "topic", "--force")
	d.Command("silent write")
	d.AwaitLua("not vim.bo.modified")
	equal(t, "what the trash has", home.MustExec("find", "../thole/data/trash", "-name", "notes.txt", "-exec", "cat", "{}", "+"), "one\ntwo\nthree")
	home.Thole("session", "restore", "topic")
	equal(t, "the restored file", d.home.Read("notes.txt"), "typed\none\ntwo\nthree\n")
}

func TestASuspendedNeovimHoldsUpACloseOnlyForUnsavedText(t *testing.T) {
	d, home := inWorktree(t, "notes.txt")
	// This fires the event that Ctrl-Z fires, and then blocks Neovim until the file exists.
	wake := home.Path("../wake")
	d.Command("execute 'normal Otyped' | doautocmd VimSuspend | lua while not vim.uv.fs_stat('" + wake + "') do vim.uv.sleep(10) end")
	t.Cleanup(func() { harness.Must(t, os.WriteFile(wake, nil, 0o600)) })
	d.agent.AwaitFile("the edit", func(f api.File) bool { return f.Unsaved })
	blockers := harness.MustCall(d.home, api.SessionCloseCheck, api.CloseParams{}).Blockers
	equal(t, "the blockers", strings.Join(blockers, "; "), "1 unsaved buffer in the editor (notes.txt)")
}

func TestASuspendedNeovimWithAnUnlistedEditHoldsUpAClose(t *testing.T) {
	d, home := inWorktree(t, "notes.txt")
	d.Lua(`(function() local buf = vim.fn.bufadd('login.lua'); vim.fn.bufload(buf); return vim.fn.setbufline(buf, 1, 'unlisted') end)()`)
	asleep, wake := home.Path("../asleep"), home.Path("../wake")
	d.Command("doautocmd VimSuspend | lua vim.fn.writefile({}, '" + asleep + "'); while not vim.uv.fs_stat('" + wake + "') do vim.uv.sleep(10) end")
	t.Cleanup(func() { harness.Must(t, os.WriteFile(wake, nil, 0o600)) })
	harness.Until(t, "Neovim to be suspended", func() bool {
		_, err := os.Stat(asleep)
		return err == nil
	})
	harness.Contains(t, home.Fails(1, "session", "close", "topic"), "1 editor that may have unsaved buffers")
}

func TestCloseAnywayAsksAgainAboutNewWork(t *testing.T) {
	d, home := inWorktree(t, "notes.txt")
	d.home.Write("first.txt", "seen")
	d.Command("Thole session close")
	d.Await("Type number")
	d.home.Write("second.txt", "not seen")
	d.Choose("Close anyway")
	d.Await("second.txt")
	equal(t, "the new work", d.home.Read("second.txt"), "not seen")
	d.Choose("Close anyway")
	d.Await("Closed topic.")
	harness.Contains(t, home.Thole("session", "list", "--closed"), "topic")
}

func TestACloseGoesByTheLastReportWhileNeovimWaits(t *testing.T) {
	d, home := inWorktree(t, "notes.txt")
	d.Command("normal Otyped")
	d.Await("typed\none")
	d.Command("!thole session close")
	d.Await("1 unsaved buffer in the editor")
	blockers := func() string {
		return strings.Join(harness.MustCall(d.home, api.SessionCloseCheck, api.CloseParams{}).Blockers, "; ")
	}
	d.Await("Press ENTER")
	equal(t, "the blockers at the prompt", blockers(), "1 unsaved buffer in the editor (notes.txt)")

	// An edit in the same command line is not in the last report.
	d.Command("undo | write | echo \"un\" . \"done\\n.\"")
	d.Await("undone")
	equal(t, "the blockers after the write", blockers(), "")
	d.Command("call setline(1, 'late') | echo \"ed\" . \"ited\\n.\"")
	d.Await("edited")
	harness.Contains(t, blockers(), "waits at a prompt")

	d.Command("undo | write | !thole session close")
	d.Await("Closed topic.")
	harness.Contains(t, home.Thole("session", "list", "--closed"), "topic")
}
