package proc

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func procPath(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// Get reads one process. It takes three system calls.
func Get(pid int) (Process, error) {
	fd, err := syscall.Open(procPath(pid, "stat"), syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return Process{}, fmt.Errorf("reading process %d: %w", pid, err)
	}
	defer syscall.Close(fd)
	var buf [1024]byte
	n, err := syscall.Read(fd, buf[:])
	if err != nil {
		return Process{}, fmt.Errorf("reading process %d: %w", pid, err)
	}
	// The name may itself hold spaces and parentheses. proc_pid_stat(5) has the fields after it.
	open, closing := bytes.IndexByte(buf[:n], '('), bytes.LastIndexByte(buf[:n], ')')
	fields := strings.Fields(string(buf[closing+1 : n]))
	if open < 0 || len(fields) < 20 {
		return Process{}, fmt.Errorf("reading process %d: its stat file is cut short", pid)
	}
	state, threads := fields[0], fields[17]
	p := Process{
		PID:        pid,
		Name:       string(buf[open+1 : closing]),
		Running:    state == "R" || state == "D",
		onTerminal: fields[4] != "0",
		// The first thread shows as a zombie while others still hold the process's files and ports.
		zombie: (state == "Z" || state == "X") && (threads == "1" || threads == "0"),
	}
	p.Parent, _ = strconv.Atoi(fields[1])
	p.Session, _ = strconv.Atoi(fields[3])
	p.Started, _ = strconv.ParseUint(fields[19], 10, 64)
	return p, nil
}

// Command returns a process's command line, or nil if it cannot be read.
func Command(pid int) []string { return readList(procPath(pid, "cmdline")) }

// Environ returns the environment that a process started with, or nil if it cannot be read.
func Environ(pid int) []string { return readList(procPath(pid, "environ")) }

// settledEnviron is like [Environ], but waits for an exec to finish. During an exec, a process shows neither
// its environment nor its command line.
func (p Process) settledEnviron() []string {
	const kernel = 2 // the parent of the kernel's threads, which have no environment or command line
	if env := Environ(p.PID); env != nil || p.Parent == 0 || p.Parent == kernel {
		return env
	}
	for tries := 0; tries < 100 && Command(p.PID) == nil && Alive(p.PID); tries++ {
		time.Sleep(time.Millisecond)
	}
	return Environ(p.PID)
}

// Dir returns a process's working directory, or "" if it cannot be read.
func Dir(pid int) string {
	dir, _ := os.Readlink(procPath(pid, "cwd"))
	return dir
}

func readList(file string) []string {
	data, err := os.ReadFile(file)
	if err != nil || len(data) == 0 {
		return nil
	}
	return strings.Split(strings.TrimRight(string(data), "\x00"), "\x00")
}

func all() ([]Process, error) {
	entries, err := os.ReadDir("/proc")
	var table []Process
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if p, err := Get(pid); err == nil {
				table = append(table, p)
			} else if outOfDescriptors(err) {
				return nil, err
			}
		}
	}
	return table, err
}

func listeners(pids []int) ([]netip.AddrPort, error) {
	inodes := map[string]bool{}
	for _, pid := range pids {
		fds, _ := os.ReadDir(procPath(pid, "fd")) // A process that has just exited has none.
		for _, fd := range fds {
			target, _ := os.Readlink(procPath(pid, "fd/"+fd.Name()))
			if inode, ok := strings.CutPrefix(target, "socket:["); ok {
				inodes[strings.TrimSuffix(inode, "]")] = true
			}
		}
	}
	if len(inodes) == 0 {
		return nil, nil
	}
	const listening = "0A"
	var found []netip.AddrPort
	for _, file := range []string{"/proc/net/tcp", "/proc/net/tcp6"} {
		table, err := os.ReadFile(file)
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // a kernel may have no IPv6
			return nil, err
		}
		for line := range strings.Lines(string(table)) {
			if f := strings.Fields(line); len(f) > 9 && f[3] == listening && inodes[f[9]] {
				found = append(found, parseAddress(f[1]))
			}
		}
	}
	return found, nil
}

// parseAddress reads ADDRESS:PORT in hexadecimal, the address being 32-bit words in the machine's order.
func parseAddress(s string) netip.AddrPort {
	host, service, _ := strings.Cut(s, ":")
	raw, _ := hex.DecodeString(host)
	for i := 0; i+4 <= len(raw); i += 4 {
		binary.NativeEndian.PutUint32(raw[i:], binary.BigEndian.Uint32(raw[i:]))
	}
	addr, _ := netip.AddrFromSlice(raw)
	port, _ := strconv.ParseUint(service, 16, 16)
	return netip.AddrPortFrom(addr.Unmap(), uint16(port))
}

// StartTime returns when the process started, up to a hundredth of a second early.
func (p Process) StartTime() time.Time {
	const tick = 10 * time.Millisecond // USER_HZ is 100 on every architecture that Thole is built for.
	var sinceBoot unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &sinceBoot) // Every supported kernel has this clock.
	return time.Now().Round(0).Add(time.Duration(p.Started)*tick - time.Duration(sinceBoot.Nano()))
}
