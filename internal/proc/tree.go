package proc

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"net/netip"
	"os"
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
	members, err := t.members(nil)
	pids := make([]int, len(members))
	for i, p := range members {
		pids[i] = p.PID
	}
	slices.Sort(pids)
	return pids, err
}

// members returns the tree's live processes. It includes those in known, which maps pids to start times,
// even if their parents have gone.
func (t Tree) members(known map[int]uint64) ([]Process, error) {
	if t.Root <= 1 {
		return nil, nil
	}
	table, err := all()
	if err != nil {
		return nil, fmt.Errorf("listing processes: %w", err)
	}
	reused := slices.ContainsFunc(table, func(p Process) bool { return p.PID == t.Root && p.Started != t.Started })
	self := os.Getpid()
	var members []Process
	others := map[int][]Process{} // by parent
	for _, p := range table {
		if p.PID == self || p.Started < t.Started {
			continue
		}
		started, isKnown := known[p.PID]
		if isKnown && started == p.Started || !reused && (p.PID == t.Root || p.Session == t.Root) ||
			t.Mark != "" && slices.Contains(p.settledEnviron(), t.Mark) {
			members = append(members, p)
		} else {
			others[p.Parent] = append(others[p.Parent], p)
		}
	}
	for i := 0; i < len(members); i++ {
		members = append(members, others[members[i].PID]...)
	}
	return slices.DeleteFunc(members, func(p Process) bool { return p.zombie }), nil
}

// killPatience is how long a process may outlast SIGKILL before End reports it.
const killPatience = 10 * time.Second

// End asks every process of the tree to end, kills those that are left after grace or once ctx is
// done, and returns when all are gone. It spares the tree's [Tree.Servers].
func (t Tree) End(ctx context.Context, grace time.Duration) error {
	known := map[int]uint64{}
	deadline := time.Now().Add(grace)
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		members, err := t.members(known)
		members, _ = t.split(members, known)
		if err != nil || len(members) == 0 {
			return err
		}
		if time.Since(deadline) > killPatience {
			return fmt.Errorf("process %d (%s) cannot be ended; it may belong to another user", members[0].PID, members[0].Name)
		}
		// What a process starts while it cleans up is left to finish within the grace period.
		var signals []syscall.Signal
		if ctx.Err() != nil || time.Now().After(deadline) {
			signals = []syscall.Signal{syscall.SIGKILL}
		} else if len(known) == 0 {
			signals = []syscall.Signal{syscall.SIGTERM, syscall.SIGCONT}
		}
		for _, p := range members {
			known[p.PID] = p.Started
			if len(signals) > 0 && p.IsInteractiveShell() {
				_ = syscall.Kill(p.PID, syscall.SIGHUP) // an interactive shell ignores SIGTERM
			}
			for _, signal := range signals {
				_ = syscall.Kill(p.PID, signal) // the next round sees whether it worked
			}
		}
		time.Sleep(pause) // These are not our children, so their exit has to be polled for.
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
