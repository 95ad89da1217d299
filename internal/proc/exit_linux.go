package proc

import (
	"context"
	"os"

	"golang.org/x/sys/unix"
)

func (p Process) awaitExit(ctx context.Context) error {
	fd, err := exitNotice(p.PID)
	if err != nil {
		return err
	}
	notice := os.NewFile(uintptr(fd), "exit")
	defer notice.Close()
	defer context.AfterFunc(ctx, func() { notice.Close() })()
	raw, err := notice.SyscallConn()
	if err != nil {
		return err
	}
	return raw.Read(func(uintptr) bool { return !p.Lives() })
}

// exitNotice returns a non-blocking descriptor that becomes readable when the process exits.
func exitNotice(pid int) (int, error) {
	fd, err := unix.PidfdOpen(pid, 0)
	if err != nil {
		return 0, err
	}
	return fd, unix.SetNonblock(fd, true)
}
