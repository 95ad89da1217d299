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
			l.addIfAgent(process)
		}
		if l.Shared {
			return l
		}
		if pane, ok := panes.ByRoot(process.PID); ok {
			l.Pane = pane
			return l
		}
	}
	return l
}

// addIfAgent adds the next ancestor to the runs, if it is an agent. Some agents are a parent and a child process, and
// those two become one run.
func (l *Lineage) addIfAgent(process proc.Process) {
	argv := proc.Command(process.PID)
	a, ok := OfCommand(argv)
	if !ok || codex.IsPaneServer(argv) {
		return
	}
	run := Run{Agent: a, Process: process, Worker: process.PID, ServesMany: len(argv) > 1 && slices.Contains(a.Services, argv[1])}
	if last := len(l.Runs) - 1; last >= 0 && l.Runs[last].ID == a.ID && l.Runs[last].Process.Parent == process.PID {
		switch child := l.Runs[last]; {
		case isInterpreter(argv[0]): // This process is only the script that launched the program.
			run.Worker, run.ServesMany = child.Worker, child.ServesMany
			l.Runs = l.Runs[:last]
		case slices.Contains(argv, "--standalone"): // The child is opencode 2's private server.
			l.Runs = l.Runs[:last]
		}
	}
	l.Shared = a.SharedServer != "" && slices.Contains(argv, a.SharedServer)
	run.ServesMany = run.ServesMany || l.Shared
	l.Runs = append(l.Runs, run)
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
