package identity

import (
	"errors"

	"golang.org/x/sys/unix"
)

// native returns the identity that the filesystem keeps, or [errors.ErrUnsupported]. On macOS a program
// can set a birth time, so only the filesystems that never reuse inode numbers are supported.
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
	return fromBirthTime(stat.Ino, stat.Btim.Sec, stat.Btim.Nsec), nil
}

// makeLasting has nothing to do, since macOS has no overlay filesystem.
func makeLasting(string) {}
