package proc

import "golang.org/x/sys/unix"

// exitNotice returns a non-blocking descriptor that becomes readable when the process exits.
func exitNotice(pid int) (int, error) {
	queue, err := unix.Kqueue()
	if err != nil {
		return 0, err
	}
	exit := unix.Kevent_t{Ident: uint64(pid), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD, Fflags: unix.NOTE_EXIT}
	if _, err := unix.Kevent(queue, []unix.Kevent_t{exit}, nil, nil); err != nil {
		unix.Close(queue)
		return 0, err
	}
	_ = unix.SetNonblock(queue, true) // A queue reports an error for this, and keeps the flag.
	return queue, nil
}
