package catalog

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/pelletier/go-toml/v2"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/text"
)

// Thole reads mise's files itself, for two reasons. mise lists tasks only in a trusted project. Its listing also leaves
// out the tasks that a task's `run` calls, which the risk check must follow. [Catalog.Ask] finds the remaining tasks.

var (
	// miseFiles are in rising order of precedence.
	miseFiles = []string{
		".config/mise/config.toml", ".config/mise.toml", ".mise/config.toml", "mise/config.toml", ".mise.toml", "mise.toml",
		".mise.local.toml", "mise.local.toml",
	}
	miseFolders = []string{"mise-tasks", ".mise-tasks", ".mise/tasks", ".config/mise/tasks", "mise/tasks"}
	// miseHeader matches a comment of a script that holds a line of TOML.
	miseHeader = regexp.MustCompile(`(?m)^(?:#|//) ?(?:MISE|\[MISE\]|mise) +(.*)$`)
	// miseVariable matches a use of a variable in a template.
	miseVariable = regexp.MustCompile(`\b(?:vars|env)\.\w+`)
	// miseEnvFile matches a file that counts only in one of mise's environments, such as mise.production.toml.
	miseEnvFile = regexp.MustCompile(`^\.?mise\..+\.toml$`)
)

type miseConfig struct {
	Tasks, Vars map[string]any
	Env, Hooks  any
	Templates   map[string]any `toml:"task_templates"`
	Settings    struct {
		Includes []string
		Dir      string
	} `toml:"task_config"`
}

type miseReader struct {
	set       *taskSet
	d         *disk
	dir       string
	templates map[string]any
	variables variables
}

func readMise(set *taskSet, d *disk) {
	r := miseReader{set: set, d: d, templates: map[string]any{}, variables: variables{}}
	includes := miseFolders
	var found []string
	if files.IsDir(resolve(set.dir, ".config/mise/conf.d")) {
		found = d.Glob(resolve(set.dir, ".config/mise/conf.d/*.toml"))
	}
	for _, name := range miseFiles {
		if files.Reachable(set.dir, name) {
			found = append(found, resolve(set.dir, name))
		}
	}
	configs := make([]miseConfig, len(found))
	var hooks []string
	for i, file := range found {
		config := &configs[i]
		d.loadTOML(set, file, config)
		maps.Copy(r.templates, config.Templates)
		r.define(config.Vars, config.Env)
		r.dir = cmp.Or(config.Settings.Dir, r.dir)
		hooks = append(hooks, scalars(config.Hooks)...)
		if config.Settings.Includes != nil {
			includes = config.Settings.Includes
		}
	}
	for _, include := range includes {
		if strings.Contains(include, "::") || strings.Contains(include, "{{") {
			set.fail(d.rel(found[len(found)-1]), 0, "an included task file is remote, or at a path that only mise can work out")
		} else {
			r.include(resolve(set.dir, include))
		}
	}
	for i, file := range found {
		r.table(file, configs[i].Tasks)
	}
	r.environments()
	set.defaults = []string{"default"}
	set.lookUp = func(pattern string) (*Task, error) {
		if names := r.matching(pattern); names != nil {
			return set.implied(pattern, names), nil
		}
		return nil, nil
	}
	for _, t := range set.tasks {
		for i, command := range t.commands {
			t.commands[i] = r.variables.fillIn(command, miseVariable)
		}
		t.commands = slices.Concat(t.commands, hooks, r.variables.usedBy(t.commands))
		for _, need := range t.Needs {
			if set.byName[need] == nil && r.matching(need) == nil && !strings.Contains(need, "*") {
				t.whyUnclear = text.Shorten(t.local, 100) + " runs " + text.Shorten(need, 100) + ", which only mise can find"
			}
		}
	}
}

// environments reads the files of mise's environments, such as mise.production.toml. The risk check then sees what each
// task would run in any of them.
func (r *miseReader) environments() {
	entries, _ := os.ReadDir(r.set.dir) // A folder that cannot be listed has no such file.
	for _, entry := range entries {
		file := resolve(r.set.dir, entry.Name())
		var config miseConfig
		if !miseEnvFile.MatchString(entry.Name()) || slices.Contains(miseFiles, entry.Name()) || !r.d.loadTOML(r.set, file, &config) {
			continue
		}
		r.define(config.Vars, config.Env)
		for name, value := range config.Tasks {
			t := r.task(file, name, fieldsOf(value, "run"))
			if usual := r.set.byName[name]; usual != nil {
				usual.alsoRuns(t)
			} else {
				t.hidden = true
				r.set.add(t)
			}
		}
	}
}

func (r *miseReader) define(vars, env any) {
	for _, tables := range []any{vars, env} {
		r.variables.define(tables, "vars.NAME", "env.NAME", "$NAME", "${NAME")
	}
}

