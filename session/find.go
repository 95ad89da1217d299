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
	dir, err := realDir(path)
	if err != nil {
		return api.Session{}, err
	}
	before := r.relocations.Load()
	s, err := r.openAround(ctx, dir)
	if err == nil && r.relocations.Load() != before {
		// A nearer session may have moved in, or the one that was found may have made way.
		return r.openAround(ctx, dir)
	}
	return s, err
}

func (r *Registry) openAround(ctx context.Context, dir string) (api.Session, error) {
	folder, _ := r.folderAround(dir)
	return r.Open(ctx, folder, "")
}

// FolderOf returns the folder of the session that [Registry.ForDir] would give, and opens nothing.
// claimed is false for a plain folder that belongs to no open session.
func (r *Registry) FolderOf(path string) (folder string, claimed bool, err error) {
	dir, err := realDir(path)
	if err != nil {
		return "", false, err
	}
	folder, claimed = r.folderAround(dir)
	return folder, claimed, nil
}

func (r *Registry) folderAround(dir string) (folder string, claimed bool) {
	if checkout, ok := git.Find(dir); ok && !r.IsWide(checkout.Top) {
		return checkout.Top, true
	}
	if s, ok := r.Owner(dir, ""); ok {
		return s.Dir, true
	}
	return dir, false
}

// realDir returns the real path of a directory, or of a file's directory.
func realDir(path string) (string, error) {
	if !filepath.IsAbs(path) {
		return "", errors.New("the working directory is gone; change to one that exists")
	}
	dir, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", gone(path, err)
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	return dir, nil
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
		if dir = filepath.Dir(dir); r.IsWide(dir) || dir == "." {
			return api.Session{}, false
		}
	}
}

// Holder returns the open session that holds a file or a folder. The file need not exist, but its folder must.
func (r *Registry) Holder(path string) (api.Session, bool) {
	if !files.IsDir(path) {
		path = filepath.Dir(path)
	}
	dir, err := filepath.EvalSymlinks(path)
	if err != nil || !filepath.IsAbs(dir) {
		return api.Session{}, false
	}
	checkout, _ := git.Find(dir)
	return r.Owner(dir, checkout.Top)
}

// Locate is [api.SessionAt].
func (r *Registry) Locate(_ context.Context, _ api.Call, p api.PathParams) (*api.Session, error) {
	if s, ok := r.Holder(p.Path); ok {
		return &s, nil
	}
	return nil, nil
}

// IsWide reports whether a real path is / or the home folder, which stand only for themselves.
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

func describe(dir string) (api.SessionKind, api.Project) {
	checkout, ok := git.At(dir)
	if !ok {
		return api.KindFolder, projectAt(dir)
	}
	if main := checkout.ProjectDir(); main != dir {
		return api.KindWorktree, projectAt(main)
	}
	return api.KindMain, projectAt(dir)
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
