package session

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
)

// ForDir returns the session that a directory, or a file's directory, belongs to, and opens it on demand.
func (r *Registry) ForDir(ctx context.Context, path string) (api.Session, error) {
	folder, _, err := r.FolderOf(path)
	if err != nil {
		return api.Session{}, err
	}
	before := r.relocations.Load()
	s, err := r.Open(ctx, folder, "")
	if err == nil && r.relocations.Load() != before {
		// Opening it has moved sessions, so the path may now belong to another one.
		folder, _, err = r.FolderOf(path)
		if err == nil {
			return r.Open(ctx, folder, "")
		}
	}
	return s, err
}

// FolderOf returns the folder of the session that [Registry.ForDir] would give, and opens nothing.
// claimed is false for a plain folder that belongs to no open session.
func (r *Registry) FolderOf(path string) (folder string, claimed bool, err error) {
	if !filepath.IsAbs(path) {
		return "", false, errors.New("the working directory is gone; change to one that exists")
	}
	dir, err := files.RealPath(path)
	if err != nil {
		return "", false, gone(path, err)
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	if checkout, ok := git.Find(dir); ok && !r.IsWide(checkout.Top) {
		return checkout.Top, true, nil
	}
	if s, ok := r.Owner(dir, ""); ok {
		return s.Dir, true, nil
	}
	return dir, false, nil
}

// Owner returns the open session that a real path belongs to, given the top of the checkout that it
// lies in, if any. It does no I/O.
func (r *Registry) Owner(path, top string) (api.Session, bool) {
	if top != "" && !r.IsWide(top) {
		return r.At(top)
	}
	for dir := path; ; {
		if s, ok := r.At(dir); ok {
			return s, true
		}
		dir = filepath.Dir(dir)
		if r.IsWide(dir) || dir == "." {
			return api.Session{}, false
		}
	}
}

// Holder returns the open session that holds a file or a folder. The file need not exist, but its folder must.
// A submodule that has no open session is held by its superproject's.
func (r *Registry) Holder(path string) (api.Session, bool) {
	if !files.IsDir(path) {
		path = filepath.Dir(path)
	}
	dir, err := files.RealPath(path)
	if err != nil || !filepath.IsAbs(dir) {
		return api.Session{}, false
	}
	checkout, _ := git.Find(dir)
	for _, top := range append([]string{checkout.Top}, checkout.Superprojects()...) {
		if s, ok := r.Owner(dir, top); ok {
			return s, true
		}
	}
	return api.Session{}, false
}

// Locate is [api.SessionAt].
func (r *Registry) Locate(_ context.Context, _ api.Call, p api.PathParams) (*api.Session, error) {
	if s, ok := r.Holder(p.Path); ok {
		return &s, nil
	}
	return nil, nil
}

// IsWide reports whether a real path is / or the home folder. A session there does not own the folders below it.
func (r *Registry) IsWide(dir string) bool { return dir == "/" || dir == r.userHome }

// Find returns the session that the user means by a name, PROJECT/NAME or an absolute path.
func (r *Registry) Find(ctx context.Context, ref string) (api.Session, error) {
	if filepath.IsAbs(ref) {
		return r.ForDir(ctx, ref)
	}
	called := func() []api.Session {
		return slices.DeleteFunc(r.All(), func(s api.Session) bool { return !s.IsCalled(ref) })
	}
	found := called()
	if len(found) != 1 || !r.intact(found[0]) {
		r.VerifyAll(ctx)
		found = called()
	}
	switch len(found) {
	case 0:
		return api.Session{}, fmt.Errorf("no session is called %q; `thole session list` shows them", ref)
	case 1:
		return found[0], nil
	}
	choices := make([]string, len(found))
	for i, s := range found {
		choices[i] = fmt.Sprintf("%s/%s (%s)", s.Project.Name, s.Name, s.Dir)
	}
	return api.Session{}, fmt.Errorf("%q is ambiguous; write PROJECT/NAME or the directory of one of: %s", ref, strings.Join(choices, ", "))
}

// describe returns the kind of session that a folder makes, and its project.
func describe(dir string) (api.SessionKind, api.Project) {
	checkout, ok := git.At(dir)
	if !ok {
		return api.KindFolder, projectAt(dir)
	}
	project := checkout.ProjectDir()
	if project != dir && checkout.Linked() {
		return api.KindWorktree, projectAt(project)
	}
	return api.KindMain, projectAt(project)
}

func projectAt(dir string) api.Project {
	name := filepath.Base(dir)
	if name == ".bare" { // The usual place of a bare repository among its worktrees.
		name = filepath.Base(filepath.Dir(dir))
	}
	return api.Project{Name: strings.TrimSuffix(name, ".git"), Dir: dir}
}

func gone(dir string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the directory %s is gone, so it has no session; carry on from one that exists", dir)
	}
	return fmt.Errorf("finding the session of %s: %w", dir, err)
}
