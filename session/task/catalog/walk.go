package catalog

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/files"
	"thole/internal/paths"
	"thole/internal/project"
	"thole/internal/text"
)

// maxReach is the most tasks that the risk check follows from one task. A task that can run more counts as risky.
const maxReach = 20000

// A walk gathers all the tasks that a given task can run, directly or through other tasks.
type walk struct {
	*Catalog
	seen    map[visit]bool
	reached []*Task
	// reason is set once the task is known to be risky for a cause other than a confirm pattern.
	reason string
}

type visit struct {
	set  *taskSet
	name string
}

// followArguments follows the tasks that args name.
func (w *walk) followArguments(t *Task, args []string) {
	switch {
	case len(args) == 0 || t.Source == sourceTask && !strings.Contains(t.Script, "CLI_ARGS"):
	case t.Source == sourceMake:
		w.followAll(t.set, args)
	default:
		if t.Source == sourceJust {
			w.followAll(t.set, args)
		}
		// Any runner that the task calls may be handed the arguments, directly or through other tasks.
		for i := 0; i < len(w.reached); i++ {
			for _, call := range w.callsOf(w.reached[i]) {
				call.words = append(call.words, args...)
				w.call(w.reached[i], call)
			}
		}
	}
}

func (w *walk) followAll(set *taskSet, names []string) {
	for i, name := range names {
		w.follow(set, name)
		if set.source == sourceHatch { // An option may choose any of its environments.
			w.follow(set, ":"+name)
		}
		if set.source == sourceJust { // `just docs build` means docs::build.
			for n := i + 2; n <= min(len(names), i+4); n++ {
				w.follow(set, strings.Join(names[i:n], "::"))
			}
		}
	}
}

func (w *walk) follow(set *taskSet, name string) {
	if w.reason != "" || w.seen[visit{set, name}] {
		return
	}
	w.seen[visit{set, name}] = true
	if len(w.seen) > maxReach*10 || len(w.reached) > maxReach || len(name) > 4096 {
		w.reason = "it runs too many other tasks to check them all"
		return
	}
	// A broken package.json hides only its own scripts, and a broken thole.toml falls back to its last good version.
	if len(set.problems) > 0 && set.source != sourceNPM && set.source != sourceThole {
		w.reason = "what it runs cannot be read (" + set.problems[0].String() + ")"
		return
	}
	t := set.byName[name]
	if t == nil && set.lookUp != nil {
		var err error
		t, err = set.lookUp(name)
		if err != nil {
			w.reason = err.Error()
		}
	}
	if t == nil {
		return
	}
	// A confirm mark on a script's name applies in every workspace.
	for _, marked := range append([]string{t.local, t.shortName(), t.qualifiedName(), t.Source + ":" + t.local, t.scriptName()}, t.aliases...) {
		if w.config.Tasks[marked].Confirm {
			w.reason = project.ConfigFile + " marks " + text.Shorten(marked, 100) + " with confirm"
		}
	}
	w.reason = cmp.Or(w.reason, t.whyUnclear)
	w.reached = append(w.reached, t)
	w.followAll(set, t.Needs)
	for _, call := range w.callsOf(t) {
		w.call(t, call)
	}
}

// callsOf returns the runners that t starts. If t's commands cannot be parsed to find them, it marks the walk as risky.
func (w *walk) callsOf(t *Task) []runnerCall {
	calls, err := findCalls(t.commands...)
	if err != nil && w.reason == "" {
		w.reason = "it is not clear which tasks " + text.Shorten(t.local, 100) + " runs, because its commands cannot be read as shell code"
	}
	return calls
}

