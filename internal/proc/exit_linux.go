package proc

import "golang.org/x/sys/unix"

// exitNotice returns a non-blocking descriptor that becomes readable when the process exits.
func exitNotice(pid int) (int, error) {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0, err
	}
	return fd, unix.SetNonblock(fd, true)
}
