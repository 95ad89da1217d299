package session

import (
	"context"

	"thole/internal/api"
	"thole/internal/git"
)

// isMainCheckout reports whether a session is the main checkout of its project. In a bare layout that is a worktree.
func isMainCheckout(s api.Session) bool {
	main, ok := git.MainCheckout(s.Project.Dir)
	return ok && main.Top == s.Dir
}

// joinBareProjectLocked moves a stored session into its bare repository's project. Earlier releases took the folder that
// holds .bare for a project of its own.
func (r *Registry) joinBareProjectLocked(ctx context.Context, s api.Session) error {
	if s.Kind != api.KindMain {
		return nil
	}
	kind, project := describe(s.Dir)
	if kind != api.KindMain || project == s.Project || !r.intact(s) {
		return nil
	}
	s.Project = project
	_, err := r.changeProjectLocked(ctx, s, bind(s))
	return err
}

// recordMain lets the worktrees of a repository that is kept apart from its checkout find their project.
func (r *Registry) recordMain(s api.Session) {
	if checkout, ok := git.At(s.Dir); ok {
		if err := checkout.RecordAsMain(); err != nil {
			r.log.Warn("this checkout's worktrees will count as another project", "checkout", s.Dir, "error", err)
		}
	}
}
