package catalog

import (
	"cmp"
	"fmt"
	"strings"

	"thole/internal/text"
)

// A vscodePlan writes a task with its dependencies as one script, since VS Code's tasks have no command-line runner to
// do that.
type vscodePlan struct {
	set     *taskSet
	entries map[*Task]*vscodeTask
	started map[*Task]bool
	// shared is set once a task is found to be needed twice. That task runs once, and all tasks then run
	// one after another, so that it has finished before any task that needs it starts.
	shared  bool
	problem string
}

// script returns the shell code that runs a task that another depends on.
func (p *vscodePlan) script(t *Task) string {
	return p.prelude(t) + " " + shellLine(p.entries[t].argv(nil))
}

// prelude returns the shell code that runs t's dependencies. The caller appends the words of t's own command to it.
func (p *vscodePlan) prelude(t *Task) string {
	p.started[t] = true
	p.problem = cmp.Or(p.problem, t.Unrunnable)
	var script, waits strings.Builder
	for i, name := range t.Needs {
		switch need := p.set.byName[name]; {
		case need == nil:
			p.problem = fmt.Sprintf("it depends on %q, which is not in %s", name, vscodeFile)
		case p.started[need]:
			p.shared = true
		case p.shared || p.entries[t].DependsOrder == "sequence" || len(t.Needs) == 1:
			fmt.Fprintf(&script, "(%s) || exit\n", p.script(need))
		default:
			fmt.Fprintf(&script, "(%s) & job%d=$!\n", p.script(need), i)
			fmt.Fprintf(&waits, "wait $job%d || code=$?\n", i)
		}
	}
	if waits.Len() > 0 {
		fmt.Fprintf(&script, "code=0\n%s[ $code = 0 ] || exit $code\n", &waits)
	}
	return script.String() + "cd " + text.ShellWord(t.Dir) + " && exec env " + strings.Join(p.entries[t].exports, " ")
}
