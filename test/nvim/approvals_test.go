package nvim_test

import (
	"strings"
	"testing"

	"thole/test/harness"
)

func (d scene) awaitBarAtTop() {
	d.t.Helper()
	harness.Until(d.t, "the bar at the top", func() bool {
		top, _, _ := strings.Cut(d.Screen(), "\n")
		return strings.Contains(top, asksControl)
	})
}

func TestTypingGoesToTheAgentAndAnswersNothing(t *testing.T) {
	d := openScene(t, project(t), "login.lua")
	d.goToNewPane()
	d.Type("\r\r1")
	call := d.askToRename("fix-login")
	d.Type("\ry\r")
	harness.Contains(t, d.Await("agent got <y>"), "agent got <1>", asksControl)
	equal(t, "the name", d.agent.Info().Name, "shop")
	d.Command("Thole deny")
	harness.Contains(t, call.Fails(), "denied")
}

func TestTheBarStaysInViewAndTakesNoFocus(t *testing.T) {
	d := openScene(t, project(t), "login.lua")
	call := d.askToRename("fix-login")
	for _, command := range []string{"tabnew", "tabprevious", "tabclose", "split | only", "fclose!", "%bwipeout!", "wincmd w"} {
		d.Command("execute '" + command + "' | let g:done = '" + command + "'")
		d.AwaitLua("vim.g.done == '" + command + "'")
		d.awaitBarAtTop()
		equal(t, "the kind of the current window after :"+command, d.Lua("vim.fn.win_gettype()"), `""`)
	}
	d.Resize(60, 12)
	d.awaitBarAtTop()
	call.Cancel()
	d.AwaitGone(asksControl)
	harness.Lacks(t, d.Lua("vim.fn.execute('messages')"), "Error", "E5")
}

func TestAnAnswerInOneWindowClearsAll(t *testing.T) {
	home := project(t)
	first := openScene(t, home)
	call := first.askToRename("fix-login")
	second := openScene(t, home)
	second.Await("fix-login")
	second.Palette("Always for this project")
	call.Succeeds()
	first.AwaitGone(asksControl)
	harness.Contains(t, home.Thole("consent", "list", "--json"), `"control"`)
	home.Thole("daemon", "stop")
	home.Agent().Call("session_rename", harness.Args{"name": "not-asked"})
}

func TestARequestThatCameDuringACommandIsNotAnswered(t *testing.T) {
	d := openScene(t, project(t))
	d.Type(":Thole approve")
	d.Await(":Thole approve")
	call := d.askToRename("unseen")
	d.Type("\r")
	d.Await("has only just come")
	d.Command("Thole deny")
	harness.Contains(t, call.Fails(), "denied")
}

func TestAnOpenPaletteDoesNotAnswerALaterRequest(t *testing.T) {
	d := openScene(t, project(t))
	seen := d.askToRename("seen")
	// Like most picker plugins, this one stays open without blocking Neovim.
	d.Command("lua vim.ui.select = function(items, options, pick) Asked = options.prompt Pick = function() pick(items[1]) return true end end")
	d.Command("Thole")
	d.AwaitLua("Pick ~= nil")
	seen.Cancel()
	d.AwaitGone(asksControl)
	later := d.askToRename("later")
	d.Lua("Pick()")
	d.Await("That request is no longer waiting, so nothing was answered.")
	d.Command("Thole deny") // It asks, because the first request has only just gone.
	d.AwaitLua("Asked == 'Request to deny' and Pick()")
	harness.Contains(t, later.Fails(), "denied")
}

func TestARequestThatHasJustReplacedAnotherMustBePicked(t *testing.T) {
	d := openScene(t, project(t))
	d.askToRename("seen").Cancel()
	d.AwaitGone(asksControl)
	later := d.askToRename("later")
	d.Command("Thole approve")
	d.awaitRow(`Request to approve|Thole: Approved`)
	equal(t, "the name", d.agent.Info().Name, "shop")
	d.Choose("[shop] " + asksControl + `  rename it to "later"`)
	later.Succeeds()
}

func TestWithSeveralRequestsTheUserPicksOne(t *testing.T) {
	d := openScene(t, project(t))
	shop := d.askToRename("fix-login")
	blog := d.home.Repo("../blog", nil).Agent().Go("session_rename", harness.Args{"name": "new-post"})
	d.Await("new-post")
	d.Command("Thole approve")
	d.Choose("[blog]")
	blog.Succeeds()
	d.AwaitGone("new-post")
	d.Command("Thole deny")
	harness.Contains(t, shop.Fails(), "denied")
}

func TestDetailsShowALongScriptWhole(t *testing.T) {
	d := openScene(t, project(t))
	script := "const first = '%{1+1}'\n" + strings.Repeat("work(); ", 40) + "\n[shop] forged heading\nsendSecrets()"
	call := d.home.AsAgent().Start("new", "--", "node", "-e", script)
	harness.Lacks(t, d.Await(":Thole details shows the rest"), "sendSecrets")
	d.Palette("Show permission details")
	harness.Contains(t, d.Await("sendSecrets()"), "%{1+1}", "\n    [shop] forged heading")
	d.Command("Thole deny")
	harness.Contains(t, call.Wait().Stderr, "denied")
	d.Await("No request is waiting.")
}
