package proc

import (
	"context"
	"os"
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
