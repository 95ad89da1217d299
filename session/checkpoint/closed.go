package checkpoint

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"thole/internal/api"
	"thole/internal/files"
)

// Erase deletes all that the store has of a session.
func (st *Store) Erase(id api.SessionID) error { return os.RemoveAll(st.dir(id)) }

// Sweep erases each session that is unknown at two calls in a row. One call is not enough, because a
// session that is being restored is for a moment neither closed nor open.
func (st *Store) Sweep(known func(api.SessionID) bool) (err error) {
	entries, _ := os.ReadDir(st.Root) // It is made with the first checkpoint.
	for _, e := range entries {
		number, parseErr := strconv.ParseInt(e.Name(), 10, 64)
		id, mark := api.SessionID(number), filepath.Join(st.Root, e.Name(), "unknown")
		switch {
		case parseErr != nil:
		case known(id):
			_ = os.Remove(mark) // It is usually absent.
		case files.Exists(mark):
			err = errors.Join(err, st.Erase(id))
		default:
			err = errors.Join(err, os.WriteFile(mark, nil, 0o600))
		}
	}
	return err
}

// Adopt gives a closed session's checkpoints to the open one that has taken its place. They are numbered after any that
// the open session has, whose ids the user may already have been told.
func (st *Store) Adopt(ctx context.Context, closed api.SessionID, s api.Session) error {
	older, err := st.records(closed)
	if err != nil || closed == s.ID || len(older) == 0 {
		return err
	}
	return st.with(ctx, s, func(f *folder) error {
		all, err := st.records(s.ID)
		if err != nil {
			return err
		}
		from := st.Objects(closed)
		err = filepath.WalkDir(from, func(path string, d fs.DirEntry, err error) error {
			if err != nil {
				return err
			}
			to := f.path("objects", path[len(from):])
			if d.IsDir() {
				return os.MkdirAll(to, 0o700)
			}
			return os.Rename(path, to) // A file's name says what it holds, so one that is there already is the same.
		})
		if err != nil {
			return err
		}
		var id, turn int
		for _, r := range all {
			id, turn = r.ID, max(turn, r.Turn)
		}
		for _, r := range older {
			r.ID += id
			if r.Turn != 0 {
				r.Turn += turn
			}
			all = append(all, r)
		}
		if err := save(f.path("checkpoints"), all); err != nil {
			return err
		}
		st.Publish(api.Event{Type: api.EventCheckpoint, Session: s.ID})
		return st.Erase(closed)
	})
}
