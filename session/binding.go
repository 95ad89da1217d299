package session

import (
	"context"
	"fmt"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/identity"
	"thole/internal/text"
)

// A binding holds the identities of a session's folder and of its project. If another folder or repository later
// has the same path, it does not get the session.
type binding struct{ folder, project identity.ID }

// bind returns the binding for the folders that are now at a session's paths. A folder that cannot be identified still
// gets a session, but no trust or consent.
func bind(s api.Session) binding {
	folder, _ := identity.Assign(s.Dir)
	project, _ := identity.AssignProject(s.Project.Dir)
	return binding{folder, project}
}

func (r *Registry) bindingOf(id api.SessionID) binding {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.bound[id]
}

// intact reports whether a session's folder and project are still the ones at their paths.
func (r *Registry) intact(s api.Session) bool {
	now := binding{project: identity.OfProject(s.Project.Dir)}
	now.folder = now.project.Folder()
	if s.Dir != s.Project.Dir || now.project == "" {
		now.folder = identity.Of(s.Dir)
	}
	if r.bindingOf(s.ID) != now || !identity.IsReal(s.Project.Dir) {
		return false
	}
	if s.Kind != api.KindWorktree {
		return true
	}
	checkout, ok := git.At(s.Dir)
	return !ok || checkout.ProjectDir() == s.Project.Dir
}

// Unchanged returns an open session. It fails if the folder or the project has been moved or replaced. Unlike
// [Registry.Verify] it does not change the registry, so it suits background work.
func (r *Registry) Unchanged(id api.SessionID) (api.Session, error) {
	s, open := r.Get(id)
	if !open {
		return s, fmt.Errorf("session %d has been closed", id)
	}
	if !r.intact(s) {
		return s, fmt.Errorf("the folder or the repository of %s has been moved, removed or replaced", text.Line(s.Name))
	}
	return s, nil
}

// Verify updates the registry if a session's folders have been renamed or replaced, and returns the updated session.
// That session never points to a folder that has replaced its own.
func (r *Registry) Verify(ctx context.Context, s api.Session) (api.Session, error) {
	current, open := r.Get(s.ID)
	if !open {
		return s, nil
	}
	if r.intact(current) {
		return current, nil
	}
	err := r.change(ctx, func() error { return r.seekLocked(ctx, s.ID) })
	now, open := r.Get(s.ID)
	if err == nil && open && !r.intact(now) && files.Exists(now.Dir) {
		if identity.IsReal(now.Dir) {
			_, err = r.Open(ctx, now.Dir, "")
		} else if !r.bindingOf(s.ID).folder.Is(now.Dir) {
			err = r.change(ctx, func() error { return r.setAsideLocked(ctx, s.ID) })
		}
	}
	now, open = r.Get(s.ID)
	if err == nil && !open {
		err = fmt.Errorf("the session %s has ended, since its folder %s was replaced by another. Start again in the new folder",
			text.Line(s.Name), text.Line(s.Dir))
	}
	return now, err
}

// VerifyAll is [Registry.Verify] for every open session.
func (r *Registry) VerifyAll(ctx context.Context) {
	for _, s := range r.All() {
		if _, err := r.Verify(ctx, s); err != nil {
			r.log.Info("checking a session's folder", "session", s.Name, "error", err)
		}
	}
}

// continues reports whether an open session carries on now that its folder has the given binding. The session
// continues after `git init`, but not after the folder is emptied and a repository is cloned into it.
func (r *Registry) continues(open api.Session, now binding) bool {
	was := r.bindingOf(open.ID)
	checkout, ok := git.At(open.Dir)
	stillLinked := open.Kind == api.KindWorktree && checkout.Linked()
	return was.folder == now.folder && (was.project == now.project || !ok || stillLinked || !checkout.Cloned())
}

// describeLocked fills in a session's kind and project. A folder, such as a copy, may point to git's records of a
// worktree that was first seen in another folder. It then counts as a project of its own, so that it gets none of the
// original's trust. verified turns that rule off: it says that Thole itself restored the worktree or followed its move.
func (r *Registry) describeLocked(ctx context.Context, s api.Session, verified bool) (api.Session, error) {
	s.Kind, s.Project = describe(s.Dir)
	checkout, ok := git.At(s.Dir)
	if !ok || s.Kind != api.KindWorktree {
		return s, nil
	}
	admin, _ := identity.Assign(checkout.GitDir)
	folder, _ := identity.Assign(s.Dir)
	if admin == "" {
		return s, nil // Such a repository has no trust to share.
	}
	var first identity.ID
	err := r.db.QueryRowContext(ctx, `INSERT INTO worktree_folders VALUES (?, ?, ?)
		ON CONFLICT DO UPDATE SET folder_id = iif(?, excluded.folder_id, folder_id) RETURNING folder_id`,
		admin, git.RecordedTop(checkout.GitDir), folder, verified).Scan(&first)
	if err != nil {
		return s, fmt.Errorf("storing the folder of the worktree %s: %w", s.Dir, err)
	}
	if first != folder {
		s.Kind, s.Project = api.KindMain, projectAt(s.Dir)
	}
	return s, nil
}
