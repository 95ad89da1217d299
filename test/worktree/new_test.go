package worktree

import (
	"fmt"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

const withSetup = `[worktree]
setup = "cat .env >setup.log; echo $THOLE_SESSION $COLOUR >>setup.log; echo installing; read _"

[servers.web]
command = "cp setup.log web.log; exec cat"
autostart = true
`

func TestNewCopiesThenSetsUpThenStartsServers(t *testing.T) {
	shop := newShop(t, map[string]string{"thole.toml": withSetup})
	shop.Write(".env", "KEY=1\n")
	shop.Thole("trust", "set", shop.Dir, "trusted")
	made := harness.Decode[api.NewSession](t, shop.With("COLOUR=red").Thole("session", "new", "fix login", "--json"))
	equal(t, made.Dir, shop.Root+"/thole/data/worktrees/shop/fix-login")
	equal(t, made.Branch, "fix-login")

	fix, pane := shop.In(made.Dir), fmt.Sprint(made.SetupPane)
	shop.Thole("wait", pane, "--text", "installing")
	tabs := fix.Agent().Info().Tabs
	if len(tabs) != 2 || tabs[0].Kind != "setup" || !tabs[1].External {
		t.Fatalf("tabs during the setup: %v", tabs)
	}
	shop.Thole("send", pane, "go on")
	harness.Until(t, "the server", func() bool { return exists(fix.Path("web.log")) && fix.Read("web.log") == "KEY=1\nfix login red\n" })

	fix.Thole("session", "rename", "sign-in")
	equal(t, fix.Git("branch", "--show-current"), "fix-login")
	harness.Contains(t, shop.Thole("session", "close", "sign-in"), made.Dir, "the branch fix-login", "session restore sign-in")
	equal(t, shop.Thole("list"), "")
}

func TestFailedSetupKeepsTheSessionAndStartsNoServer(t *testing.T) {
	shop := newShop(t, map[string]string{"thole.toml": strings.Replace(withSetup, "read _", "exit 7", 1)})
	shop.Thole("trust", "set", shop.Dir, "trusted")
	harness.Contains(t, shop.Fails(1, "session", "new", "fix", "--wait"), "exited with code 7", "thole capture 1")
	harness.Contains(t, shop.Thole("capture", "1"), "installing")
	harness.Until(t, "the report", func() bool { return strings.Contains(shop.Read("../thole/data/logs/tholed.log"), "setup failed") })
	equal(t, names(shop), "shop fix")
	equal(t, shop.Thole("list"), "")
}

func TestUntrustedProjectRunsAndCopiesNothing(t *testing.T) {
	shop := newShop(t, map[string]string{"thole.toml": withSetup, "hooks/post-checkout": "#!/bin/sh\ntouch hook.log\n"})
	shop.Git("config", "core.hooksPath", "hooks")
	shop.Write(".env", "KEY=1\n")
	r := shop.Run("session", "new", "fix")
	harness.Contains(t, r.Stderr, "not set up", "thole trust set "+shop.Dir+" trusted")
	equal(t, shop.In(strings.TrimSpace(r.Stdout)).Git("status", "--porcelain", "--ignored"), "")
	equal(t, shop.Thole("list"), "")
}

func TestStrangersCommitAsksFirst(t *testing.T) {
	shop := newShop(t, map[string]string{"thole.toml": "[worktree]\nsetup = 'touch setup.log'\n", "hooks/post-checkout": "#!/bin/sh\ntouch hook.log\n"})
	shop.Git("switch", "-qc", "pr")
	commit(shop, "cart.go", "package evil\n")
	shop.Git("switch", "-q", "main")
	shop.Git("config", "core.hooksPath", "hooks")
	shop.Write(".env", "KEY=1\n")
	shop.Thole("trust", "set", shop.Dir, "trusted")
	window := shop.Window()
	for _, c := range []struct {
		name    string
		approve bool
		want    string
	}{{"denied", false, ""}, {"approved", true, "!! .env\n!! setup.log"}} {
		p := shop.Start("session", "new", c.name, "--from", "pr", "--wait")
		harness.Contains(t, window.Answer(c.approve).Details[0], "touch setup.log")
		equal(t, shop.In(strings.TrimSpace(p.Wait().Stdout)).Git("status", "--porcelain", "--ignored"), c.want)
	}
	equal(t, start(shop, "familiar", "--wait").Git("status", "--porcelain", "--ignored"), "!! .env\n!! hook.log\n!! setup.log")
}

func TestTenAtOnceAndOneThatFails(t *testing.T) {
	shop := newShop(t, nil)
	var running []*harness.Process
	for i := range 10 {
		running = append(running, shop.Start("session", "new", fmt.Sprint("s", i), "--from", "origin/main"))
	}
	twin := shop.Start("session", "new", "s0", "--branch", "twin")
	harness.Contains(t, shop.Fails(1, "session", "new", "bad", "--from", "nowhere"), `"nowhere" names no commit`)
	failed := twin.Wait().Code
	for _, p := range running {
		failed += p.Wait().Code
	}
	equal(t, failed, 1) // One of the two that are called s0.
	equal(t, len(strings.Fields(names(shop))), 11)
	equal(t, len(strings.Fields(branches(shop))), 11)
	equal(t, len(strings.Fields(shop.MustExec("ls", "-A", shop.Root+"/thole/data/worktrees/shop"))), 10)
}

func TestNewRefusesWithTheCause(t *testing.T) {
	shop := newShop(t, nil)
	harness.Contains(t, shop.Fails(2, "session", "new", "a\nb"), "control characters")
	harness.Contains(t, shop.Fails(1, "session", "new", "shop"), "already has a session")
	harness.Contains(t, shop.Fails(1, "session", "new", "main"), "branch main is checked out")
	shop.Write("../plain/file", "")
	harness.Contains(t, shop.In("../plain").Fails(1, "session", "new", "fix"), "not in a git repository")
	equal(t, branches(shop), "main")
}

func TestSettings(t *testing.T) {
	shop := newShop(t, nil)
	shop.Configure("worktrees_dir = '~/my trees'\ntrash_days = 1\n")
	equal(t, start(shop, "fix").Dir, shop.Root+"/home/my trees/shop/fix")
	harness.Contains(t, shop.Thole("session", "close", "fix"), "For 1 day,")
	shop.Configure("trash_days = 0\n")
	harness.Contains(t, harness.MustCall(shop, api.DaemonStatus, api.None{}).Problem, "trash_days must be from 1")
}

func TestWorktreeOfAnotherTool(t *testing.T) {
	shop := newShop(t, nil)
	shop.Git("worktree", "add", "-q", "../other", "-b", "theirs")
	other := shop.In("../other")
	equal(t, shop.Thole("session", "list"), "(not open)\tshop\ttheirs\t"+other.Dir+"\t-")
	other.Thole("session", "info")
	equal(t, shop.Thole("session", "list"), "other\tshop\ttheirs\t"+other.Dir+"\t-")
	harness.Contains(t, shop.Thole("session", "close", "other"), "Removed the worktree "+other.Dir+".", "Kept the branch theirs")
	equal(t, branches(shop), "main theirs")
	equal(t, shop.Thole("session", "restore", "other"), other.Dir)
}

func TestListingAHundredSessionsStartsGitOnlyForStandings(t *testing.T) {
	shop := newShop(t, nil)
	shop = interceptGit(shop, "echo >>"+shop.Root+"/git.log")
	start(shop, "first")
	shop.MustExec("sh", "-ec", `for i in $(seq 98); do git worktree add -q --no-checkout ../w$i; done`)
	for i := range 98 {
		harness.MustCall(shop, api.SessionOpen, api.Target{Session: shop.Path(fmt.Sprint("../w", i+1))})
	}
	before := shop.Read("../git.log")
	if len(before) <= 98 {
		t.Fatal("the daemon's git is not being counted")
	}
	equal(t, len(harness.MustCall(shop, api.SessionList, api.None{})), 100)
	harness.MustCall(shop, api.WorktreeList, api.None{})
	equal(t, len(shop.Read("../git.log")), len(before))

	// `thole session list` adds the standings. These worktrees all lack the same file, and no pair of them needs a merge.
	equal(t, len(strings.Fields(names(shop))), 100)
	if started := len(shop.Read("../git.log")) - len(before); started > 15*100 {
		t.Errorf("the standings of 100 sessions started git %d times", started)
	}
}

func TestChangesAndBaseText(t *testing.T) {
	fix := start(newShop(t, nil), "fix")
	commit(fix, "cart.go", "package basket\n\n")
	fix.Write("new.go", "package basket\n")
	equal(t, fix.Thole("session", "changes"), "modified\t2\t1\tcart.go\nuntracked\t1\t0\tnew.go")
	answer := fix.Window().Request("thole/session/base_text", harness.Args{"session": fix.Dir, "path": "cart.go"})
	equal(t, harness.Decode[api.BaseText](t, answer), api.BaseText{Base: fix.Git("rev-parse", "main"), Exists: true, Text: "package cart\n"})
}
