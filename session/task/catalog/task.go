package catalog

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/project"
	"thole/internal/text"
)

// A Task is a command that a source defines, such as a make target or an npm script.
type Task struct {
	api.Task
	// Dir is the directory in which the task's program starts.
	Dir string
	// Env has the NAME=VALUE pairs that the task adds to the environment.
	Env        []string
	Script     string
	Parameters string
	Needs      []string
	// Unrunnable says why Thole cannot start the task. It is empty if Thole can.
	Unrunnable string

	set *taskSet
	// local is the task's name within its set, and aliases are its other names there.
	local   string
	aliases []string
	// hidden keeps the task out of the listing. Other tasks can still run it.
	hidden bool
	// standard marks a toolchain's command, such as go test. A project's own task of the same name takes precedence.
	standard bool
	argv     func(args []string) []string

	// The remaining fields are for the risk check.

	// commands are the task's own commands, with the variables filled in. They run in workDir.
	commands []string
	workDir  string
	// riskyPrefixes has the prefixes of the arguments that would make the task's program run something else.
	riskyPrefixes []string
	// whyUnclear says why Thole cannot tell what the task runs. It is empty if Thole can.
	whyUnclear string
}

// anyArgument is the riskyPrefixes of a task for which every argument is risky.
var anyArgument = []string{""}

// Argv returns the program and arguments that run the task with args.
func (t *Task) Argv(args []string) []string { return t.argv(args) }

// Command returns what the task runs with args, written for a person to read.
func (t *Task) Command(args []string) string {
	if t.Source == sourceThole || t.Source == sourceVSCode && t.Script != "" {
		return strings.TrimSpace(strings.TrimSpace(t.Script) + " " + shellLine(args))
	}
	return shellLine(t.argv(args))
}

// program returns an argv function that puts a task's arguments after fixed ones.
func program(fixed ...string) func([]string) []string {
	return func(args []string) []string { return slices.Concat(fixed, args) }
}

// shellLine writes an argv as a command for a POSIX shell.
func shellLine(argv []string) string {
	words := make([]string, len(argv))
	for i, arg := range argv {
		words[i] = text.ShellWord(arg)
	}
	return strings.Join(words, " ")
}

// A taskSet is the tasks of one source in one directory.
type taskSet struct {
	source, dir string
	// app is the path of dir from the catalog's root, if dir is an app in a subfolder. The tasks' names start with it.
	app    string
	tasks  []*Task
	byName map[string]*Task
	// defaults are what the runner starts when it is given no name.
	defaults []string
	// lookUp, if it is set, finds a name that is not in byName, such as one that matches a pattern.
	lookUp   func(name string) (*Task, error)
	problems []api.Location
}

func newSet(source, dir string) *taskSet {
	return &taskSet{source: source, dir: dir, byName: map[string]*Task{}}
}

// add adds a task, in place of any earlier one of its name.
func (set *taskSet) add(t *Task) {
	t.Source, t.set, t.Dir = set.source, set, cmp.Or(t.Dir, set.dir)
	t.workDir = cmp.Or(t.workDir, t.Dir)
	if old := set.byName[t.local]; old != nil && old.local == t.local {
		old.hidden = true
	}
	set.tasks = append(set.tasks, t)
	set.byName[t.local] = t
	for _, alias := range t.aliases {
		set.byName[alias] = cmp.Or(set.byName[alias], t)
	}
}

// inUse reports whether the set's folder has a task file of the set's source, even a broken one.
func (set *taskSet) inUse() bool { return len(set.tasks)+len(set.problems) > 0 }

// implied returns a task that is not in the set, but stands for what its runner would do with a name.
func (set *taskSet) implied(name string, needs []string) *Task {
	return &Task{Task: api.Task{Source: set.source}, local: name, set: set, workDir: set.dir, Needs: needs}
}

func (set *taskSet) fail(file string, line int, message string) {
	set.problems = append(set.problems, api.Location{File: file, Line: line, Message: text.Shorten(message, 300)})
}

// addMistake records err as a problem of the set, if it is a [*project.Mistake].
func (set *taskSet) addMistake(err error) {
	if m, ok := errors.AsType[*project.Mistake](err); ok {
		set.fail(m.File, m.Line, m.Message)
	}
}

// alsoRuns makes the risk check treat t as if it also ran what another definition of it runs.
func (t *Task) alsoRuns(other *Task) {
	t.commands, t.Needs = append(t.commands, other.commands...), append(t.Needs, other.Needs...)
	t.whyUnclear = cmp.Or(t.whyUnclear, other.whyUnclear)
}

// UsesMise reports whether the task is one of mise's, or calls mise.
func (t *Task) UsesMise() bool {
	return t.Source == sourceMise || slices.Contains(looseWords(t.Script), sourceMise)
}
