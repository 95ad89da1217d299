package files

import (
	"os"
	"path/filepath"
	"syscall"
)

// RealPath is [filepath.EvalSymlinks], but quicker for a path that has no symbolic link.
func RealPath(path string) (string, error) {
	if filepath.IsAbs(path) && filepath.Clean(path) == path && KnownReal(path) {
		return path, nil
	}
	return filepath.EvalSymlinks(path)
}

// Open is [os.Open] for a regular file. It saves the four system calls with which Go tries out non-blocking reads.
func Open(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}
