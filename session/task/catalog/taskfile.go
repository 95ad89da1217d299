package catalog

import (
	"cmp"
	"maps"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"thole/internal/api"
)

var (
	yamlLine       = regexp.MustCompile(`line (\d+): (.*)`)
	taskVariable   = regexp.MustCompile(`[.$]\w+`)
	taskUse        = regexp.MustCompile(`\{\{.*?\}\}|\$\w+`)
	setsVariable   = regexp.MustCompile(`^[A-Za-z_]\w*=`)
	taskfileFields = []string{"cmds", "cmd", "deps", "status", "preconditions", "if"}
)

type taskfile struct {
	Includes, Tasks map[string]yaml.Node
	Vars, Env       map[string]any
}

// An inclusion is how a Taskfile is included. The root's is the zero value.
type inclusion struct {
	Taskfile, Dir               string
	Optional, Internal, Flatten bool
	Aliases, Excludes           []string
	Vars                        map[string]any

	// prefixes are its namespace, such as "docs:", followed by the namespace's aliases.
	prefixes []string
	parents  []string
}

type taskfileReader struct {
	set *taskSet
	d   *disk
	// variables has every definition of each variable, wherever it is made, since tasks share most variables.
	variables map[string]string
	// dynamic are the commands of global variables, which run with every task.
	dynamic []string
}

func findTaskfile(d *disk, dir string) string {
	return d.first(dir, "Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml",
		"Taskfile.dist.yml", "taskfile.dist.yml", "Taskfile.dist.yaml", "taskfile.dist.yaml")
}

func readTaskfile(set *taskSet, d *disk, file string) {
	file = cmp.Or(file, findTaskfile(d, set.dir))
	if file == "" {
		return
	}
	r := taskfileReader{set: set, d: d, variables: map[string]string{}}
	r.file(file, inclusion{Dir: set.dir, prefixes: []string{""}})
	fill := func(s string) string {
		return taskUse.ReplaceAllStringFunc(s, func(use string) string { return fillIn(use, taskVariable, r.variables, map[string]bool{}) })
	}
	for _, t := range set.tasks {
		t.commands = append(t.commands, r.dynamic...)
		for i, command := range t.commands {
			t.commands[i] = fill(command)
		}
	}
	set.defaults = []string{"default"}
	set.other = func(name string) (*Task, error) {
		for _, t := range set.tasks {
			if ok, _ := filepath.Match(t.local, name); ok {
				return t, nil
			}
		}
		return nil, nil
	}
}

// check records an error of the YAML decoder, and reports whether there was none.
func (r *taskfileReader) check(file string, err error) bool {
	if err == nil {
		return true
	}
	line, message := 1, strings.TrimPrefix(err.Error(), "yaml: ") // The decoder does not name the first line.
	if m := yamlLine.FindStringSubmatch(message); m != nil {
		line, _ = strconv.Atoi(m[1]) // These are digits.
		message, _, _ = strings.Cut(m[2], " into ")
	}
	r.set.fail(r.d.rel(file), line, message)
	return false
}

func (r *taskfileReader) file(file string, in inclusion) {
	text, _ := r.d.load(r.set, file)
	var parsed taskfile
	if !r.check(file, yaml.Unmarshal([]byte(text), &parsed)) {
		return
	}
	for _, variables := range []map[string]any{parsed.Vars, parsed.Env, in.Vars} {
		r.dynamic = append(r.dynamic, r.define(variables)...)
	}
	for _, name := range slices.Sorted(maps.Keys(parsed.Tasks)) {
		if node := parsed.Tasks[name]; !slices.Contains(in.Excludes, name) {
			r.task(file, in, name, &node)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(parsed.Includes)) {
		node := parsed.Includes[name]
		r.include(file, in, name, &node)
	}
}

// define records variables, and returns the commands of the dynamic ones, whose value comes from `sh:`.
func (r *taskfileReader) define(variables any) (commands []string) {
	byName, _ := variables.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		value := strings.Join(scalars(byName[name]), " ")
		r.variables["."+name] += " " + value
		r.variables["$"+name] += " " + value
		if dynamic, _ := byName[name].(map[string]any); dynamic["sh"] != nil {
			commands = append(commands, value)
		}
	}
	return commands
}

