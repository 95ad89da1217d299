package trust

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/paths"
	"thole/internal/text"
)

// find returns the project that ref names, and the project's main checkout. For a bare repository that has no main
// checkout, it returns the worktree that ref names. It refuses a ref that is one project's name and another project's
// folder, because trusting the wrong project would let its code run.
func (s *Store) find(ctx context.Context, call api.Call, ref string) (_ api.Project, checkout string, _ error) {
	if ref == "" {
		return api.Project{}, "", api.Errorf(api.CodeUsage, "give a project's name or path; `thole trust list` shows them")
	}
	known, err := s.List(ctx, call, api.None{})
	if err != nil {
		return api.Project{}, "", err
	}
	dir := paths.Abs(call.Dir, filepath.Clean(ref))
	var found []api.Project
	for _, trust := range known {
		if trust.Project.Name == ref || trust.Project.Dir == dir {
			found = append(found, trust.Project)
		}
	}
	has := func(dir string) bool {
		return slices.ContainsFunc(found, func(p api.Project) bool { return p.Dir == dir })
	}
	if files.IsDir(dir) && !has(dir) {
		located, err := s.Locate(ctx, dir)
		if err != nil {
			return api.Project{}, "", err
		}
		if !has(located.Project.Dir) {
			found = append(found, located.Project)
		}
		checkout = located.Dir
	}
	switch len(found) {
	case 0:
		return api.Project{}, "", fmt.Errorf("%q is neither a project nor a directory; `thole trust list` shows the projects", ref)
	case 1:
		main, _ := git.MainCheckout(found[0].Dir)
		return found[0], cmp.Or(main.Top, checkout, found[0].Dir), nil
	}
	dirs := make([]string, len(found))
	for i, p := range found {
		dirs[i] = text.Line(p.Dir)
	}
	return api.Project{}, "", fmt.Errorf("%q is ambiguous; give one of these paths: %s", ref, strings.Join(dirs, ", "))
}
