package project

import (
	"path/filepath"
	"regexp"
	"strings"

	"thole/internal/files"
	"thole/internal/text"
)

// A PackageManager is the program that installs a JavaScript project and runs its scripts.
type PackageManager string

// The package managers.
const (
	NPM  PackageManager = "npm"
	PNPM PackageManager = "pnpm"
	Yarn PackageManager = "yarn"
	Bun  PackageManager = "bun"
)

// Run returns the command that runs a script, from its package's directory, with args for the script.
func (m PackageManager) Run(script string, args ...string) []string {
	argv := []string{string(m), "run", script}
	if m == NPM && len(args) > 0 {
		argv = append(argv, "--") // Only npm needs this. The other managers would pass it on to the script.
	}
	return append(argv, args...)
}

// shell returns the start of a command that runs shell code as if it were a script, or "" if the manager has none.
func (m PackageManager) shell() string {
	return map[PackageManager]string{NPM: "npm exec -c ", PNPM: "pnpm exec sh -c "}[m]
}

// packageManager returns the manager that package.json declares, or else the one whose files are in dir.
// locked says whether dir has that manager's lockfile.
func packageManager(dir, declared string) (manager PackageManager, locked bool) {
	name, _, _ := strings.Cut(declared, "@")
	// A stray package-lock.json is common beside another manager's lockfile, so npm comes last.
	lockfiles := []struct {
		file    string
		manager PackageManager
	}{
		{"pnpm-lock.yaml", PNPM}, {"bun.lock", Bun}, {"bun.lockb", Bun}, {"yarn.lock", Yarn},
		{"package-lock.json", NPM}, {"npm-shrinkwrap.json", NPM},
	}
	for _, lock := range lockfiles {
		if string(lock.manager) == name {
			manager = lock.manager
		}
	}
	for _, lock := range lockfiles {
		if manager == "" && lock.manager == PNPM && abandonedPnpmLockfile(dir) {
			continue
		}
		if (manager == "" || manager == lock.manager) && files.Reachable(dir, lock.file) {
			return lock.manager, true
		}
	}
	switch {
	case manager != "":
		return manager, false
	case files.Reachable(dir, pnpmWorkspaceFile):
		return PNPM, false
	}
	return NPM, false
}

// abandonedPnpmLockfile reports whether dir has npm's lockfile beside one that is too old for a current pnpm.
func abandonedPnpmLockfile(dir string) bool {
	if !files.Reachable(dir, "package-lock.json") || files.Reachable(dir, pnpmWorkspaceFile) {
		return false
	}
	source, _ := ReadLooseText(dir, "pnpm-lock.yaml") // If it cannot be read, the install says so.
	return regexp.MustCompile(`^lockfileVersion: '?[56]\.`).MatchString(source)
}

// An Install installs what one lockfile pins, and leaves the lockfile as it is.
type Install struct {
	// Dir is the app's folder, relative to the checkout.
	Dir string
	// Command is for a POSIX shell in Dir.
	Command string
	// Manager is set if the install is of JavaScript packages.
	Manager PackageManager
}

// String returns the install as a shell command for the top of the checkout.
func (i Install) String() string {
	switch {
	case i.Dir == ".":
		return i.Command
	case strings.HasPrefix(i.Dir, "-"):
		i.Dir = "./" + i.Dir
	}
	return "(cd " + text.ShellWord(i.Dir) + " && " + i.Command + ")"
}

// Installs returns the installs of the [Apps] in the checkout at top. Go and Cargo fetch when they build, so they need none.
func Installs(top string) (installs []Install) {
	apps, _ := Apps(top)
	for _, app := range apps {
		dir := filepath.Join(top, app.Dir)
		if app.Dir == "." || app.Has(Node) {
			if manager, command := nodeInstall(dir, app.Dir == "."); command != "" {
				installs = append(installs, Install{app.Dir, command, manager})
			}
		}
		if command := pythonInstall(dir); app.Has(Python) && command != "" {
			installs = append(installs, Install{Dir: app.Dir, Command: command})
		}
		for _, other := range [][2]string{{"Gemfile.lock", "bundle install"}, {"composer.lock", "composer install"}, {"mix.lock", "mix deps.get"}} {
			if files.Reachable(dir, other[0]) {
				installs = append(installs, Install{Dir: app.Dir, Command: other[1]})
			}
		}
	}
	return installs
}

// nodeInstall returns the command that installs the JavaScript packages of dir, or "". A subfolder with no lockfile is
// seldom an app, so only the top folder is installed without one.
func nodeInstall(dir string, isTop bool) (manager PackageManager, command string) {
	root, _ := readManifest(dir, ".") // The install itself reports a broken package.json.
	manager, locked := packageManager(dir, root.PackageManager)
	switch {
	case !locked && (!isTop || root.Dependencies == nil && root.DevDependencies == nil):
		return manager, ""
	case !locked:
		return manager, unlockedInstall(dir, manager)
	case manager == NPM:
		return manager, "npm ci"
	case manager == Yarn && files.Reachable(dir, ".yarnrc.yml"):
		return manager, "yarn install --immutable"
	}
	return manager, string(manager) + " install --frozen-lockfile"
}

// unlockedInstall returns an install that writes no lockfile. A new lockfile would count as one of the session's
// changes.
func unlockedInstall(dir string, manager PackageManager) string {
	if manager == Yarn && files.Reachable(dir, ".yarnrc.yml") { // Newer versions of Yarn always write one.
		return ""
	}
	return string(manager) + " install " + map[PackageManager]string{NPM: "--no-package-lock", PNPM: "--no-lockfile", Yarn: "--no-lockfile", Bun: "--no-save"}[manager]
}

func pythonInstall(dir string) string {
	for _, tool := range [][2]string{
		{"uv.lock", "uv sync --frozen"}, {"poetry.lock", "poetry install"}, {"pdm.lock", "pdm sync"}, {"Pipfile.lock", "pipenv sync --dev"},
	} {
		if files.Reachable(dir, tool[0]) {
			return tool[1]
		}
	}
	// A requirements.txt often serves only the docs or a script, so it is installed only for a web app.
	requirements, err := ReadLooseText(dir, "requirements.txt")
	if err == nil && (files.Reachable(dir, "manage.py") || regexp.MustCompile(`(?im)^(django|fastapi|flask)\b`).MatchString(requirements)) {
		return "python3 -m venv .venv && echo '*' >.venv/.gitignore && .venv/bin/pip install -r requirements.txt"
	}
	return ""
}

// JoinInstalls returns the installs as one shell command.
func JoinInstalls(installs []Install) string {
	var commands []string
	for _, install := range installs {
		commands = append(commands, install.String())
	}
	return strings.Join(commands, " && ")
}
