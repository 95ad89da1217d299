package catalog

import (
	"cmp"
	"fmt"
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

// A Matcher returns the project's confirm pattern that matches any of the texts, or "".
type Matcher func(texts ...string) (pattern string, err error)

// Risk says why an agent's run of t with args must ask the user, or "" if it need not. It errs
// towards asking: a task that cannot be read to its end is risky.
func (c *Catalog) Risk(t *Task, args []string, match Matcher) (string, error) {
	reason, err := c.risk(t, args, match)
	if reason != "" || err != nil || !c.disk.withheld {
		return reason, err
	}
	// The runner will read the secret files, so they are checked too. The reason from that check is withheld, as it
	// could quote a secret file.
	whole := c.Whole()
	if same, err := whole.Find(t.qualified()); err == nil {
		if reason, err := whole.risk(same, args, match); reason == "" {
			return "", err
		}
	}
	return "a secret file that its task file includes makes it risky", nil
}

func (c *Catalog) risk(t *Task, args []string, match Matcher) (string, error) {
	if c.config.Unknown {
		return project.ConfigFile + " has a mistake, so it is not known which tasks it marks", nil
	}
	if reason := c.runnerArgument(t, args); reason != "" {
		return reason, nil
	}
	if t.opaque != "" {
		return t.opaque, nil
	}
	w := walk{Catalog: c, seen: map[visit]bool{}}
	w.follow(t.set, t.local)
	w.followArguments(t, args)
	if w.reason != "" {
		return w.reason, nil
	}
	if arg := c.secretArgument(append(w.reached, t), args, argumentReader(t) != ""); arg != "" {
		return fmt.Sprintf("the argument %q names a secret file", text.Shorten(arg, 100)), nil
	}
	// Where the project happens to be checked out says nothing about its tasks.
	outside := strings.NewReplacer(c.disk.root, ".")
	type suspect struct {
		what  string
		texts []string
	}
	suspects, all := []suspect{{"an argument", args}}, slices.Clone(args)
	for i, reached := range w.reached {
		name, command := "its name", "its command"
		if i > 0 {
			name = "it runs " + text.Shorten(reached.short(), 100) + ", whose name"
			command = strings.TrimSuffix(name, "name") + "command"
		}
		var commands []string
		for _, command := range reached.commands {
			commands = append(commands, outside.Replace(command))
		}
		names := []string{outside.Replace(reached.short()), outside.Replace(reached.qualified()), outside.Replace(reached.Source + ":" + reached.local)}
		if reached.Source != sourceNPM { // For npm, an alias only adds the package's name.
			names = append(names, reached.aliases...)
		}
		suspects = append(suspects, suspect{name, names}, suspect{command, commands})
		all = append(append(all, names...), commands...)
	}
	if pattern, err := match(all...); pattern == "" {
		return "", err
	}
	for _, s := range suspects {
		if pattern, err := match(s.texts...); pattern != "" || err != nil {
			return fmt.Sprintf("%s matches the confirm pattern %q", s.what, pattern), err
		}
	}
	return "it matches a confirm pattern", nil
}

// pasting stands for a runner that takes no argument for itself, but may paste one into shell code.
const pasting = "pasting"

// argumentReader returns the runner that reads a task's arguments before the task gets them, or "".
func argumentReader(t *Task) string {
	if t.Source == sourceMake || t.Source == sourceJust || t.Source == sourceTask {
		return t.Source
	}
	// Arguments land at the end of the script, where another runner may take them.
	calls, err := findCalls(t.Script)
	if err != nil || slices.ContainsFunc(calls, func(c runnerCall) bool { return c.last && !slices.Contains(c.words, "--") }) {
		return "nested"
	}
	if slices.Contains([]string{sourceMise, sourcePoe, sourcePDM, sourceHatch, sourceTaskipy}, t.Source) {
		return pasting
	}
	return ""
}

// runnerArgument says why one of args would change what the runner does, or "" if all only reach the task.
func (c *Catalog) runnerArgument(t *Task, args []string) string {
	runner := argumentReader(t)
	takesOptions := runner != sourceTask && runner != sourceJust && runner != pasting
	for i, arg := range args {
		quoted := fmt.Sprintf("the argument %q", text.Shorten(arg, 100))
		switch {
		case slices.ContainsFunc(t.steering, func(prefix string) bool { return strings.HasPrefix(arg, prefix) }):
			return quoted + " can make the runner start something else"
		case runner == "":
		case runner == sourceTask && i == 0 && setsVariable.MatchString(arg), takesOptions && strings.Contains(arg, "="):
			return quoted + " sets a variable of the runner"
		case takesOptions && strings.HasPrefix(arg, "-"):
			return quoted + " is an option of the runner"
		case runner == sourceTask && strings.ContainsAny(arg, "$`'\"") || (runner == sourceTask || runner == pasting) && strings.Contains(arg, "{{"),
			runner != sourceTask && strings.ContainsAny(arg, "$`'\"\\;&|<>()\n"):
			return quoted + " would be pasted into the task's shell code"
		}
	}
	return ""
}

// A walk gathers all the tasks that a given task can run, directly or through other tasks.
type walk struct {
	*Catalog
	seen    map[visit]bool
	reached []*Task
	// reason is set once the task is known to be risky, whatever the patterns.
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
	if t == nil && set.other != nil {
		var err error
		t, err = set.other(name)
		if err != nil {
			w.reason = err.Error()
		}
	}
	if t == nil {
		return
	}
	script := t.local[strings.LastIndex(t.local, "#")+1:] // A confirm mark on a script's name applies in every workspace.
	for _, marked := range append([]string{t.local, t.short(), t.qualified(), t.Source + ":" + t.local, script}, t.aliases...) {
		if w.config.Tasks[marked].Confirm {
			w.reason = project.ConfigFile + " marks " + text.Shorten(marked, 100) + " with confirm"
		}
	}
	w.reason = cmp.Or(w.reason, t.opaque)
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

// call follows a runner that one of t's commands starts.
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
				set = cmp.Or(map[string]*taskSet{t.Source: t.set}[call.source], w.tasksOf(call.source, w.disk.root, ""))
			}
			sets = append(sets, set)
			if call.program == "task" { // taskipy's program has the same name as Task's.
				sets = append(sets, w.nearby(sourceTaskipy, dir, call)...)
			}
			// Variables on make's command line can change what a goal needs. They may be misread, so the makefile is read with and without them.
			if settings := call.settings(); settings != "" && call.source == sourceMake {
				sets = append(sets, w.setOf(setKey{sourceMake, dir, file, settings}))
			}
		}
	}
	named := slices.ContainsFunc(sets, func(set *taskSet) bool { return slices.ContainsFunc(call.goals(), set.lists) })
	for _, set := range sets {
		w.followAll(set, names)
		if !named {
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
			if set := w.tasksOf(source, at, ""); len(set.tasks)+len(set.problems) > 0 && !slices.Contains(sets, set) {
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
	for _, set := range sets {
		for _, t := range set.tasks {
			script := t.local[strings.LastIndex(t.local, "#")+1:]
			here := anywhere || t.Dir == dir || len(sets) > 1 && len(sets[1].tasks) == 0 && t.Dir == w.disk.root
			if here && slices.ContainsFunc(names, func(name string) bool { return namesScript(name, script) }) {
				w.follow(set, t.local)
			}
		}
	}
}
