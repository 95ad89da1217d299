package catalog

import (
	"maps"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/project"
)

// readStandard adds the commands with which a developer tests, builds and lints an app of the set's toolchain.
func readStandard(set *taskSet, d *disk, app project.App) {
	r := standardReader{set: set, d: d}
	switch {
	case set.source == sourceGo && (app.Has(project.Go) || r.has("go.work")):
		r.goModule()
	case set.source == sourceCargo && app.Has(project.Rust):
		r.cargo()
	case set.source == sourceRails && app.Has(project.Ruby) && project.IsRails(set.dir):
		r.rails()
	case (set.source == sourcePython || set.source == sourceDjango) && app.Has(project.Python):
		if project.IsDjango(set.dir) == (set.source == sourceDjango) {
			r.python()
		}
	}
}

type standardReader struct {
	set *taskSet
	d   *disk
	// file is the manifest that the tasks are said to come from.
	file string
}

func (r *standardReader) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return files.Reachable(r.set.dir, name) })
}

func (r *standardReader) add(name string, argv ...string) *Task {
	line := shellLine(argv)
	t := &Task{
		Task:  api.Task{Description: line},
		local: name, standard: true, hidden: !runnable(name), commands: []string{line}, argv: program(argv...),
	}
	if r.has(r.file) {
		t.File = r.d.rel(resolve(r.set.dir, r.file))
	}
	r.set.add(t)
	return t
}

func (r *standardReader) goModule() {
	all := "./..."
	r.file = "go.mod"
	if !r.has(r.file) { // At the top of a workspace, this pattern means the packages of all its modules.
		r.file, all = "go.work", "work"
	}
	lint := []string{"go", "vet"}
	if r.has(".golangci.yml", ".golangci.yaml", ".golangci.toml", ".golangci.json") && all != "work" {
		lint = []string{"golangci-lint", "run"}
	}
	for i, argv := range [][]string{{"go", "build"}, lint, {"go", "test"}} {
		t := r.add([]string{"build", "lint", "test"}[i], append(argv, all)...)
		for _, flag := range []string{"exec", "toolexec", "vettool", "overlay", "modfile", "ldflags", "C"} {
			t.riskyPrefixes = append(t.riskyPrefixes, "-"+flag, "--"+flag)
		}
		t.argv = func(args []string) []string {
			switch {
			case slices.ContainsFunc(args, r.namesPackages):
				return slices.Concat(argv, args)
			case t.local == "test": // A test's own flags must follow the packages.
				return slices.Concat(argv, []string{all}, args)
			}
			return slices.Concat(argv, args, []string{all})
		}
	}
}

// namesPackages reports whether an argument of go is a folder of packages, such as ./server or ./server/....
func (r *standardReader) namesPackages(arg string) bool {
	return strings.HasPrefix(arg, ".") && files.IsDir(resolve(r.set.dir, strings.TrimSuffix(arg, "...")))
}

func (r *standardReader) cargo() {
	r.file = "Cargo.toml"
	var config struct{ Alias map[string]any }
	if r.has(".cargo/config.toml") {
		r.d.loadTOML(r.set, resolve(r.set.dir, ".cargo/config.toml"), &config)
	}
	r.add("build", "cargo", "build")
	r.add("lint", "cargo", "clippy")
	r.add("test", "cargo", "test")
	r.file = ".cargo/config.toml"
	for _, name := range slices.Sorted(maps.Keys(config.Alias)) {
		t := r.add(name, "cargo", name)
		t.Description = "cargo " + strings.Join(scalars(config.Alias[name]), " ")
		t.commands = append(t.commands, t.Description)
		if words := strings.Fields(t.Description); len(words) > 1 && config.Alias[words[1]] != nil {
			t.Needs = words[1:2]
		}
	}
	for _, t := range r.set.tasks {
		t.riskyPrefixes = []string{"--config", "--manifest-path", "-Z", "-C"}
	}
}

func (r *standardReader) rails() {
	r.file = "Gemfile"
	if r.has("app/assets/config/manifest.js", "config/initializers/assets.rb") {
		r.add("build", "bin/rails", "assets:precompile").riskyPrefixes = anyArgument // Rake takes each argument for another task.
	}
	switch {
	case r.has("bin/rubocop"):
		r.add("lint", "bin/rubocop")
	case r.has(".rubocop.yml"):
		r.add("lint", "bundle", "exec", "rubocop")
	}
	if r.has(".rspec", "spec/rails_helper.rb") {
		r.add("test", "bundle", "exec", "rspec")
	} else {
		r.add("test", "bin/rails", "test")
	}
}

func (r *standardReader) python() {
	p, settings := project.ReadPython(r.d.root, r.d.rel(r.set.dir)), r.d.pyproject(r.set)
	isDjango := r.set.source == sourceDjango
	manage := func(args ...string) []string { return p.Run("python", append([]string{"manage.py"}, args...)...) }
	r.file = project.PyprojectFile
	switch {
	case isDjango:
		r.file = "manage.py"
		r.add("build", manage("collectstatic", "--noinput")...)
	case settings.Build != nil && p.Manager != "" && p.Manager != "pipenv":
		r.add("build", p.Manager, "build")
	}
	switch {
	case p.Uses("ruff") || r.has("ruff.toml", ".ruff.toml"):
		r.add("lint", p.Run("ruff", "check")...)
	case p.Uses("flake8") || r.has(".flake8"):
		r.add("lint", p.Run("flake8")...)
	case isDjango:
		r.add("lint", manage("check")...)
	}
	switch {
	case isDjango && !p.Uses("pytest-django"):
		r.add("test", manage("test")...)
	case isDjango || p.Uses("pytest") || r.has("pytest.ini", "conftest.py", "tests/conftest.py"):
		r.add("test", p.Run("pytest")...)
	case r.has("tests/__init__.py", "test/__init__.py"):
		r.add("test", p.Run("python", "-m", "unittest")...)
	case r.has("tests"):
		r.add("test", p.Run("python", "-m", "unittest", "discover", "-s", "tests")...)
	}
	r.file = project.PyprojectFile
	for _, scripts := range []map[string]any{settings.Tool.Poetry.Scripts, settings.Project.Scripts} {
		for _, name := range slices.Sorted(maps.Keys(scripts)) {
			t := r.add(name, p.Run(name)...)
			t.commands = append(t.commands, scalars(scripts[name])...)
		}
	}
}
