package proc

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"syscall"
	"time"
)

// MarkVariable is the environment variable that marks a tree's processes. Take it out of the
// environment of a program that is to outlive the tree that starts it.
const MarkVariable = "THOLE_TREE"

// NewMark returns an entry for the environment of a tree's first process.
func NewMark() string { return MarkVariable + "=" + rand.Text() }

// A Tree is a process and all that it started: its descendants, the members of the Unix session that it
// leads, and the processes that carry its mark, each with their own descendants. Only an orphan that has
// both left the session and replaced its environment escapes. A Tree may be stored, and stays valid
// after its root has exited.
type Tree struct {
	Root    int
	Started uint64
	Mark    string
}

// TreeOf returns the tree of a process that has not been waited for yet. mark is the entry from
// [NewMark] in the process's environment, or empty if it has none.
func TreeOf(pid int, mark string) Tree {
	root, _ := Get(pid) // without a start time, only the session and the mark find members
	return Tree{Root: pid, Started: root.Started, Mark: mark}
}

// PIDs returns the tree's live processes, in order. The calling process is never one of them.
func (t Tree) PIDs() ([]int, error) {
	table, err := Scan(t)
	return table.PIDs(t), err
}

// killPatience is how long a process may outlast SIGKILL before End reports it.
const killPatience = 10 * time.Second

// End asks every process of the tree to end, kills those that are left after grace or once ctx is
// done, and returns when all are gone. It spares the tree's [Tree.Servers].
func (t Tree) End(ctx context.Context, grace time.Duration) error { return EndAll(ctx, grace, t) }

// EndAll ends the trees together, each as [Tree.End] does.
func EndAll(ctx context.Context, grace time.Duration, trees ...Tree) error {
	left := map[Tree]map[int]uint64{} // For each tree, the start times of the processes that have been seen, by pid.
	for _, t := range trees {
		left[t] = map[int]uint64{}
	}
	deadline := time.Now().Add(grace)
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		table, err := Scan(slices.Collect(maps.Keys(left))...)
		late := time.Since(deadline) > killPatience
		if err != nil && (late || !outOfDescriptors(err)) {
			return err
		} else if err != nil {
			time.Sleep(pause)
			continue
		}
		for t, known := range left {
			members, _ := t.split(table.members(t, known), known)
			switch {
			case len(members) == 0:
				delete(left, t)
			case late:
				return fmt.Errorf("process %d (%s) cannot be ended; it may belong to another user", members[0].PID, members[0].Name)
			case ctx.Err() != nil || time.Now().After(deadline):
				signalAll(members, syscall.SIGKILL)
			case len(known) == 0: // What a process starts while it cleans up is left to finish within the grace period.
				signalAll(members, syscall.SIGTERM, syscall.SIGCONT)
			}
			for _, p := range members {
				known[p.PID] = p.Started
			}
		}
		if len(left) == 0 {
			return nil
		}
		time.Sleep(pause) // These are not our children, so their exit has to be polled for.
	}
}

func signalAll(processes []Process, signals ...syscall.Signal) {
	for _, p := range processes {
		if p.IsInteractiveShell() {
			_ = syscall.Kill(p.PID, syscall.SIGHUP) // an interactive shell ignores SIGTERM
		}
		for _, signal := range signals {
			_ = syscall.Kill(p.PID, signal) // the next round sees whether it worked
		}
	}
}

// Listeners returns the TCP addresses on which the tree's processes listen, by port and IPv4 first.
func (t Tree) Listeners() ([]netip.AddrPort, error) {
	pids, err := t.PIDs()
	if err != nil || len(pids) == 0 {
		return nil, err
	}
	found, err := listeners(pids)
	if err != nil {
		return nil, fmt.Errorf("listing ports: %w", err)
	}
	slices.SortFunc(found, func(a, b netip.AddrPort) int {
		return cmp.Or(cmp.Compare(a.Port(), b.Port()), a.Addr().Compare(b.Addr()))
	})
	return slices.Compact(found), nil
}
