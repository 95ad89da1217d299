package checkpoint

import (
	"context"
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
	// notACheckpoint stands in for the id of a snapshot that is not kept.
	notACheckpoint = -1
)

// indexes returns the state of each private index, by the folder that holds it.
func (f *folder) indexes() map[string]index {
	dirs, all := []string{f.dir}, map[string]index{}
	entries, _ := os.ReadDir(f.path(submodulesFolder)) // Most sessions have none.
	for _, e := range entries {
		dirs = append(dirs, f.path(submodulesFolder, e.Name()))
	}
	for _, dir := range dirs {
		var x index
		// The next snapshot makes an index afresh if its state cannot be read.
		if load(filepath.Join(dir, "state"), &x) == nil && x.Tree != "" {
			all[dir] = x
		}
	}
	return all
}

// pruneIfDue is called after a snapshot, with the id of the checkpoint that it became.
func (st *Store) pruneIfDue(f *folder, s api.Session, id int) {
	var added int64
	for _, x := range f.indexes() {
		added += x.Added
	}
	if id%pruneEvery != 0 && added < pruneBytes {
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
	if err := load(f.path("checkpoints"), &all); err != nil {
		return err
	}
	var current, recent []string
	for dir, x := range f.indexes() {
		x.Added = 0
		if err := save(filepath.Join(dir, "state"), x); err != nil {
			return err
		}
		current = slices.AppendSeq(append(current, x.Tree), maps.Values(x.Raw))
		recent = append(recent, x.Recent...)
	}
	// The last two stay, so that a restore can always be undone.
	for len(all) > 2 {
		size, err := f.sizeBeyond(ctx, roots(all), current)
		if err != nil {
			return err
		}
		if size <= limit {
			break
		}
		all = all[max(1, len(all)/4):]
	}
	if err := save(f.path("checkpoints"), all); err != nil {
		return err
	}
	needed := slices.Concat(roots(all), current, recent)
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
		ids[r.Before] = true
		for _, id := range r.InnerBefore {
			ids[id] = true
		}
		for _, s := range slices.AppendSeq([]snapshot{r.snapshot()}, maps.Values(r.Inner)) {
			ids[s.Tree] = true
			for _, id := range s.Raw {
				ids[id] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(ids))
}

// sizeBeyond returns the bytes on disk of the objects that the roots need and the current ones do not.
func (f *folder) sizeBeyond(ctx context.Context, roots, current []string) (int64, error) {
	cmd := f.joined(ctx, "rev-list", "--objects", "--disk-usage", "--missing=allow-any", "--stdin")
	out, err := git.Feed(cmd, strings.Join(slices.Concat(roots, prefixed("^", current)), "\n")+"\n")
	if err != nil {
		return 0, err
	}
	return strconv.ParseInt(out, 10, 64)
}
