package identity

import (
	"errors"

	"golang.org/x/sys/unix"
)

// native returns the identity that the filesystem keeps, or [errors.ErrUnsupported]. A program can set
// a birth time here, so only the filesystems that do not reuse inode numbers count.
func native(dir string) (ID, error) {
	var filesystem unix.Statfs_t
	if err := unix.Statfs(dir, &filesystem); err != nil {
		return "", err
	}
	if name := unix.ByteSliceToString(filesystem.Fstypename[:]); name != "apfs" && name != "hfs" {
		return "", errors.ErrUnsupported
	}
	var stat unix.Stat_t
	if err := unix.Stat(dir, &stat); err != nil {
		return "", err
	}
	return born(stat.Ino, stat.Btim.Sec, stat.Btim.Nsec), nil
}

// makeLasting has nothing to do, since macOS has no overlay filesystem.
func makeLasting(string) {}
