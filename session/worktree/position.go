package worktree

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
)

// backgroundRepo returns a repo for looking at a checkout in the background. It never reaches a remote.
func backgroundRepo(ctx context.Context, c git.Checkout) repo {
	return repo{Checkout: c, offline: true, distrusted: !c.Trusted(ctx)}
}

// ReadTips finds a checkout's target: the branch that it started from, or else the default branch. A checkout of
// that very branch has only the remote's copy as its target.
func ReadTips(c git.Checkout, refs git.Refs) git.Tips {
	r := repo{Checkout: c}
	branch, defaults := workingBranch(c), refs.Default()
	own := git.Heads + branch
	tips := git.Tips{Head: cmp.Or(refs[own].ID, r.head(refs)), Branch: branch, OnDefault: slices.Contains(defaults, own)}
	names := defaults
	if base := BaseBranch(c.Top); refs[base].ID != "" && !slices.Contains(defaults, base) {
		_, name := git.SplitBranch(base)
		names = []string{base, git.Heads + name, "refs/remotes/origin/" + name}
	} else if slices.Contains(defaults, base) {
		names = append([]string{base}, defaults...)
	}
	for _, name := range slices.Backward(names) {
		tip := git.Tip{Ref: name, ID: refs[name].ID}
		switch {
		case tip.ID == "" || name == own:
		case strings.HasPrefix(name, git.Heads):
			tips.Local = tip
		default:
			tips.Remote = tip
		}
	}
	return tips
}

// ReadPosition compares a checkout with its target. If the local target branch only lags behind the remote's copy,
// that copy is the target. env is added to git's environment. It should send new objects to a temporary folder, because
// looking for a squashed merge writes some.
func ReadPosition(ctx context.Context, c git.Checkout, tips git.Tips, env []string) (git.Position, error) {
	r := backgroundRepo(ctx, c)
	r.env = env
	p := git.Position{Target: cmp.Or(tips.Local, tips.Remote)}
	if tips.Head == "" || p.Target.ID == "" {
		return p, nil
	}
	if tips.Remote.ID != "" && tips.Remote.ID != p.Target.ID && r.reaches(ctx, tips.Remote.ID, p.Target.ID) {
		p.Target = tips.Remote
	}
	p.Fork = tips.Head
	if tips.Head != p.Target.ID {
		counts, err := r.run(ctx, "rev-list", "--left-right", "--count", tips.Head+"..."+p.Target.ID, "--")
		if err != nil {
			return p, err
		}
		if _, err := fmt.Sscan(counts, &p.Ahead, &p.Behind); err != nil {
			return p, fmt.Errorf("reading git's counts of commits: %w", err)
		}
	}
	if p.Ahead > 0 {
		p.Fork, _ = r.run(ctx, "merge-base", tips.Head, p.Target.ID) // It fails for unrelated histories.
	}
	switch {
	case tips.OnDefault:
	case p.Ahead > 0:
		p.Merged = p.Behind > 0 && r.squashed(ctx, tips.Head, p.Target.ID)
	case tips.Head != readOrigin(c.GitDir).base:
		// A session that has only followed its target has nothing that could be merged.
		last := r.lastOwnCommit(ctx, tips.Branch)
		p.Merged = last != "" && (r.reaches(ctx, p.Target.ID, last) || r.squashed(ctx, last, p.Target.ID))
	}
	return p, ctx.Err()
}

// reaches reports whether commit is in the history of tip.
func (r repo) reaches(ctx context.Context, tip, commit string) bool {
	_, err := r.run(ctx, "merge-base", "--is-ancestor", commit, tip)
	return err == nil
}

// lastOwnCommit returns the last commit that was made in the checkout, according to the reflog, or "".
func (r repo) lastOwnCommit(ctx context.Context, branch string) string {
	ref := "HEAD"
	if !r.Linked() { // The main checkout's HEAD has been on other branches too.
		ref = git.Heads + branch
	}
	id, _ := r.run(ctx, "log", "--walk-reflogs", "--max-count=1", "--format=%H", "--no-show-signature", "--extended-regexp",
		`--grep-reflog=^(commit|cherry-pick|revert|am:|[^:]*\((pick|continue|squash|fixup|reword)\))`, ref, "--") // There may be no reflog.
	return id
}

// ReadWork reports whether a checkout has uncommitted work, and which operation is paused in it, if any.
func ReadWork(ctx context.Context, c git.Checkout) (dirty bool, paused *api.Paused, err error) {
	r := backgroundRepo(ctx, c)
	changed, err := r.uncommitted(ctx)
	if err != nil {
		return false, nil, err
	}
	inTables, err := r.ownTableRefs(ctx)
	if err != nil {
		return false, nil, err
	}
	for _, state := range [][2]string{
		{"rebase-merge", "rebase"}, {"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"},
		{"MERGE_HEAD", "merge"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"REVERT_HEAD", "revert"},
		{"thole-sync", "sync"}, // session/land writes this one. Git has no name for a conflict in uncommitted work.
	} {
		if !files.Exists(c.GitDir, state[0]) && inTables[state[0]] == "" {
			continue
		}
		paused = &api.Paused{Operation: state[1], Branch: workingBranch(c), Files: []string{}}
		out, err := r.run(ctx, "ls-files", "-z", "--unmerged", "-t")
		for _, e := range git.ParseIndex(out) {
			paused.Files = append(paused.Files, e.Path)
		}
		paused.Files = slices.Compact(paused.Files)
		if state[1] == "sync" && len(paused.Files) == 0 {
			paused = nil // The user has finished it with git.
		}
		return len(changed) > 0, paused, err
	}
	return len(changed) > 0, nil, nil
}
