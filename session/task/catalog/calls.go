package catalog

import (
	"path"
	"slices"
	"strings"

	"thole/internal/files"
)

// A runnerCall is a place where shell code starts a task runner.
type runnerCall struct {
	source, program string
	// words are the runner's arguments.
	words []string
	// context has every word of the shell code that contains the call.
	context []string
	// cdTargets has the argument of each cd before the call.
	cdTargets []string
	// afterCd says that the call is joined to the last cd by &&, so the runner starts in that cd's directory.
	afterCd bool
	// last says that no command comes after the call.
	last bool
}

// runnerOf returns the source whose tasks a program runs, or "" if the program is no task runner.
func runnerOf(program string) string {
	switch program {
	case "make", "gmake", "gnumake":
		return sourceMake
	case "just", "just_executable":
		return sourceJust
	case "task", "go-task", ".TASK_EXE":
		return sourceTask
	case "mise":
		return sourceMise
	case "poe", "poethepoet":
		return sourcePoe
	case "pdm":
		return sourcePDM
	case "hatch":
		return sourceHatch
	case "thole":
		return sourceThole
	case "npm", "pnpm", "yarn", "bun", "$npm_execpath", "--run", "run-s", "run-p", "npm-run-all", "npm-run-all2",
		"concurrently", "turbo", "lerna", "nx", "nr":
		return sourceNPM
	}
	return ""
}

// option returns the value of the first of these options that the call has.
func (c runnerCall) option(names ...string) string {
	for i, word := range c.words {
		for _, name := range names {
			if value, ok := strings.CutPrefix(word, name); ok && value == "" && i+1 < len(c.words) {
				return c.words[i+1]
			} else if ok && (len(name) == 2 || strings.HasPrefix(value, "=")) {
				return strings.TrimPrefix(value, "=")
			}
		}
	}
	return ""
}

// goals returns the call's words without the values of its options.
func (c runnerCall) goals() (goals []string) {
	for i, word := range c.words {
		if i == 0 || !slices.Contains([]string{"-C", "--directory", "-d", "--dir", "-f", "-I", "-o", "-W"}, c.words[i-1]) {
			goals = append(goals, word)
		}
	}
	return goals
}

// settings returns the call's NAME=VALUE words, joined by spaces. It leaves out those whose value is empty or unknown.
func (c runnerCall) settings() string {
	return strings.Join(slices.DeleteFunc(slices.Clone(c.words), func(word string) bool {
		return !setsVariable.MatchString(word) || strings.HasSuffix(word, "=") || strings.Contains(word, "$")
	}), " ")
}

// computed reports whether a word that could name a task is only known when the code runs.
func (c runnerCall) computed() bool {
	return slices.ContainsFunc(c.words, func(word string) bool {
		return !strings.HasPrefix(word, "-") && strings.Contains(word, "$") && !strings.Contains(word, "=")
	})
}

// dirs returns the directories in which the runner may look for tasks, if the shell code starts in dir. If a variable
// hides the directory, it adds every directory that the code names.
func (c runnerCall) dirs(dir string) []string {
	dirs, unknown := []string{dir}, false
	for _, target := range c.cdTargets { // A cd may have been undone since, by the end of a line or a subshell.
		for _, from := range []string{dir, dirs[len(dirs)-1]} {
			if to := resolve(from, target); files.IsDir(to) && !slices.Contains(dirs, to) {
				dirs = append(dirs, to)
			}
		}
		unknown = unknown || strings.Contains(target, "$")
	}
	if c.afterCd && !unknown && len(dirs) > 1 {
		dirs = dirs[1:]
	}
	if named := c.option("-C", "--directory", "--prefix", "--cwd", "--dir", "-d", "--working-directory"); named != "" {
		for i := range dirs {
			if to := resolve(dirs[i], named); files.IsDir(to) {
				dirs[i] = to
			}
		}
		unknown = unknown || strings.Contains(named, "$")
	}
	for _, word := range c.context {
		if unknown && files.IsDir(resolve(dir, word)) {
			dirs = append(dirs, resolve(dir, word))
		}
	}
	return dirs
}

// spansWorkspaces reports whether the call may run scripts of packages other than the one in its directory.
func (c runnerCall) spansWorkspaces() bool {
	return slices.Contains([]string{"turbo", "lerna", "nx"}, c.program) || slices.ContainsFunc(c.words, func(word string) bool {
		name, _, _ := strings.Cut(word, "=")
		return slices.Contains([]string{"-w", "-ws", "--ws", "--workspace", "--workspaces", "workspace", "workspaces", "-r", "--recursive", "-F", "--filter"}, name)
	})
}

// lifecycle returns the scripts that a package manager's built-in command, such as install, runs.
func lifecycle(command string) []string {
	switch command {
	case "install", "i", "ci", "add", "rebuild":
		return []string{"preinstall", "install", "postinstall", "prepare"}
	case "pack":
		return []string{"prepack", "prepare", "postpack"}
	case "version":
		return []string{"preversion", "postversion"}
	case "t", "tst":
		return []string{"test"}
	case "restart":
		return []string{"stop", "start"}
	}
	return nil
}

// namesScript reports whether a word such as build, build:*, npm:build or --run=build means the script.
func namesScript(word, script string) bool {
	word = word[strings.LastIndexAny(word, "=#")+1:]
	if runner, rest, ok := strings.Cut(word, ":"); ok && runnerOf(runner) == sourceNPM && word != script {
		word = rest
	}
	matched, _ := path.Match(word, script) // A malformed pattern is only a name.
	return matched || word == script
}
