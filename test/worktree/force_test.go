package worktree

import (
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestAnAgentsForcedCloseAsksEachTime(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	commit(fix, "one.go", "1")
	fix.Write("draft.go", "draft")
	shop.Thole("consent", "grant", "control")
	harness.Contains(t, fix.AsAgent().Fails(1, "session", "close", "--force"), "no editor window is connected")

	window, agent, force := shop.Window(), fix.Agent(), harness.Args{"force": true}
	fingerprint := harness.MustCall(fix, api.SessionCloseCheck, api.CloseParams{}).Fingerprint
	if _, err := harness.Call(fix.AsAgent(), api.SessionClose, api.CloseParams{Fingerprint: fingerprint}); err == nil {
		t.Fatal("a fingerprint alone passed the blockers")
	}
	denied := agent.Go("session_close", force)
	request := window.Answer(false)
	equal(t, request.Scope, api.ScopeConfirm)
	harness.Contains(t, request.Details[0], "1 uncommitted change (draft.go)", "1 unpushed commit")
	harness.Contains(t, denied.Fails(), "denied")

	outdated := agent.Go("session_close", force)
	window.AwaitRequests(1)
	fix.Write("later.go", "written while the request waited")
	window.Answer(true)
	harness.Contains(t, outdated.Fails(), "work that the user was not shown", "later.go")

	approved := agent.Go("session_close", force)
	harness.Contains(t, window.Answer(true).Details[0], "later.go")
	approved.Succeeds()
	equal(t, names(shop), "shop")

	// With no blocker to override, a forced close needs no more approval than a plain one.
	start(shop, "clean").Agent().Call("session_close", force)
	equal(t, names(shop), "shop")
}

func TestTheUserCanCloseWhileAnAgentsRequestWaits(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	fix.Write("draft.go", "draft")
	shop.Thole("consent", "grant", "control")
	window := shop.Window()
	waiting := fix.Agent().Go("session_close", harness.Args{"force": true})
	window.AwaitRequests(1)
	shop.Thole("session", "close", "fix", "--force")
	harness.Contains(t, waiting.Fails(), "closed before the user answered")
}

func TestAFingerprintCoversOnlyItsWork(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	commit(fix, "one.go", "1")
	fix.Write("draft.go", "draft")
	fix.Write("spare.go", "spare")
	fix.Git("update-index", "--skip-worktree", "cart.go")
	fix.Write("cart.go", "hidden")
	fix.Git("clone", "-q", shop.Root+"/origin.git", "node_modules/lib")
	fix.Write("node_modules/lib/cart.go", "nested")
	window := fix.Window()
	window.Open("one.go", "typed", true)
	closeAfter := func(work func()) error {
		seen := harness.MustCall(fix, api.SessionCloseCheck, api.CloseParams{})
		work()
		_, err := harness.Call(fix, api.SessionClose, api.CloseParams{Force: true, Fingerprint: seen.Fingerprint})
		return err
	}

	// None of these changes a count.
	for name, work := range map[string]func(){
		"an edit":         func() { fix.Write("draft.go", "a longer draft") },
		"another commit":  func() { fix.Git("commit", "-q", "--amend", "-m", "Reworded") },
		"a hidden edit":   func() { fix.Write("cart.go", "hidden again") },
		"a nested edit":   func() { fix.Write("node_modules/lib/cart.go", "nested again") },
		"more typed text": func() { window.Open("one.go", "typed more", true) },
	} {
		err := closeAfter(work)
		if err == nil {
			t.Fatalf("the close passed %s", name)
		}
		harness.Contains(t, err.Error(), "work that the user was not shown")
	}
	harness.Must(t, closeAfter(func() { fix.MustExec("rm", "spare.go") }))
	equal(t, names(shop), "shop")
}

func TestWorkAfterTheAnswerCancelsTheClose(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	pane := fix.Thole("new", "--", "sh", "-c", `thole session close; echo late >late.go; cat`)
	harness.Until(t, "the close to be called off", func() bool {
		return strings.Contains(shop.Read("../thole/data/logs/tholed.log"), "the close was called off")
	})
	equal(t, names(shop)+" "+fix.Read("late.go"), "shop fix late\n")
	harness.Contains(t, shop.Thole("list"), pane+"\t")
	harness.Contains(t, shop.Thole("session", "close", "fix", "--force"), "late.go")
}

func TestACommitMadeAsAPaneEndsStaysOnItsBranch(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	tip := fix.Git("commit-tree", "-p", "HEAD", "-m", "Last words", "HEAD^{tree}")
	// The shell moves the branch itself, since a git that it started would be ended too.
	pane := fix.Thole("new", "--", "sh", "-c", `trap 'echo `+tip+` >`+shop.Path(".git/refs/heads/fix")+`; exit' HUP TERM; echo ready; while :; do sleep 1 & wait; done`)
	shop.Thole("wait", pane, "--text", "ready")
	harness.Contains(t, shop.Fails(1, "session", "close", "fix"), "work was done during the close", "1 unpushed commit")
	equal(t, names(shop)+" "+shop.Git("rev-parse", "fix"), "shop fix "+tip)
	equal(t, names(shop, "--closed"), "")
}

func TestAGrowingLogIsNotNewWork(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	fix.Write("server.out", "listening\n")
	pane := fix.Thole("new", "--", "sh", "-c", `trap 'echo stopped >>server.out; exit' HUP TERM; echo ready; while :; do sleep 1 & wait; done`)
	shop.Thole("wait", pane, "--text", "ready")
	seen := harness.MustCall(fix, api.SessionCloseCheck, api.CloseParams{})
	equal(t, strings.Join(seen.Blockers, "; "), "1 uncommitted change (server.out)")
	fix.Write("server.out", "listening\nGET /\n")
	harness.MustCall(fix, api.SessionClose, api.CloseParams{Force: true, Fingerprint: seen.Fingerprint})
	shop.Thole("session", "restore", "fix")
	equal(t, fix.Read("server.out"), "listening\nGET /\nstopped\n")
}
