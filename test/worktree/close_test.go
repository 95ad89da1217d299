package worktree

import (
	"strconv"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/test/harness"
)

func TestRefusalThenForceThenRestore(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	commit(fix, "one.go", "1")
	commit(fix, "two.go", "2")
	fix.Write("staged.go", "staged")
	fix.Git("add", "staged.go")
	fix.Write("staged.go", "edited")
	fix.Write(".env", "KEY=1")
	fix.Git("update-index", "--skip-worktree", "cart.go")
	fix.Write("cart.go", "hidden")
	fix.Window().Open("one.go", "typed", true)
	pane := fix.Thole("new", "--", "cat")
	before := fix.Git("status", "--porcelain=v2", "--branch", "--ignored")

	counts := []string{"1 uncommitted change (staged.go)", "2 unpushed commits", "1 piece of hidden work", "1 unsaved buffer in the editor (one.go)"}
	harness.Contains(t, fix.Fails(1, "session", "close"), append(counts, "--force")...)
	harness.Contains(t, fix.Run("session", "close", "--dry-run").Stdout, counts...)
	equal(t, fix.Git("status", "--porcelain=v2", "--branch", "--ignored"), before)
	harness.Contains(t, shop.Thole("list"), pane+"\t")
	equal(t, names(shop, "--closed"), "")

	harness.Contains(t, fix.Thole("session", "close", "--force"), "For 14 days, `thole session restore fix`", "directory is gone", counts[1])
	equal(t, exists(fix.Dir), false)
	equal(t, shop.Thole("list")+branches(shop)+" "+names(shop), "main shop")
	if closed := harness.MustCall(shop, api.SessionClosed, api.ClosedParams{}); len(closed) != 1 || closed[0].Size == 0 {
		t.Errorf("closed: %v", closed)
	}

	shop.Git("reflog", "expire", "--expire=now", "--all")
	shop.Git("gc", "-q", "--prune=now")
	shop.Thole("daemon", "stop")
	equal(t, shop.Thole("session", "restore", "fix"), fix.Dir)
	equal(t, fix.Git("status", "--porcelain=v2", "--branch", "--ignored"), before)
	equal(t, fix.Git("show", ":staged.go")+fix.Read("staged.go")+fix.Read(".env")+fix.Read("cart.go"), "stagededitedKEY=1hidden")
	equal(t, names(shop)+"|"+names(shop, "--closed"), "shop fix|")
}

func TestAgentOutsideThePanes(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	fix.Write("node_modules/x/index.js", "")
	commit(fix, "one.go", "1")
	window, agent := shop.Window(), fix.Agent()

	denied := agent.Go("session_close", harness.Args{"force": true})
	harness.Contains(t, window.Answer(false).Details[0], "by force")
	harness.Contains(t, denied.Fails(), "denied")

	refused := agent.Go("session_close", nil)
	window.Answer(true)
	harness.Contains(t, refused.Fails(), "1 unpushed commit", "keep_worktree", "only if the user says so")

	fix.Git("push", "-qu", "origin", "HEAD")
	closed := harness.Decode[api.Closing](t, agent.Call("session_close", nil))
	harness.Contains(t, closed.Message, "Your working directory is gone", "thole session restore fix")
	equal(t, closed.RemovedWorktree+" "+closed.RemovedBranch, fix.Dir+" fix")
	equal(t, exists(fix.Dir), false)
	harness.Contains(t, agent.Fails("session_info", nil), "is gone")
}

