package project

import (
	"strings"

	"thole/internal/files"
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

// installCommand returns the shell command that installs what dir's lockfiles pin, and leaves them
// as they are. Go and Cargo fetch when they build, so they need no command.
func installCommand(dir string) string {
	var commands []string
	root, _ := readManifest(dir, ".") // The install itself reports a broken package.json.
	switch manager, locked := packageManager(dir, root.PackageManager); {
	case !locked:
	case manager == NPM:
		commands = append(commands, "npm ci")
	case manager == Yarn && files.Reachable(dir, ".yarnrc.yml"):
		commands = append(commands, "yarn install --immutable")
	default:
		commands = append(commands, string(manager)+" install --frozen-lockfile")
	}
	for _, other := range [][2]string{
		{"uv.lock", "uv sync --frozen"},
		{"poetry.lock", "poetry install"},
		{"Gemfile.lock", "bundle install"},
		{"composer.lock", "composer install"},
	} {
		if files.Reachable(dir, other[0]) {
			commands = append(commands, other[1])
		}
	}
	return strings.Join(commands, " && ")
}
