package catalog

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/project"
	"thole/internal/text"
)

// A pyproject is the part of a pyproject.toml that defines tasks.
type pyproject struct {
	Project struct{ Scripts map[string]any }
	Build   map[string]any `toml:"build-system"`
	Tool    struct {
		Poe     poeConfig
		PDM     struct{ Scripts map[string]any }
		Poetry  struct{ Scripts map[string]any }
		Taskipy struct{ Tasks, Variables map[string]any }
		Hatch   struct {
			Envs map[string]struct {
				Scripts map[string]any
				Extra   map[string]any `toml:"extra-scripts"`
			}
		}
	}

	python   project.PythonProject
	problems []api.Location
}

type poeConfig struct {
	Tasks   map[string]any
	Groups  map[string]struct{ Tasks map[string]any }
	Env     map[string]any
	Include any
	// Generated names Python code that makes tasks.
	Generated any `toml:"include_script"`
}

// pyproject returns what the pyproject.toml of the set's folder says. It is empty if the file is missing or broken.
func (d *disk) pyproject(set *taskSet) *pyproject {
	p := d.pyprojects[set.dir]
	if p == nil {
		p = &pyproject{}
		d.pyprojects[set.dir] = p
		scratch := newSet(set.source, set.dir)
		if d.loadTOML(scratch, resolve(set.dir, project.PyprojectFile), p) {
			p.python = project.ReadPython(d.root, d.rel(set.dir))
		}
		p.problems = scratch.problems
	}
	set.problems = append(set.problems, p.problems...)
	return p
}

// pythonVariable matches a use of a variable in a task of Poe or taskipy.
var pythonVariable = regexp.MustCompile(`\$?\{\w+\}|\$\w+`)

// readPyproject adds the tasks of one of the runners that keep them in pyproject.toml.
func readPyproject(set *taskSet, d *disk) {
	p := d.pyproject(set)
	r := pyprojectReader{set: set, file: d.rel(resolve(set.dir, project.PyprojectFile)), variables: variables{}}
	switch set.source {
	case sourcePoe:
		r.runner = p.python.Run("poe")
		r.poe(d, p.Tool.Poe, nil)
	case sourceTaskipy:
		r.runner = p.python.Run("task")
		r.define(p.Tool.Taskipy.Variables)
		r.table("", p.Tool.Taskipy.Tasks)
	case sourcePDM:
		r.runner = []string{"pdm", "run"}
		r.table("", p.Tool.PDM.Scripts)
	case sourceHatch:
		r.runner = []string{"hatch", "run"}
		envs := p.Tool.Hatch.Envs
		for _, name := range slices.Sorted(maps.Keys(envs)) {
			prefix := name + ":"
			if name == "default" {
				prefix = ""
			}
			r.table(prefix, envs[name].Extra)
			r.table(prefix, envs[name].Scripts)
		}
		// Hatch's environments inherit scripts from each other, so a name stands for that script in every environment.
		set.lookUp = func(name string) (*Task, error) {
			if names := r.scriptsCalled(name); names != nil {
				return set.implied(text.Shorten(name, 100), names), nil
			}
			return nil, nil
		}
	}
	for _, t := range set.tasks {
		for i, command := range t.commands {
			t.commands[i] = r.variables.fillIn(command, pythonVariable)
		}
		r.link(t)
		t.commands = append(t.commands, r.variables.usedBy(t.commands)...)
	}
}

type pyprojectReader struct {
	set       *taskSet
	file      string
	runner    []string
	variables variables
}

func (r *pyprojectReader) define(table map[string]any) {
	r.variables.define(table, "$NAME", "${NAME", "${NAME}", "{NAME}")
}

// poe reads Poe's settings and the files that they include. parents are the files that led here.
func (r *pyprojectReader) poe(d *disk, config poeConfig, parents []string) {
	own := r.file
	for _, include := range listOf(config.Include) {
		name := fieldsOf(include, "path").text("path")
		file := resolve(r.set.dir, name)
		var included struct {
			poeConfig
			Tool struct{ Poe poeConfig }
		}
		switch {
		case !strings.HasSuffix(name, ".toml") || strings.Contains(name, "$"):
			r.set.fail(own, 0, "Poe includes "+name+", which Thole cannot read")
		case !slices.Contains(parents, file) && files.Reachable(file) && d.loadTOML(r.set, file, &included):
			r.file = d.rel(file)
			r.poe(d, included.poeConfig, append(slices.Clip(parents), file))
			r.poe(d, included.Tool.Poe, append(slices.Clip(parents), file))
		}
	}
	r.file = own
	if config.Generated != nil {
		r.set.fail(own, 0, "some of Poe's tasks come from Python code, which Thole does not run")
	}
	r.define(config.Env)
	for _, group := range slices.Sorted(maps.Keys(config.Groups)) {
		r.table("", config.Groups[group].Tasks)
	}
	r.table("", config.Tasks)
}

// table adds tasks. Each is a command, a list of commands, or a table of settings.
func (r *pyprojectReader) table(prefix string, tasks map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(tasks)) {
		f := fieldsOf(tasks[name], "cmd")
		script := f.values("cmd", "shell", "script", "call", "expr", "ref", "sequence", "parallel", "composite", "switch")
		if _, isArgv := f["cmd"].([]any); isArgv && r.set.source == sourcePDM {
			script = []string{shellLine(script)}
		}
		r.set.add(&Task{
			Task:  api.Task{Description: cmp.Or(f.text("help"), strings.Join(script, "; ")), File: r.file},
			local: prefix + name, hidden: strings.HasPrefix(name, "_") || !runnable(prefix+name), Script: strings.Join(script, "\n"),
			commands: append(script, f.values("deps", "uses", "control", "env")...),
			workDir:  resolve(r.set.dir, strings.Join(f.values("cwd", "working_dir"), "")),
			argv:     program(append(slices.Clip(r.runner), prefix+name)...),
		})
	}
}

// link fills in the tasks that t needs: its hooks, and each task whose name starts one of its commands.
func (r *pyprojectReader) link(t *Task) {
	if r.set.source == sourcePDM || r.set.source == sourceTaskipy {
		for _, hook := range []string{"pre_" + t.local, "post_" + t.local, "pre_run", "post_run", "pre_script", "post_script"} {
			r.addNeeds(t, hook)
		}
	}
	for _, command := range t.commands {
		words := strings.Fields(strings.TrimPrefix(command, "- "))
		if len(words) > 0 && r.set.source != sourceTaskipy && r.addNeeds(t, words[0]) {
			t.riskyPrefixes = anyArgument // The arguments may be passed on to that task, and from there to another runner.
		}
	}
}

// addNeeds makes t need the scripts that have a name, and reports whether any of them is new to t.
func (r *pyprojectReader) addNeeds(t *Task, name string) bool {
	before := len(t.Needs)
	for _, need := range r.scriptsCalled(name) {
		if need != t.local && !slices.Contains(t.Needs, need) {
			t.Needs = append(t.Needs, need)
		}
	}
	return len(t.Needs) > before
}

// scriptsCalled returns the full names of the scripts that a name can mean. For Hatch, there is one in each environment.
func (r *pyprojectReader) scriptsCalled(name string) (names []string) {
	if r.set.source != sourceHatch {
		if r.set.byName[name] == nil {
			return nil
		}
		return []string{name}
	}
	withoutEnvironment := func(name string) string { return name[strings.LastIndex(name, ":")+1:] }
	for _, t := range r.set.tasks {
		if withoutEnvironment(t.local) == withoutEnvironment(name) {
			names = append(names, t.local)
		}
	}
	return names
}
