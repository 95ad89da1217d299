package session

import (
	"errors"
	"path/filepath"

	"thole/internal/git"
)

// FolderOf returns the folder of the session that [Registry.ForDir] would give for a directory, and opens
// nothing. claimed is false for a plain folder that belongs to no open session.
func (r *Registry) FolderOf(path string) (folder string, claimed bool, err error) {
	if !filepath.IsAbs(path) {
		return "", false, errors.New("the working directory is gone; change to one that exists")
	}
	dir, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", false, gone(path, err)
	}
	if checkout, ok := git.Find(dir); ok && !r.IsWide(checkout.Top) {
		return checkout.Top, true, nil
	}
	if s, ok := r.Owner(dir, ""); ok {
		return s.Dir, true, nil
	}
	return dir, false, nil
}
