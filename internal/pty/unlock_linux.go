package pty

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// unlock lets a master's slave be opened, and returns its path.
func unlock(master int) (string, error) {
	if err := unix.IoctlSetPointerInt(master, unix.TIOCSPTLCK, 0); err != nil {
		return "", err
	}
	number, err := unix.IoctlGetUint32(master, unix.TIOCGPTN)
	return fmt.Sprint("/dev/pts/", number), err
}
