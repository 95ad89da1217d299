package catalog

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"thole/internal/api"
)

const justName = `[A-Za-z_][\w-]*`

// These match a statement whose strings are masked: see [scanJust].
var (
	justAssignment = regexp.MustCompile(`^(?:(?:export|eager)\s+)*(` + justName + `)(?:\([^)]*\))?\s*:=`)
	justAlias      = regexp.MustCompile(`^alias\s+(` + justName + `)\s*:=\s*(\S+)`)
	justSetting    = regexp.MustCompile(`^(?:set\s+` + justName + `\s*(?::=.*)?|unexport\s+` + justName + `)$`)
	justImport     = regexp.MustCompile(`^import(\?)?\s+x?(["']~*["'])$`)
	justModule     = regexp.MustCompile(`^mod(\?)?\s+(` + justName + `)\s*(?:x?(["']~*["']))?$`)
	justRecipe     = regexp.MustCompile(`^@?(` + justName + `)([^:]*):([^=].*)?$`)
	justAttribute  = regexp.MustCompile(`(` + justName + `)\s*(?:[(:]\s*(["'~]+))?`)
	justNeed       = regexp.MustCompile(`\(\s*((?:` + justName + `|::)+)(?:[^()]|\([^()]*\))*\)|((?:` + justName + `|::)+)`)
	justWord       = regexp.MustCompile(justName)
	justUse        = regexp.MustCompile(`(?s)\{\{.*?\}\}|\$\{?\w+`)
)

// A justModuleReader reads a justfile and its imports, which share variables and recipes.
type justModuleReader struct {
	set *taskSet
	d   *disk
	// prefix is the module's path, such as "docs::".
	prefix string
	// dir is where the module's recipes run.
	dir    string
	hidden bool
	// parents are the files of this module and of the modules that contain it.
	parents []string

	imported  []string
	variables variables
	aliases   map[string][]string
	recipes   []*Task
	// everyRecipe has the commands that run with every recipe, such as backticks in variables.
	everyRecipe []string
}

func readJustfile(set *taskSet, d *disk, file string) {
	file = cmp.Or(file, findJustfile(d, set.dir))
	if file != "" {
		(&justModuleReader{set: set, d: d}).module(file)
	}
}

func findJustfile(d *disk, dir string) string {
	entries, _ := os.ReadDir(dir) // A folder that cannot be listed has no justfile.
	for _, e := range entries {
		if strings.EqualFold(strings.TrimPrefix(e.Name(), "."), "justfile") {
			return d.firstFile(dir, e.Name())
		}
	}
	return ""
}

func (r *justModuleReader) module(file string) {
	r.dir, r.variables, r.aliases = filepath.Dir(file), variables{}, map[string][]string{}
	r.parents = append(slices.Clip(r.parents), file)
	r.file(file)
	for _, t := range r.recipes {
		for i, command := range t.commands {
			t.commands[i] = justUse.ReplaceAllStringFunc(command, func(use string) string {
				filled := r.variables.fillIn(use, justWord)
				if use[0] == '$' && filled != use { // The variable's value is an expression of just, so it is marked as one.
					return "{{" + filled + "}}"
				}
				return filled
			})
		}
		t.commands = append(t.commands, r.everyRecipe...)
		t.workDir = resolve(r.dir, t.workDir)
		t.aliases = append(t.aliases, r.aliases[t.local]...)
		r.set.add(t)
	}
	for target, aliases := range r.aliases { // An alias may name a recipe of a module.
		for _, alias := range aliases {
			r.set.byName[alias] = cmp.Or(r.set.byName[alias], r.set.byName[target])
		}
	}
}

func (r *justModuleReader) file(file string) (exists bool) {
	if slices.Contains(r.imported, file) {
		return true
	}
	r.imported = append(r.imported, file)
	text, exists := r.d.load(r.set, file)
	var comment string
	var attributes map[string]string
	for rest, line := text, 1; rest != ""; {
		s := scanJust(rest)
		s.file, s.line = file, line
		body := ""
		switch {
		case s.unclosed:
			r.fail(s, "a quote or a bracket that opens here is never closed")
		case s.code == "":
			comment = s.comment
		case s.code[0] == '[':
			attributes = s.attributes(attributes)
		default:
			body = r.statement(s, comment, attributes, rest[s.size:])
			comment, attributes = "", nil
		}
		size := s.size + len(body)
		rest, line = rest[size:], line+strings.Count(rest[:size], "\n")
	}
	return exists
}

func (r *justModuleReader) fail(s justStatement, message string) {
	r.set.fail(r.d.rel(s.file), s.line, message)
}

