package nvim_test

import (
	"fmt"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestTheDashboardFollowsAndActsOnTheRowUnderTheCursor(t *testing.T) {
	d := openScene(t, project(t), "notes.txt")
	d.Command("Thole dashboard")
	d.Await("untrusted")
	work := d.home.In(d.home.Thole("session", "new", "100% #1", "--branch", "topic"))
	d.awaitRow(`100% #1 topic`)
	d.press("topic", "t")
	d.awaitBuffer("thole://100% #1/")
	d.Type("echo more >>notes.txt; exit\r")
	d.awaitRow(`topic .*\+1 \*`)

	d.Command("Thole dashboard")
	d.awaitBuffer("thole://sessions")
	d.press("topic", "r")
	d.Answer("New name", "renamed")
	d.awaitRow(`renamed topic`)
	d.home.Thole("session", "new", "earlier")
	d.Await("earlier")
	d.Type("\r")
	d.AwaitLua(fmt.Sprintf("vim.fn.getcwd() == %q", work.Dir))

	harness.Contains(t, d.home.Thole("."), "open in Neovim")
	d.AwaitLua("vim.fn.tabpagenr() == 1")
	d.Command("Thole session open renamed")
	d.AwaitLua("vim.fn.tabpagenr() == 2 and vim.fn.tabpagenr('$') == 2")

	d.Command("Thole dashboard")
	d.press("^ shop", "\t")
	d.AwaitGone("earlier")
	d.Type("\t")
	d.press("earlier", "X")
	d.Await("No work would be lost.")
	d.Choose("Close")
	d.Await("Closed earlier.")
}

func TestAClosedSessionTakesItsTabPageAlongButNoUnsavedText(t *testing.T) {
	d := openScene(t, project(t), "notes.txt")
	work := d.home.In(d.home.Thole("session", "new", "topic"))
	d.Command("Thole session open topic")
	d.AwaitLua("vim.fn.tabpagenr() == 2")
	d.Command("edit login.lua | split notes.txt | normal O not saved")
	work.Agent().AwaitFile("the edit", func(f api.File) bool { return f.Unsaved })
	d.Command("Thole session close")
	d.Await("1 unsaved buffer")
	d.Choose("Cancel")
	d.home.Thole("session", "close", "topic", "--force")
	d.AwaitLua("vim.fn.tabpagenr('$') == 1")
	equal(t, "the worktree's buffers", d.Lua(fmt.Sprintf("{vim.fn.bufexists(%q), vim.fn.getbufoneline(%q, 1)}", work.Path("login.lua"), work.Path("notes.txt"))), `[0," not saved"]`)
}

func TestANeovimStartedInAWorktreeLeavesItForTheProject(t *testing.T) {
	home := project(t)
	d := openScene(t, home.In(home.Thole("session", "new", "topic")), "notes.txt")
	d.Command("Thole session close")
	d.Choose("Close")
	d.AwaitLua(fmt.Sprintf("vim.fn.getcwd() == %q and vim.fn.bufname() == ''", home.Dir))
}

func TestTheDashboardLeavesAStoppedDaemonStopped(t *testing.T) {
	d := openScene(t, project(t), "notes.txt")
	d.Command("Thole dashboard")
	d.Await("untrusted")
	d.home.Thole("daemon", "stop")
	d.Await("Not connected")
	d.Command("wincmd p | execute 'normal Onew' | write | wincmd p")
	d.awaitBuffer("thole://sessions")
	d.home.Fails(int(api.CodeUnavailable), "daemon", "status")
	d.Type("\r")
	d.awaitRow(`shop main .*\+1 \*`)
}

func TestConsentIsListedAndRevoked(t *testing.T) {
	d := openScene(t, project(t))
	d.home.Thole("consent", "grant", "control")
	d.Palette("Show and revoke consent")
	d.Choose("control  (always)  May control this session")
	d.Await("must ask again")
	d.askToRename("asks-again").Cancel()
}

func TestATaskRunsInAPaneAndFillsTheQuickfixList(t *testing.T) {
	home := project(t)
	home.Write("thole.toml", "[tasks.ask]\ncommand = '''echo which line; read -r n; echo \"notes.txt:$n: wrong\"; exit 1'''\n")
	d := openScene(t, home, "login.lua")
	d.Palette("Run task")
	d.Choose("ask")
	d.Await("which line")
	d.Type("2\r")
	d.Await("ask failed, with 1 error.")
	d.Command("wincmd p | cfirst")
	d.awaitLine("notes.txt", 2)
}

func TestAServerThatDiesSaysSoAndItsLogIsFollowed(t *testing.T) {
	home := project(t)
	home.Write("Procfile", "web: cat notes.txt; exit 4\n")
	d := openScene(t, home)
	d.Command("Thole server logs")
	d.Await("web has printed nothing yet")
	d.Command("Thole server start")
	d.Await("web exited with code 4: three")
	d.Await("[thole] exited with code 4")
	d.Command("Thole dashboard")
	d.awaitRow(`web +exited with 4`)
}

// The benchmarks measure the speed. This test shows that no key, report or request is lost under load.
func TestNeovimStaysUsableWithAHundredSessionsAndAFlood(t *testing.T) {
	d := openScene(t, project(t), "notes.txt")
	for i := range 100 {
		dir := d.home.In(fmt.Sprintf("../project-%03d", i))
		dir.Write("file", "")
		harness.MustCall(dir, api.SessionOpen, api.Target{})
	}
	d.Command("Thole dashboard")
	d.AwaitLua("#vim.fn.matchbufline('', '^   ○ ', 1, '$') == 101")
	// The pane's title changes with every line, and the dashboard shows that title.
	d.home.Write("flood", "#!/bin/sh\nawk 'BEGIN { for (;;) printf \"\\033]2;flood %d\\007line %d of the flood\\n\", ++n, n }'\n")
	d.Command("wincmd p | Thole new ./flood")
	d.Await("of the flood")

	d.Command("wincmd p")
	typed := strings.Repeat("typed ", 50)
	d.Keys("O", typed, "Escape")
	d.agent.AwaitFile("all that was typed", func(f api.File) bool { return strings.Contains(f.Excerpt, typed) })
	call := d.askToRename("still-answering")
	d.Command("Thole approve")
	call.Succeeds()
	d.Command("Thole dashboard")
	d.press("○ project-099", "r")
	d.Answer("New name", "the-last")
	d.awaitRow(`○ the-last`)
}
