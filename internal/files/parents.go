package files

import (
	"os"
	"path/filepath"
	"syscall"
)

// Obstacle returns the file or link that stands where a path below top needs a folder, or "" if there is none.
// The path and the result are relative to top.
func Obstacle(top, path string) string {
	for i := range len(path) {
		if path[i] != '/' {
			continue
		}
		if info, err := os.Lstat(filepath.Join(top, path[:i])); err == nil && !info.IsDir() {
			return path[:i]
		}
	}
	return ""
}

// RemoveEmptyParents removes the folders below top that a deleted file has left empty, as git does. It follows no link.
func RemoveEmptyParents(top, path string) {
	if Obstacle(top, path) != "" {
		return
	}
	for dir := filepath.Dir(path); dir != "."; dir = filepath.Dir(dir) {
		if syscall.Rmdir(filepath.Join(top, dir)) != nil {
			return
		}
	}
}
