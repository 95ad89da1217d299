package checkpoint

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"thole/internal/git"
)

// compare runs one of git's diff commands, and returns the entries on both sides of each path that it lists.
func (f *folder) compare(ctx context.Context, command string, args ...string) (git.Diff, error) {
	out, err := f.private(ctx, "", slices.Concat([]string{command, "-z", "--no-renames", "--ignore-submodules=none"}, args, []string{"--"})...)
	return git.ParseDiff(out), err
}

// differences returns the paths whose mode or bytes differ. Its entries name the bytes as they are on disk.
func (f *folder) differences(ctx context.Context, from, to snapshot) (git.Diff, error) {
	found := git.Diff{}
	if from.Tree != to.Tree {
		paths := to.step.paths
		if paths == nil || to.step.from != from.Tree {
			var err error
			paths, err = f.compare(ctx, "diff-tree", "-r", from.Tree, to.Tree)
			if err != nil {
				return nil, err
			}
		}
		for path, d := range paths {
			d.From.ID, d.To.ID = cmp.Or(from.Raw[path], d.From.ID), cmp.Or(to.Raw[path], d.To.ID)
			found[path] = d
		}
	}
	// Git sees no change in a file of which only the line ends, or what a filter strips, have changed.
	hidden := map[string]bool{}
	for _, raw := range []map[string]string{from.Raw, to.Raw} {
		for path := range raw {
			if _, known := found[path]; !known && from.Raw[path] != to.Raw[path] {
				hidden[path] = true
			}
		}
	}
	if len(hidden) == 0 {
		return found, nil
	}
	out, err := f.private(ctx, "", "ls-tree", "-r", "-z", to.Tree)
	for _, e := range git.ParseTree(out) {
		if hidden[e.Path] {
			d := git.Difference{From: e.Entry, To: e.Entry}
			d.From.ID, d.To.ID = cmp.Or(from.Raw[e.Path], e.ID), cmp.Or(to.Raw[e.Path], e.ID)
			found[e.Path] = d
		}
	}
	return found, err
}

// lacking returns the paths for which neither the store nor the repository has the contents of one side.
func (f *folder) lacking(ctx context.Context, changes git.Diff) ([]string, error) {
	var asked, found []string
	var ids strings.Builder
	for path, d := range changes {
		for _, e := range []git.Entry{d.From, d.To} {
			if e.Mode != git.ModeAbsent && e.Mode != git.ModeSubmodule {
				asked = append(asked, path)
				ids.WriteString(e.ID + "\n")
			}
		}
	}
	if asked == nil {
		return nil, nil
	}
	check := f.joined(ctx, "cat-file", "--batch-check")
	check.Env = append(check.Env, noFetch)
	out, err := git.Feed(check, ids.String())
	for i, line := range strings.Split(out, "\n") {
		if strings.HasSuffix(line, " missing") {
			found = append(found, asked[i])
		}
	}
	return found, err
}
