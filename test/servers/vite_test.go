package servers

import (
	"os"
	"path/filepath"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestTwoSessionsOfAViteMonorepo(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	modules := filepath.Join(harness.Root(), "test/servers/node_modules")
	if _, err := os.Stat(modules + "/.bin/vite"); err != nil {
		t.Fatalf("%v; run npm ci in test/servers", err)
	}
	harness.Must(t, os.Symlink(modules, h.Path("node_modules"))) // Both checkouts find Vite above them.
	h.Write("home/.npmrc", "update-notifier=false\noffline=true\n")
	main := h.Repo("shop", files{
		"package.json":             `{"private": true, "workspaces": ["apps/*", "packages/*"]}`,
		"apps/web/package.json":    `{"name": "@shop/web", "scripts": {"dev": "vite"}}`,
		"apps/web/index.html":      "<h1>main</h1>",
		"apps/admin/package.json":  `{"name": "@shop/admin", "scripts": {"dev": "echo hello && vite --port 0"}}`,
		"apps/admin/index.html":    "<h1>admin</h1>",
		"packages/ui/package.json": `{"name": "@shop/ui"}`,
	})
	main.Git("worktree", "add", "../fix")
	fix := h.In("fix")
	fix.Write("apps/web/index.html", "<h1>fix</h1>")
	window, mainAgent, fixAgent := main.Window(), main.Agent(), fix.Agent()
	web := args{"name": "web"}

	command := "thole trust set " + main.Dir + " trusted"
	harness.Contains(t, fixAgent.Fails("server_restart", web), command)
	harness.Contains(t, fix.AsAgent().Fails(1, "server", "start", "web"), command)
	equal(t, "panes while untrusted", main.Thole("list"), "")
	admin := change(fix, "start", "admin") // The user is never blocked.
	harness.Contains(t, get(t, admin.Address), "<h1>admin</h1>")
	main.MustExec("sh", "-c", command)

	start := func(agent *harness.Agent) api.Server {
		pending := agent.Go("server_restart", web)
		equal(t, "the scope asked for", window.Answer(true).Scope, api.ScopeControl)
		return harness.Decode[api.Server](t, pending.Succeeds())
	}
	inMain, inFix := start(mainAgent), start(fixAgent)
	harness.Contains(t, get(t, inMain.Address), "<h1>main</h1>", "/@vite/client")
	harness.Contains(t, get(t, inFix.Address), "<h1>fix</h1>", "/@vite/client")

	awaitLog(fix, "web", inFix.Address)
	for _, seen := range []string{fixAgent.Call("server_list", nil), fixAgent.Call("server_logs", args{"name": "web", "session": "shop"})} {
		harness.Contains(t, seen, inFix.Address)
		harness.Lacks(t, seen, inMain.Address, `\u001b`)
	}
	harness.Lacks(t, mainAgent.Call("server_list", nil), inFix.Address, admin.Address)
	harness.Contains(t, fix.AsAgent().Fails(1, "server", "restart", "web", "--session", "shop"), "only its own session")

	again := harness.Decode[api.Server](t, fixAgent.Call("server_restart", web))
	equal(t, "the address after a restart", again.Address, inFix.Address)
	equal(t, "it has a new pane", again.Pane != inFix.Pane, true)
	equal(t, "the other session's pane", list(main)[1].Pane, inMain.Pane)
}
