// Package catalog finds a directory's tasks in the project's files, without running any of its code.
// It also names them, searches them, and tells which are risky.
package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/project"
	"thole/internal/text"
)

// The sources, which are also the prefixes of qualified names.
const (
	sourceThole  = "thole"
	sourceNPM    = "npm"
	sourceMake   = "make"
	sourceJust   = "just"
	sourceTask   = "task"
	sourceVSCode = "vscode"
)

// A Task is one entry of a source.
type Task struct {
	api.Task
	// Dir is where it starts, and Env what it adds to the environment.
	Dir        string
	Env        []string
	Script     string
	Parameters string
	Needs      []string
	// Unrunnable says why it cannot be started from here.
	Unrunnable string

	// local is its name within its source, and aliases are its other names there.
	local   string
	aliases []string
	// hidden tasks run only as parts of others.
	hidden bool
	set    *taskSet
	argv   func(args []string) []string
	// commands are its own commands with the variables filled in, and workDir where they run.
	commands []string
	workDir  string
}

// Argv returns the program and arguments that run the task with args.
func (t *Task) Argv(args []string) []string { return t.argv(args) }

// Command returns what the task runs with args, written for a person to read.
func (t *Task) Command(args []string) string {
	if t.Source == sourceThole || t.Source == sourceVSCode && t.Script != "" {
		return strings.TrimSpace(strings.TrimSpace(t.Script) + " " + shellLine(args))
	}
	return shellLine(t.argv(args))
}

// A taskSet is the tasks of one source in one directory.
type taskSet struct {
	source, dir string
	tasks       []*Task
	byName      map[string]*Task
	// defaults are what the runner starts when it is given no name.
	defaults []string
	// other looks up a name that is not in byName, such as one that matches a pattern.
	other    func(name string) (*Task, error)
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

func (set *taskSet) fail(file string, line int, message string) {
	set.problems = append(set.problems, api.Location{File: file, Line: line, Message: text.Shorten(message, 300)})
}

// note records a mistake that package project found.
func (set *taskSet) note(err error) {
	if m, ok := errors.AsType[*project.Mistake](err); ok {
		set.fail(m.File, m.Line, m.Message)
	}
}

// A Catalog is a directory's tasks as they were when it was read. It is not safe for concurrent use.
type Catalog struct {
	Tasks    []*Task
	Problems []api.Location

	disk    *disk
	configs *project.Reader
	config  project.Config
	sets    map[setKey]*taskSet
}

// A setKey names a taskSet. settings are the NAME=VALUE words of make's command line.
type setKey struct{ source, dir, file, settings string }

// Read finds the tasks of dir.
func Read(dir string, configs *project.Reader) *Catalog { return ReadWithout(dir, configs, nil) }

// ReadWithout is like [Read], but reads a file as empty if secret reports true for it or for its link target. A
// Makefile often includes .env, whose values could otherwise become names of tasks.
func ReadWithout(dir string, configs *project.Reader, secret func(paths ...string) bool) *Catalog {
	config, err := configs.Config(dir)
	c := &Catalog{disk: newDisk(dir, secret), configs: configs, config: config, sets: map[setKey]*taskSet{}}
	c.tasksOf(sourceThole, dir, "").note(err)
	// The two sources that can be large are read side by side.
	go c.disk.packages()
	c.tasksOf(sourceMake, dir, "")
	for _, source := range []string{sourceThole, sourceNPM, sourceMake, sourceJust, sourceTask, sourceVSCode} {
		set := c.tasksOf(source, dir, "")
		c.Problems = append(c.Problems, set.problems[:min(len(set.problems), 10)]...)
		for _, t := range set.tasks {
			if !t.hidden {
				c.Tasks = append(c.Tasks, t)
			}
		}
	}
	uses := make(map[string]int, 2*len(c.Tasks))
	for _, t := range c.Tasks {
		uses[t.local]++
		uses[t.qualified()]++
	}
	for _, t := range c.Tasks {
		t.Name = t.local
		if uses[t.local] > 1 {
			t.Name = t.qualified()
		}
		described := cmp.Or(config.Tasks[t.qualified()].Description, t.Description)
		if entry := config.Tasks[t.local]; entry.Command == "" && config.Tasks[t.qualified()].Description == "" {
			described = cmp.Or(entry.Description, described)
		}
		t.Description = text.Shorten(strings.Join(strings.Fields(described), " "), 200)
	}
	return c
}

// Whole returns the catalog as read with its secret files included. That is c itself if no file was withheld from c.
func (c *Catalog) Whole() *Catalog {
	if !c.disk.withheld {
		return c
	}
	return Read(c.disk.root, c.configs)
}

func (t *Task) qualified() string { return t.Source + ":" + t.local }

// tasksOf returns the tasks of a source, which it reads only once. If file is "", it reads the file that the source's
// runner would look for in dir.
func (c *Catalog) tasksOf(source, dir, file string) *taskSet {
	return c.setOf(setKey{source: source, dir: dir, file: file})
}

func (c *Catalog) setOf(key setKey) *taskSet {
	if c.sets[key] == nil {
		set := newSet(key.source, key.dir)
		switch key.source {
		case sourceThole:
			readConfig(set, c.config)
		case sourceNPM:
			readPackages(set, c.disk)
		case sourceMake:
			readMakefile(set, c.disk, key.file, strings.Fields(key.settings))
		case sourceJust:
			readJustfile(set, c.disk, key.file)
		case sourceTask:
			readTaskfile(set, c.disk, key.file)
		case sourceVSCode:
			readVSCode(set, c.disk)
		}
		c.sets[key] = set
	}
	return c.sets[key]
}

// Dirs returns the directories in which a change can alter the catalog.
func (c *Catalog) Dirs() []string { return slices.Sorted(maps.Keys(c.disk.dirs)) }

// Find returns the task that has the name, qualified or not, or has it as an alias. It never guesses.
func (c *Catalog) Find(name string) (*Task, error) {
	for _, is := range []func(*Task) bool{
		func(t *Task) bool { return t.Name == name || t.qualified() == name },
		func(t *Task) bool { return t.local == name },
		func(t *Task) bool { return slices.Contains(t.aliases, name) },
	} {
		found := slices.DeleteFunc(slices.Clone(c.Tasks), func(t *Task) bool { return !is(t) })
		if len(found) == 1 {
			return found[0], nil
		} else if len(found) > 1 {
			return nil, fmt.Errorf("several tasks are called %q; name one of %s", name, names(found))
		}
	}
	advice := "list the tasks to see their names"
	if near := c.Search(name); len(near) > 0 && name != "" {
		advice = "did you mean " + names(near[:min(len(near), 3)]) + "?"
	}
	if len(c.Problems) > 0 {
		advice += " (it may be in a broken file: " + text.Line(c.Problems[0].String()) + ")"
	}
	return nil, fmt.Errorf("no task is called %q; %s", text.Shorten(name, 200), advice)
}

func names(tasks []*Task) string {
	var all []string
	for _, t := range tasks {
		all = append(all, text.Line(t.Name))
	}
	return strings.Join(all, ", ")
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