// include reads a TOML file of tasks, or a folder in which each executable file is a task.
func (r *miseReader) include(root string) {
	_ = filepath.WalkDir(root, func(file string, entry fs.DirEntry, err error) error { // Most of the default folders are missing.
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			r.d.dirs[file] = true
		case filepath.Ext(file) == ".toml":
			var tasks map[string]any
			r.d.loadTOML(r.set, file, &tasks)
			r.table(file, tasks)
		case entry.Name()[0] != '.':
			if info, err := entry.Info(); err == nil && info.Mode()&0o111 != 0 && !files.IsDir(file) {
				r.script(root, file)
			}
		}
		return nil
	})
}

// script reads a task that is an executable file below root.
func (r *miseReader) script(root, file string) {
	source, _ := r.d.load(r.set, file)
	var header []string
	for _, match := range miseHeader.FindAllStringSubmatch(source, -1) {
		header = append(header, match[1])
	}
	f := fields{}
	headerErr := toml.Unmarshal([]byte(strings.Join(header, "\n")), &f)
	f["run"] = source
	name := strings.ReplaceAll(strings.TrimPrefix(file, root+"/"), "/", ":")
	t := r.task(file, strings.TrimSuffix(strings.TrimSuffix(name, path.Ext(name)), ":_default"), f)
	t.aliases = append(t.aliases, name)
	if headerErr != nil {
		t.whyUnclear = "the MISE comments of " + text.Shorten(r.d.rel(file), 100) + " cannot be read"
	}
	r.add(t)
}

func (r *miseReader) table(file string, tasks map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(tasks)) {
		t := r.task(file, name, fieldsOf(tasks[name], "run"))
		t.Description = cmp.Or(t.Description, t.Script, strings.Join(t.Needs, ", "))
		r.add(t)
	}
}

// add adds a task. The version of mise decides which of two definitions of a name counts, so the risk check gets both.
func (r *miseReader) add(t *Task) {
	if old := r.set.byName[t.local]; old != nil {
		t.alsoRuns(old)
	}
	r.set.add(t)
}

func (r *miseReader) task(file, name string, f fields) *Task {
	t := &Task{
		Task:  api.Task{Description: f.text("description"), File: r.d.rel(file)},
		local: name, aliases: f.values("alias"), hidden: f["hide"] == true || !runnable(name),
		argv: func(args []string) []string {
			if len(args) > 0 {
				args = append([]string{"--"}, args...) // Without this, ::: would name another task.
			}
			return append([]string{"mise", "run", name}, args...)
		},
	}
	t.workDir = resolve(r.set.dir, miseRoot.ReplaceAllString(cmp.Or(f.text("dir"), r.dir), "."))
	if strings.Contains(t.workDir, "{{") {
		t.whyUnclear = text.Shorten(name, 100) + " runs in a folder that only mise can work out"
	}
	template, _ := r.templates[f.text("extends")].(map[string]any)
	if f.text("extends") != "" && template == nil {
		t.whyUnclear = text.Shorten(name, 100) + " extends a template that only mise can find"
	}
	for _, part := range []fields{template, f} {
		r.define(part["vars"], part["env"])
		t.commands = append(t.commands, part.values("env", "file", "shell")...)
		for _, key := range []string{"depends", "run", "depends_post"} {
			for _, step := range listOf(part[key]) {
				t.addMiseStep(key, step)
			}
		}
	}
	t.Script = strings.TrimSpace(t.Script)
	return t
}

// miseRoot matches the templates for the folder of the config file, which is also where Thole starts mise.
var miseRoot = regexp.MustCompile(`\{\{\s*(?:config_root|cwd)\s*\}\}`)

// addMiseStep adds one entry of a task's run, depends or depends_post.
func (t *Task) addMiseStep(key string, step any) {
	calls := scalars(step)
	switch step := step.(type) {
	case string:
		if key == "run" {
			t.Script += step + "\n"
			calls = nil
		}
	case map[string]any:
		calls = fields(step).values("task", "tasks")
	case []any: // It is a name and its arguments.
		calls = calls[:min(len(calls), 1)]
	}
	t.commands = append(t.commands, scalars(step)...)
	for _, call := range calls {
		if words := slices.DeleteFunc(strings.Fields(call), setsVariable.MatchString); len(words) > 0 {
			t.Needs = append(t.Needs, strings.TrimPrefix(words[0], ":"))
		}
	}
}

// matching returns the names of the tasks that a pattern such as lint:* matches.
func (r *miseReader) matching(pattern string) (names []string) {
	if !strings.ContainsAny(pattern, "*?[{") {
		return nil
	}
	for name := range r.set.byName {
		if doublestar.MatchUnvalidated(strings.ReplaceAll(pattern, "**", "*"), name) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
