// Package catalog finds a directory's tasks in the project's files. It also names them, searches them, and tells
// which are risky. Only [Catalog.Ask] runs any of the project's code.
package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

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
	sourceMise   = "mise"
	// These are the runners that keep their tasks in pyproject.toml.
	sourcePoe     = "poe"
	sourcePDM     = "pdm"
	sourceHatch   = "hatch"
	sourceTaskipy = "taskipy"
	// These are the toolchains and frameworks whose standard commands are tasks.
	sourceGo     = "go"
	sourceCargo  = "cargo"
	sourcePython = "python"
	sourceDjango = "django"
	sourceRails  = "rails"
)

// appSources are the sources that any app's folder may have, in the order of a listing.
var appSources = []string{
	sourceNPM, sourceMake, sourceJust, sourceTask, sourceMise, sourcePoe, sourcePDM, sourceHatch, sourceTaskipy,
	sourceGo, sourceCargo, sourcePython, sourceDjango, sourceRails,
}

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
	// standard marks a toolchain's command, which gives way to a task of that name that the project defines.
	standard bool
	// steering has the prefixes of the arguments that would make its program run something else.
	steering []string
	// opaque says why it is not known what it runs.
	opaque string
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
	// app is dir's path from the top if dir is an app in a subfolder. It goes before the names of the tasks.
	app    string
	tasks  []*Task
	byName map[string]*Task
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
	// listed are the sets of the apps, whether or not they have tasks.
	listed []*taskSet
	// apps has the stacks of each app, by its absolute folder.
	apps map[string]project.App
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
	// The three things that can be large are read side by side.
	apps := sync.OnceValues(func() ([]project.App, []string) { return project.Apps(dir) })
	go apps()
	go c.disk.packages()
	c.tasksOf(sourceMake, dir, "")
	for _, app := range c.addApps(apps()) {
		sources := appSources
		if app == dir {
			sources = slices.Concat([]string{sourceThole}, appSources, []string{sourceVSCode})
		}
		for _, source := range sources {
			c.list(c.tasksOf(source, app, ""))
		}
	}
	c.giveNames()
	for _, t := range c.Tasks {
		described := cmp.Or(config.Tasks[t.qualified()].Description, t.Description)
		if entry := config.Tasks[t.short()]; entry.Command == "" && config.Tasks[t.qualified()].Description == "" {
			described = cmp.Or(entry.Description, described)
		}
		t.Description = text.Shorten(strings.Join(strings.Fields(described), " "), 200)
	}
	return c
}

// addApps fills in c.apps from the answer of [project.Apps], and returns the apps' folders with the top first.
func (c *Catalog) addApps(apps []project.App, listed []string) []string {
	c.apps = map[string]project.App{}
	for _, app := range apps {
		c.apps[resolve(c.disk.root, app.Dir)] = app
	}
	for _, p := range project.PythonProjects(c.disk.root, apps, listed) {
		dir := resolve(c.disk.root, p.Dir)
		c.apps[dir] = project.App{Dir: p.Dir, Stacks: append(c.apps[dir].Stacks, project.Python)}
	}
	for dir := range c.apps {
		for ; dir != c.disk.root; dir = filepath.Dir(dir) {
			c.disk.dirs[dir] = true
		}
	}
	return slices.Sorted(maps.Keys(c.apps))
}

func (c *Catalog) list(set *taskSet) {
	c.listed = append(c.listed, set)
	for _, problem := range set.problems[:min(len(set.problems), 10)] {
		if !slices.Contains(c.Problems, problem) { // Several sources read pyproject.toml.
			c.Problems = append(c.Problems, problem)
		}
	}
	for _, t := range set.tasks {
		if !t.hidden {
			c.Tasks = append(c.Tasks, t)
		}
	}
}