// call follows the tasks that a runner may run when one of t's commands starts it.
func (w *walk) call(t *Task, call runnerCall) {
	names := call.words
	if call.computed() { // The names may come from a loop or a variable nearby.
		names = append(slices.Clip(names), call.context...)
	}
	var sets []*taskSet
	for _, dir := range call.dirs(t.workDir) {
		switch call.source {
		case sourceNPM:
			w.scripts(dir, call, names)
		case sourceThole:
			for _, name := range names {
				if named, err := w.Find(name); err == nil {
					w.follow(named.set, named.local)
				}
			}
		case sourceMise, sourcePoe, sourcePDM, sourceHatch:
			sets = append(sets, w.nearby(call.source, dir, call)...)
		default:
			file := ""
			if named := call.option("-f", "--file", "--makefile", "--justfile", "-t", "--taskfile"); named != "" && !files.IsDir(resolve(dir, named)) {
				file = resolve(dir, named)
			}
			set := w.tasksOf(call.source, dir, file)
			if len(set.tasks) == 0 && call.source != sourceMake { // just and task look in the folders above.
				set = t.set
				if t.Source != call.source {
					set = w.tasksOf(call.source, w.disk.root, "")
				}
			}
			sets = append(sets, set)
			if call.program == "task" { // taskipy's program has the same name as Task's.
				sets = append(sets, w.nearby(sourceTaskipy, dir, call)...)
			}
			// Variables on make's command line can change what a goal needs. Thole may have parsed them wrongly, so it
			// reads the makefile both with and without them.
			if settings := call.settings(); settings != "" && call.source == sourceMake {
				sets = append(sets, w.setOf(setKey{sourceMake, dir, file, settings}))
			}
		}
	}
	namesTask := slices.ContainsFunc(sets, func(set *taskSet) bool { return slices.ContainsFunc(call.goals(), set.lists) })
	for _, set := range sets {
		w.followAll(set, names)
		if !namesTask {
			w.followAll(set, set.defaults)
		}
	}
}

// nearby returns the sets that a call in dir may use, for a runner that also looks in the folders above. It includes
// any folder that the code names, since a wrapper may move there first, as `uv run --directory api poe test` does.
func (w *walk) nearby(source, dir string, call runnerCall) (sets []*taskSet) {
	starts := []string{dir}
	for _, word := range call.context {
		if named := resolve(dir, word[strings.LastIndex(word, "=")+1:]); files.IsDir(named) {
			starts = append(starts, named)
		}
	}
	for _, at := range starts {
		for ; paths.Within(w.disk.root, at) && at != "/"; at = filepath.Dir(at) {
			if set := w.tasksOf(source, at, ""); set.inUse() && !slices.Contains(sets, set) {
				sets = append(sets, set)
			}
		}
	}
	return sets
}

func (set *taskSet) lists(name string) bool {
	return slices.ContainsFunc(set.tasks, func(t *Task) bool { return t.local == name || slices.Contains(t.aliases, name) })
}

// scripts follows a package manager, or a tool that runs scripts by name or pattern.
func (w *walk) scripts(dir string, call runnerCall, names []string) {
	for _, name := range call.words {
		names = append(slices.Clip(names), lifecycle(name)...)
	}
	if len(call.words) == 0 { // A bare yarn installs.
		names = append(names, lifecycle("install")...)
	}
	root := w.tasksOf(sourceNPM, w.disk.root, "")
	sets := []*taskSet{root}
	if !slices.ContainsFunc(root.tasks, func(t *Task) bool { return t.Dir == dir }) {
		sets = append(sets, w.tasksOf(sourceNPM, dir, ""))
	}
	anywhere := call.spansWorkspaces()
	for _, set := range w.listed {
		if anywhere && set.source == sourceNPM && set.app != "" && paths.Within(set.dir, dir) {
			sets = append(sets, set)
		}
	}
	// In a folder that has no scripts of its own, the package manager runs those of the root.
	usesRoot := len(sets) > 1 && len(sets[1].tasks) == 0
	for _, set := range sets {
		for _, t := range set.tasks {
			reachable := anywhere || t.Dir == dir || usesRoot && t.Dir == w.disk.root
			if reachable && slices.ContainsFunc(names, func(name string) bool { return namesScript(name, t.scriptName()) }) {
				w.follow(set, t.local)
			}
		}
	}
}