func (r *taskfileReader) include(file string, outer inclusion, name string, node *yaml.Node) {
	in := inclusion{Taskfile: node.Value}
	if node.Kind != yaml.ScalarNode && !r.check(file, node.Decode(&in)) {
		return
	}
	here := filepath.Dir(file)
	known := strings.NewReplacer("{{OS}}", runtime.GOOS, "{{ARCH}}", runtime.GOARCH, "{{.ROOT_DIR}}", r.set.dir, "{{.TASKFILE_DIR}}", here)
	path := taskUse.ReplaceAllStringFunc(in.Taskfile, func(use string) string {
		use = known.Replace(strings.ReplaceAll(use, " ", ""))
		return cmp.Or(strings.TrimSpace(r.variables[strings.Trim(use, "{}")]), use)
	})
	target := resolve(here, known.Replace(path))
	found := cmp.Or(r.d.first(filepath.Dir(target), filepath.Base(target)), findTaskfile(r.d, target))
	in.parents = append(slices.Clip(outer.parents), file)
	switch {
	case found == "" && in.Optional:
	case found == "":
		r.set.fail(r.d.rel(file), node.Line, "the Taskfile included as "+name+" is missing, remote, or at a path that only task can work out")
	case slices.Contains(in.parents, found) || len(in.parents) > 16:
		r.set.fail(r.d.rel(file), node.Line, "the Taskfile included as "+name+" includes itself")
	default:
		in.prefixes = outer.prefixes
		if !in.Flatten {
			in.prefixes = joinAll(outer.prefixes, append([]string{name}, in.Aliases...), ":")
		}
		in.Internal = in.Internal || outer.Internal
		if in.Dir == "" {
			in.Dir = outer.Dir
		}
		in.Dir = resolve(here, known.Replace(in.Dir))
		r.file(found, in)
	}
}

// joinAll returns every combination of prefix, name and suffix. It uses only the first 32 prefixes, which is plenty.
func joinAll(prefixes, names []string, suffix string) (all []string) {
	for _, prefix := range prefixes[:min(len(prefixes), 32)] {
		for _, name := range names {
			all = append(all, prefix+name+suffix)
		}
	}
	return all
}

func (r *taskfileReader) task(file string, in inclusion, name string, node *yaml.Node) {
	var value any
	if !r.check(file, node.Decode(&value)) {
		return
	}
	fields, ok := value.(map[string]any)
	if !ok {
		fields = map[string]any{"cmds": value}
	}
	field := func(key string) string { return strings.Join(scalars(fields[key]), "\n") }
	all := joinAll(in.prefixes, append([]string{name}, scalars(fields["aliases"])...), "")
	if name == "default" && in.prefixes[0] != "" {
		all = append(all, strings.TrimSuffix(in.prefixes[0], ":"))
	}
	summary, _, _ := strings.Cut(field("summary"), "\n")
	t := &Task{
		Task:  api.Task{Description: cmp.Or(field("desc"), summary), File: r.d.rel(file), Line: node.Line},
		local: all[0], aliases: all[1:], hidden: in.Internal || fields["internal"] == true || strings.HasPrefix(all[0], "-"),
		workDir:  resolve(in.Dir, field("dir")),
		commands: append(r.define(fields["vars"]), r.define(fields["env"])...),
		argv:     func(args []string) []string { return taskArgv(all[0], args) },
	}
	if node.Kind == yaml.MappingNode && node.Style != yaml.FlowStyle {
		t.Line-- // The node starts at its first field.
	}
	if strings.Contains(name, "*") {
		t.Unrunnable = "its name is a pattern; call it with a value from another task"
	}
	for _, key := range taskfileFields {
		steps, ok := fields[key].([]any)
		if !ok {
			steps = []any{fields[key]}
		}
		for _, step := range steps {
			r.step(t, in.prefixes[0], key, step)
		}
	}
	t.Script = strings.TrimSpace(t.Script)
	r.set.add(t)
}

// step reads one entry of a task's cmds, deps or checks.
func (r *taskfileReader) step(t *Task, prefix, key string, step any) {
	call, isMap := step.(map[string]any)
	if deferred, ok := call["defer"].(map[string]any); ok {
		call = deferred
	}
	called, _ := call["task"].(string)
	if name, ok := step.(string); ok && key == "deps" {
		called = name
	}
	if called == "" {
		if !isMap {
			call = map[string]any{"cmd": step}
		}
		commands := scalars([]any{call["cmd"], call["defer"], call["sh"]})
		t.commands = append(t.commands, commands...)
		if strings.HasPrefix(key, "cmd") && len(commands) > 0 {
			t.Script += strings.Join(commands, "\n") + "\n"
		}
	} else if root, ok := strings.CutPrefix(called, ":"); ok {
		t.Needs = append(t.Needs, root)
	} else {
		t.Needs = append(t.Needs, prefix+called)
	}
	t.commands = append(t.commands, scalars([]any{call["vars"], call["for"], call["if"]})...)
	if strings.Contains(called, "{{") {
		t.commands = append(t.commands, "task $? "+called)
	}
}

// taskArgv passes leading NAME=VALUE arguments as variables, and the rest as CLI_ARGS.
func taskArgv(name string, args []string) []string {
	argv := []string{"task", name}
	for len(args) > 0 && setsVariable.MatchString(args[0]) {
		argv, args = append(argv, args[0]), args[1:]
	}
	if len(args) > 0 {
		argv = append(append(argv, "--"), args...)
	}
	return argv
}

// scalars returns the strings in a decoded value, in a fixed order.
func scalars(value any) (all []string) {
	switch v := value.(type) {
	case string:
		return []string{v}
	case []any:
		for _, item := range v {
			all = append(all, scalars(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			all = append(all, scalars(v[key])...)
		}
	}
	return all
}
