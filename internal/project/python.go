package project

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"thole/internal/files"
)

// PyprojectFile is the name of a Python project's settings.
const PyprojectFile = "pyproject.toml"

// A PythonProject is a folder of Python code, with the way to run programs in its environment.
type PythonProject struct {
	// Dir is relative to the checkout, which is ".".
	Dir string
	// Manager is uv, poetry, pdm or pipenv, or empty if the project uses none of them.
	Manager string
	// venv is the path from Dir to the virtual environment of a project that has no manager.
	venv string
	// words has every word of the files that list the project's dependencies.
	words []string
}

// PythonProjects returns the Python apps among what [Apps] returned, and the members of their uv workspaces.
func PythonProjects(top string, apps []App, listed []string) (projects []PythonProject) {
	var dirs []string
	for _, app := range apps {
		if app.Has(Python) {
			dirs = append(dirs, app.Dir)
		}
	}
	inWorkspace := slices.ContainsFunc(dirs, func(dir string) bool { return files.Reachable(top, dir, "uv.lock") })
	for _, dir := range listed {
		if slices.Contains(dirs, dir) || inWorkspace && (files.Reachable(top, dir, PyprojectFile) || files.Reachable(top, dir, "manage.py")) {
			projects = append(projects, ReadPython(top, dir))
		}
	}
	return projects
}

// ReadPython describes the Python project in dir, which is relative to top. Its environment is that of the nearest
// folder that has one, since manage.py is often a folder below the lockfile.
func ReadPython(top, dir string) PythonProject {
	p := PythonProject{Dir: dir}
	for at, up := dir, "."; p.Manager == "" && p.venv == ""; at, up = path.Dir(at), path.Join(up, "..") {
		if p.words == nil {
			p.words = dependencyWords(filepath.Join(top, at))
		}
		for _, marker := range [][2]string{{"uv.lock", "uv"}, {"poetry.lock", "poetry"}, {"pdm.lock", "pdm"}, {"Pipfile", "pipenv"}} {
			if files.Reachable(top, at, marker[0]) {
				p.Manager = cmp.Or(p.Manager, marker[1])
			}
		}
		for _, venv := range []string{".venv", "venv"} {
			if files.Reachable(top, at, venv, "pyvenv.cfg") {
				p.venv = cmp.Or(p.venv, path.Join(up, venv))
			}
		}
		if at == path.Dir(at) {
			break
		}
	}
	// A library often commits no lockfile.
	for _, manager := range []string{"uv", "poetry", "pdm"} {
		if p.venv == "" && slices.ContainsFunc(p.words, func(word string) bool { return strings.HasPrefix(word+".", "tool."+manager+".") }) {
			p.Manager = cmp.Or(p.Manager, manager)
		}
	}
	return p
}

func dependencyWords(dir string) (words []string) {
	for _, name := range []string{
		PyprojectFile, "Pipfile", "setup.cfg", "requirements.txt", "requirements-dev.txt", "requirements_dev.txt", "dev-requirements.txt",
		"requirements/base.txt", "requirements/dev.txt", "requirements/local.txt",
	} {
		source, _ := ReadLooseText(dir, name) // A file that cannot be read names nothing.
		for line := range strings.Lines(strings.ToLower(source)) {
			code, _, _ := strings.Cut(line, "#")
			words = append(words, strings.FieldsFunc(code, func(r rune) bool {
				return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_.", r)
			})...)
		}
	}
	return words
}

// Uses reports whether the project depends on a package, or has settings for it.
func (p PythonProject) Uses(name string) bool {
	return slices.ContainsFunc(p.words, func(word string) bool { return word == name || strings.HasPrefix(word+".", "tool."+name+".") })
}

// Run returns the command that runs a program of the project's environment, from the project's folder.
func (p PythonProject) Run(program string, args ...string) []string {
	switch {
	case p.Manager != "":
		return append([]string{p.Manager, "run", program}, args...)
	case p.venv != "":
		program = path.Join(p.venv, "bin", program)
	case program == "python": // Outside an environment, many systems have only this name.
		program = "python3"
	}
	return append([]string{program}, args...)
}
