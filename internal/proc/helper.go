package proc

import (
	"context"
	"os/exec"
	"syscall"
	"time"
)

// Helper prepares a program that Thole runs for its own purposes, such as ssh or a login shell. See [Isolate].
func Helper(ctx context.Context, dir string, env []string, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir, cmd.Env = dir, env
	return Isolate(cmd)
}

// Isolate makes a command from [exec.CommandContext] run without a terminal and in a process group of its
// own. The whole group is killed when the context ends or cmd.Cancel is called.
func Isolate(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = time.Second // The program may leave a child behind that holds its output open.
	return cmd
}
