package project

import (
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"thole/internal/files"
	"thole/internal/text"
)

var (
	// productionServer matches a program that serves a deployed app. It reloads nothing, and is often not installed for development.
	productionServer = regexp.MustCompile(`(?:^|[\s/;&'])(?:gunicorn|uwsgi|daphne|waitress-serve|thrust|unicorn|passenger|heroku-php-\w+)(?:[\s']|$)`)
	goModule         = regexp.MustCompile(`(?m)^module\s+"?([\w./~-]+?)(?:/v\d+)?"?\s*$`)
	// builtProgram matches the start of a command whose program a deployment would have built.
	builtProgram = regexp.MustCompile(`^((?:\./)?(?:bin/)?(\w[\w.-]*))(?:\s|$)`)
)

// forDevelopment adapts a command of the Procfile in dir so that it can run in a checkout. The command was written for
// a deployment, which has built the Go programs and put the Python environment on the PATH.
func forDevelopment(top, dir, command string) string {
	if program, pkg := goProgram(filepath.Join(top, dir), command); pkg != "" {
		return "go run " + pkg + command[len(program):]
	}
	python := ReadPython(top, dir)
	first, _, _ := strings.Cut(command, " ")
	switch {
	case python.words == nil || slices.Contains([]string{python.Manager, "node", "npm", "npx", "pnpm", "yarn", "bun", "bundle", "bin/rails"}, first):
	case python.Manager != "":
		return python.Manager + " run sh -c " + text.ShellWord(command)
	case python.venv != "":
		return `PATH="$PWD/` + python.venv + `/bin:$PATH"; ` + command
	}
	return command
}

// goProgram returns the first word of a command, and the package of the Go module in dir that it is built from, if any.
func goProgram(dir, command string) (program, pkg string) {
	source, _ := ReadLooseText(dir, "go.mod") // Most projects have none.
	module, match := goModule.FindStringSubmatch(source), builtProgram.FindStringSubmatch(command)
	if module == nil || match == nil {
		return "", ""
	}
	program, name := match[1], match[2]
	switch {
	case strings.Contains(program, "/") && files.Exists(dir, program): // It may be a script that does more.
	case files.Exists(dir, "cmd", name, "main.go"):
		return program, "./cmd/" + name
	case name == path.Base(module[1]) && files.Exists(dir, "main.go"):
		return program, "."
	}
	return "", ""
}

// replaceProductionServer puts the framework's dev server in the place of a Procfile's production server.
func (s *Servers) replaceProductionServer(top string) {
	web := s.ByName["web"]
	if !productionServer.MatchString(web.Command) || strings.Contains(web.Command, "--reload") {
		return
	}
	_, argv := ReadPython(top, ".").server(top)
	_, _, command := frameworkServer(top)
	if command := cmp.Or(command, strings.Join(argv, " ")); command != "" {
		s.ByName["web"] = Server{Command: command, EnvFile: web.EnvFile}
	}
}
