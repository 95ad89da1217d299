package proc

import (
	"time"

	"golang.org/x/sys/unix"
)

// StartTime returns when the process started, up to a hundredth of a second early.
func (p Process) StartTime() time.Time {
	const tick = 10 * time.Millisecond // USER_HZ is 100 on every architecture that Thole is built for.
	var sinceBoot unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &sinceBoot) // Every supported kernel has this clock.
	return time.Now().Round(0).Add(time.Duration(p.Started)*tick - time.Duration(sinceBoot.Nano()))
}