func TestAgentInAPaneIsAnsweredAndThenEnded(t *testing.T) {
	for door, call := range map[string]string{
		"cli": `thole session close`,
		"mcp": `(echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"claude-code","version":"1"}}}'
			echo '{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"session_close"}}'; sleep 600) | thole mcp`,
	} {
		t.Run(door, func(t *testing.T) {
			shop := newShop(t, nil)
			fix := start(shop, "fix")
			shop.Thole("consent", "grant", "control")
			// As it is ended, this pane writes a last file, which has to move with the rest.
			other := fix.Thole("new", "--", "sh", "-c", `trap 'echo bye >last.log; exit' HUP TERM; echo ready; while :; do sleep 1 & wait; done`)
			shop.Thole("wait", other, "--text", "ready")
			fakeAgent(fix, "(nohup sleep 600 >/dev/null 2>&1 & echo $! >"+shop.Root+"/orphan)\necho 'All is pushed.'\n"+call+"\nsleep 600")

			harness.Until(t, "the close", func() bool { return names(shop) == "shop" })
			equal(t, exists(fix.Dir), false)
			equal(t, shop.Thole("list"), "")
			orphan, err := strconv.Atoi(strings.TrimSpace(shop.Read("../orphan")))
			harness.Must(t, err)
			equal(t, proc.Alive(orphan), false)

			shop.Thole("daemon", "restart")
			harness.Contains(t, shop.Thole("session", "last-screen", "fix"), "All is pushed.", "Closed fix.", "thole session restore fix")
			shop.Thole("session", "restore", "fix")
			equal(t, fix.Read("last.log"), "bye\n")
		})
	}
}

func TestAnotherAgentAtWorkBlocks(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	fix.Thole("new", "--", "sh", "-c", "while :; do echo a busy server; sleep 0.1; done")
	pane := fakeAgent(fix, `(while :; do echo thinking; sleep 0.1; done) & read _; kill $!; thole notify --event done; read _`)
	shop.Thole("wait", pane, "--for", "busy")
	harness.Await(t, "a refusal", func() error {
		check, err := harness.Call(fix, api.SessionCloseCheck, api.CloseParams{KeepWorktree: true})
		if err == nil && check.AgentsAtWork != 1 {
			return api.Errorf(api.CodeFailed, "the check gives %v", check)
		}
		return err
	})
	shop.Thole("send", pane, "stop")
	shop.Thole("wait", pane, "--for", "attention")
	harness.Contains(t, shop.Thole("session", "close", "fix"), "Closed fix.")
}

func TestClosesThatLeaveTheDirectory(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	commit(fix, "one.go", "1")
	for _, h := range []*harness.Home{fix, shop} {
		h.Write("draft.go", "draft")
		h.Thole("new", "--", "cat")
	}
	window := fix.Window()
	window.Open("one.go", "typed", true)
	refusal := shop.Fails(1, "session", "close", "fix", "--keep-worktree")
	harness.Contains(t, refusal, "1 unsaved buffer")
	harness.Lacks(t, refusal, "uncommitted")
	window.Kill()
	harness.Until(t, "the close", func() bool { return shop.Run("session", "close", "fix", "--keep-worktree").Code == 0 })
	harness.Contains(t, shop.Thole("session", "close"), shop.Dir+" stays as it is")

	equal(t, shop.Thole("list")+shop.Thole("session", "list"), "")
	equal(t, names(shop, "--closed"), "shop fix")
	equal(t, shop.Thole("session", "restore", "fix"), fix.Dir)
	shop.Thole("session", "empty-trash")
	equal(t, fix.Read("draft.go")+" "+shop.Read("draft.go")+" "+branches(shop), "draft draft fix main")
}

func TestWorktreeThatIsAlreadyGone(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	commit(fix, "one.go", "1")
	shop.MustExec("mv", fix.Dir, "../moved")
	harness.Contains(t, shop.Thole("session", "close", "fix"), "already gone")
	equal(t, shop.In("../moved").Git("show", "fix:one.go"), "1")
}

func TestNestedWorktreeStopsEvenAForcedClose(t *testing.T) {
	fix := start(newShop(t, nil), "fix")
	fix.Git("worktree", "add", "-q", "node_modules/inner")
	pane := fix.Thole("new", "--", "cat")
	harness.Contains(t, fix.Fails(1, "session", "close", "--force"), "another worktree lies inside it", "--keep-worktree")
	harness.Contains(t, fix.Thole("list"), pane+"\t")
}

func TestSessionOfANestedRepositoryEndsToo(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	fix.Git("clone", "-q", shop.Root+"/origin.git", "node_modules/lib")
	lib := fix.In("node_modules/lib")
	lib.Thole("new", "--", "cat")
	lib.Window().Open("cart.go", "typed", true)
	harness.Contains(t, shop.Fails(1, "session", "close", "fix"), "1 unsaved buffer")
	shop.Thole("session", "close", "fix", "--force")
	equal(t, shop.Thole("list")+names(shop), "shop")
}

