// Package remove deletes a folder and everything in it, except the files of anything mounted there.
package remove

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"thole/internal/files"
	"thole/internal/paths"
)

// A MountError reports the mount points that a removal left in place. The folders above them stay too.
type MountError struct {
	Paths []string
}

func (e *MountError) Error() string {
	return "something is mounted at " + strings.Join(e.Paths, " and at ") + ", and its files were left alone; unmount it and try again"
}

// All removes path and everything below it, also from read-only folders such as a Go module cache.
// It follows no symbolic link. A path that is empty or does not exist is no error.
//
// All does not enter or change a mount point, not even path itself. It removes everything else, and
// returns an error that holds a [*MountError].
func All(path string) error {
	if path == "" {
		return nil
	}
	// Cleaning would turn these into the name of a folder that the caller did not mean.
	if base := filepath.Base(path); base == "." || base == ".." || base == "/" {
		return &fs.PathError{Op: "remove", Path: path, Err: unix.EINVAL}
	}
	path = filepath.Clean(path)
	parent, err := unix.Open(filepath.Dir(path), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) {
		return nil
	}
	if err != nil {
		return &fs.PathError{Op: "remove", Path: path, Err: err}
	}
	defer unix.Close(parent)

	var r removal
	r.mount, err = mountID(parent, ".")
	if err != nil {
		return &fs.PathError{Op: "finding the mount of", Path: path, Err: err}
	}
	r.remove(parent, path)
	if r.mountPoints != nil {
		slices.Sort(r.mountPoints)
		return errors.Join(&MountError{Paths: r.mountPoints}, r.firstError)
	}
	return r.firstError
}

// A removal is one call of [All]. It goes on after an error, to remove as much as it can.
type removal struct {
	// mount identifies the only mount on which anything is removed.
	mount       uint64
	mountPoints []string
	firstError  error
}

// remove removes path, which lies in the open folder parent, and reports whether it is gone.
func (r *removal) remove(parent int, path string) bool {
	name := filepath.Base(path)
	unlinkErr := unix.Unlinkat(parent, name, 0)
	if unlinkErr == nil || errors.Is(unlinkErr, unix.ENOENT) {
		return true
	}
	mount, err := mountID(parent, name)
	if err != nil {
		return r.check(path, err)
	}
	if mount != r.mount {
		r.mountPoints = append(r.mountPoints, path)
		return false
	}
	var stat unix.Stat_t
	if err := unix.Fstatat(parent, name, &stat, unix.AT_SYMLINK_NOFOLLOW); err != nil {
		return r.check(path, err)
	}
	if stat.Mode&unix.S_IFMT != unix.S_IFDIR {
		return r.check(path, unlinkErr)
	}
	if stat.Mode&0o700 != 0o700 {
		_ = unix.Fchmodat(parent, name, 0o700, 0) // If this fails, so does the next step.
	}
	return r.empty(parent, path) && r.check(path, unix.Unlinkat(parent, name, unix.AT_REMOVEDIR))
}

// empty removes what is in the folder path, and reports whether all of that is gone.
func (r *removal) empty(parent int, path string) bool {
	fd, err := unix.Openat(parent, filepath.Base(path), unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
	if err != nil {
		return r.check(path, err)
	}
	dir := os.NewFile(uintptr(fd), path)
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	emptied := r.check(path, err)
	for _, name := range names {
		if !r.remove(fd, filepath.Join(path, name)) {
			emptied = false
		}
	}
	return emptied
}

// check reports whether a step worked or found its file already gone. Otherwise it notes the error.
func (r *removal) check(path string, err error) bool {
	if err == nil || errors.Is(err, unix.ENOENT) {
		return true
	}
	if r.firstError == nil {
		r.firstError = &fs.PathError{Op: "remove", Path: path, Err: err}
	}
	return false
}

// MountPoints returns the mount points at or below dir, sorted. It reads the system's table of
// mounts, so its cost does not grow with the number of files.
func MountPoints(dir string) ([]string, error) {
	resolved, err := files.RealPath(dir)
	if err != nil {
		return nil, err
	}
	all, err := allMountPoints()
	var found []string
	for _, point := range all {
		if rest, ok := paths.Relative(resolved, point); ok {
			found = append(found, filepath.Join(dir, rest))
		}
	}
	slices.Sort(found)
	return slices.Compact(found), err
}
