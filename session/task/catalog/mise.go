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

// The files are read here because mise's own listing needs the project to be trusted, and leaves out the tasks that
// a task's run calls, which the risk check must follow. [Catalog.Ask] finds what only mise can work out.

var (
	// miseFiles are in rising order of precedence.
	miseFiles = []string{
		".config/mise/config.toml", ".config/mise.toml", ".mise/config.toml", "mise/config.toml", ".mise.toml", "mise.toml",
		".mise.local.toml", "mise.local.toml",
	}
	miseFolders = []string{"mise-tasks", ".mise-tasks", ".mise/tasks", ".config/mise/tasks", "mise/tasks"}
	// miseHeader matches a comment of a script that holds a line of TOML.
	miseHeader = regexp.MustCompile(`(?m)^(?:#|//) ?(?:MISE|\[MISE\]|mise) +(.*)$`)
	// miseVariable matches a use of a variable in a template, and shellVariable one in shell code.
	miseVariable  = regexp.MustCompile(`\b(?:vars|env)\.\w+`)
	shellVariable = regexp.MustCompile(`\$\{?\w+`)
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
	variables map[string]string
}

func readMise(set *taskSet, d *disk) {
	r := miseReader{set: set, d: d, templates: map[string]any{}, variables: map[string]string{}}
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
		r.define(config.Vars)
		r.define(config.Env)
		r.dir, hooks = cmp.Or(config.Settings.Dir, r.dir), append(hooks, scalars(config.Hooks)...)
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
	set.other = r.matching
	for _, t := range set.tasks {
		for i, command := range t.commands {
			t.commands[i] = fillIn(command, miseVariable, r.variables, map[string]bool{})
		}
		t.commands = slices.Concat(t.commands, hooks, valuesUsed(t.commands, r.variables))
		for _, need := range t.Needs {
			if several, _ := r.matching(need); set.byName[need] == nil && several == nil && !strings.Contains(need, "*") {
				t.opaque = text.Shorten(t.local, 100) + " runs " + text.Shorten(need, 100) + ", which only mise can find"
			}
		}
	}
}

// environments adds to each task what it would run in any of mise's environments, for the risk check.
func (r *miseReader) environments() {
	entries, _ := os.ReadDir(r.set.dir) // A folder that cannot be listed has no such file.
	for _, entry := range entries {
		file := resolve(r.set.dir, entry.Name())
		var config miseConfig
		if !miseEnvFile.MatchString(entry.Name()) || slices.Contains(miseFiles, entry.Name()) || !r.d.loadTOML(r.set, file, &config) {
			continue
		}
		r.define(config.Vars)
		r.define(config.Env)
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

// alsoRuns makes the risk check treat t as if it also ran what another definition of it runs.
func (t *Task) alsoRuns(other *Task) {
	t.commands, t.Needs = append(t.commands, other.commands...), append(t.Needs, other.Needs...)
	t.opaque = cmp.Or(t.opaque, other.opaque)
}

// valuesUsed returns the value of each variable that the commands use as shell code would.
func valuesUsed(commands []string, variables map[string]string) (values []string) {
	used := map[string]bool{}
	for _, use := range shellVariable.FindAllString(strings.Join(commands, "\n"), -1) {
		if value := fillIn(use, shellVariable, variables, used); value != use {
			values = append(values, value)
		}
	}
	return values
}

// fieldsOf returns the settings of a task. One that is written as a bare value has only that, under key.
func fieldsOf(task any, key string) map[string]any {
	if fields, ok := task.(map[string]any); ok {
		return fields
	}
	return map[string]any{key: task}
}

func (r *miseReader) define(variables any) {
	if list, ok := variables.([]any); ok { // [[env]] may be repeated.
		for _, item := range list {
			r.define(item)
		}
	}
	byName, _ := variables.(map[string]any)
	for name, value := range byName {
		for _, prefix := range []string{"vars.", "env.", "$", "${"} {
			r.variables[prefix+name] += " " + strings.Join(scalars(value), " ")
		}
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

func (r *miseReader) script(root, file string) {
	source, _ := r.d.load(r.set, file)
	var header []string
	for _, match := range miseHeader.FindAllStringSubmatch(source, -1) {
		header = append(header, match[1])
	}
	fields := map[string]any{}
	unreadable := toml.Unmarshal([]byte(strings.Join(header, "\n")), &fields)
	fields["run"] = source
	name := strings.ReplaceAll(strings.TrimPrefix(file, root+"/"), "/", ":")
	t := r.task(file, strings.TrimSuffix(strings.TrimSuffix(name, path.Ext(name)), ":_default"), fields)
	t.aliases = append(t.aliases, name)
	if unreadable != nil {
		t.opaque = "the MISE comments of " + text.Shorten(r.d.rel(file), 100) + " cannot be read"
	}
	if old := r.set.byName[t.local]; old != nil {
		t.alsoRuns(old)
	}
	r.set.add(t)
}

func (r *miseReader) table(file string, tasks map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(tasks)) {
		t := r.task(file, name, fieldsOf(tasks[name], "run"))
		t.Description = cmp.Or(t.Description, t.Script, strings.Join(t.Needs, ", "))
		if old := r.set.byName[name]; old != nil { // Which of two definitions counts depends on the version of mise.
			t.alsoRuns(old)
		}
		r.set.add(t)
	}
}

func (r *miseReader) task(file, name string, fields map[string]any) *Task {
	field := func(key string) string { return strings.Join(scalars(fields[key]), "\n") }
	t := &Task{
		Task:  api.Task{Description: field("description"), File: r.d.rel(file)},
		local: name, aliases: scalars(fields["alias"]), hidden: fields["hide"] == true || !runnable(name),
		argv: func(args []string) []string {
			if len(args) > 0 {
				args = append([]string{"--"}, args...) // Without this, ::: would name another task.
			}
			return append([]string{"mise", "run", name}, args...)
		},
	}
	t.workDir = resolve(r.set.dir, miseRoot.ReplaceAllString(cmp.Or(field("dir"), r.dir), "."))
	if strings.Contains(t.workDir, "{{") {
		t.opaque = text.Shorten(name, 100) + " runs in a folder that only mise can work out"
	}
	template, _ := r.templates[field("extends")].(map[string]any)
	if field("extends") != "" && template == nil {
		t.opaque = text.Shorten(name, 100) + " extends a template that only mise can find"
	}
	for _, part := range []map[string]any{template, fields} {
		r.define(part["vars"])
		r.define(part["env"])
		t.commands = append(t.commands, scalars([]any{part["env"], part["file"], part["shell"]})...)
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
			t.Script, calls = t.Script+step+"\n", nil
		}
	case map[string]any:
		calls = scalars([]any{step["task"], step["tasks"]})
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

// matching returns a task that needs all those that a pattern such as lint:* matches, or nil if it matches none.
func (r *miseReader) matching(pattern string) (*Task, error) {
	var needs []string
	if strings.ContainsAny(pattern, "*?[{") {
		for name := range r.set.byName {
			if doublestar.MatchUnvalidated(strings.ReplaceAll(pattern, "**", "*"), name) {
				needs = append(needs, name)
			}
		}
	}
	if needs == nil {
		return nil, nil
	}
	slices.Sort(needs)
	return &Task{Task: api.Task{Source: sourceMise}, local: pattern, set: r.set, workDir: r.set.dir, Needs: needs}, nil
}

// UsesMise reports whether the task is one of mise's, or calls mise.
func (t *Task) UsesMise() bool {
	return t.Source == sourceMise || slices.Contains(looseWords(t.Script), sourceMise)
}

// listOf returns a decoded list, or a list of one value.
func listOf(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}
