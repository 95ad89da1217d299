package catalog

import (
	"cmp"
	"strings"
	"sync"

	"thole/internal/api"
	"thole/session/task/makefile"
)

func readMakefile(set *taskSet, d *disk, file string, settings []string) {
	file = cmp.Or(file, d.first(set.dir, "GNUmakefile", "makefile", "Makefile"))
	if file == "" {
		return
	}
	if _, exists := d.load(set, file); !exists || len(set.problems) > 0 {
		return
	}
	listed := makefile.Parse(d, set.dir, file, settings...)
	for _, e := range listed.Errors {
		set.fail(d.rel(e.File), e.Line, e.Message)
	}
	for _, r := range listed.Rules {
		if r.Listed() {
			set.add(&Task{
				Task:  api.Task{Description: r.Description, File: d.rel(r.File), Line: r.Line},
				local: r.Target, Script: strings.Join(r.Recipe, "\n"), Needs: r.Known(), argv: program("make", r.Target),
			})
		}
	}
	set.defaults = listed.DefaultGoals()
	// What a goal runs depends on patterns and on the environment, so it is worked out when it is asked for.
	clear(set.byName)
	all := sync.OnceValue(listed.Cautious)
	set.other = func(goal string) (*Task, error) {
		plan, err := all().Plan(goal)
		if plan == nil {
			return nil, err
		}
		return &Task{Task: api.Task{Source: sourceMake}, local: plan.Target, set: set, workDir: set.dir, commands: plan.Recipe, Needs: plan.Needs}, nil
	}
}
