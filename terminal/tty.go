package terminal

import (
	"errors"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"thole/internal/api"
	"thole/terminal/keeper"
)

// A tty is the master side of a pane's PTY. Once it is closed, its methods return zero values.
type tty struct {
	*os.File
	raw syscall.RawConn
}

func newTTY(master *os.File) tty {
	raw, _ := master.SyscallConn() // fails only for a nil file
	return tty{master, raw}
}

func (t tty) control(do func(fd int)) {
	if t.raw != nil {
		_ = t.raw.Control(func(fd uintptr) { do(int(fd)) })
	}
}

// pollable returns a second handle on the PTY, which Go's poller watches until it is closed.
func (t tty) pollable() (tty, error) {
	fd, err := 0, os.ErrClosed
	t.control(func(master int) { fd, err = unix.FcntlInt(uintptr(master), unix.F_DUPFD_CLOEXEC, 0) })
	if err != nil {
		return tty{}, err
	}
	return newTTY(os.NewFile(uintptr(fd), t.Name())), nil
}

// writeAvailable writes as much as the PTY has room for. If the PTY is full, it waits briefly for room.
func (t tty) writeAvailable(input []byte) (n int, err error) {
	const timeout = 20 * time.Millisecond
	err = os.ErrClosed
	t.control(func(fd int) {
		n, err = unix.Write(fd, input)
		if errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) {
			err = nil
			ready(fd, unix.POLLOUT, timeout)
		}
	})
	return max(n, 0), err
}

// ready waits for a poll event, and reports whether it came.
func ready(fd int, event int16, timeout time.Duration) bool {
	fds := []unix.PollFd{{Fd: int32(fd), Events: event}}
	_, _ = unix.Poll(fds, int(timeout.Milliseconds())) // after a failure no event is set
	return fds[0].Revents&event != 0
}

func (t tty) size() (size api.Size) {
	t.control(func(fd int) {
		if ws, err := unix.IoctlGetWinsize(fd, unix.TIOCGWINSZ); err == nil {
			size = api.Size{Cols: int(ws.Col), Rows: int(ws.Row)}
		}
	})
	return size
}

func (t tty) resize(size api.Size) {
	t.control(func(fd int) { keeper.Resize(fd, size) })
}

// foreground returns the id of the terminal's foreground process group, which is its leader's pid.
func (t tty) foreground() (pid int) {
	t.control(func(fd int) {
		if group, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP); err == nil {
			pid = group
		}
	})
	return pid
}

// canonical reports whether the kernel, and not the program, is editing lines.
func (t tty) canonical() (on bool) {
	t.control(func(fd int) {
		settings, err := unix.IoctlGetTermios(fd, keeper.GetTermios)
		on = err == nil && settings.Lflag&unix.ICANON != 0
	})
	return on
}

// input reports whether there is unread input, and whether a process is blocked reading a line.
func (t tty) input() (unread, awaited bool) {
	canonical := t.canonical()
	t.control(func(fd int) { unread, awaited = probeInput(fd, canonical) })
	return unread, awaited
}
