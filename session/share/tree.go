package share

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/paths"
	"thole/internal/remove"
)

// treePrefix starts the name of a folder that holds a page and its assets, each at its path from the session's directory.
const treePrefix = "tree-"

// keepTree stores files of the source in one folder below dir, and returns the folder and their size. The folder is
// named by its content, so a report that is shared again unchanged is stored once.
func keepTree(dir string, from Source, names []string) (folder string, size int64, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", 0, err
	}
	draft, err := os.MkdirTemp(dir, "draft")
	if err != nil {
		return "", 0, err
	}
	defer func() { err = errors.Join(err, remove.All(draft)) }()
	sum, times := sha256.New(), map[string]time.Time{}
	for _, name := range slices.Sorted(slices.Values(names)) {
		file, info, err := from.Open(name)
		if err != nil {
			return "", 0, fmt.Errorf("%s changed meanwhile: %w", name, err)
		}
		size, times[name] = size+info.Size(), info.ModTime()
		fmt.Fprintf(sum, "%q %d\n", name, info.Size())
		err = errTooLarge
		if size <= api.MaxShare {
			err = WriteCopy(filepath.Join(draft, name), io.TeeReader(file, sum), info.Size())
		}
		file.Close()
		if err != nil && !errors.Is(err, fs.ErrExist) { // A disk that ignores case has two spellings of one file.
			return "", 0, err
		}
	}
	folder = filepath.Join(dir, fmt.Sprintf("%s%x", treePrefix, sum.Sum(nil)[:10]))
	if !files.IsDir(folder) {
		err = os.Rename(draft, folder)
	}
	for name, modified := range times {
		if err == nil {
			err = os.Chtimes(filepath.Join(folder, name), modified, modified)
		}
	}
	return folder, size, err
}

// WriteCopy makes a new read-only file of exactly size bytes, and the folders above it.
func WriteCopy(path string, content io.Reader, size int64) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	copied, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o400)
	if err != nil {
		return err
	}
	_, err = io.CopyN(copied, content, size)
	return errors.Join(err, copied.Close())
}

// folderOf returns the folder directly below dir that holds a path, or "" if the path is elsewhere, as a secret file is.
func folderOf(dir, path string) string {
	inside, ok := paths.Relative(dir, path)
	name, _, below := strings.Cut(inside, "/")
	if !ok || !below {
		return ""
	}
	return filepath.Join(dir, name)
}

func isTree(folder string) bool { return strings.HasPrefix(filepath.Base(folder), treePrefix) }

// sourceOf returns the folder from which a file that a session shares may take its assets. A stored copy can itself be
// shared again, for example to bring it to another machine. Its assets then come from the folder in which it was
// stored.
func (s *Shares) sourceOf(session api.Session, path string) Source {
	dir, _ := files.RealPath(s.folder(session.ID)) // There is none until something is shared.
	if folder := folderOf(dir, path); dir != "" && isTree(folder) {
		return Source{Root: folder, Secret: s.Secret}
	}
	return Source{Root: session.Dir, Secret: s.Secret}
}

// view returns the file to put on screen, and for a page the folder that has its assets. A text or HTML file of the
// session opens as the original while it and its assets are unchanged, because the user can edit it there. Any other
// file opens as the copy.
func (s *Shares) view(share api.Share, session api.Session) (path, root string) {
	folder := folderOf(s.folder(session.ID), share.Path)
	path, root = share.Path, folder
	if (share.Kind == api.ShareText || share.Kind == api.ShareHTML) && paths.Below(session.Dir, share.Source) &&
		unchanged(share.Source, share.Path) && (!isTree(folder) || treeUnchanged(session.Dir, folder)) {
		path, root = share.Source, session.Dir
	}
	if share.Kind != api.ShareHTML && !isTree(folder) {
		root = ""
	}
	return path, root
}

func unchanged(source, copied string) bool {
	now, errNow := os.Stat(source)
	then, errThen := os.Stat(copied)
	if errNow != nil || errThen != nil || now.Size() != then.Size() {
		return false
	}
	if now.ModTime().Equal(then.ModTime()) {
		return true
	}
	// A different time does not prove a change. The file may have been rewritten with the same content, and copies with
	// the same content are hard links that share one modification time.
	file, err := files.Open(copied)
	if err != nil {
		return false
	}
	defer file.Close()
	return sameContent(file, source)
}

func treeUnchanged(dir, folder string) bool {
	same := true
	err := fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !unchanged(filepath.Join(dir, name), filepath.Join(folder, name)) {
			same = false
			return fs.SkipAll
		}
		return err
	})
	return same && err == nil
}

// Original returns the session that keeps the copy at a real path, and the file that it was made from. For any other
// path it returns 0.
func (s *Shares) Original(path string) (api.SessionID, string) {
	if !strings.Contains(path, "/"+filepath.Base(s.Root)+"/") { // Most paths need no look at the disk.
		return 0, ""
	}
	root, err := files.RealPath(s.Root)
	inside, ok := paths.Relative(root, path)
	if err != nil || !ok {
		return 0, ""
	}
	path = filepath.Join(s.Root, inside)
	id, _, _ := strings.Cut(inside, "/")
	folder := folderOf(filepath.Join(s.Root, id), path)
	shares, _ := s.stored(context.Background(), `WHERE session_id = ?`, id) // Without a record, the copy is a file like any other.
	for _, share := range slices.Backward(shares) {
		session, open := s.Session(share.SessionID)
		switch {
		case !open:
		case isTree(folder) && paths.Below(folder, share.Path):
			name, _ := paths.Relative(folder, path)
			return session.ID, filepath.Join(session.Dir, name)
		case share.Path == path && !paths.Below(root, share.Source):
			return session.ID, share.Source
		}
	}
	return 0, ""
}
