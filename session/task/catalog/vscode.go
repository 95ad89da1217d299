package catalog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/tailscale/hujson"

	"thole/internal/api"
	"thole/internal/project"
	"thole/internal/text"
)

const vscodeFile = ".vscode/tasks.json"

var (
	hujsonLine     = regexp.MustCompile(`line (\d+), column \d+: (.*)`)
	vscodeVariable = regexp.MustCompile(`\$\{([^}]*)\}`)
	// editorVariable matches the variables whose values only a running VS Code has.
	editorVariable = regexp.MustCompile(`^(?:(?:input|command|config|workspaceFolder):.*|file\w*|relativeFile\w*|lineNumber|columnNumber|selectedText|execPath|defaultBuildTask)$`)
	hasSpace       = regexp.MustCompile(`^[^"']*\s[^"']*$`)
)

// A vscodeTask is an entry of tasks.json, or the file's top level, whose fields are the defaults.
type vscodeTask struct {
	Label, TaskName, Type, Detail string
	Script, Path                  string
	Command                       any
	Args                          []any
	DependsOn                     any
	DependsOrder                  string
	Hide                          bool
	Options                       struct {
		Cwd   string
		Env   map[string]string
		Shell struct{ Executable string }
	}
	Linux, OSX json.RawMessage
	Tasks      []json.RawMessage

	// argv starts the task's own command, without its dependencies.
	argv func(args []string) []string
	// exports are the task's environment variables, as shell-quoted NAME=VALUE words.
	exports []string
}

// apply overrides v's fields with those of an entry, and then with the entry's part for the system goos.
func (v *vscodeTask) apply(entry []byte, goos string) error {
	v.Linux, v.OSX, v.Tasks = nil, nil, nil
	v.Args, v.Options.Env = slices.Clone(v.Args), maps.Clone(v.Options.Env) // They are shared with the defaults.
	if err := json.Unmarshal(entry, v); err != nil {
		return err
	}
	if own := map[string]json.RawMessage{"linux": v.Linux, "darwin": v.OSX}[goos]; own != nil {
		return json.Unmarshal(own, v)
	}
	return nil
}

func readVSCode(set *taskSet, d *disk) {
	source, _ := d.load(set, filepath.Join(set.dir, vscodeFile))
	if strings.TrimSpace(source) == "" {
		return
	}
	// Standardize blanks the comments without moving any text. It needs a newline after a comment on the last line.
	plain, err := hujson.Standardize([]byte(source + "\n"))
	if err != nil {
		m := append(hujsonLine.FindStringSubmatch(err.Error()), "", "", err.Error())
		line, _ := strconv.Atoi(m[1]) // The line is 0 if the error names none.
		set.fail(vscodeFile, line, m[2])
		return
	}
	lineAt := func(offset int) int { return 1 + strings.Count(source[:min(max(offset, 0), len(source))], "\n") }
	failed := func(offset int, err error) bool {
		if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			set.fail(vscodeFile, lineAt(offset+int(bad.Offset)), strings.TrimSpace(strings.ToLower(bad.Field)+" cannot be a JSON "+bad.Value))
		}
		return err != nil
	}
	var defaults vscodeTask
	if failed(0, defaults.apply(plain, runtime.GOOS)) {
		return
	}
	entries, at := map[*Task]*vscodeTask{}, 0
	addEntry := func(v vscodeTask, line int) {
		if t := v.task(set.dir, d.packages().Manager); t.local != "" {
			t.Line, entries[t] = line, &v
			set.add(t)
		}
	}
	for _, raw := range defaults.Tasks {
		at += bytes.Index(plain[at:], raw) + 1
		v := defaults
		if !failed(at, v.apply(raw, runtime.GOOS)) {
			addEntry(v, lineAt(at))
		}
	}
	for _, t := range set.tasks { // VS Code has a task for each npm script without being told.
		for _, name := range t.Needs {
			if script, ok := strings.CutPrefix(name, "npm: "); ok && set.byName[name] == nil {
				script, path, _ := strings.Cut(script, " - ")
				addEntry(vscodeTask{Label: name, Type: "npm", Script: script, Path: path, Hide: true}, 0)
			}
		}
	}
	for t, v := range entries {
		plan := vscodePlan{set: set, entries: entries, started: map[*Task]bool{}}
		t.argv = v.argv
		if len(t.Needs)+len(v.exports) > 0 {
			script := plan.prelude(t)
			if plan.shared { // The script is written again, with no tasks in parallel.
				clear(plan.started)
				script = plan.prelude(t)
			}
			script += ` "$@"`
			t.argv = func(args []string) []string { return append([]string{"sh", "-c", script, "sh"}, v.argv(args)...) }
		}
		t.Unrunnable = cmp.Or(t.Unrunnable, plan.problem)
	}
}