// giveNames puts the source before each name that several tasks have. It drops a standard task if the project has
// its own of that name. An npm script does not count, since it seldom covers the other language.
func (c *Catalog) giveNames() {
	defined, replaced := map[string]bool{}, map[string]bool{}
	for _, t := range c.Tasks {
		if !t.standard {
			defined[t.short()] = true
			replaced[t.short()] = replaced[t.short()] || t.Source != sourceNPM
		}
	}
	c.Tasks = slices.DeleteFunc(c.Tasks, func(t *Task) bool { return t.standard && replaced[t.short()] })
	yields := func(t *Task) bool { return t.standard && defined[t.short()] }
	uses := make(map[string]int, 2*len(c.Tasks))
	for _, t := range c.Tasks {
		uses[t.qualified()]++
		if !yields(t) {
			uses[t.short()]++
		}
	}
	for _, t := range c.Tasks {
		t.Name = t.short()
		if uses[t.Name] > 1 || yields(t) {
			t.Name = t.qualified()
		}
	}
}

// Whole returns the catalog as read with its secret files included. That is c itself if no file was withheld from c.
func (c *Catalog) Whole() *Catalog {
	if !c.disk.withheld {
		return c
	}
	return Read(c.disk.root, c.configs)
}

// short returns the task's name without its source. That of a task in a subfolder is DIR#NAME.
func (t *Task) short() string { return t.set.withApp(t.local) }

func (set *taskSet) withApp(local string) string {
	switch {
	case set.app == "":
		return local
	case set.source == sourceNPM && strings.Contains(local, "#"): // It belongs to a workspace of the app.
		return set.app + "/" + local
	}
	return set.app + "#" + local
}

func (t *Task) qualified() string { return t.Source + ":" + t.short() }

// tasksOf returns the tasks of a source, which it reads only once. If file is "", it reads the file that the source's
// runner would look for in dir.
func (c *Catalog) tasksOf(source, dir, file string) *taskSet {
	return c.setOf(setKey{source: source, dir: dir, file: file})
}

func (c *Catalog) setOf(key setKey) *taskSet {
	if c.sets[key] == nil {
		set := newSet(key.source, key.dir)
		app := c.apps[key.dir]
		if app.Dir != "." {
			set.app = app.Dir
		}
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
		case sourceMise:
			readMise(set, c.disk)
		case sourcePoe, sourcePDM, sourceHatch, sourceTaskipy:
			readPyproject(set, c.disk)
		default:
			readStandard(set, c.disk, app)
		}
		c.sets[key] = set
	}
	return c.sets[key]
}

// Dirs returns the directories in which a change can alter the catalog.
func (c *Catalog) Dirs() []string {
	dirs := slices.Collect(maps.Keys(c.disk.dirs))
	if main := project.FallbackConfigDir(c.disk.root); main != "" && !c.disk.dirs[main] {
		dirs = append(dirs, main)
	}
	slices.Sort(dirs)
	return dirs
}

// Find returns the task that has the name, qualified or not, or has it as an alias. It never guesses.
func (c *Catalog) Find(name string) (*Task, error) {
	for _, is := range []func(*Task) bool{
		func(t *Task) bool { return t.Name == name || t.qualified() == name },
		func(t *Task) bool { return t.short() == name },
		func(t *Task) bool {
			return slices.ContainsFunc(t.aliases, func(alias string) bool {
				return t.Source == sourceNPM && alias == name || t.set.withApp(alias) == name // An npm alias has the package's name.
			})
		},
	} {
		found := slices.DeleteFunc(slices.Clone(c.Tasks), func(t *Task) bool { return !is(t) })
		if len(found) == 1 {
			return found[0], nil
		} else if len(found) > 1 {
			return nil, ambiguous(name, found)
		}
	}
	if t, err := only(name, c.unlisted(name)); t != nil || err != nil {
		return t, err
	}
	advice := "list the tasks to see their names"
	if near := c.Search(name); len(near) > 0 && name != "" {
		advice = "did you mean " + names(near[:min(len(near), 3)]) + "?"
	}
	if len(c.Problems) > 0 {
		advice += " (it may be in a broken file: " + text.Line(c.Problems[0].String()) + ")"
	}
	return nil, fmt.Errorf("%w %q; %s", ErrNoTask, text.Shorten(name, 200), advice)
}

// ErrNoTask is wrapped by the error of [Catalog.Find] for a name that no task has.
var ErrNoTask = errors.New("no task is called")

func ambiguous(name string, found []*Task) error {
	return fmt.Errorf("several tasks are called %q; name one of %s", name, names(found))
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
