package harness

import (
	"os"
	"os/exec"
	"syscall"

	"thole/internal/api"
	"thole/terminal/keeper"
)

// OnTerminal starts a command on a terminal of its own, and returns the master side.
func OnTerminal(t T, cmd *exec.Cmd, cols, rows int) *os.File {
	t.Helper()
	master, slave, err := keeper.OpenPTY(api.Size{Cols: cols, Rows: rows})
	Must(t, err)
	defer slave.Close()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = slave, slave, slave
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	Must(t, cmd.Start())
	return master
}
