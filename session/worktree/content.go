package worktree

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"thole/internal/api"
	"thole/internal/git"
)

// maxContent is the size of the largest file that is read whole.
const maxContent = 64 << 20

// ErrNoContent says that a path holds something that a [Content] cannot.
var ErrNoContent = errors.New("it is a folder, a submodule or a file of more than 64 MiB")

// The modes of a [Content], as git writes them.
const (
	ModeFile       = "100644"
	ModeExecutable = "100755"
	ModeLink       = "120000"
)

// A Content is one version of a file. The zero value stands for no file. A symbolic link's data is its target.
type Content struct {
	Mode string
	Data []byte
}

// Equal reports whether two versions are the same.
func (c Content) Equal(o Content) bool { return c.Mode == o.Mode && bytes.Equal(c.Data, o.Data) }

// HasLines reports whether the version can be compared line by line. A missing file has no lines, and can be.
func (c Content) HasLines() bool { return len(c.Data) <= maxText && bytes.IndexByte(c.Data, 0) < 0 }

// Text returns the version as an editor shows it.
func (c Content) Text() api.BaseText {
	if !c.HasLines() {
		return api.BaseText{Exists: true, Binary: true}
	}
	text := textOf(c.Data)
	text.Exists = c.Mode != ""
	return text
}

// ReadContent reads a file below dir.
func ReadContent(dir, name string) (Content, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Content{}, err
	}
	defer root.Close()
	info, err := root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return Content{}, nil
	case err != nil:
		return Content{}, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := root.Readlink(name)
		return Content{ModeLink, []byte(target)}, err
	case !info.Mode().IsRegular() || info.Size() > maxContent:
		return Content{}, fmt.Errorf("%q: %w", name, ErrNoContent)
	}
	data, err := root.ReadFile(name)
	if info.Mode()&0o100 != 0 {
		return Content{ModeExecutable, data}, err
	}
	return Content{ModeFile, data}, err
}

// WriteContent replaces or deletes a file below dir in one step. A private file stays private.
func WriteContent(dir, name string, c Content) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if c.Mode == "" {
		return root.Remove(name)
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	draft := filepath.Join(filepath.Dir(name), ".thole-"+rand.Text())
	if c.Mode == ModeLink {
		err = root.Symlink(string(c.Data), draft)
	} else {
		mode := fs.FileMode(0o666)
		info, statErr := root.Lstat(name)
		replaces := statErr == nil && info.Mode().IsRegular()
		if replaces {
			mode = info.Mode().Perm() &^ 0o111
		}
		if c.Mode == ModeExecutable {
			mode |= mode & 0o444 >> 2
		}
		err = root.WriteFile(draft, c.Data, mode)
		if err == nil && replaces {
			err = root.Chmod(draft, mode) // The umask may have narrowed it.
		}
	}
	if err == nil {
		err = root.Rename(draft, name)
	}
	if err != nil {
		_ = root.Remove(draft) // It may not have been made.
	}
	return err
}

// BaseCommit returns the commit that a session's changes are compared with. It is empty if there is none.
func BaseCommit(ctx context.Context, dir string) (string, error) {
	c, ok := git.At(dir)
	if !ok || c.Bare() {
		return "", nil
	}
	return repo{Checkout: c}.base(ctx)
}

// ContentAt returns a file of a commit as a checkout would write it. The file may be in a submodule.
func ContentAt(ctx context.Context, dir, commit, name string, trusted bool) (Content, error) {
	c, ok := git.At(dir)
	if !ok || commit == "" {
		return Content{}, nil
	}
	r := repo{Checkout: c}
	if !trusted {
		r = distrusted(c)
	}
	r, commit, inner := r.holderOf(ctx, commit, name)
	if commit == "" {
		return Content{}, nil
	}
	entry, err := r.run(ctx, "ls-tree", "--long", commit, "--", inner)
	fields := strings.Fields(entry) // MODE TYPE ID SIZE PATH
	if err != nil || len(fields) < 4 || fields[1] == "tree" {
		return Content{}, err
	}
	if size, err := strconv.Atoi(fields[3]); err != nil || size > maxContent {
		return Content{}, fmt.Errorf("%q: %w", name, ErrNoContent)
	}
	args := []string{"cat-file", "--filters", "--path=" + inner, fields[2]}
	if fields[0] == ModeLink {
		args = []string{"cat-file", "blob", fields[2]}
	}
	data, err := r.command(ctx, args...).Output()
	if err != nil {
		return Content{}, fmt.Errorf("reading %q from commit %.10s: %w", name, commit, err)
	}
	return Content{fields[0], data}, nil
}
