// Package deps gives a new session its dependencies quickly. It clones the packages that the main checkout has installed,
// and has the package manager confirm them and add the rest.
package deps

import (
	"errors"
	"io/fs"
	"runtime"
	"slices"
	"strings"

	"thole/internal/files"
	"thole/internal/home"
	"thole/internal/project"
	"thole/internal/text"
)

// Verb is the argument that makes tholed run [Clone]. The clone runs in the setup's pane, so that it shows there, ends
// with the pane, and does not hold up `session new`.
const Verb = "clone-packages"

// Script returns the shell script that runs setup in the checkout `to`. If setup begins with installs, each of them
// first tries to clone the packages of the checkout `from`.
func Script(from, to, setup string) string {
	if setup == "" {
		return ""
	}
	tholed, _ := home.Beside("tholed") // If the program is not found, the clone fails and the install runs.
	installs := project.Installs(to)
	return withoutHardLinks(installs, setup) + withClones(tholed, from, to, setup, installs)
}

// withoutHardLinks returns the shell lines that keep pnpm and uv from making hard links to their stores. Through such a
// link, an edit in one session would reach the others. The lines set environment variables, so they also reach an
// install that the setup runs indirectly.
func withoutHardLinks(installs []project.Install, setup string) (lines string) {
	commands := project.JoinInstalls(installs) + " " + setup
	if strings.Contains(commands, "pnpm ") { // pnpm 11 reads only the second name.
		lines += "export npm_config_package_import_method=clone-or-copy pnpm_config_package_import_method=clone-or-copy\n"
	}
	if strings.Contains(commands, "uv ") && runtime.GOOS != "darwin" { // On a Mac, uv and Bun clone.
		lines += "export UV_LINK_MODE=copy\n"
	}
	return lines
}

// withClones returns setup with a clone before each of the installs that it begins with.
func withClones(tholed, from, to, setup string, installs []project.Install) string {
	isDefault := setup == project.JoinInstalls(installs)
	withClone := func(install project.Install) string {
		if install.Manager == project.Bun && runtime.GOOS != "darwin" {
			install.Command += " --backend=copyfile" // Its default is hard links.
		}
		confirm := confirmCommand(install)
		if isDefault && install.Command == "npm ci" {
			// npm ci fails if the lockfile is older than package.json, which is common, and npm install then works. The
			// dry run tells that failure from a failed install script, which is not worth running twice.
			install.Command = "{ npm ci || { ! npm ci --dry-run --ignore-scripts >/dev/null 2>&1 && " + confirm + "; }; }"
		}
		if confirm != "" && from != to && files.Exists(from, install.Dir, modules) {
			var clone []string
			for _, word := range []string{tholed, Verb, string(install.Manager), from, to, install.Dir} {
				clone = append(clone, text.ShellWord(word))
			}
			install.Command = "{ " + strings.Join(clone, " ") + " && " + confirm + " || " + install.Command + "; }"
		}
		return install.String()
	}
	if isDefault {
		// Poetry and others would install this checkout into the Python environment that the caller has activated.
		script := "unset VIRTUAL_ENV CDPATH; code=0\n"
		for _, install := range installs {
			script += withClone(install) + " || code=$?\n" // One app's failure does not keep the others from being installed.
		}
		return script + "exit $code"
	}
	script := ""
	for {
		i := slices.IndexFunc(installs, func(install project.Install) bool {
			rest, ok := strings.CutPrefix(setup, install.String())
			return ok && (rest == "" || rest[0] == '\n' || strings.HasPrefix(rest, " && "))
		})
		if i < 0 {
			return script + setup
		}
		rest := setup[len(installs[i].String()):]
		setup = strings.TrimLeft(rest, " &\n")
		script += withClone(installs[i]) + rest[:len(rest)-len(setup)]
	}
}

// confirmCommand returns the command that completes a clone, or "" if this install's packages are never cloned. Bun, uv
// and newer versions of Yarn have quick stores of their own, and a Python environment works only where it was made.
func confirmCommand(install project.Install) string {
	switch install.Command {
	case "npm ci": // It would begin by deleting node_modules.
		return "npm install --no-save --package-lock --prefer-offline --no-audit --no-fund"
	case "pnpm install --frozen-lockfile":
		return install.Command + " --config.confirmModulesPurge=false"
	case "yarn install --frozen-lockfile":
		return install.Command + " --prefer-offline"
	}
	return ""
}

// CopyPatterns returns the patterns of the ignored files that a new checkout gets. They come from the config and from
// the .worktreeinclude in the checkout `from`. If the config's list is empty, nothing is copied.
func CopyPatterns(from, to string, config project.Worktree) ([]string, error) {
	if len(config.Copy) == 0 {
		return nil, nil
	}
	include, err := project.ReadLooseText(from, ".worktreeinclude")
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	patterns := slices.Clone(config.Copy)
	for line := range strings.Lines(include) {
		pattern := strings.TrimRight(line, " \t\n")
		if strings.Trim(pattern, "!/") != "" && pattern[0] != '#' {
			patterns = append(patterns, pattern)
		}
	}
	if include != "" {
		// What the config excludes stays excluded.
		first := slices.IndexFunc(config.Copy, func(pattern string) bool { return strings.HasPrefix(pattern, "!") })
		if first >= 0 {
			patterns = append(patterns, config.Copy[first:]...)
		}
	}
	// If the setup installs packages, it clones them with more checks than a copy makes, so they are not copied.
	if config.Setup != "" && slices.ContainsFunc(project.Installs(to), func(install project.Install) bool {
		return install.Manager != "" && strings.Contains(config.Setup, install.Command)
	}) {
		patterns = append(patterns, "!"+modules)
	}
	return patterns, nil
}
