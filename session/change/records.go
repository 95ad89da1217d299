package change

import (
	"io/fs"
	"path/filepath"
	"strings"

	"thole/internal/git"
	"thole/internal/paths"
)

// watchRecords watches the folders in which git keeps HEAD, the index, the branches and the rules for ignoring.
func (t *tree) watchRecords() {
	c := t.checkout
	for _, dir := range []string{c.GitDir, c.CommonDir} {
		t.watch(dir)
		t.watch(filepath.Join(dir, "reftable"))
	}
	t.watch(filepath.Join(c.CommonDir, "info"))
	refs := filepath.Join(c.CommonDir, "refs")
	t.watchBelow(refs, func(dir string) bool { return recordKind(c, dir) != 0 })
}

// rewatchBranches updates the watches after a folder of branches was made or removed. It returns the kinds of change for
// the branches in that folder, since they were written before it was watched.
func (t *tree) rewatchBranches(dir string) (kind Kind) {
	t.watchBelow(dir, func(dir string) bool { return recordKind(t.checkout, dir) != 0 })
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error { // The function returns no error.
		kind |= recordKind(t.checkout, path)
		return nil
	})
	return kind
}

// recordKind returns the kinds of change that a write to one of git's own files implies for a checkout.
func recordKind(c git.Checkout, path string) Kind {
	const allRefs = Head | DefaultBranch | Branches
	if strings.HasSuffix(path, ".lock") {
		return 0
	}
	own, _ := paths.Relative(c.GitDir, path)
	switch own {
	case "index", "config.worktree":
		return Files
	case "HEAD", "MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply":
		return Head
	case "commondir", "gitdir", "reftable":
		return Everything
	case "reftable/tables.list":
		return allRefs
	}
	shared, _ := paths.Relative(c.CommonDir, path)
	switch shared {
	case "info", "info/exclude", "info/attributes":
		return Files
	case "config", "reftable":
		return Everything
	case "packed-refs", "shallow", "reftable/tables.list", "refs", "refs/heads", "refs/remotes":
		return allRefs
	}
	if !git.IsBranch(shared) {
		return 0
	}
	kind := Branches
	if c.HeadRef() == shared {
		kind |= Head
	}
	if c.MayBeDefault(shared) {
		kind |= DefaultBranch
	}
	return kind
}
