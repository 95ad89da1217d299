package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"thole/internal/files"
)

// flushFolders syncs the folders, so that renames in them survive a power cut. Not every filesystem can do that.
func flushFolders(dirs ...string) {
	for _, dir := range dirs {
		if f, err := os.Open(dir); err == nil {
			_, _ = f.Sync(), f.Close()
		}
	}
}

// link makes a hard link, and its folder if needed. A file that already has the new name is left as it is.
func link(from, to string) error {
	err := os.Link(from, to)
	if errors.Is(err, fs.ErrNotExist) && files.Exists(from) {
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
	return files.ReplaceFlushed(to, source, 0o666)
}
