package agent

import (
	"slices"
	"strings"

	"thole/internal/proc"
	"thole/session/agent/codex"
	"thole/terminal"
)

// A Run is an agent's running program. If a script launches the program, Process is that script.
type Run struct {
	Agent
	Process proc.Process
	// Worker is the pid of the program itself.
	Worker int
	// ServesMany says that it runs the conversations of several folders.
	ServesMany bool
}

// A Lineage lists the agents and the pane among a process's ancestors.
type Lineage struct {
	// Pane is the pane that the process descends from, if any.
	Pane terminal.Pane
	// Runs are the agents between the process and the pane, the innermost first.
	Runs []Run
	// Shared says that the last run is a background server that works for several terminals. The ancestors of such
	// a server say nothing about the process, so they are left out.
	Shared bool
}

// Trace walks up a process's ancestors until it reaches a pane, a shared server or the top.
func Trace(pid int, panes *terminal.Panes) (l Lineage) {
	for process := range proc.Ancestors(pid) {
		if process.PID != pid || process.Name != "thole" {
			argv := proc.Command(process.PID)
			if a, ok := OfCommand(argv); ok && !codex.IsPaneServer(argv) {
				run := Run{Agent: a, Process: process, Worker: process.PID, ServesMany: len(argv) > 1 && slices.Contains(a.Services, argv[1])}
				if n := len(l.Runs) - 1; n >= 0 && l.Runs[n].ID == a.ID && l.Runs[n].Process.Parent == process.PID && isInterpreter(argv[0]) {
					run.Worker, run.ServesMany, l.Runs = l.Runs[n].Worker, l.Runs[n].ServesMany, l.Runs[:n]
				}
				// opencode 2 runs its private server as its child.
				if n := len(l.Runs) - 1; n >= 0 && l.Runs[n].ID == a.ID && l.Runs[n].Process.Parent == process.PID && slices.Contains(argv, "--standalone") {
					l.Runs = l.Runs[:n]
				}
				l.Shared = a.SharedServer != "" && slices.Contains(argv, a.SharedServer)
				run.ServesMany = run.ServesMany || l.Shared
				l.Runs = append(l.Runs, run)
				if l.Shared {
					return l
				}
			}
		}
		if pane, ok := panes.ByRoot(process.PID); ok {
			l.Pane = pane
			return l
		}
	}
	return l
}

// hookRunner returns the process that ran a hook. It skips the `sh -c` shells between the two.
func hookRunner(hook int) (runner proc.Process) {
	for runner = range proc.Ancestors(hook) {
		between := strings.HasSuffix(runner.Name, "sh") && hasCommandFlag(proc.Command(runner.PID))
		if runner.PID != hook && !between {
			break
		}
	}
	return runner
}
