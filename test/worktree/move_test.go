package worktree

import (
	"testing"

	"thole/test/harness"
)

func TestASessionFollowsItsWorktree(t *testing.T) {
	shop := newShop(t, nil)
	fix := start(shop, "fix")
	fix.Thole("session", "rename", "login")
	pane := fix.Thole("new", "--", "cat")
	fix.Write("draft.go", "draft")

	// The first command runs in the new folder.
	first := shop.In(shop.Root + "/first")
	shop.Git("worktree", "move", fix.Dir, first.Dir)
	harness.Contains(t, first.Thole("session", "info"), "login")
	equal(t, names(shop), "shop login")

	// The first command names the session.
	second := shop.In(shop.Root + "/second")
	shop.MustExec("mv", first.Dir, second.Dir)
	shop.Git("worktree", "repair", second.Dir)
	harness.Contains(t, shop.Fails(1, "session", "close", "login"), "1 uncommitted change (draft.go)")
	harness.Contains(t, shop.Thole("session", "close", "login", "--force"), "Removed the worktree "+second.Dir)
	harness.Lacks(t, shop.Thole("list"), pane+"\t")
	shop.Thole("session", "restore", "login")
	equal(t, second.Read("draft.go"), "draft")
}
