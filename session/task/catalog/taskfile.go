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

// An inclusion says how a Taskfile is included. It is decoded from an entry of `includes`.
type inclusion struct {
	Taskfile, Dir               string
	Optional, Internal, Flatten bool
	Aliases, Excludes           []string
	Vars                        map[string]any

	// prefixes has the included file's namespace, such as "docs:", followed by the namespace's aliases.
	prefixes []string
	// parents are the files that led to this one.
	parents []string
}

type taskfileReader struct {
	set *taskSet
	d   *disk
	// variables has every definition of each variable, wherever it is made, since tasks share most variables.
	variables variables
	// dynamic are the commands of global variables, which run with every task.
	dynamic []string
}

func findTaskfile(d *disk, dir string) string {
	return d.firstFile(dir, "Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml",
		"Taskfile.dist.yml", "taskfile.dist.yml", "Taskfile.dist.yaml", "taskfile.dist.yaml")
}

func readTaskfile(set *taskSet, d *disk, file string) {
	file = cmp.Or(file, findTaskfile(d, set.dir))
	if file == "" {
		return
	}
	r := taskfileReader{set: set, d: d, variables: variables{}}
	r.file(file, inclusion{Dir: set.dir, prefixes: []string{""}})
	fill := func(s string) string {
		return taskUse.ReplaceAllStringFunc(s, func(use string) string { return r.variables.fillIn(use, taskVariable) })
	}
	for _, t := range set.tasks {
		t.commands = append(t.commands, r.dynamic...)
		for i, command := range t.commands {
			t.commands[i] = fill(command)
		}
	}
	set.defaults = []string{"default"}
	set.lookUp = func(name string) (*Task, error) {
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
	r.dynamic = slices.Concat(r.dynamic, r.define(parsed.Vars), r.define(parsed.Env), r.define(in.Vars))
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
func (r *taskfileReader) define(table any) (commands []string) {
	r.variables.define(table, ".NAME", "$NAME")
	byName, _ := table.(map[string]any)
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		if dynamic, _ := byName[name].(map[string]any); dynamic["sh"] != nil {
			commands = append(commands, strings.Join(scalars(dynamic), " "))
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
	found := cmp.Or(r.d.firstFile(filepath.Dir(target), filepath.Base(target)), findTaskfile(r.d, target))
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
		in.Dir = resolve(here, known.Replace(cmp.Or(in.Dir, outer.Dir)))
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
	f := fieldsOf(value, "cmds")
	all := joinAll(in.prefixes, append([]string{name}, f.values("aliases")...), "")
	if name == "default" && in.prefixes[0] != "" {
		all = append(all, strings.TrimSuffix(in.prefixes[0], ":"))
	}
	summary, _, _ := strings.Cut(f.text("summary"), "\n")
	t := &Task{
		Task:  api.Task{Description: cmp.Or(f.text("desc"), summary), File: r.d.rel(file), Line: node.Line},
		local: all[0], aliases: all[1:], hidden: in.Internal || f["internal"] == true || strings.HasPrefix(all[0], "-"),
		workDir:  resolve(in.Dir, f.text("dir")),
		commands: append(r.define(f["vars"]), r.define(f["env"])...),
		argv:     func(args []string) []string { return taskArgv(all[0], args) },
	}
	if node.Kind == yaml.MappingNode && node.Style != yaml.FlowStyle {
		t.Line-- // The node starts at its first field.
	}
	if strings.Contains(name, "*") {
		t.Unrunnable = "its name is a pattern; call it with a value from another task"
	}
	for _, key := range taskfileFields {
		for _, step := range listOf(f[key]) {
			r.step(t, in.prefixes[0], key, step)
		}
	}
	t.Script = strings.TrimSpace(t.Script)
	r.set.add(t)
}

// step reads one entry of a task's cmds, deps or checks.
func (r *taskfileReader) step(t *Task, prefix, key string, step any) {
	call := fieldsOf(step, "cmd")
	if deferred, ok := call["defer"].(map[string]any); ok {
		call = deferred
	}
	called, _ := call["task"].(string)
	if name, ok := step.(string); ok && key == "deps" {
		called = name
	}
	if called == "" {
		commands := call.values("cmd", "defer", "sh")
		t.commands = append(t.commands, commands...)
		if strings.HasPrefix(key, "cmd") && len(commands) > 0 {
			t.Script += strings.Join(commands, "\n") + "\n"
		}
	} else if root, ok := strings.CutPrefix(called, ":"); ok {
		t.Needs = append(t.Needs, root)
	} else {
		t.Needs = append(t.Needs, prefix+called)
	}
	t.commands = append(t.commands, call.values("vars", "for", "if")...)
	if strings.Contains(called, "{{") { // The name is computed, so the risk check reads it as a call with unknown words.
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
