package nvim_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

const shopSettings = `[servers.web]
command = "node server.js"

[tasks.check]
command = "echo 'login.lua:4:9: greeting is not escaped'; exit 2"
`

const serverSource = `require("http").createServer((_, reply) => {
  reply.setHeader("content-type", "text/html");
  reply.end("<title>Sign in</title><h1>Welcome</h1>");
}).listen(process.env.PORT, "127.0.0.1", () => console.log("serving the shop"));
`

func TestADaysWork(t *testing.T) {
	t.Parallel()
	home := withClaude(harness.New(t)).Repo("shop", map[string]string{"login.lua": loginSource, "thole.toml": shopSettings, "server.js": serverSource})
	home.OfflineBrowser()
	home.Write("../home/.config/nvim/init.lua", "vim.g.thole = { viewer = function(path) vim.g.viewed = path end }\n"+
		"vim.o.statusline = [[%t %= <%{v:lua.require'thole'.status()}>]]\n")
	d := openScene(t, home, "login.lua")
	d.Palette("Show sessions")
	d.awaitRow(`shop +untrusted`)
	d.Type("T")
	d.Choose("Trust")
	d.AwaitGone("untrusted")

	t.Log("A session is made, with an agent in it.")
	d.Type("A")
	d.Answer("Name of the new session", "fix-login")
	d.Choose("Claude Code")
	d.Answer("First prompt", "mend the login")
	d.awaitBuffer("thole://fix-login/")
	pane := d.Lua("vim.b.thole_pane")
	d.awaitHeard(pane, "mend the login>")
	work := home.In(harness.Decode[string](t, d.Lua("vim.fn.getcwd()")))
	agent := work.Agent()
	equal(t, "the session of the new tab page", agent.Info().Name, "fix-login")

	t.Log("The agent asks, and the user approves.")
	restart := agent.Go("server_restart", harness.Args{"name": "web"})
	d.Await(asksControl)
	d.Await("<1 needs you")
	d.Palette("Approve permission")
	restart.Succeeds()
	d.awaitRow(`web +:\d+`)

	t.Log("The agent calls while the user is elsewhere.")
	d.Command("tabfirst")
	agent.AwaitScreen("the user to have left", func(s api.Screen) bool { return s.Focused == api.FocusNone })
	home.Thole("send", pane, "!sed -i.old s/greeting/welcome/ login.lua; rm login.lua.old; thole notify --event done")
	d.Await("<1 needs you")
	d.awaitRow(`fix-login :\d+.* \+2 −2`)
	d.Palette("Go to next pane that needs me")
	d.awaitBuffer("thole://fix-login/")
	d.AwaitGone("<1 needs you")

	t.Log("The user stops and starts the server.")
	d.Command("Thole server stop")
	d.Await("Stopped web.")
	d.Palette("Start server")
	d.Await("web is at http://")
	d.Command("Thole server logs")
	d.Await("serving the shop")
	d.Type("q")

	t.Log("The agent shares a screenshot.")
	navigate := agent.Go("browser_navigate", harness.Args{"url": "/"})
	d.Await("asks to drive")
	d.Command("Thole approve")
	navigate.Succeeds()
	agent.Call("browser_screenshot", harness.Args{"share": true})
	d.AwaitLua("vim.g.viewed ~= nil")
	if image := home.Read(harness.Decode[string](t, d.Lua("vim.g.viewed"))); !strings.HasPrefix(image, "\xff\xd8") {
		t.Error("the viewer was given no JPEG")
	}
	d.Command("let g:viewed = 0 | Thole shared")
	d.Choose("screenshot")
	d.AwaitLua("vim.g.viewed ~= 0")

	t.Log("A run of the agent's fails, and the user reads it.")
	d.Palette("Agent runs")
	d.Await("Nothing has been run")
	agent.Go("task_run", harness.Args{"name": "check"}).Wait()
	d.Await("Claude Code fix-login · 1 run")
	d.awaitRow(`✗ check failed with 2`)
	d.press("check", "E")
	d.Await("4 col 9 error| greeting is not escaped")
	equal(t, "the error's file", d.Lua("vim.api.nvim_buf_get_name(vim.fn.getqflist()[1].bufnr)"), fmt.Sprintf("%q", work.Path("login.lua")))
	d.Command("cclose | Thole runs")
	d.awaitBuffer("thole://runs")
	d.press("check", "\r")
	d.Await("login.lua:4:9: greeting is not escaped")
	d.Type("D")
	d.awaitHeard(pane, "claude got <Exit code: 2>")

	t.Log("The user reviews the change.")
	d.Palette("Review changes")
	d.awaitBuffer(work.Path("login.lua"))
	d.Type("Vj:Thole comment\r")
	d.Answer("Comment", "Escape the name.")
	d.Await("Send 1 comment")
	d.Palette("Send review")
	d.awaitHeard(pane, "claude got <1. login.lua:4-5>")
	d.awaitHeard(pane, "Escape the name.>")
	d.AwaitGone("┃")

	t.Log("The session is closed over its work, and restored.")
	d.Palette("Close session")
	d.Await("1 uncommitted")
	d.Choose("Close anyway")
	d.Await("Closed fix-login.")
	d.AwaitLua("vim.fn.tabpagenr('$') == 1")
	if _, err := os.Stat(work.Dir); err == nil {
		t.Error("the worktree is still there")
	}
	d.Palette("Restore session")
	d.Choose("fix-login  (shop · ")
	d.Await("Restored fix-login.")
	d.awaitRow(`fix-login .*\+2 −2`)
	harness.Contains(t, work.Read("login.lua"), "local welcome")
	d.AwaitLua(fmt.Sprintf("vim.fn.getcwd() == %q", work.Dir))
}
