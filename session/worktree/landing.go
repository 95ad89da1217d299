package worktree

import (
	"context"
	"path/filepath"
	"slices"

	"thole/internal/api"
	"thole/internal/git"
)

// landedFile, in the admin folder, names the branch that the worktree's work has landed in.
const landedFile = "thole-landed"

// lockedState is the one state that [repo.paused] reports although no operation waits.
const lockedState = "a lock from git worktree lock"

// RecordLanding notes that a checkout's work has landed in a branch. A close does not count what that branch has as unpushed.
func RecordLanding(c git.Checkout, ref string) error {
	if !c.Linked() {
		return nil
	}
	return writeLine(filepath.Join(c.GitDir, landedFile), ref)
}

// StartCommit returns the commit at which Thole made a checkout's branch, or "" if it did not make it.
func StartCommit(c git.Checkout) string { return readOrigin(c.GitDir).base }

// CheckoutOf returns the checkout that has a local branch, or will return to it after a rebase or a bisect.
func CheckoutOf(project api.Project, branch string) (git.Checkout, bool) {
	c, held := holder(CommonDir(project), branch, "")
	if held && !c.Linked() {
		c, held = git.At(project.Dir)
		held = held && !c.Bare()
	}
	return c, held
}

// PausedIn describes the git operations that wait to be continued in a checkout.
func PausedIn(ctx context.Context, c git.Checkout) ([]string, error) {
	paused, err := repo{Checkout: c}.paused(ctx)
	return slices.DeleteFunc(paused, func(state string) bool { return state == lockedState }), err
}

// OverlookedIn describes the changes in a checkout that `git status` does not show.
func OverlookedIn(ctx context.Context, c git.Checkout) ([]string, error) {
	return repo{Checkout: c}.overlooked(ctx)
}
