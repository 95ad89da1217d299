package worktree

import (
	"path/filepath"
	"testing"

	"thole/test/harness"
)

func TestAFailedStartDeletesNoBranchWhoseNameDiffersInCase(t *testing.T) {
	// Like git on a disk that ignores case, this one finds main when it is given Main.
	shop := interceptGit(newShop(t, nil), `case "$*" in *check-ref-format*) ;; *)
	for arg; do shift; case $arg in Main) arg=main;; refs/heads/Main) arg=refs/heads/main;; esac; set -- "$@" "$arg"; done
esac`)
	harness.Contains(t, shop.Fails(1, "session", "new", "Main"), "already exists")
	equal(t, branches(shop), "main")
}

func TestTwoClosesAtOnceLeaveTheCommitOnABranch(t *testing.T) {
	shop := newShop(t, nil)
	shop.Git("remote", "remove", "origin")
	// No branch is removed before both closes have passed their checks and made room in the trash.
	shop = interceptGit(shop, `case "$*" in *pack-objects*|*update-ref*)
	if mkdir `+shop.Root+`/waited 2>/dev/null; then
		while [ -d `+shop.Root+`/waited ] && [ ! -e `+shop.Root+`/go ]; do sleep 0.01; done
	fi
esac`)
	a := start(shop, "a")
	commit(a, "one.go", "1")
	tip := a.Git("rev-parse", "HEAD")
	start(a, "b", "--from", "HEAD")

	closes := []*harness.Process{shop.Start("session", "close", "a"), shop.Start("session", "close", "b")}
	harness.Until(t, "both closes to pass their checks", func() bool {
		prepared, _ := filepath.Glob(shop.Path(".git/thole-trash/*"))
		return len(prepared) == 2
	})
	shop.Write(shop.Root+"/go", "")
	var answers string
	for _, each := range closes {
		result := each.Wait()
		answers += result.Stdout + result.Stderr
	}
	left := shop.Git("for-each-ref", "--format=%(refname:short)", "--contains", tip)
	if left != "a" && left != "b" {
		t.Fatalf("the commit is on %q, want one of the two branches; the closes said:\n%s", left, answers)
	}
	harness.Contains(t, answers, "Kept the branch "+left)
}
