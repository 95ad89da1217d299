package terminal

import (
	"errors"

	"golang.org/x/sys/unix"
)

// maxCanonicalLine is how many bytes of one line the kernel keeps, before the newline.
const maxCanonicalLine = 4095

func probeInput(master int, canonical bool) (unread, awaited bool) {
	slave, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(master), unix.TIOCGPTPEER,
		unix.O_RDONLY|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC)
	if errno != 0 {
		return false, false
	}
	defer unix.Close(int(slave))
	unread = ready(int(slave), unix.POLLIN, 0)
	if unread || !canonical {
		return unread, false
	}
	// An empty read consumes nothing. It fails only while another reader holds the terminal's read lock.
	_, err := unix.Read(int(slave), nil)
	return false, errors.Is(err, unix.EAGAIN)
}
