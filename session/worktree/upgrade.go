package worktree

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"thole/internal/files"
	"thole/internal/store"
)

// upgrade gives a description to each closed session that release 0.1.0 recorded only in the store, and
// saves what the repository still has of its history and its LFS files.
func (w *Worktrees) upgrade(ctx context.Context) error {
	type row struct {
		state state
		entry Entry
	}
	rows, err := store.All(ctx, w.db, func(r *row) []any { return []any{&r.state, store.JSON(&r.entry)} }, `SELECT state, entry FROM trash`)
	if err != nil || len(rows) == 0 {
		return err
	}
	described, err := w.entries()
	if err != nil {
		return err
	}
	var errs []error
	for _, r := range rows {
		e := &r.entry
		if !slices.ContainsFunc(described, func(other *Entry) bool { return other.ID == e.ID }) {
			// If a part can no longer be saved, a later restore notices that and refuses.
			if err := e.complete(ctx, r.state); err != nil {
				errs = append(errs, fmt.Errorf("saving the history of %s: %w", e.Name, err))
			}
			if err := w.saveDurably(e, r.state); err != nil {
				errs = append(errs, err)
				continue
			}
		}
		_, err := w.db.ExecContext(ctx, `DELETE FROM trash WHERE session_id = ?`, e.ID)
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// complete takes an entry that release 0.1.0 wrote, and adds the parts that a close saves today.
func (e *Entry) complete(ctx context.Context, s state) error {
	if e.Folder == "" {
		e.markRepository()
		return nil
	}
	defer e.noteMounts()
	if s == deleting || !files.Exists(e.admin()) {
		return nil
	}
	e.leaveCheckout()
	if !files.Exists(e.tree()) {
		return nil
	}
	errs := errors.Join(e.disconnect(), e.saveSubmodules(ctx, e.admin()))
	saved, err := e.openSaved(ctx)
	if err != nil {
		return errors.Join(errs, err)
	}
	refs, err := shared(e.CommonDir).refs(ctx)
	if err != nil {
		return errors.Join(errs, err)
	}
	packed, err := saved.objectsIn(ctx, filepath.Join(e.objects(), "pack"))
	return errors.Join(errs, err, saved.saveObjects(ctx, e, refs, packed...))
}

// objectsIn returns the ids of the objects in a folder of packs. It passes over the packs that are links to the repository's.
func (r repo) objectsIn(ctx context.Context, packs string) ([]string, error) {
	var ids []string
	for _, name := range namesIn(packs) {
		if filepath.Ext(name) != ".idx" || files.Exists(r.CommonDir, "objects", "pack", name) {
			continue
		}
		listing, err := r.run(ctx, "verify-pack", "--verbose", filepath.Join(packs, name))
		if err != nil {
			return nil, err
		}
		ids = append(ids, regexp.MustCompile(`(?m)^[0-9a-f]{40,64}\b`).FindAllString(listing, -1)...)
	}
	return ids, nil
}
