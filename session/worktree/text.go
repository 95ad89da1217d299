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

	"thole/internal/api"
)

// FileText returns a file of a session as it is now. As in git, a symbolic link's text is its target.
func FileText(_ context.Context, call api.Call, p api.BaseTextParams) (api.BaseText, error) {
	name, err := pathIn(call.Session, p.Path)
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

// pathIn makes a path relative to the session's directory, and refuses one that leads out of it.
func pathIn(s api.Session, path string) (string, error) {
	name := strings.TrimPrefix(filepath.Clean(path), s.Dir+"/")
	if !filepath.IsLocal(name) {
		return "", api.Errorf(api.CodeUsage, "%q is not in the session; give a path relative to %s", path, s.Dir)
	}
	return name, nil
}

func textOf(data []byte) api.BaseText {
	if bytes.IndexByte(data, 0) >= 0 || !utf8.Valid(data) {
		return api.BaseText{Exists: true, Binary: true}
	}
	return api.BaseText{Exists: true, Text: string(data)}
}
