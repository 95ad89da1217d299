package store

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"syscall"
)

// spareBytes is enough for a daemon to start: for SQLite's working files, the discovery record and a migration.
const spareBytes = 1 << 20

// SpareRoom is the path of a file that takes up room on the store's disk. Deleting it lets a daemon start when that
// disk is full.
type SpareRoom string

// Keep makes the file as large as it should be, or as the disk allows.
func (s SpareRoom) Keep() {
	file, err := os.OpenFile(string(s), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() < spareBytes {
		// A filesystem that compresses would store zeros in no room at all.
		_, _ = io.CopyN(file, rand.NewChaCha8([32]byte{}), spareBytes-info.Size()) // A part is better than none.
	}
}

// Free deletes the file, and reports whether there was one.
func (s SpareRoom) Free() bool { return os.Remove(string(s)) == nil }

// CheckRoom fails if the disk that holds dir is full, or nearly so.
func CheckRoom(dir string) error {
	var disk syscall.Statfs_t
	// Some network filesystems report no size.
	if syscall.Statfs(dir, &disk) == nil && disk.Blocks > 0 && disk.Bavail*uint64(disk.Bsize) < spareBytes {
		return fmt.Errorf("the disk that holds %s is full; make room, for example with `thole session empty-trash`", dir)
	}
	return nil
}
