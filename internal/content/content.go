// Package content reads, writes and decodes one version of a session's file.
package content

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"thole/internal/api"
)

// MaxText is the size of the largest file that is compared line by line.
const MaxText = 2 << 20

// MaxSize is the size of the largest file that is read whole.
const MaxSize = 64 << 20

// ErrUnfit says that a path holds something that a [File] cannot.
var ErrUnfit = errors.New("it is a folder, a submodule or a file of more than 64 MiB")

// The modes of a [File], as git writes them.
const (
	ModeFile       = "100644"
	ModeExecutable = "100755"
	ModeLink       = "120000"
)

// A File is one version of a file. The zero value stands for no file. A symbolic link's data is its target.
type File struct {
	Mode string
	Data []byte
}

// Equal reports whether two versions are the same.
func (c File) Equal(o File) bool { return c.Mode == o.Mode && bytes.Equal(c.Data, o.Data) }

// HasLines reports whether the version can be compared line by line. A missing file has no lines, and can be.
func (c File) HasLines() bool { return len(c.Data) <= MaxText && bytes.IndexByte(c.Data, 0) < 0 }

// Text returns the version as an editor shows it.
func (c File) Text() api.BaseText {
	if !c.HasLines() {
		return api.BaseText{Exists: true, Binary: true}
	}
	text := Decode(c.Data)
	text.Exists = c.Mode != ""
	return text
}

// Read reads a file below dir.
func Read(dir, name string) (File, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return File{}, err
	}
	defer root.Close()
	info, err := root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR):
		return File{}, nil
	case err != nil:
		return File{}, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := root.Readlink(name)
		return File{ModeLink, []byte(target)}, err
	case !info.Mode().IsRegular() || info.Size() > MaxSize:
		return File{}, fmt.Errorf("%q: %w", name, ErrUnfit)
	}
	data, err := root.ReadFile(name)
	if info.Mode()&0o100 != 0 {
		return File{ModeExecutable, data}, err
	}
	return File{ModeFile, data}, err
}

// Write replaces or deletes a file below dir in one step. A private file stays private.
func Write(dir, name string, c File) error {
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

// PathIn makes a path relative to the session's directory, and refuses one that leads out of it.
func PathIn(s api.Session, path string) (string, error) {
	name := strings.TrimPrefix(filepath.Clean(path), s.Dir+"/")
	if !filepath.IsLocal(name) {
		return "", api.Errorf(api.CodeUsage, "%q is not in the session; give a path relative to %s", path, s.Dir)
	}
	return name, nil
}

// Decode decodes a file. Text that is not UTF-8 is read as Latin-1, in which every byte is a character.
func Decode(data []byte) api.BaseText {
	if bytes.IndexByte(data, 0) >= 0 {
		return api.BaseText{Exists: true, Binary: true}
	}
	if !utf8.Valid(data) {
		data, _ = charmap.ISO8859_1.NewDecoder().Bytes(data)
	}
	return api.BaseText{Exists: true, Text: string(data)}
}
