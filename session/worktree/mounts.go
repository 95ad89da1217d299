package worktree

import (
	"path/filepath"

	"thole/internal/remove"
)

// mounts describes what is mounted inside the worktree, which a close would carry into the trash. If
// the worktree is itself a mount point it cannot be moved at all, and the obstacle says so.
func (r repo) mounts() (inside []string, obstacle string, err error) {
	points, err := remove.MountPoints(r.Top)
	for _, point := range points {
		if name, _ := filepath.Rel(r.Top, point); name == "." {
			obstacle = "its folder is a mount point, which cannot be moved"
		} else {
			inside = append(inside, "a mount at "+name+" that should be unmounted first")
		}
	}
	return inside, obstacle, err
}
