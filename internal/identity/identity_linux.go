package identity

import (
	"errors"
	"fmt"

	"golang.org/x/sys/unix"
)

// native returns the identity that the filesystem keeps, or [errors.ErrUnsupported].
func native(dir string) (ID, error) {
	var filesystem unix.Statfs_t
	if err := unix.Statfs(dir, &filesystem); err != nil {
		return "", err
	}
	// These filesystems assign new inode numbers at each mount.
	if filesystem.Type == unix.MSDOS_SUPER_MAGIC || filesystem.Type == unix.EXFAT_SUPER_MAGIC {
		return "", errors.ErrUnsupported
	}
	var stat unix.Statx_t
	err := unix.Statx(unix.AT_FDCWD, dir, 0, unix.STATX_INO|unix.STATX_BTIME, &stat)
	if err == nil && stat.Mask&unix.STATX_BTIME != 0 && stat.Btime.Sec > 0 {
		return fromBirthTime(stat.Ino, stat.Btime.Sec, int64(stat.Btime.Nsec)), nil
	}
	// On these filesystems a handle is valid only while the kernel remembers the file.
	if filesystem.Type == unix.FUSE_SUPER_MAGIC || filesystem.Type == unix.V9FS_MAGIC {
		return "", errors.ErrUnsupported
	}
	return handle(dir)
}

// handle returns the name by which NFS would know the folder. That name includes the inode's generation number.
func handle(dir string) (ID, error) {
	h, _, err := unix.NameToHandleAt(unix.AT_FDCWD, dir, unix.AT_SYMLINK_FOLLOW)
	if errors.Is(err, unix.EPERM) || errors.Is(err, unix.EOVERFLOW) { // A container's seccomp filter gives EPERM.
		return "", errors.ErrUnsupported
	}
	if err != nil {
		return "", err
	}
	return ID(fmt.Sprintf("handle:%d:%x", h.Type(), h.Bytes())), nil
}

// makeLasting makes an overlay filesystem copy the folder to its upper layer now. Otherwise the first
// write would cause that copy, which changes the birth time.
func makeLasting(dir string) {
	var filesystem unix.Statfs_t
	if unix.Statfs(dir, &filesystem) == nil && filesystem.Type == unix.OVERLAYFS_SUPER_MAGIC {
		_ = unix.Chown(dir, -1, -1) // A folder that cannot be changed is not copied later either.
	}
}
