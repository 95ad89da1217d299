package worktree

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"thole/internal/api"
	"thole/internal/git"
)

// enter returns a repo for the submodule at path, and its commit in the superproject's base. If there is no such
// commit, or the submodule lacks it, its own HEAD is the base. ok is false if the submodule is not checked out.
func (r repo) enter(ctx context.Context, base, path string) (inner repo, innerBase string, ok bool) {
	inner = r
	inner.Checkout, ok = git.At(filepath.Join(r.Top, path))
	if !ok {
		return inner, "", false
	}
	if base != "" {
		innerBase, _ = r.run(ctx, "rev-parse", "--quiet", "--verify", base+":"+path) // It fails for a new submodule.
	}
	if innerBase == "" || !hasCommit(ctx, inner.Checkout, innerBase) {
		innerBase = inner.Commit(ctx)
	}
	return inner, innerBase, true
}

// submoduleChanges is [repo.changedFiles] for the files of the submodules, with paths from the top of r.
func (r repo) submoduleChanges(ctx context.Context, base string) ([]api.ChangedFile, error) {
	all, _ := r.submodules(ctx) // A .gitmodules with a conflict in it must not hide the other changes.
	if len(all) == 0 {
		return nil, nil
	}
	ignore := r.submoduleIgnores(ctx)
	// Whether a submodule's filters run is decided by the trust of its superproject.
	ctx = git.WithTrust(ctx, !r.distrusted)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	found := make([][]api.ChangedFile, len(all))
	for i, m := range all {
		if ignore[m.name] == "all" || ignore[m.name] == "dirty" {
			continue
		}
		group.Go(func() error {
			inner, innerBase, ok := r.enter(ctx, base, m.path)
			if !ok {
				return nil
			}
			changed, err := inner.changedFiles(ctx, innerBase)
			for _, f := range changed {
				f.Path = m.path + "/" + f.Path
				if f.OldPath != "" {
					f.OldPath = m.path + "/" + f.OldPath
				}
				if f.Status != untracked || ignore[m.name] != untracked {
					found[i] = append(found[i], f)
				}
			}
			return err
		})
	}
	err := group.Wait()
	return slices.Concat(found...), err
}

// submoduleIgnores returns each submodule's "ignore" setting by its name. The user's config overrides .gitmodules.
func (r repo) submoduleIgnores(ctx context.Context) map[string]string {
	ignore := map[string]string{}
	for _, from := range [][]string{{"--file", ".gitmodules"}, nil} {
		out, _ := r.run(ctx, slices.Concat([]string{"config", "-z"}, from, []string{"--get-regexp", `^submodule\..*\.ignore$`})...) // It fails if none is set.
		for key, value := range git.Settings(out) {
			ignore[strings.TrimSuffix(strings.TrimPrefix(key, "submodule."), ".ignore")] = value
		}
	}
	return ignore
}

// holderOf returns the repository that has a file, which may be a submodule at any depth. It also returns that
// repository's base, and the file's path in it.
func (r repo) holderOf(ctx context.Context, base, name string) (holder repo, holderBase, path string) {
	all, _ := r.submodules(ctx) // As in submoduleChanges.
	for _, m := range all {
		if rest, below := strings.CutPrefix(name, m.path+"/"); below {
			if inner, innerBase, ok := r.enter(ctx, base, m.path); ok {
				return inner.holderOf(ctx, innerBase, rest)
			}
		}
	}
	return r, base, name
}
