package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"thole/internal/api"
	"thole/internal/content"
)

// FileText returns a file of a session as it is now. As in git, a symbolic link's text is its target.
func FileText(_ context.Context, call api.Call, p api.BaseTextParams) (api.BaseText, error) {
	name, err := content.PathIn(call.Session, p.Path)
	if err != nil {
		return api.BaseText{}, err
	}
	if info, err := os.Lstat(filepath.Join(call.Session.Dir, name)); err == nil && info.Mode().IsRegular() && info.Size() > maxText {
		return api.BaseText{}, fmt.Errorf("%q has more than %d MiB; open the session's folder to see it", name, maxText>>20)
	}
	file, err := content.Read(call.Session.Dir, name)
	if errors.Is(err, content.ErrUnfit) {
		return api.BaseText{}, nil // A folder or a submodule has no text.
	}
	return file.Text(), err
}
