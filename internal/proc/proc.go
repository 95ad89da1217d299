// Package proc reads what the system knows about processes: their parents, which of them belong together, and
// where they listen. It also runs helper programs and ends trees of processes.
package proc

import (
	"cmp"
	"iter"
	"path/filepath"
	"slices"
	"strings"
)

// A Process is one process at one moment.
type Process struct {
	PID    int
	Parent int
	// Session is the pid of the leader of its Unix session.
	Session int
	// Name is the program's file name, which the system cuts to about 15 bytes.
	Name string
	// Started orders processes by age and tells apart two that had the same pid. Its unit depends on the system.
	Started uint64
	// Running is set while the process computes or waits for a disk. It is never set on macOS.
	Running bool

	zombie bool
	// onTerminal says that the process has a controlling terminal.
	onTerminal bool
}

// byAge orders the oldest first. Processes can start within one tick of the clock, and then the pid decides.
func byAge(a, b Process) int {
	return cmp.Or(cmp.Compare(a.Started, b.Started), cmp.Compare(a.PID, b.PID))
}

// Ancestors yields the process, then its parent, and so on for as long as they can be read.
func Ancestors(pid int) iter.Seq[Process] {
	return func(yield func(Process) bool) {
		for next := pid; next > 0; {
			p, err := Get(next)
			if err != nil || !yield(p) || p.Parent == next {
				return
			}
			next = p.Parent
		}
	}
}

// Named returns the processes whose program has this file name.
func Named(name string) ([]Process, error) {
	table, err := all()
	return slices.DeleteFunc(table, func(p Process) bool { return p.Name != name }), err
}

// Children returns the processes that have this parent.
func Children(pid int) ([]Process, error) {
	table, err := all()
	return slices.DeleteFunc(table, func(p Process) bool { return p.Parent != pid }), err
}

// Alive reports whether the process exists and has not exited.
func Alive(pid int) bool {
	p, err := Get(pid)
	return err == nil && !p.zombie || exists(pid, err)
}

// IsInteractiveShell reports whether the process is a shell that was given no script or command.
func (p Process) IsInteractiveShell() bool { return isShell(p.Name) && hasOnlyFlags(Command(p.PID)) }

// IsInteractiveShell is [Process.IsInteractiveShell] for a command line.
func IsInteractiveShell(argv []string) bool {
	return hasOnlyFlags(argv) && isShell(filepath.Base(argv[0]))
}

func isShell(name string) bool {
	return slices.Contains([]string{"sh", "ash", "dash", "bash", "zsh", "fish", "ksh", "mksh", "csh", "tcsh", "nu"}, name)
}

func hasOnlyFlags(argv []string) bool {
	return len(argv) > 0 && !slices.ContainsFunc(argv[1:], func(arg string) bool { return !strings.HasPrefix(arg, "-") })
}
