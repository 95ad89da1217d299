package worktree

import (
	"context"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"thole/internal/files"
	"thole/internal/git"
)

// Git keeps a branch in a file of its name. On a disk that ignores case, as a Mac's does, "Main" and
// "main" are therefore one branch to some git commands and two to others.

// ignoresCase reports whether the repository's branches are kept on such a disk.
func (r repo) ignoresCase(ctx context.Context) bool {
	if r.Reftable() {
		return false
	}
	if files.Exists(r.CommonDir, "head") { // The file's name is HEAD.
		return true
	}
	setting, _ := r.run(ctx, "config", "--type=bool", "core.ignoreCase") // It fails if that is not set.
	return setting == "true"
}

// sameFileName reports whether a disk that ignores case takes two names for one.
func sameFileName(a, b string) bool {
	return strings.EqualFold(norm.NFC.String(a), norm.NFC.String(b))
}

// confusedWith returns a branch that this disk cannot keep apart from the branch name, or "".
func (r repo) confusedWith(ctx context.Context, refs git.Refs, name string) string {
	for _, ref := range slices.Sorted(maps.Keys(refs)) {
		other, local := strings.CutPrefix(ref, git.Heads)
		if local && spelledDifferently(name, other) {
			if r.ignoresCase(ctx) {
				return other
			}
			break
		}
	}
	return ""
}

// spelledDifferently reports whether two branch names spell one file or folder in two ways, as
// "Fix/login" and "fix/cart" do.
func spelledDifferently(a, b string) bool {
	aParts, bParts := strings.Split(a, "/"), strings.Split(b, "/")
	for i := range min(len(aParts), len(bParts)) {
		if aParts[i] != bParts[i] {
			return sameFileName(aParts[i], bParts[i])
		}
	}
	return false
}

// checkedOutAs reports whether a checkout has the branch under any spelling that this disk accepts.
func (r repo) checkedOutAs(ctx context.Context, name string) bool {
	if inUse(r.CommonDir, name, "") {
		return true
	}
	checkouts := append(git.Worktrees(r.CommonDir), shared(r.CommonDir).Checkout)
	return slices.ContainsFunc(checkouts, func(c git.Checkout) bool {
		branch := workingBranch(c)
		return branch != name && sameFileName(branch, name) && r.ignoresCase(ctx)
	})
}
