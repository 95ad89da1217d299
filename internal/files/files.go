// Package files has the small file operations that many packages need and the standard library lacks.
package files

import (
	"errors"
	"io"
	"os"
	"path/filepath"
)

// Exists reports whether anything, even a broken symbolic link, is at the path that the parts make up.
func Exists(parts ...string) bool {
	_, err := os.Lstat(filepath.Join(parts...))
	return err == nil
}

// Reachable is like [Exists], but it follows a symbolic link, so a broken link does not count.
func Reachable(parts ...string) bool {
	_, err := os.Stat(filepath.Join(parts...))
	return err == nil
}

// IsDir reports whether path is a folder or a symbolic link to one.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Replace writes the file at path in one step, so that a reader sees either the old content or the
// new. It creates a missing folder, for the user alone. The umask does not apply to mode.
func Replace(path string, data []byte, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".thole-*")
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	return commit(draft, path, errors.Join(err, draft.Chmod(mode)))
}

// ReplaceFlushed is like [Replace] for content that must survive a power cut: it is on the disk before
// it gets its name. The folder must exist, and the umask applies. The draft is path+".new", so a
// second try overwrites what a crash left behind, and only one writer at a time may use a path.
func ReplaceFlushed(path string, content io.Reader, mode os.FileMode) error {
	draft, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(draft, content)
	return commit(draft, path, errors.Join(err, draft.Sync()))
}

// commit closes a draft and renames it to path. If either step fails, or writeErr is set, it removes the
// draft.
func commit(draft *os.File, path string, writeErr error) error {
	err := errors.Join(writeErr, draft.Close())
	if err == nil {
		err = os.Rename(draft.Name(), path)
	}
	if err != nil {
		_ = os.Remove(draft.Name()) // The first error is the one that matters.
	}
	return err
}
