package worktree

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/store"
)

// A state says what is being done with an entry.
type state string

const (
	closing   state = "closing"
	kept      state = "kept"
	restoring state = "restoring"
	deleting  state = "deleting"
)

// An Entry is a closed session and where its parts are kept.
type Entry struct {
	api.ClosedSession
	// Folder holds the worktree, on its own filesystem. It is empty if the directory stayed in place.
	Folder string `json:"folder,omitempty"`
	// Records holds the admin folder and the pack, inside the repository, which may be on another.
	Records string `json:"records,omitempty"`
	// GitDir is where the admin folder is while the session is open.
	GitDir    string `json:"git_dir,omitempty"`
	CommonDir string `json:"common_dir,omitempty"`
	// Branches are the session's own and the one that was checked out.
	Branches []savedBranch `json:"branches,omitempty"`
	// RemovedBranch is the one of them that went with the worktree.
	RemovedBranch string `json:"removed_branch,omitempty"`

	state state
}

func (e *Entry) tree() string  { return filepath.Join(e.Folder, "tree") }
func (e *Entry) admin() string { return filepath.Join(e.Records, "admin") }
func (e *Entry) pack() string  { return filepath.Join(e.Records, "objects.pack") }

func (w *Worktrees) save(ctx context.Context, e *Entry, s state) error {
	e.state = s
	data, err := json.Marshal(e)
	if err != nil {
		return err
	}
	_, err = w.db.ExecContext(ctx, `INSERT OR REPLACE INTO trash VALUES (?, ?, ?)`, e.ID, s, string(data))
	return err
}

// announce saves an entry that is about to move, so firmly that it outlasts a power cut: files in
// the trash that no row names could not be restored.
func (w *Worktrees) announce(ctx context.Context, e *Entry, s state) error {
	if err := w.save(ctx, e, s); err != nil {
		return err
	}
	_, err := w.db.ExecContext(ctx, `PRAGMA wal_checkpoint`)
	return err
}

// advance changes an entry's state unless somebody else has since it was read.
func (w *Worktrees) advance(ctx context.Context, e *Entry, from, to state) error {
	result, err := w.db.ExecContext(ctx, `UPDATE trash SET state = ? WHERE session_id = ? AND state = ?`, to, e.ID, from)
	if err != nil {
		return err
	}
	if n, _ := result.RowsAffected(); n == 0 {
		return fmt.Errorf("%s is being restored or deleted by another call; see `thole session list --closed`", e.Name)
	}
	e.state = to
	return nil
}

// entries returns those in the given states, or all, the latest first.
func (w *Worktrees) entries(ctx context.Context, states ...state) ([]*Entry, error) {
	type row struct {
		state state
		entry []byte
	}
	rows, err := store.All(ctx, w.db, func(r *row) []any { return []any{&r.state, &r.entry} }, `SELECT state, entry FROM trash`)
	var all []*Entry
	for _, r := range rows {
		if states != nil && !slices.Contains(states, r.state) {
			continue
		}
		e := &Entry{state: r.state}
		if err := json.Unmarshal(r.entry, e); err != nil {
			return nil, fmt.Errorf("reading the trash: %w", err)
		}
		all = append(all, e)
	}
	slices.SortFunc(all, func(a, b *Entry) int { return b.Closed.Compare(a.Closed) })
	return all, err
}

// Kept returns the closed sessions, the latest first.
func (w *Worktrees) Kept(ctx context.Context) ([]*Entry, error) { return w.entries(ctx, kept) }

// Measure fills in an entry's size. That reads every file's record, so it is done once, and not
// during the close.
func (w *Worktrees) Measure(ctx context.Context, e *Entry) error {
	if e.Folder == "" || e.Size > 0 {
		return nil
	}
	for _, dir := range []string{e.Folder, e.Records} {
		err := filepath.WalkDir(dir, func(_ string, d fs.DirEntry, unreadable error) error {
			if unreadable == nil && d.Type().IsRegular() {
				if info, err := d.Info(); err == nil {
					e.Size += info.Size()
				}
			}
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	_, err := w.db.ExecContext(ctx, `UPDATE trash SET entry = json_set(entry, '$.size', ?) WHERE session_id = ? AND state = ?`, e.Size, e.ID, kept)
	return err
}

// Named returns the entries that a name, PROJECT/NAME, directory or id stands for. A name that is in
// several projects means the one in near, and is otherwise an error.
func Named(entries []*Entry, name string, near api.Project) ([]*Entry, error) {
	matching := func(match func(*Entry) bool) []*Entry {
		return slices.DeleteFunc(slices.Clone(entries), func(e *Entry) bool { return !match(e) })
	}
	is := func(e *Entry) bool { return e.IsCalled(name) || name == e.Dir }
	if found := matching(func(e *Entry) bool { return is(e) && e.Project.Dir == near.Dir }); len(found) > 0 {
		return found, nil
	}
	found := matching(is)
	if len(found) == 0 {
		found = matching(func(e *Entry) bool { return name == strconv.FormatInt(int64(e.ID), 10) })
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("no closed session is called %q; `thole session list --closed` shows them", name)
	}
	if slices.ContainsFunc(found, func(e *Entry) bool { return e.Project.Dir != found[0].Project.Dir }) {
		var choices []string
		for _, e := range found {
			choices = append(choices, fmt.Sprintf("%s/%s (id %d)", e.Project.Name, e.Name, e.ID))
		}
		return nil, fmt.Errorf("%q was closed in several projects; name one of %s", name, strings.Join(choices, ", "))
	}
	return found, nil
}

// Delete removes a closed session for good. A directory that stayed in place is not touched.
func (w *Worktrees) Delete(ctx context.Context, e *Entry) error {
	if err := w.advance(ctx, e, e.state, deleting); err != nil {
		return err
	}
	if err := w.forget(context.WithoutCancel(ctx), e); err != nil {
		return fmt.Errorf("deleting %s: %w; remove %s by hand", e.Name, err, e.Folder)
	}
	return nil
}

// Expire deletes the closed sessions whose time is up, and what an earlier deletion left. It returns
// how many went.
func (w *Worktrees) Expire(ctx context.Context, now time.Time) (int, error) {
	entries, err := w.entries(ctx, kept, deleting)
	n, errs := 0, []error{err}
	for _, e := range entries {
		if ctx.Err() == nil && (e.state == deleting || !now.Before(e.Expires)) {
			n, errs = n+1, append(errs, w.Delete(ctx, e))
		}
	}
	return n, errors.Join(errs...)
}

// forget removes an entry's folders, with whatever is in them, and then its row.
func (w *Worktrees) forget(ctx context.Context, e *Entry) error {
	if err := errors.Join(removeAll(e.Folder), removeAll(e.Records)); err != nil {
		return err
	}
	_, err := w.db.ExecContext(ctx, `DELETE FROM trash WHERE session_id = ?`, e.ID)
	return err
}

// removeAll is [os.RemoveAll] for trees with read-only folders, such as a Go module cache.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() {
			_ = os.Chmod(path, 0o700) // What stays in the way is reported below.
		}
		return nil
	})
	return os.RemoveAll(dir)
}
