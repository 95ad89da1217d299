package worktree

import (
	"regexp"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestUntrackedConfigCountsInEverySession(t *testing.T) {
	shop := newShop(t, nil)
	shop.Write("thole.toml", "[worktree]\nsetup = 'echo done >setup.log'\n[tasks.greet]\ncommand = 'true'\n")
	shop.Thole("trust", "set", ".", "trusted")
	fix := start(shop, "fix", "--wait")
	equal(t, fix.Read("setup.log"), "done\n")
	harness.Contains(t, fix.Thole("task", "list"), "greet")
	harness.Contains(t, fix.Fails(1, "init"), shop.Path("thole.toml")+" exists")
	equal(t, fix.Git("status", "--porcelain"), "")

	commit(shop, "thole.toml", "")
	shop.Write("thole.toml", "# Edited.\n")
	harness.Contains(t, shop.Run("session", "new", "later").Stderr, "uses its committed thole.toml")
}

func TestInitWritesWhatWasFound(t *testing.T) {
	shop := newShop(t, map[string]string{
		"package.json": `{"scripts": {"lint": "true"}}`, "package-lock.json": "{}", "Procfile": "web.1: ./serve 'a \"b\"' $PORT\nworker: ./work\n",
	})
	found := func() string {
		all := strings.Join(harness.MustCall(shop, api.TrustSteps, api.TrustParams{Project: shop.Dir}), "\n")
		for _, s := range harness.MustCall(shop, api.ServerList, api.Target{}).Servers {
			all += "\n" + s.Name + " " + s.Command
		}
		return all
	}
	shop.Thole("session", "info")
	before := found()
	harness.Contains(t, before, "npm ci", "web.1 ./serve")
	shop.Thole("init")
	written := shop.Read("thole.toml")
	harness.Contains(t, written, "npm ci", "[servers.worker]", "lint")
	equal(t, found(), before)

	shop.Write("thole.toml", regexp.MustCompile(`(?m)^# `).ReplaceAllString(written, ""))
	equal(t, found(), before)
	equal(t, harness.MustCall(shop, api.ServerList, api.Target{}).Source, "thole.toml")
}

func TestFailedSetupIsShownAndMended(t *testing.T) {
	shop := newShop(t, map[string]string{"thole.toml": "[worktree]\nsetup = 'echo using $(cat .env); test -e fixed.log'\n" +
		"[servers.web]\ncommand = 'touch web.log; exec cat'\nautostart = true\n"})
	shop.Write(".env", "API_KEY=q8Zr2LmX7vTn4KpW9sYd\n")
	shop.Thole("trust", "set", ".", "trusted")
	fix := start(shop, "fix")
	harness.Until(t, "the mark", func() bool { return strings.Contains(shop.Run("session", "list").Stderr, "fix: setup failed") })
	shop.Thole("daemon", "restart")
	harness.Contains(t, shop.Thole("session", "setup", "fix", "--log"), "using API_KEY=q8Zr")
	harness.Contains(t, fix.Fails(1, "session", "setup", "--wait"), "exited with code 1")

	window, agent := shop.Window(), fix.Agent()
	again := agent.Go("session_setup", harness.Args{"wait": true})
	window.Answer(true)
	refusal := again.Fails()
	harness.Contains(t, refusal, "exited with code 1", "using API_KEY=")
	setup := agent.Info().Setup
	equal(t, setup.State, api.SetupFailed)
	harness.Lacks(t, refusal+setup.Output, "q8Zr")

	fix.Write("fixed.log", "")
	agent.Call("session_setup", harness.Args{"wait": true})
	equal(t, shop.Run("session", "list").Stderr, "")
	harness.Until(t, "the server", func() bool { return exists(fix.Path("web.log")) })
	harness.Contains(t, shop.Fails(1, "session", "setup"), "not a worktree")
}

func TestSkippedSetupRunsWhenTheUserAsks(t *testing.T) {
	shop := newShop(t, map[string]string{"thole.toml": "[worktree]\nsetup = 'read _'\n"})
	fix := start(shop, "fix")
	harness.Contains(t, shop.Run("session", "list").Stderr, "fix: not set up")
	harness.Contains(t, fix.Agent().Fails("session_setup", nil), "not trusted")
	fix.Thole("session", "setup")
	harness.Contains(t, fix.Fails(1, "session", "setup"), "still running")
}

func TestTeardown(t *testing.T) {
	const config = "[worktree]\nteardown = 'echo $THOLE_SESSION $(ls cart.go) >>../down; echo stopping; test ! -e fail.log'\n"
	shop := newShop(t, map[string]string{"thole.toml": config})
	down := start(shop, "untrusted").Path("../down")
	harness.Contains(t, shop.Thole("session", "close", "untrusted"), "teardown did not run", "not trusted")
	harness.Contains(t, shop.Thole("trust", "set", ".", "trusted"), "teardown")

	start(shop, "kept")
	shop.Thole("session", "close", "kept", "--keep-worktree")
	start(shop, "changed").Write("thole.toml", strings.Replace(config, "stopping", "other", 1))
	harness.Contains(t, shop.Thole("session", "close", "changed", "--force"), "teardown did not run")
	commit(start(shop, "fix"), "work.go", "package cart\n")
	shop.Fails(1, "session", "close", "fix")
	equal(t, exists(down), false)

	harness.Contains(t, shop.Thole("session", "close", "fix", "--force"), "The teardown ran.")
	start(shop, "failing").Write("fail.log", "")
	harness.Contains(t, shop.Thole("session", "close", "failing"), "Closed failing.", "teardown failed: it exited with code 1", "stopping")
	equal(t, shop.Read(down), "fix cart.go\nfailing cart.go\n")
}

func TestAWorktreeHearsOfTheMainCheckoutsConfig(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	events := fix.Start("events")
	events.AwaitOutput(string(api.EventReady))
	fix.Thole("task", "list")
	fix.Thole("server", "list")
	shop.Write("thole.toml", "[servers.web]\ncommand = 'serve'\n[tasks.greet]\ncommand = 'true'\n")
	events.AwaitOutput(string(api.EventTasksChanged))
	events.AwaitOutput(string(api.EventServersDeclared))
}
