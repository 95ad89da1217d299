package files

import "golang.org/x/sys/unix"

// KnownReal reports whether the kernel finds a path without following a symbolic link, on a disk that heeds case.
// It is false for every path if the kernel, or a container, does not offer openat2.
func KnownReal(path string) bool {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	var disk unix.Statfs_t
	return unix.Fstatfs(fd, &disk) == nil && !isForeign(&disk)
}

func mayIgnoreCase(dir string) bool {
	var disk unix.Statfs_t
	return unix.Statfs(dir, &disk) == nil && isForeign(&disk)
}

// isForeign reports whether a filesystem is of a kind that holds the files of Windows or macOS, such as /mnt/c
// in WSL or a folder that a Mac shares with a container.
func isForeign(disk *unix.Statfs_t) bool {
	switch disk.Type {
	case unix.V9FS_MAGIC, unix.FUSE_SUPER_MAGIC, unix.MSDOS_SUPER_MAGIC, unix.EXFAT_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC:
		return true
	}
	return false
}