// statement reads one statement of a justfile. rest is the text after it. If the statement is a recipe, it returns the
// recipe's body, with which rest begins.
func (r *justModuleReader) statement(s justStatement, comment string, attributes map[string]string, rest string) (body string) {
	_, private := attributes["private"]
	here := filepath.Dir(s.file)
	if m := s.match(justAlias); m != nil {
		r.aliases[r.prefix+m[2]] = append(r.aliases[r.prefix+m[2]], r.prefix+m[1])
	} else if m := s.match(justSetting); m != nil {
		if name, value, _ := strings.Cut(s.code, ":="); strings.Contains(name, "working-directory") {
			r.dir = resolve(r.dir, unquote(value))
		} else {
			r.everyRecipe = append(r.everyRecipe, value) // The shell that it sets runs with every recipe.
		}
	} else if m := s.match(justAssignment); m != nil {
		r.variables[m[1]] += s.code[len(m[0]):]
		if strings.Contains(s.masked, "`") || strings.Contains(s.masked, "shell(") {
			r.everyRecipe = append(r.everyRecipe, s.code[len(m[0]):])
		}
	} else if m := s.match(justImport); m != nil {
		path, optional := unquote(m[2]), m[1] != ""
		exists := r.file(resolve(here, path))
		if !exists && !optional && !strings.ContainsAny(path, "~$") {
			r.fail(s, "the imported file does not exist")
		}
	} else if m := s.match(justModule); m != nil {
		switch file := r.moduleFile(here, m[2], unquote(m[3])); {
		case slices.Contains(r.parents, file) || len(r.parents) > 16:
			r.fail(s, "the module "+m[2]+" contains itself")
		case file != "":
			hidden := r.hidden || private || m[2][0] == '_'
			(&justModuleReader{set: r.set, d: r.d, prefix: r.prefix + m[2] + "::", hidden: hidden, parents: r.parents}).module(file)
		case m[1] == "":
			r.fail(s, "the module "+m[2]+" has no file")
		}
	} else if m := s.match(justRecipe); m != nil {
		body = justBody(rest)
		if enabled(attributes, runtime.GOOS) {
			r.recipe(s, m, comment, attributes, body)
		}
	} else {
		r.fail(s, "this is not a recipe, an assignment or a setting")
		body = justBody(rest)
	}
	return body
}

func (r *justModuleReader) moduleFile(dir, name, path string) string {
	if path == "" {
		if file := r.d.firstFile(dir, name+".just"); file != "" {
			return file
		}
	}
	path = resolve(dir, cmp.Or(path, name))
	return cmp.Or(r.d.firstFile(filepath.Dir(path), filepath.Base(path)), r.d.firstFile(path, "mod.just"), findJustfile(r.d, path))
}

func (r *justModuleReader) recipe(s justStatement, header []string, comment string, attributes map[string]string, body string) {
	name := r.prefix + header[1]
	if doc, ok := attributes["doc"]; ok {
		comment = doc
	}
	_, private := attributes["private"]
	t := &Task{
		Task:  api.Task{Description: comment, File: r.d.rel(s.file), Line: s.line},
		local: name, hidden: r.hidden || private || header[1][0] == '_', argv: program("just", name),
		Parameters: strings.TrimSpace(header[2]), Script: strings.Trim(body, "\n"), workDir: attributes["working-directory"],
		// The defaults of its parameters and what it passes to its dependencies end up in commands.
		commands: []string{"{{" + strings.ReplaceAll(header[2], "\n", " ") + "}}", body},
	}
	needs := s.masked[len(s.masked)-len(header[3]):]
	for _, at := range justNeed.FindAllStringSubmatchIndex(needs, -1) {
		t.Needs = append(t.Needs, r.prefix+needs[max(at[2], at[4]):max(at[3], at[5])])
		if at[3] > 0 {
			t.commands = append(t.commands, "{{"+header[3][at[3]:at[1]]+"}}")
		}
	}
	if _, marked := attributes["default"]; marked || !slices.ContainsFunc(r.recipes, func(o *Task) bool { return o.File == t.File }) {
		if r.prefix == "" {
			r.set.defaults = append(r.set.defaults, name)
		} else {
			t.aliases = []string{strings.TrimSuffix(r.prefix, "::")}
		}
	}
	r.recipes = append(r.recipes, t)
}

// enabled reports whether a recipe with these attributes is for the system goos.
func enabled(attributes map[string]string, goos string) bool {
	limited := false
	for _, system := range []string{"unix", "linux", "macos", "windows", "openbsd", "freebsd", "netbsd", "dragonfly", "android"} {
		if _, ok := attributes[system]; ok {
			limited = true
			if system == "unix" || strings.Replace(system, "macos", "darwin", 1) == goos {
				return true
			}
		}
	}
	return !limited
}
