package worktree

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// writeFlushed replaces a file in one step, with content that is already on the disk.
func writeFlushed(path string, content io.Reader, mode fs.FileMode) error {
	draft := path + ".new"
	f, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(f, content)
	if err := errors.Join(err, f.Sync(), f.Close()); err != nil {
		return errors.Join(err, os.Remove(draft))
	}
	return os.Rename(draft, path)
}

// flushFolders puts the folders' lists of names on the disk, where the filesystem can do that.
func flushFolders(dirs ...string) {
	for _, dir := range dirs {
		if f, err := os.Open(dir); err == nil {
			_, _ = f.Sync(), f.Close()
		}
	}
}

// link gives a file a second name, in a folder that is made if needed. A name that exists is left as it is.
func link(from, to string) error {
	err := os.Link(from, to)
	if errors.Is(err, fs.ErrNotExist) && exists(from) {
		if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
			return err
		}
		err = os.Link(from, to)
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// linkOrCopy is [link], and copies the file where it cannot be linked.
func linkOrCopy(from, to string) error {
	if link(from, to) == nil {
		return nil
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return writeFlushed(to, source, 0o666)
}
