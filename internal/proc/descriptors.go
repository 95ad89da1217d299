package proc

import (
	"errors"
	"fmt"
	"syscall"

	"golang.org/x/sys/unix"
)

// A process keeps descriptors free for short work, such as serving a call, running git or ending a process.
const (
	// spareDescriptors is how many it keeps if it can, unless that is more than a quarter of its limit.
	spareDescriptors = 48
	// FewestDescriptors is how many it cannot do without.
	FewestDescriptors = 12
)

// CheckDescriptors fails if this process is close to its limit of open files. Call it before opening files that
// stay open, so that there are always enough left to close them again. It opens nothing.
func CheckDescriptors() error {
	return checkFree(func(limit uint64) uint64 { return min(spareDescriptors, limit/4) })
}

// NeedDescriptors fails unless this process could open n more files.
func NeedDescriptors(n int) error { return checkFree(func(uint64) uint64 { return uint64(n) }) }

func checkFree(wanted func(limit uint64) uint64) error {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		return err
	}
	// The system hands out the lowest free number, so the search usually ends at once.
	missing := wanted(limit.Cur)
	for fd := min(limit.Cur, 1<<30); fd > 0 && missing > 0; fd-- {
		if _, err := unix.FcntlInt(uintptr(fd-1), unix.F_GETFD, 0); err != nil {
			missing--
		}
	}
	if missing > 0 {
		return fmt.Errorf("%w: the daemon is near its limit of %d; end some panes or some programs that run thole, or run `thole daemon restart` in a shell with a higher `ulimit -Hn`",
			syscall.EMFILE, limit.Cur)
	}
	return nil
}

// outOfDescriptors reports whether reading a process failed for a reason that says nothing about that process.
func outOfDescriptors(err error) bool {
	return errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE)
}

// exists reports whether a process is there although reading it failed. That can be so only if this process has run out
// of descriptors.
func exists(pid int, readErr error) bool {
	return outOfDescriptors(readErr) && !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}
