package proc

import (
	"fmt"
	"math"
	"os"
	"slices"
)

// A Table is one reading of the system's processes, for the trees that it was scanned for. Reading is the costly
// part, so whoever asks about many trees should share one table among them.
type Table struct {
	byPID     map[int]Process
	byParent  map[int][]Process
	bySession map[int][]Process
	byMark    map[string][]Process
}

// Scan reads the processes that may belong to the trees.
func Scan(trees ...Tree) (*Table, error) {
	table := &Table{map[int]Process{}, map[int][]Process{}, map[int][]Process{}, map[string][]Process{}}
	trees = slices.DeleteFunc(slices.Clone(trees), func(t Tree) bool { return t.Root <= 1 })
	if len(trees) == 0 {
		return table, nil
	}
	processes, err := all()
	if err != nil {
		return table, fmt.Errorf("listing processes: %w", err)
	}
	for _, p := range processes {
		table.byPID[p.PID] = p
	}
	oldest, leaders, marks := uint64(math.MaxUint64), map[int]bool{}, map[string]bool{}
	for _, t := range trees {
		oldest = min(oldest, t.Started)
		if !table.reused(t) {
			leaders[t.Root] = true
		}
		if t.Mark != "" {
			marks[t.Mark] = true
		}
	}
	self := os.Getpid()
	for _, p := range processes {
		if p.PID == self || p.Started < oldest {
			continue
		}
		table.byParent[p.Parent] = append(table.byParent[p.Parent], p)
		table.bySession[p.Session] = append(table.bySession[p.Session], p)
		if len(marks) == 0 || leaders[p.Session] || p.zombie {
			continue
		}
		for _, entry := range p.settledEnviron() {
			if marks[entry] {
				table.byMark[entry] = append(table.byMark[entry], p)
			}
		}
	}
	return table, nil
}

// reused reports whether a later process has the pid of the tree's root.
func (table *Table) reused(t Tree) bool {
	root, ok := table.byPID[t.Root]
	return ok && root.Started != t.Started
}

// PIDs returns a tree's live processes, in order. The calling process is never one of them.
func (table *Table) PIDs(t Tree) []int {
	pids := []int{}
	for _, p := range table.members(t, nil) {
		pids = append(pids, p.PID)
	}
	slices.Sort(pids)
	return pids
}

// Servers returns the shared servers that [Tree.End] leaves running.
func (table *Table) Servers(t Tree) []Server {
	_, servers := t.split(table.members(t, nil), nil)
	return servers
}

// members returns a tree's live processes. It includes those in known, which maps pids to start times,
// even if their parents have gone.
func (table *Table) members(t Tree, known map[int]uint64) []Process {
	if t.Root <= 1 {
		return nil
	}
	var members []Process
	seen := map[int]bool{0: true, os.Getpid(): true}
	add := func(processes ...Process) {
		for _, p := range processes {
			if !seen[p.PID] && p.Started >= t.Started {
				seen[p.PID] = true
				members = append(members, p)
			}
		}
	}
	if !table.reused(t) {
		add(table.byPID[t.Root])
		add(table.bySession[t.Root]...)
	}
	add(table.byMark[t.Mark]...)
	for pid, started := range known {
		if p := table.byPID[pid]; p.Started == started {
			add(p)
		}
	}
	for i := 0; i < len(members); i++ {
		add(table.byParent[members[i].PID]...)
	}
	return slices.DeleteFunc(members, func(p Process) bool { return p.zombie })
}
