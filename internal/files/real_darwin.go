package files

import (
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// KnownReal reports whether a path is the kernel's own name for a folder, which has no symbolic link and is
// spelled as the disk spells it. It is false for anything but a folder.
func KnownReal(path string) bool {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	// The buffer's address travels as a number, so the buffer must not move.
	name := new([unix.PathMax]byte)
	var pinner runtime.Pinner
	pinner.Pin(name)
	defer pinner.Unpin()
	_, err = unix.FcntlInt(uintptr(fd), unix.F_GETPATH, int(uintptr(unsafe.Pointer(name))))
	return err == nil && unix.ByteSliceToString(name[:]) == path
}

func mayIgnoreCase(string) bool { return true }
