package share

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"thole/internal/api"
	"thole/internal/paths"
	"thole/internal/remove"
	"thole/internal/store"
)

// The most that is kept for one session. Sharing needs no approval, so without these an agent could fill the disk.
const (
	maxShares = 500
	maxBytes  = 1 << 30
)

// surplus returns how many of a session's oldest shares must be erased to meet the limits, and the folders that only
// those shares use. Shares with the same content have the same folder, which counts once. The copies are below root.
func surplus(shares []api.Share, root string) (count int, folders []string) {
	seen := map[string]bool{}
	var size int64
	for i, share := range slices.Backward(shares) {
		folder := folderOf(root, share.Path)
		isNew := folder != "" && !seen[folder] // A secret file has no copy.
		if isNew {
			seen[folder], size = true, size+share.Size
		}
		if size > maxBytes || len(shares)-i > maxShares {
			count = max(count, i+1)
			if isNew {
				folders = append(folders, folder)
			}
		}
	}
	return count, folders
}

// trimLocked erases a session's oldest shares until the rest are within the limits.
func (s *Shares) trimLocked(ctx context.Context, id api.SessionID) error {
	shares, err := s.stored(ctx, `WHERE session_id = ?`, id)
	count, folders := surplus(shares, s.folder(id))
	if err != nil || count == 0 {
		return err
	}
	if _, err := s.DB.ExecContext(ctx, `DELETE FROM shares WHERE session_id = ? AND id <= ?`, id, shares[count-1].ID); err != nil {
		return err
	}
	for _, folder := range folders {
		err = errors.Join(err, remove.All(folder))
	}
	return err
}

// discardLocked erases the copy of a share that could not be recorded, unless an earlier share has the same copy.
func (s *Shares) discardLocked(ctx context.Context, share api.Share) error {
	copied := folderOf(s.folder(share.SessionID), share.Path)
	if copied == "" {
		return nil
	}
	if !isTree(copied) {
		copied = share.Path
	}
	others, err := s.stored(ctx, `WHERE session_id = ?`, share.SessionID)
	if err != nil || slices.ContainsFunc(others, func(other api.Share) bool { return paths.Within(copied, other.Path) }) {
		return err
	}
	return remove.All(copied)
}

// EraseClosed erases the copies of the sessions for which chosen is true, unless they are open.
func (s *Shares) EraseClosed(ctx context.Context, chosen func(api.SessionID) bool) error {
	folders, _ := os.ReadDir(s.Root) // There is none until something is shared.
	var errs []error
	for _, folder := range folders {
		closed, err := store.Column[api.SessionID](ctx, s.DB, `SELECT id FROM sessions WHERE id = ? AND closed_at IS NOT NULL`, folder.Name())
		if len(closed) > 0 && chosen(closed[0]) {
			err = s.erase(ctx, folder.Name())
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// erase removes the files of a session before their records, because on a full disk the store needs that space to
// delete the records.
func (s *Shares) erase(ctx context.Context, id string) error {
	s.storing.Lock()
	defer s.storing.Unlock()
	removed := remove.All(filepath.Join(s.Root, id))
	_, err := s.DB.ExecContext(ctx, `DELETE FROM shares WHERE session_id = ?`, id)
	return errors.Join(removed, err)
}
