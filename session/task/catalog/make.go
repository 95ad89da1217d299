package catalog

import (
	"cmp"
	"strings"
	"sync"

	"thole/internal/api"
	"thole/session/task/makefile"
)

func findMakefile(d *disk, dir string) string {
	return d.firstFile(dir, "GNUmakefile", "makefile", "Makefile")
}

func readMakefile(set *taskSet, d *disk, file string, settings []string) {
	file = cmp.Or(file, findMakefile(d, set.dir))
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
	// What a goal runs depends on patterns and on the environment, so every name goes through lookUp.
	clear(set.byName)
	all := sync.OnceValue(listed.Cautious)
	set.lookUp = func(goal string) (*Task, error) {
		plan, err := all().Plan(goal)
		if plan == nil {
			return nil, err
		}
		t := set.implied(plan.Target, plan.Needs)
		t.commands = plan.Recipe
		return t, nil
	}
}
