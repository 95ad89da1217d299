package worktree

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"thole/internal/api"
	"thole/internal/content"
)

// FileText returns a file of a session as it is now. As in git, a symbolic link's text is its target.
func FileText(_ context.Context, call api.Call, p api.BaseTextParams) (api.BaseText, error) {
	name, err := content.PathIn(call.Session, p.Path)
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
		return content.Decode([]byte(target)), err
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
	return content.Decode(data), err
}
