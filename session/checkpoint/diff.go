package checkpoint

import (
	"context"
	"maps"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/git"
)

// Diff is [api.CheckpointDiff].
func (st *Store) Diff(ctx context.Context, call api.Call, p api.CheckpointParams) (result api.CheckpointPatch, err error) {
	r, within, err := st.find(call.Session, p)
	if err != nil {
		return result, err
	}
	f, err := st.folder(call.Session)
	if err != nil {
		return result, err
	}
	before := snapshot{Tree: r.Before, Inner: map[string]snapshot{}}
	for path, tree := range r.InnerBefore {
		before.Inner[path] = snapshot{Tree: tree}
	}
	for _, p := range parts(before, r.snapshot()) {
		patch, err := f.patch(ctx, p, within)
		if err != nil {
			return result, err
		}
		result.Patch = append(result.Patch, patch...)
	}
	return result, nil
}

// patch returns the change to one checkout. It leaves out the files whose contents were not recorded, and that the
// repository no longer has either.
func (f *folder) patch(ctx context.Context, p part, within []string) (string, error) {
	var specs []string
	for _, path := range within {
		if rest, inside := strings.CutPrefix(path, p.prefix); inside {
			specs = append(specs, ":(literal)"+rest)
		} else if covers([]string{path}, p.prefix) {
			specs = append(specs, ".")
		}
	}
	if p.from.Tree == p.to.Tree || within != nil && specs == nil {
		return "", nil
	}
	changes, err := f.differences(ctx, snapshot{Tree: p.from.Tree}, snapshot{Tree: p.to.Tree})
	if err != nil {
		return "", err
	}
	gone, err := f.lacking(ctx, changes)
	if err != nil {
		return "", err
	}
	// In a submodule, renames are off, because git puts no prefix in the lines that describe one.
	renames := "-M"
	if p.prefix != "" {
		renames = "--no-renames"
	}
	args := []string{"diff-tree", "-p", renames, "--binary", "--src-prefix=a/" + p.prefix, "--dst-prefix=b/" + p.prefix, p.from.Tree, p.to.Tree, "--"}
	patch, err := git.Output(f.joined(ctx, slices.Concat(args, specs, prefixed(":(exclude,literal)", gone))...))
	if patch != "" {
		patch += "\n"
	}
	return patch, err
}

// Between returns the paths that differ between two checkpoints.
func (st *Store) Between(ctx context.Context, s api.Session, from, to int) ([]string, error) {
	first, _, err := st.find(s, api.CheckpointParams{ID: from})
	if err != nil {
		return nil, err
	}
	last, _, err := st.find(s, api.CheckpointParams{ID: to})
	if err != nil {
		return nil, err
	}
	f, err := st.folder(s)
	if err != nil {
		return nil, err
	}
	changes, err := f.allDifferences(ctx, first.snapshot(), last.snapshot())
	return slices.Sorted(maps.Keys(changes)), err
}
