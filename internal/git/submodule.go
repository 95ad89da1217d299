package git

import (
	"path/filepath"
	"slices"

	"thole/internal/paths"
)

// Superprojects returns the tops of the checkouts that c is a submodule of, the nearest first. It starts no process.
func (c Checkout) Superprojects() []string {
	if c.Linked() || c.Top == "" || c.Top == "/" {
		return nil
	}
	outer, ok := Find(filepath.Dir(c.Top))
	if !ok {
		return nil
	}
	// A repository that was in place before `git submodule add` keeps its own .git folder.
	path, _ := paths.Relative(outer.Top, c.Top)
	if !paths.Below(filepath.Join(outer.GitDir, "modules"), c.GitDir) &&
		!slices.Contains(valuesIn(filepath.Join(outer.Top, ".gitmodules"), "submodule", "path"), path) {
		return nil
	}
	return append([]string{outer.Top}, outer.Superprojects()...)
}
