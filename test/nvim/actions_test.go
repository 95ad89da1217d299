package nvim_test

import (
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestAnAnswerAfterARestartOfTheDaemonDoesNothing(t *testing.T) {
	home := project(t)
	home.Thole("session", "new", "first")
	home.Thole("session", "new", "second")
	d := openScene(t, home)
	// This picker keeps every question open.
	d.Command("lua Picks = {} vim.ui.select = function(items, _, pick) table.insert(Picks, function() pick(items[1]) return true end) end")
	d.Command("Thole session close first")
	d.AwaitLua("Picks ~= nil and #Picks == 1")
	home.Thole("daemon", "restart")
	d.AwaitLua("require('thole.client').problem() == nil")
	d.Command("Thole session close second")
	d.AwaitLua("#Picks == 2")
	d.Command("lua Picks[1]()")
	d.Await("the daemon went away")
	harness.Contains(t, home.Thole("session", "list"), "first", "second")
	d.Command("lua Picks[2]()")
	d.Await("Closed second.")
}

func TestARefusedNameIsExplainedAndKept(t *testing.T) {
	d := openScene(t, project(t))
	d.Command("Thole session rename")
	d.Answer("New name of shop: shop", "a:b")
	d.Await("╭ Thole")
	d.Answer("New name of shop: a:b", "fixed")
	d.Await("shop is now called fixed.")
}

func TestTrustShowsItsStepsAndCanBeEnded(t *testing.T) {
	home := project(t)
	home.Write("thole.toml", "[worktree]\nsetup = \"make prepared\"\n")
	d := openScene(t, home)
	d.Command("Thole dashboard")
	d.Await("untrusted")
	d.Type("T")
	d.Await("make prepared")
	d.Choose("Trust")
	d.AwaitGone("untrusted")
	d.Command("Thole trust")
	d.Choose("Stop trusting")
	d.Await("shop is no longer trusted.")
	d.Await("untrusted")
}

func TestALogKeepsItsLastLinesAndACursorThatWasMoved(t *testing.T) {
	home := project(t)
	home.Write("Procfile", "web: while read -r first last; do seq $first $last; done\n")
	d := openScene(t, home)
	server := harness.MustCall(home, api.ServerStart, api.ServerParams{Name: "web", NoWait: true})
	count := func(lines string) {
		harness.MustCall(home, api.PaneSend, api.SendParams{PaneTarget: api.PaneTarget{Pane: server.Pane}, Text: lines})
	}
	d.Command("Thole server logs")
	d.awaitBuffer("thole://web in shop")
	count("1 1500")
	d.AwaitLua("vim.fn.getline('.') == '1500'")
	d.Type("10k")
	d.AwaitLua("vim.fn.getline('.') == '1490'")
	count("1501 3000")
	d.AwaitLua("vim.fn.getline('$') == '3000'")
	equal(t, "the number of lines, and the line under the cursor", d.Lua("{vim.fn.line('$'), vim.fn.getline('.')}"), `[2002,"1490"]`)
}

func TestTheUserEventsFire(t *testing.T) {
	d := openScene(t, project(t))
	d.Command("autocmd User Thole* let g:fired[expand('<amatch>')] = 1")
	d.Command("let g:fired = {}")
	d.AwaitLua("vim.g.fired ~= nil")
	d.askToRename("fix-login")
	d.AwaitLua("vim.g.fired.TholeApprovals == 1 and vim.g.fired.TholeOverview == 1")
	d.Lua("vim.fn.execute('let g:fired = {}')")
	d.home.Thole("session", "new", "topic")
	d.AwaitLua("vim.g.fired.TholeOverview == 1")
	equal(t, "the events", d.Lua("vim.g.fired"), `{"TholeOverview":1}`)
}
