package session

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/identity"
	"thole/internal/paths"
	"thole/internal/store"
	"thole/session/worktree"
)

// When another folder takes the path of a session or a project, that session or project is set aside: it gets a
// made-up path that ends in replacedMark. The rest of the daemon sees a session whose directory is gone.
const replacedMark = " (replaced)"

// change runs f as one change of the registry. Then it reports the sessions that f took out of their directories.
func (r *Registry) change(ctx context.Context, f func() error) error {
	r.changing.Lock()
	err := f()
	left, moved := r.left, r.moved
	r.left = nil
	r.changing.Unlock()
	for _, was := range left {
		err = errors.Join(err, moved(ctx, was))
	}
	return err
}

// afterMove stops the dev servers of a session that has lost its directory. If another folder has
// replaced that directory, it also ends the session, unless the session has running panes or unsent comments.
func (l *Lifecycle) afterMove(ctx context.Context, was api.Session) error {
	if err := l.DevServers.Forget(context.WithoutCancel(ctx), was); err != nil {
		l.Log.Warn("stopping the dev servers of a folder that has moved", "session", was.Name, "error", err)
	}
	now, open := l.Sessions.Get(was.ID)
	// A worktree that was set aside with its main checkout keeps its session, so that it can be linked
	// again if the main checkout turns up.
	awaited := now.Kind == api.KindWorktree && isSetAside(now.Project.Dir)
	if !open || !isSetAside(now.Dir) || awaited || len(l.Panes.Live(now.ID)) > 0 || len(l.unsentComments(now)) > 0 {
		return nil
	}
	return l.end(ctx, now.ID)
}

func isSetAside(dir string) bool { return strings.Contains(dir, replacedMark) && !files.Exists(dir) }

// seekLocked looks for a session's project or worktree that has left its path, and moves the session there.
func (r *Registry) seekLocked(ctx context.Context, id api.SessionID) error {
	s, open := r.Get(id)
	project := r.bindingOf(id).project
	if !open {
		return nil
	}
	if project.IsProject(s.Project.Dir) {
		return r.seekWorktreeLocked(ctx, s)
	}
	if dir, found := project.FindProject(s.Project.Dir); found {
		return r.settleLocked(ctx, dir, project)
	}
	if !files.Exists(s.Project.Dir) {
		return nil
	}
	other, _ := identity.AssignProject(s.Project.Dir) // What cannot be identified is not the session's project either.
	return r.settleLocked(ctx, s.Project.Dir, other)
}

// seekWorktreeLocked looks for a session's folder among the worktrees that git has recorded.
func (r *Registry) seekWorktreeLocked(ctx context.Context, s api.Session) error {
	b := r.bindingOf(s.ID)
	if s.Kind != api.KindWorktree || b.folder.Is(s.Dir) {
		return nil
	}
	for _, c := range worktree.Registered(s.Project) {
		if b.folder.Is(c.Top) && identity.IsReal(c.Top) {
			return r.followWorktreeLocked(ctx, c.Top, b)
		}
	}
	return nil
}

// followWorktreeLocked moves the session of a worktree that is now at dir, as after `git worktree move`.
func (r *Registry) followWorktreeLocked(ctx context.Context, dir string, b binding) error {
	for _, s := range r.All() {
		if s.Kind == api.KindWorktree && b.folder != "" && r.bindingOf(s.ID) == b && !b.folder.Is(s.Dir) {
			return r.moveLocked(ctx, s, dir, s.Project)
		}
	}
	return nil
}

