package worktree

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"thole/internal/api"
)

// FileText returns a file of a session as it is now. As in git, a symbolic link's text is its target.
func FileText(_ context.Context, call api.Call, p api.BaseTextParams) (api.BaseText, error) {
	name, err := PathIn(call.Session, p.Path)
	if err != nil {
		return api.BaseText{}, err
	}
	root, err := os.OpenRoot(call.Session.Dir)
	if err != nil {
		return api.BaseText{}, err
	}
	defer root.Close()
	switch info, err := root.Lstat(name); {
	case errors.Is(err, fs.ErrNotExist):
		return api.BaseText{}, nil
	case err != nil:
		return api.BaseText{}, err
	case info.Mode()&fs.ModeSymlink != 0:
		target, err := root.Readlink(name)
		return textOf([]byte(target)), err
	case !info.Mode().IsRegular():
		return api.BaseText{}, nil
	case info.Size() > maxText:
		return api.BaseText{}, fmt.Errorf("%q has more than %d MiB; open the session's folder to see it", name, maxText>>20)
	}
	file, err := root.Open(name)
	if err != nil {
		return api.BaseText{}, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxText))
	return textOf(data), err
}

// PathIn makes a path relative to the session's directory, and refuses one that leads out of it.
func PathIn(s api.Session, path string) (string, error) {
	name := strings.TrimPrefix(filepath.Clean(path), s.Dir+"/")
	if !filepath.IsLocal(name) {
		return "", api.Errorf(api.CodeUsage, "%q is not in the session; give a path relative to %s", path, s.Dir)
	}
	return name, nil
}

// textOf decodes a file. Text that is not UTF-8 is read as Latin-1, in which every byte is a character.
func textOf(data []byte) api.BaseText {
	if bytes.IndexByte(data, 0) >= 0 {
		return api.BaseText{Exists: true, Binary: true}
	}
	if !utf8.Valid(data) {
		data, _ = charmap.ISO8859_1.NewDecoder().Bytes(data)
	}
	return api.BaseText{Exists: true, Text: string(data)}
}