func TestAnswerNamesWhatIsReallyRemoved(t *testing.T) {
	shop := newShop(t, nil)
	start(shop, "fix").Git("switch", "-qc", "other")
	harness.Contains(t, shop.Thole("session", "close", "fix"), "and the branch fix.", "Kept the branch other.")
	start(shop, "again", "--branch", "other")
	answer := shop.Thole("session", "close", "again")
	harness.Contains(t, answer, "Kept the branch other.")
	harness.Lacks(t, answer, "and the branch")
	equal(t, branches(shop), "main other")
}

func TestNameThatIsUsedAgain(t *testing.T) {
	shop := newShop(t, nil)
	old := start(shop, "fix")
	commit(old, "old.go", "old")
	old.Write(".env", "old")
	window, oldAgent := shop.Window(), old.Agent()
	closing := oldAgent.Go("session_close", harness.Args{"force": true})
	window.Answer(true)
	window.Answer(true)
	closing.Succeeds()

	fresh := start(shop, "fix")
	equal(t, fresh.MustExec("sh", "-c", "ls -A | wc -l | xargs; git branch --show-current"), "3\nfix")
	equal(t, fresh.Thole("consent", "list"), "")
	harness.Contains(t, oldAgent.Fails("session_info", nil), "is gone")
	commit(fresh, "fresh.go", "fresh")

	r := shop.Run("session", "restore", "fix")
	harness.Contains(t, r.Stderr, "commits are on fix-2", "now called fix-2")
	equal(t, r.Stdout, old.Dir+"\n")
	equal(t, old.Git("status", "--porcelain")+old.Git("show", "HEAD:old.go")+old.Read(".env"), "oldold")
	equal(t, fresh.Git("status", "--porcelain")+fresh.Git("show", "HEAD:fresh.go"), "fresh")
}

func TestWhoMayReachTheTrash(t *testing.T) {
	shop := newShop(t, nil)
	blog := shop.Repo("../blog", nil)
	for _, h := range []*harness.Home{shop, blog} {
		start(h, "fix")
		h.Thole("session", "close", "fix")
		h.Thole("consent", "grant", "control")
	}
	harness.Contains(t, shop.AsAgent().Fails(1, "session", "empty-trash"), "only the user")
	harness.Contains(t, shop.AsAgent().Fails(1, "session", "restore", "blog/fix"), "no closed session")
	equal(t, names(shop.AsAgent(), "--closed"), "")
	harness.Contains(t, shop.In("..").Fails(1, "session", "restore", "fix"), "shop/fix", "blog/fix")
	shop.Fails(2, "session", "empty-trash", "")

	harness.Contains(t, blog.Thole("session", "empty-trash", "fix"), "Deleted 1 closed session")
	shop.AsAgent().Thole("session", "restore", "fix")
	equal(t, shop.MustExec("ls", "-A", "../thole/data/trash")+names(shop, "--closed"), "")
}

// TestDaemonKilledInMidClose has git kill the daemon, its parent, at a step before the move and at one after it.
func TestDaemonKilledInMidClose(t *testing.T) {
	for step, closed := range map[string]string{"pack-objects": "", "update-ref": "fix"} {
		t.Run(step, func(t *testing.T) {
			shop := newShop(t, nil)
			armed := shop.Root + "/armed"
			shop = interceptGit(shop, `case "$*" in *`+step+`*) if rm `+armed+` 2>/dev/null; then kill -KILL $PPID; exit 1; fi; esac`)
			fix := start(shop, "fix")
			commit(fix, "one.go", "1")
			fix.Write(".env", "KEY=1")
			shop.Write(armed, "")
			shop.Fails(3, "session", "close", "fix", "--force")

			equal(t, names(shop, "--closed"), closed)
			if closed != "" {
				equal(t, names(shop)+" "+branches(shop), "shop main")
				shop.Git("gc", "-q", "--prune=now")
				shop.Thole("session", "restore", "fix")
			}
			equal(t, names(shop), "shop fix")
			equal(t, fix.Git("status", "--porcelain")+fix.Git("show", "fix:one.go")+fix.Read(".env"), "1KEY=1")
		})
	}
}