// task returns the task that runs v's own command, without its dependencies.
func (v *vscodeTask) task(dir string, manager project.PackageManager) *Task {
	t := &Task{local: cmp.Or(v.Label, v.TaskName), hidden: v.Hide, Needs: scalars(v.DependsOn)}
	v.argv = program("true")
	// fill substitutes variables. It leaves environment variables for a shell to expand, and then sets needsShell.
	needsShell := false
	fill := func(s string, quote func(string) string) string {
		return vscodeVariable.ReplaceAllStringFunc(s, func(use string) string {
			name := use[2 : len(use)-1]
			if env, ok := strings.CutPrefix(strings.Replace(name, "userHome", "env:HOME", 1), "env:"); ok {
				needsShell = true
				return "${" + env + "}"
			}
			if editorVariable.MatchString(name) {
				t.Unrunnable = "it uses " + use + ", which only VS Code can fill in; run it there"
			}
			value, ok := map[string]string{"workspaceFolder": dir, "workspaceRoot": dir, "cwd": dir,
				"workspaceFolderBasename": filepath.Base(dir), "pathSeparator": "/", "/": "/"}[name]
			if !ok {
				return use
			}
			return quote(value)
		})
	}
	asIs := func(s string) string { return s }
	// word quotes s for a shell, which then expands the environment's variables and nothing else.
	word := func(s string) string {
		s = fill(s, asIs)
		if !strings.Contains(s, "${") {
			return text.ShellWord(s)
		}
		return `"` + strings.NewReplacer(`"`, `\"`, `\`, `\\`, "`", "\\`", "${", "${", "$", `\$`).Replace(s) + `"`
	}
	t.Dir = resolve(dir, fill(v.Options.Cwd, asIs))
	if needsShell {
		t.Unrunnable = "its cwd depends on the environment; run it in VS Code"
	}
	var argv, words []string
	for i, arg := range append([]any{v.Command}, v.Args...) {
		quoted, _ := arg.(map[string]any)
		value := strings.Join(scalars(arg), " ")
		if quoted != nil {
			value = strings.Join(scalars(quoted["value"]), " ")
		}
		argv = append(argv, fill(value, asIs))
		// VS Code hands a shell task's words to the shell as they are, unless they have spaces.
		if v.Type == "shell" && quoted == nil && (i == 0 || !hasSpace.MatchString(argv[i])) {
			words = append(words, fillShell(value, fill))
		} else {
			words = append(words, word(value))
		}
	}
	t.Script = strings.Join(words, " ")
	switch {
	case v.Type == "npm":
		t.Dir, t.local = filepath.Join(dir, v.Path), cmp.Or(t.local, "npm: "+v.Script)
		v.argv = func(args []string) []string { return manager.Run(v.Script, args...) }
		if v.Script == "install" {
			v.argv = program(string(manager), "install")
		}
		t.Script = shellLine(v.argv(nil))
	case v.Type != "shell" && v.Type != "process" && v.Type != "":
		t.Unrunnable, t.Script = "its type, "+v.Type+", belongs to a VS Code extension; run it there", ""
	case v.Command == nil:
		t.Script = ""
		if len(t.Needs) == 0 {
			t.Unrunnable = "it has no command"
		}
	case v.Type == "shell" || needsShell:
		v.argv = func(args []string) []string { return shell(cmp.Or(v.Options.Shell.Executable, "bash"), t.Script, args) }
	default:
		v.argv = program(argv...)
	}
	for _, name := range slices.Sorted(maps.Keys(v.Options.Env)) {
		t.commands = append(t.commands, word(name+"="+v.Options.Env[name]))
	}
	v.exports = slices.Clone(t.commands)
	t.commands = append(t.commands, t.Script)
	t.Task = api.Task{Description: cmp.Or(v.Detail, t.Script), File: vscodeFile}
	return t
}

// fillShell substitutes variables in shell code, quoting each value to suit the quotes around it, so that the shell
// never reads a folder's name as code.
func fillShell(code string, fill func(string, func(string) string) string) string {
	var b strings.Builder
	last := 0
	for _, at := range vscodeVariable.FindAllStringIndex(code, -1) {
		open := ""
		for _, c := range code[:at[0]] {
			if string(c) == open {
				open = ""
			} else if open == "" && (c == '"' || c == '\'') {
				open = string(c)
			}
		}
		b.WriteString(code[last:at[0]])
		b.WriteString(fill(code[at[0]:at[1]], func(value string) string {
			if word := text.ShellWord(value); word != value {
				return open + word + open
			}
			return value
		}))
		last = at[1]
	}
	return b.String() + code[last:]
}