// settleLocked records that a project is now at dir. The sessions and runs of other projects at that path are set
// aside, and this project's sessions and runs are moved there from its old path.
func (r *Registry) settleLocked(ctx context.Context, dir string, project identity.ID) error {
	var stays api.SessionID
	if main, open := r.At(dir); open && r.continues(main, binding{identity.Of(dir), project}) {
		stays = main.ID
	}
	others, err := store.Column[identity.ID](ctx, r.db,
		`SELECT DISTINCT project_id FROM sessions WHERE project_dir = ? AND project_id != ? AND id != ?`, dir, project, stays)
	if err != nil {
		return fmt.Errorf("finding the sessions of %s: %w", dir, err)
	}
	for _, other := range others {
		if err := r.moveProjectLocked(ctx, other, dir, r.asidePath(dir), stays); err != nil {
			return err
		}
	}
	places, err := store.Column[string](ctx, r.db,
		`SELECT DISTINCT project_dir FROM sessions WHERE project_id = ?1 AND ?1 != '' AND project_dir != ?2`, project, dir)
	if err != nil {
		return fmt.Errorf("finding the sessions of %s: %w", dir, err)
	}
	// A bind mount shows one folder in two places, and then neither has moved.
	for _, place := range slices.DeleteFunc(places, project.IsProject) {
		if err := r.moveProjectLocked(ctx, project, place, dir, 0); err != nil {
			return err
		}
	}
	for _, other := range others {
		if renamed, found := other.FindProject(dir); found && renamed != dir {
			err = errors.Join(err, r.settleLocked(ctx, renamed, other))
		}
	}
	return err
}

// asidePath returns a path like dir that no folder, open session or project has.
func (r *Registry) asidePath(dir string) string {
	return worktree.FreeName(dir+replacedMark, func(path string) bool {
		return files.Exists(path) || slices.ContainsFunc(r.All(), func(s api.Session) bool { return s.Dir == path || s.Project.Dir == path })
	})
}

// moveProjectLocked stores a project's new path for its runs and sessions. It skips the session whose id is except.
func (r *Registry) moveProjectLocked(ctx context.Context, project identity.ID, from, to string, except api.SessionID) error {
	const selected = `project_id = ?2 AND project_dir = ?3 AND id != ?4`
	for _, query := range []string{
		`UPDATE runs SET project_dir = ?1 WHERE session_id IN (SELECT id FROM sessions WHERE ` + selected + `)`,
		`UPDATE sessions SET project_dir = ?1 WHERE closed_at IS NOT NULL AND ` + selected,
	} {
		if _, err := r.db.ExecContext(ctx, query, to, project, from, except); err != nil {
			return fmt.Errorf("storing the move of %s: %w", from, err)
		}
	}
	for _, s := range r.All() {
		if s.ID == except || s.Project.Dir != from || r.bindingOf(s.ID).project != project {
			continue
		}
		dir := s.Dir
		if paths.Within(from, dir) {
			dir = to + strings.TrimPrefix(dir, from)
		}
		if err := r.moveLocked(ctx, s, dir, projectAt(to)); err != nil {
			return err
		}
	}
	return nil
}

// setAsideLocked sets a session aside, because another folder has taken its path.
func (r *Registry) setAsideLocked(ctx context.Context, id api.SessionID) error {
	s, open := r.Get(id)
	if !open {
		return nil
	}
	dir := r.asidePath(s.Dir)
	if s.Project.Dir == s.Dir {
		return r.moveLocked(ctx, s, dir, projectAt(dir))
	}
	return r.moveLocked(ctx, s, dir, s.Project)
}

func (r *Registry) moveLocked(ctx context.Context, was api.Session, dir string, project api.Project) error {
	s, b := was, r.bindingOf(was.ID)
	s.Dir, s.Project = dir, project
	if dir != was.Dir {
		if other, open := r.At(dir); open {
			if err := r.setAsideLocked(ctx, other.ID); err != nil {
				return err
			}
		}
		if s.Name == folderName(was.Dir) {
			s.Name = ""
		}
		if isSetAside(dir) {
			r.replaced(was)
		}
		r.left = append(r.left, was)
		r.relocations.Add(1)
	}
	if s.Kind == api.KindWorktree && b.folder.Is(dir) && b.project.IsProject(project.Dir) {
		if err := worktree.Relink(ctx, dir, project); err != nil {
			r.log.Warn("the worktree needs `git worktree repair`", "session", s.Name, "error", err)
		}
		b = bind(s)
		if _, err := r.describeLocked(ctx, s, true); err != nil {
			return err
		}
	}
	_, err := r.saveLocked(ctx, s, b, api.EventSessionChanged)
	return err
}
