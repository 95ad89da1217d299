package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/git"
)

const (
	// maxCheckpoints is how many checkpoints a session keeps.
	maxCheckpoints = 200
	// maxBytes bounds the size of the file versions that only a session's earlier checkpoints hold.
	maxBytes = 512 << 20
	// Objects are pruned after every pruneEvery checkpoints, and whenever pruneBytes have been recorded.
	pruneEvery = 50
	pruneBytes = 128 << 20
	// pruneGrace spares new objects, which a [Store.Command] may be about to use.
	pruneGrace = time.Minute
)

// Erase deletes all that the store has of a session.
func (st *Store) Erase(id api.SessionID) error { return os.RemoveAll(st.dir(id)) }

func (st *Store) pruneIfDue(f *folder, s api.Session, id int) {
	var x index
	if load(f.path("state"), &x) != nil || id%pruneEvery != 0 && x.Added < pruneBytes {
		return
	}
	st.Go(func(ctx context.Context) {
		err := st.with(ctx, s, func(f *folder) error { return f.prune(ctx, maxBytes, time.Now().Add(-pruneGrace)) })
		if err != nil && ctx.Err() == nil {
			st.Log.Warn("pruning checkpoints", "session", s.Name, "error", err)
		}
	})
}

// prune drops the oldest checkpoints until the rest fit the limit. It then packs the objects that are still needed,
// and deletes the files of objects that were written before the given time.
func (f *folder) prune(ctx context.Context, limit int64, before time.Time) error {
	var all []record
	var x index
	var kept map[string]string
	if err := errors.Join(load(f.path("checkpoints"), &all), load(f.path("state"), &x), load(f.path("kept"), &kept)); err != nil {
		return err
	}
	if x.Stamp != stamp(f.path("index")) {
		return nil // The index may name objects that nothing else does.
	}
	// The last two stay, so that a restore can always be undone.
	for len(all) > 2 {
		size, err := f.sizeBeyond(ctx, roots(all), x.Tree)
		if err != nil {
			return err
		}
		if size <= limit {
			break
		}
		all = all[max(1, len(all)/4):]
	}
	x.Added = 0
	if err := errors.Join(save(f.path("checkpoints"), all), save(f.path("state"), x)); err != nil {
		return err
	}
	needed := slices.Concat(roots(all), x.Recent, []string{x.Tree}, slices.Collect(maps.Values(x.Raw)), slices.Collect(maps.Values(kept)))
	packs, err := f.pack(ctx, strings.Join(needed, "\n")+"\n", "--revs")
	if err != nil {
		return err
	}
	return filepath.WalkDir(f.path("objects"), func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || slices.ContainsFunc(strings.Fields(packs), func(name string) bool { return strings.Contains(path, name) }) {
			return err
		}
		if info, err := d.Info(); err == nil && info.ModTime().Before(before) {
			return os.Remove(path)
		}
		return nil
	})
}

// roots returns the trees and blobs that the checkpoints name.
func roots(all []record) []string {
	ids := map[string]bool{}
	for _, r := range all {
		ids[r.Tree], ids[r.Before] = true, true
		for _, id := range r.Raw {
			ids[id] = true
		}
	}
	return slices.Sorted(maps.Keys(ids))
}

// sizeBeyond returns the bytes on disk of the objects that the roots need and the tree does not.
func (f *folder) sizeBeyond(ctx context.Context, roots []string, tree string) (int64, error) {
	cmd := f.joined(ctx, nil, "rev-list", "--objects", "--disk-usage", "--missing=allow-any", "--stdin")
	cmd.Stdin = strings.NewReader(strings.Join(roots, "\n") + "\n^" + tree + "\n")
	out, err := git.Output(cmd)
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(out, 10, 64)
}
