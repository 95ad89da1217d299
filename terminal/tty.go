package terminal

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"thole/internal/api"
	"thole/terminal/keeper"
)

// A tty is the master side of a pane's PTY. Once it is closed, its questions get zero for an answer.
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

func (t tty) size() (size api.Size) {
	t.control(func(fd int) {
		if ws, err := unix.IoctlGetWinsize(fd, unix.TIOCGWINSZ); err == nil {
			size = api.Size{Cols: int(ws.Col), Rows: int(ws.Row)}
		}
	})
	return size
}

func (t tty) resize(size api.Size) {
	t.control(func(fd int) {
		_ = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Col: uint16(size.Cols), Row: uint16(size.Rows)})
	})
}

// foreground returns the pid of the leader of the process group that has the terminal.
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

// input reports whether typed input waits to be read, and whether a process waits in read for more.
func (t tty) input() (unread, awaited bool) {
	t.control(func(fd int) { unread, awaited = probeInput(fd) })
	return unread, awaited
}
