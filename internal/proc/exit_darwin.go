package proc

import (
	"context"
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// awaitExit blocks a thread on a kqueue of its own. Go's poller cannot take that kqueue: it registers every
// descriptor for writing too, and XNU's kqueue_kqfilter allows only reading.
func (p Process) awaitExit(ctx context.Context) error {
	queue, err := unix.Kqueue()
	if err != nil {
		return err
	}
	defer unix.Close(queue)
	// Closing the pipe's other end wakes the thread.
	cancelled, cancel, err := os.Pipe()
	if err != nil {
		return err
	}
	defer cancelled.Close()
	defer cancel.Close()
	_, err = unix.Kevent(queue, []unix.Kevent_t{
		{Ident: uint64(cancelled.Fd()), Filter: unix.EVFILT_READ, Flags: unix.EV_ADD},
		{Ident: uint64(p.PID), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD, Fflags: unix.NOTE_EXIT},
	}, nil, nil)
	// A process that has begun to exit gives ESRCH before it shows as a zombie. And the pid may be another's by now.
	if errors.Is(err, unix.ESRCH) || !p.Lives() {
		return nil
	}
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, func() { cancel.Close() })()
	for events := make([]unix.Kevent_t, 1); ; {
		n, err := unix.Kevent(queue, nil, events, nil)
		switch {
		case errors.Is(err, unix.EINTR):
		case err != nil:
			return err
		case n == 1 && events[0].Filter == unix.EVFILT_PROC:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		}
	}
}
