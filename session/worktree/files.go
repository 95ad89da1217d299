package worktree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"thole/internal/files"
)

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
