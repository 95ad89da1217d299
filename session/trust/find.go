package trust

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

// find returns the project that the user named. A word that is one project's name and another's
// folder is refused, since trust for the wrong one would let its code run.
func (s *Store) find(ctx context.Context, call api.Call, ref string) (api.Project, error) {
	if ref == "" {
		return api.Project{}, api.Errorf(api.CodeUsage, "give a project's name or path; `thole trust list` shows them")
	}
	known, err := s.List(ctx, call, api.None{})
	if err != nil {
		return api.Project{}, err
	}
	dir := filepath.Clean(ref)
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(call.Dir, ref)
	}
	var found []api.Project
	for _, trust := range known {
		if trust.Project.Name == ref || trust.Project.Dir == dir {
			found = append(found, trust.Project)
		}
	}
	if info, err := os.Stat(dir); err == nil && info.IsDir() && filepath.IsAbs(dir) {
		located, err := s.Locate(ctx, dir)
		if err != nil {
			return api.Project{}, err
		}
		if !slices.ContainsFunc(found, func(p api.Project) bool { return p.Dir == located.Dir }) {
			found = append(found, located)
		}
	}
	switch len(found) {
	case 0:
		return api.Project{}, fmt.Errorf("%q is neither a project nor a directory; `thole trust list` shows the projects", ref)
	case 1:
		return found[0], nil
	}
	dirs := make([]string, len(found))
	for i, p := range found {
		dirs[i] = text.Line(p.Dir)
	}
	return api.Project{}, fmt.Errorf("%q is ambiguous; give one of these paths: %s", ref, strings.Join(dirs, ", "))
}
