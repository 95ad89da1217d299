// Package catalog finds a directory's tasks in the project's files. It also names them, searches them, and tells
// which are risky. Only [Catalog.Ask] runs any of the project's code.
package catalog

import (
	"cmp"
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

// A Catalog is a directory's tasks as they were when it was read. It is not safe for concurrent use.
type Catalog struct {
	Tasks    []*Task
	Problems []api.Location

	disk    *disk
	configs *project.Reader
	config  project.Config
	sets    map[setKey]*taskSet
	// listed are the sets that make up the listing: one for each source in each app, even if it is empty.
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
	c.tasksOf(sourceThole, dir, "").addMistake(err)
	// The search for apps, the npm packages and the makefile can each be slow, so they are read in parallel.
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
		// An entry of thole.toml that has no command describes the task of the same name from another source.
		if entry := config.Tasks[t.shortName()]; entry.Command == "" {
			t.Description = cmp.Or(entry.Description, t.Description)
		}
		described := cmp.Or(config.Tasks[t.qualifiedName()].Description, t.Description)
		t.Description = text.Shorten(strings.Join(strings.Fields(described), " "), 200)
	}
	return c
}

// addApps fills in c.apps from the answer of [project.Apps], and returns the apps' folders with the root first.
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

// Whole returns the catalog as read with its secret files included. That is c itself if no file was withheld from c.
func (c *Catalog) Whole() *Catalog {
	if !c.disk.withheld {
		return c
	}
	return Read(c.disk.root, c.configs)
}

// tasksOf returns the tasks of a source in dir, and reads them at the first call. If file is "", it reads the file that
// the source's runner would look for.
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
