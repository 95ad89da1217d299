package proc

import (
	"fmt"
	"net/netip"
	"time"

	"github.com/shirou/gopsutil/v4/process"
	"golang.org/x/sys/unix"
)

// Get reads one process.
func Get(pid int) (Process, error) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Process{}, fmt.Errorf("reading process %d: %w", pid, err)
	}
	return fromKinfo(info), nil
}

func fromKinfo(info *unix.KinfoProc) Process {
	const zombie = 5 // SZOMB in <sys/proc.h>
	pid := int(info.Proc.P_pid)
	session, _ := unix.Getsid(pid)
	return Process{
		PID:        pid,
		Parent:     int(info.Eproc.Ppid),
		Session:    session,
		Name:       unix.ByteSliceToString(info.Proc.P_comm[:]),
		Started:    uint64(info.Proc.P_starttime.Nano()),
		zombie:     info.Proc.P_stat == zombie,
		onTerminal: info.Eproc.Tdev != -1,
	}
}

// Command returns a process's command line, or nil if it cannot be read.
func Command(pid int) []string {
	argv, _ := arguments(pid)
	return argv
}

// Environ returns the environment that a process started with, or nil if it cannot be read.
func Environ(pid int) []string {
	_, env := arguments(pid)
	return env
}

// Dir returns a process's working directory, or "" if it cannot be read.
func Dir(pid int) string {
	dir, _ := (&process.Process{Pid: int32(pid)}).Cwd()
	return dir
}

func arguments(pid int) (argv, env []string) {
	data, _ := unix.SysctlRaw("kern.procargs2", pid) // Another user's process gives nothing.
	return parseProcargs(data)
}

func all() ([]Process, error) {
	infos, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	table := make([]Process, len(infos))
	for i := range infos {
		table[i] = fromKinfo(&infos[i])
	}
	return table, err
}

func listeners(pids []int) ([]netip.AddrPort, error) {
	const limit = 5 * time.Second
	return askLsof("/usr/sbin/lsof", limit, pids)
}

func (p Process) settledEnviron() []string { return Environ(p.PID) }

// StartTime returns when the process started.
func (p Process) StartTime() time.Time { return time.Unix(0, int64(p.Started)) }
