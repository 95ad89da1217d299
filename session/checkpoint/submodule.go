package checkpoint

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
)

// submodulesFolder has a folder for each submodule, with its private index. They all share the session's objects.
const submodulesFolder = "submodules"

// submodule returns the folder for the submodule at path, or [ErrNoRepository] if it is not checked out.
func (f *folder) submodule(path string) (*folder, error) {
	top := filepath.Join(f.Top, path)
	checkout, ok := git.At(top)
	if info, err := os.Lstat(top); err != nil || !info.IsDir() || !ok || files.Obstacle(f.Top, path) != "" {
		return nil, ErrNoRepository
	}
	inner := *f
	inner.Checkout, inner.dir = checkout, f.path(submodulesFolder, fmt.Sprintf("%.16x", sha256.Sum256([]byte(path))))
	err := errors.Join(os.MkdirAll(inner.dir, 0o700), os.Symlink("../../objects", inner.path("objects")))
	if errors.Is(err, fs.ErrExist) {
		err = nil
	}
	return &inner, err
}

// whole takes a snapshot of the session and of the submodules in it, at any depth.
func (f *folder) whole(ctx context.Context) (snapshot, error) {
	now, err := f.snapshot(ctx)
	if err != nil || len(now.submodules) == 0 {
		return now, err
	}
	now.Inner, now.Skipped = map[string]snapshot{}, slices.Clone(now.Skipped)
	for queue := slices.Clone(now.submodules); len(queue) > 0; queue = queue[1:] {
		path := queue[0]
		var taken snapshot
		inner, err := f.submodule(path)
		if err == nil {
			taken, err = inner.snapshot(ctx)
		}
		if err != nil {
			// A broken submodule must not cost the session its checkpoints. A folder that is empty or absent lacks nothing.
			if entries, _ := os.ReadDir(filepath.Join(f.Top, path)); len(entries) > 0 {
				now.Skipped = append(now.Skipped, path)
			}
			continue
		}
		now.Inner[path] = taken
		now.Skipped, queue = append(now.Skipped, prefixed(path+"/", taken.Skipped)...), append(queue, prefixed(path+"/", taken.submodules)...)
	}
	slices.Sort(now.Skipped)
	return now, ctx.Err()
}

func prefixed(prefix string, paths []string) []string {
	all := make([]string, len(paths))
	for i, path := range paths {
		all[i] = prefix + path
	}
	return all
}

// A part is one checkout in two snapshots. Its prefix is "" for the session's own, and ends in a slash for a submodule.
type part struct {
	prefix   string
	from, to snapshot
}

// parts returns the checkouts whose files both snapshots have.
func parts(from, to snapshot) []part {
	all := []part{{"", from, to}}
	for _, path := range slices.Sorted(maps.Keys(to.Inner)) {
		if was, both := from.Inner[path]; both {
			all = append(all, part{path + "/", was, to.Inner[path]})
		}
	}
	return all
}

// allDifferences is [folder.differences] with the files in submodules. A submodule that is checked out on only one side
// is listed itself, in place of its files.
func (f *folder) allDifferences(ctx context.Context, from, to snapshot) (git.Diff, error) {
	found := git.Diff{}
	for _, side := range []snapshot{from, to} {
		for path := range side.Inner {
			if from.Inner[path].Tree == "" || to.Inner[path].Tree == "" {
				found[path] = git.Difference{From: git.Entry{Mode: git.ModeSubmodule}, To: git.Entry{Mode: git.ModeSubmodule}}
			}
		}
	}
	for _, p := range parts(from, to) {
		some, err := f.differences(ctx, p.from, p.to)
		if err != nil {
			return nil, err
		}
		for path, d := range some {
			found[p.prefix+path] = d
		}
	}
	return found, nil
}

// Fingerprint is like [Store.Tree], but it also changes with what that tree leaves out: the uncommitted files in
// submodules, and very large files. Each of those paths gets a made-up commit, so the tree is good only for comparing.
func (st *Store) Fingerprint(ctx context.Context, s api.Session) (tree string, err error) {
	err = st.with(ctx, s, func(f *folder) error {
		now, err := f.whole(ctx)
		if err != nil {
			return err
		}
		st.pruneIfDue(f, s, notACheckpoint)
		tree = now.Tree
		var entries strings.Builder
		for path, mark := range f.marks(ctx, now) {
			fmt.Fprintf(&entries, "%s %s\t%s\x00", git.ModeSubmodule, blobID([]byte(mark), len(tree)), path)
		}
		if entries.Len() == 0 {
			return nil
		}
		scratch := f.path("marked")
		_ = os.Remove(scratch + ".lock") // Only a git that was killed leaves one.
		defer os.Remove(scratch)
		for _, args := range [][]string{{"read-tree", now.Tree}, {"update-index", "-z", "--index-info"}, {"write-tree", "--missing-ok"}} {
			cmd := f.privateCommand(ctx, args...)
			cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+scratch)
			tree, err = git.Feed(cmd, entries.String())
			if err != nil {
				return err
			}
		}
		return nil
	})
	return tree, err
}

// marks returns a text for each changed submodule and very large file. The text changes whenever that path does.
func (f *folder) marks(ctx context.Context, now snapshot) map[string]string {
	marks, submodules := map[string]string{}, slices.Sorted(maps.Keys(now.Inner))
	mark := func(path, state string) {
		outer := path
		if i := slices.IndexFunc(submodules, func(s string) bool { return covers([]string{s}, path) }); i >= 0 {
			outer = submodules[i]
		}
		marks[outer] += path + "\x00" + state + "\x00"
	}
	for _, path := range submodules {
		// A submodule without a commit has no tree, and counts as changed.
		if committed, _ := git.Run(ctx, filepath.Join(f.Top, path), "rev-parse", "HEAD^{tree}"); committed != now.Inner[path].Tree {
			mark(path, committed+now.Inner[path].Tree)
		}
	}
	for _, path := range now.Skipped {
		if f.tooLarge(path) {
			mark(path, stamp(filepath.Join(f.Top, path)))
		}
	}
	return marks
}
