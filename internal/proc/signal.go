package proc

import (
	"fmt"
	"syscall"
)

// Signal sends a signal to a process, or to the process group -pid. Unlike [syscall.Kill], it refuses the ids that
// come from a missing value or a dead parent: 0 is the caller's own group, -1 is every process, and 1 is init.
func Signal(pid int, signal syscall.Signal) error {
	if -1 <= pid && pid <= 1 {
		return fmt.Errorf("there is no process to signal: its id is %d", pid)
	}
	return syscall.Kill(pid, signal)
}
