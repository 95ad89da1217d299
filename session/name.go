package session

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
	"thole/session/worktree"
)

// Rename is [api.SessionRename]. It changes only the label, not the folder or the branch.
func (r *Registry) Rename(ctx context.Context, call api.Call, p api.RenameParams) (api.Session, error) {
	return r.rename(ctx, call.Session, p.Name)
}

func (r *Registry) rename(ctx context.Context, was api.Session, name string) (api.Session, error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	s, ok := r.Get(was.ID)
	if !ok {
		return s, fmt.Errorf("the session %s has been closed", was.Name)
	}
	if s.Name == name {
		return s, nil
	}
	if err := r.CheckFree(s.Project, name); err != nil {
		return s, err
	}
	if _, err := r.db.ExecContext(ctx, `UPDATE sessions SET name = ? WHERE id = ?`, name, s.ID); err != nil {
		return s, fmt.Errorf("storing the new name: %w", err)
	}
	s.Name = name
	r.putLocked(s, api.EventSessionChanged)
	return s, nil
}

// CheckFree returns an error if an open session of the project has the name.
func (r *Registry) CheckFree(project api.Project, name string) error {
	if r.taken(api.Session{Project: project}, name) {
		return fmt.Errorf("%s already has a session called %q; choose another name", project.Name, name)
	}
	return nil
}

func (r *Registry) taken(s api.Session, name string) bool {
	return slices.ContainsFunc(r.All(), func(other api.Session) bool {
		return other.ID != s.ID && other.Project.Dir == s.Project.Dir && other.Name == name
	})
}

// freeName returns the name that s asks for, or its folder's, made valid and unique in its project.
func (r *Registry) freeName(s api.Session) string {
	return worktree.FreeName(cmp.Or(s.Name, folderName(s.Dir)), func(name string) bool { return r.taken(s, name) })
}

// folderName returns the name that a session takes from its folder.
func folderName(dir string) string {
	base := strings.ReplaceAll(text.Line(filepath.Base(dir)), ":", "-")
	return cmp.Or(strings.TrimSpace(text.Head(strings.TrimLeft(base, "-/ "), api.MaxName-4)), "root")
}
