// Package pty opens pseudo-terminals. It stands in for github.com/creack/pty, whose version 1.1.24
// hands the kernel the address of a variable that may have moved, and then opens /dev/pts/0: someone else's terminal.
package pty

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"thole/internal/api"
)

const flags = unix.O_RDWR | unix.O_NOCTTY | unix.O_CLOEXEC

// Open returns both sides of a new terminal. They block, and are unknown to Go's poller.
func Open(size api.Size) (master, slave *os.File, _ error) {
	fd, err := unix.Open("/dev/ptmx", flags, 0)
	if err != nil {
		return nil, nil, fmt.Errorf("opening a terminal: %w", err)
	}
	master = os.NewFile(uintptr(fd), "/dev/ptmx")
	name, err := unlock(fd)
	if err == nil {
		fd, err = unix.Open(name, flags, 0)
	}
	if err != nil {
		master.Close()
		return nil, nil, fmt.Errorf("opening a terminal's other side: %w", err)
	}
	Resize(fd, size)
	return master, os.NewFile(uintptr(fd), name), nil
}

// Resize gives a terminal a size, through either of its sides.
func Resize(fd int, size api.Size) {
	_ = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(size.Cols), Row: uint16(size.Rows)}) // It fails only for one that is gone.
}
