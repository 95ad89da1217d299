package worktree

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"thole/internal/api"
	"thole/internal/git"
	"thole/internal/text"
)

// Check reports what removing a session's worktree would take away. It changes no file, index or
// reference. A check that git cannot make is itself a reason to refuse.
func Check(ctx context.Context, s api.Session) (api.CloseCheck, error) {
	r, err := locate(s)
	if err != nil {
		return api.CloseCheck{Obstacle: err.Error()}, nil //nolint:nilerr // The failure is reported as the obstacle.
	}
	origin := readOrigin(r.GitDir)
	refs, err := r.refs(ctx)
	if err != nil {
		return api.CloseCheck{}, err
	}
	check := api.CloseCheck{Worktree: s.Dir}
	check.Branch, check.KeptBranch = r.branches(refs, origin)

	var (
		wg                                   sync.WaitGroup
		changed, overlooked, nested, modules []string
		advice, worktree                     string
		errs                                 [5]error
	)
	wg.Go(func() { nested, worktree, errs[0] = r.nestedWork(ctx) })
	wg.Go(func() { changed, errs[1] = r.uncommitted(ctx) })
	wg.Go(func() {
		check.Unpushed, advice, errs[2] = r.unpushed(ctx, refs, r.head(refs), origin.base, check.Branch, check.KeptBranch)
	})
	wg.Go(func() { overlooked, errs[3] = r.overlooked(ctx) })
	wg.Go(func() { modules, errs[4] = r.absentSubmoduleWork(ctx) })
	wg.Wait()

	worktree = cmp.Or(r.nestedWorktree(), worktree)
	if worktree != "" {
		check.Obstacle = "another worktree lies inside it, at " + worktree + "; close or move that one first"
	}
	check.Uncommitted = AddBlocker(&check, changed, "uncommitted change", "")
	if check.Unpushed > 0 {
		check.Blockers = append(check.Blockers, text.Count(check.Unpushed, "unpushed commit")+" that no remote branch has"+advice)
	}
	mounts, immovable, mountsErr := r.mounts()
	check.Obstacle = cmp.Or(check.Obstacle, immovable)
	paused, err := r.paused(ctx)
	hidden := slices.Concat(mounts, paused, overlooked, nested, modules)
	for _, err := range append(errs[:], mountsErr, err) {
		if err != nil {
			hidden = append(hidden, "a check failed: "+err.Error())
		}
	}
	check.Hidden = AddBlocker(&check, hidden, "piece", " of hidden work")
	return check, ctx.Err()
}

// AddBlocker adds a line such as "2 editors that ... (a, b)" to a check if there are items, and returns their number.
func AddBlocker(check *api.CloseCheck, items []string, noun, rest string) int {
	if len(items) > 0 {
		check.Blockers = append(check.Blockers, text.Count(len(items), noun)+rest+" ("+text.Examples(items)+")")
	}
	return len(items)
}

// branches returns the branch that goes with the worktree, and the one that is checked out in it but stays.
func (r repo) branches(refs git.Refs, origin origin) (removed, kept string) {
	if ref := git.Heads + origin.branch; refs[ref].ID != "" && !inUse(r.CommonDir, origin.branch, r.GitDir) && !slices.Contains(refs.Default(), ref) {
		removed = origin.branch
	}
	if current := workingBranch(r.Checkout); current != removed && refs[git.Heads+current].ID != "" {
		kept = current
	}
	return removed, kept
}

// uncommitted returns the changed and untracked paths, even those that the user's settings would hide. Work inside
// a submodule is left to [repo.nestedWork].
func (r repo) uncommitted(ctx context.Context) ([]string, error) {
	out, err := r.run(ctx, "status", "--porcelain", "-z", "--untracked-files=all", "--ignore-submodules=dirty", "--no-renames")
	var paths []string
	for _, record := range git.Records(out) {
		paths = append(paths, record[len("XY "):])
	}
	return paths, err
}
