package catalog

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/project"
)

var (
	positional = regexp.MustCompile(`\$\{?[@*]|"\$\{?1`)
	// shellPiece matches a comment, or a word with the strings in it.
	shellPiece = regexp.MustCompile(`#.*|(?s:\\.|'[^']*'|"(?:\\.|[^"\\])*"|\S)+`)
)

func readConfig(b *book, config project.Config) {
	for _, name := range slices.Sorted(maps.Keys(config.Tasks)) {
		entry := config.Tasks[name]
		if entry.Command == "" {
			continue
		}
		b.add(&Task{
			Task:  api.Task{Description: entry.Description, File: project.ConfigFile},
			local: name, Dir: resolve(b.dir, entry.Cwd), Env: environ(entry.Env),
			Script: entry.Command, commands: append(environ(entry.Env), entry.Command),
			argv: func(args []string) []string { return shell("sh", entry.Command, args) },
		})
	}
}

// shell returns the argv that runs a project's shell command. The arguments are the script's
// positional parameters, so that no shell parses them; they go at its end unless it places them itself.
func shell(sh, script string, args []string) []string {
	if len(args) == 0 {
		return []string{sh, "-c", script}
	}
	if code := withoutLastComments(script); !positional.MatchString(code) {
		script = strings.TrimRight(code, " \t\n;") + ` "$@"`
	}
	return append([]string{sh, "-c", script, sh}, args...)
}

// withoutLastComments cuts off the comments that end a script, which would swallow what is added to it.
func withoutLastComments(script string) string {
	end := 0
	for _, at := range shellPiece.FindAllStringIndex(script, -1) {
		if script[at[0]] != '#' {
			end = at[1]
		}
	}
	return script[:end]
}

func environ(variables map[string]string) []string {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, name+"="+variables[name])
	}
	return env
}
