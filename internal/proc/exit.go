package proc

import (
	"context"
	"fmt"
)

// Lives reports whether the process still runs. A later process with the same pid does not count.
func (p Process) Lives() bool {
	now, err := Get(p.PID)
	return err == nil && !now.zombie && now.Started == p.Started || exists(p.PID, err)
}

// AwaitExit returns nil once the process, which need not be a child, has exited.
func (p Process) AwaitExit(ctx context.Context) error {
	err := p.awaitExit(ctx)
	switch {
	case err == nil || !p.Lives():
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	}
	return fmt.Errorf("watching process %d: %w", p.PID, err)
}
