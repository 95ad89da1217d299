package proc

import (
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os/exec"
	"strconv"
	"strings"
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

// arguments parses kern.procargs2, which holds argc, the program's path, padding, the arguments and the environment.
func arguments(pid int) (argv, env []string) {
	data, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(data) < 4 {
		return nil, nil
	}
	_, rest, _ := strings.Cut(string(data[4:]), "\x00")
	words := strings.Split(strings.Trim(rest, "\x00"), "\x00")
	argc := min(int(binary.NativeEndian.Uint32(data)), len(words))
	return words[:argc], words[argc:]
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
	list := make([]string, len(pids))
	for i, pid := range pids {
		list[i] = strconv.Itoa(pid)
	}
	out, err := exec.Command("/usr/sbin/lsof", "-nP", "-a", "-iTCP", "-sTCP:LISTEN", "-Ftn", "-p", strings.Join(list, ",")).Output()
	if _, foundNone := errors.AsType[*exec.ExitError](err); err != nil && !foundNone {
		return nil, err
	}
	var found []netip.AddrPort
	anywhere := "0.0.0.0"
	for _, field := range strings.Fields(string(out)) {
		switch field {
		case "tIPv4":
			anywhere = "0.0.0.0"
		case "tIPv6":
			anywhere = "[::]"
		}
		if addr, err := netip.ParseAddrPort(strings.Replace(field[1:], "*", anywhere, 1)); field[0] == 'n' && err == nil {
			found = append(found, addr)
		}
	}
	return found, nil
}

func (p Process) settledEnviron() []string { return Environ(p.PID) }

// StartTime returns when the process started.
func (p Process) StartTime() time.Time { return time.Unix(0, int64(p.Started)) }

// exitNotice returns a non-blocking descriptor that becomes readable when the process exits.
func exitNotice(pid int) (int, error) {
	queue, err := unix.Kqueue()
	if err != nil {
		return 0, err
	}
	exit := unix.Kevent_t{Ident: uint64(pid), Filter: unix.EVFILT_PROC, Flags: unix.EV_ADD, Fflags: unix.NOTE_EXIT}
	if _, err := unix.Kevent(queue, []unix.Kevent_t{exit}, nil, nil); err != nil {
		unix.Close(queue)
		return 0, err
	}
	_ = unix.SetNonblock(queue, true) // On a kqueue this returns an error, but still sets the flag.
	return queue, nil
}
