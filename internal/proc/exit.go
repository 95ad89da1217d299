package proc

import (
	"context"
	"fmt"
	"os"
)

// Lives reports whether the process still runs. A later process with the same pid does not count.
func (p Process) Lives() bool {
	now, err := Get(p.PID)
	return err == nil && !now.zombie && now.Started == p.Started
}

// AwaitExit returns nil once the process, which need not be a child, has exited.
func (p Process) AwaitExit(ctx context.Context) error {
	fd, err := exitNotice(p.PID)
	if err != nil {
		if !p.Lives() {
			return nil
		}
		return fmt.Errorf("watching process %d: %w", p.PID, err)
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
