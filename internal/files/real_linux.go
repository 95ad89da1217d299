package files

import "golang.org/x/sys/unix"

// KnownReal reports whether the kernel finds a path without following a symbolic link. It is false for
// every path if the kernel, or a container, does not offer openat2.
func KnownReal(path string) bool {
	fd, err := unix.Openat2(unix.AT_FDCWD, path, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err == nil {
		_ = unix.Close(fd) // Nothing was written.
	}
	return err == nil
}
