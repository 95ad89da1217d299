package catalog

import (
	"cmp"
	"strings"
	"sync"

	"thole/internal/api"
	"thole/session/task/makefile"
)

func readMakefile(b *book, d *disk, file string, settings []string) {
	if file = cmp.Or(file, d.first(b.dir, "GNUmakefile", "makefile", "Makefile")); file == "" {
		return
	}
	if _, exists := d.load(b, file); !exists || len(b.problems) > 0 {
		return
	}
	listed := makefile.Parse(d, b.dir, file, settings...)
	for _, e := range listed.Errors {
		b.fail(d.rel(e.File), e.Line, e.Message)
	}
	for _, r := range listed.Rules {
		if r.Listed() {
			b.add(&Task{
				Task:  api.Task{Description: r.Description, File: d.rel(r.File), Line: r.Line},
				local: r.Target, Script: strings.Join(r.Recipe, "\n"), Needs: r.Known(), argv: program("make", r.Target),
			})
		}
	}
	b.defaults = listed.DefaultGoals()
	// What a goal runs depends on patterns and on the environment, so no entry can say it.
	clear(b.byName)
	all := sync.OnceValue(listed.Cautious)
	b.other = func(goal string) (*Task, error) {
		plan, err := all().Plan(goal)
		if plan == nil {
			return nil, err
		}
		return &Task{Task: api.Task{Source: sourceMake}, local: plan.Target, book: b, workDir: b.dir, commands: plan.Recipe, Needs: plan.Needs}, nil
	}
}
