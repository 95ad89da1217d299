package catalog

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/project"
)

// positional matches a script's own use of its arguments.
var positional = regexp.MustCompile(`\$\{?[@*]|"\$\{?1`)

func readConfig(set *taskSet, config project.Config) {
	for _, name := range slices.Sorted(maps.Keys(config.Tasks)) {
		entry := config.Tasks[name]
		if entry.Command == "" {
			continue
		}
		set.add(&Task{
			Task:  api.Task{Description: entry.Description, File: project.ConfigFile},
			local: name, Dir: resolve(set.dir, entry.Cwd), Env: environ(entry.Env),
			Script: entry.Command, commands: append(environ(entry.Env), entry.Command),
			argv: func(args []string) []string { return shell("sh", entry.Command, args) },
		})
	}
}

// shell returns the argv that runs a project's shell command. The arguments become the script's positional parameters,
// so that no shell parses them. If the script does not use those parameters, "$@" is appended to it.
func shell(sh, script string, args []string) []string {
	if len(args) == 0 {
		return []string{sh, "-c", script}
	}
	if code := withoutLastComments(script); !positional.MatchString(code) {
		script = strings.TrimRight(code, " \t\n;") + ` "$@"`
	}
	return append([]string{sh, "-c", script, sh}, args...)
}

// withoutLastComments cuts off the comments that end a script, because text appended to the script would become part of
// them.
func withoutLastComments(script string) string {
	file, err := parseShell(script)
	if err != nil || len(file.Stmts) == 0 {
		return script
	}
	return script[:file.Stmts[len(file.Stmts)-1].End().Offset()]
}

func environ(variables map[string]string) []string {
	var env []string
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		env = append(env, name+"="+variables[name])
	}
	return env
}
