package project

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// A Stack is a language together with its packaging.
type Stack string

// The stacks.
const (
	Node   Stack = "node"
	Python Stack = "python"
	Ruby   Stack = "ruby"
	PHP    Stack = "php"
	Elixir Stack = "elixir"
	Go     Stack = "go"
	Rust   Stack = "rust"
)

// An App is a folder that is installed, built and run by itself.
type App struct {
	// Dir is relative to the checkout, which is ".".
	Dir string
	// Stacks has each stack for which the folder has a manifest or a lockfile, unless a workspace above the folder
	// includes it.
	Stacks []Stack
}

// Has reports whether the stack is one of the app's.
func (a App) Has(stack Stack) bool { return slices.Contains(a.Stacks, stack) }

// maxAppDepth is how many folders deep an app is looked for, as in services/billing/api.
const maxAppDepth = 3

// Apps returns the checkout at top itself, and then its subfolders that have a manifest or a lockfile of their own. A
// folder comes before its subfolders. Apps leaves out members of a workspace, examples, fixtures, vendored code and
// other repositories. It also returns the folders that it listed, in which a change can alter the answer.
func Apps(top string) (apps []App, listed []string) {
	var visit func(dir string, depth int, above workspaces)
	visit = func(dir string, depth int, above workspaces) {
		entries, _ := os.ReadDir(filepath.Join(top, dir)) // A folder that cannot be read holds no app.
		has := func(names ...string) bool {
			return slices.ContainsFunc(names, func(name string) bool {
				_, found := slices.BinarySearchFunc(entries, name, func(e os.DirEntry, name string) int { return strings.Compare(e.Name(), name) })
				return found
			})
		}
		if depth > 0 && has(".git", "pyvenv.cfg", "CACHEDIR.TAG") {
			return
		}
		listed = append(listed, dir)
		app := App{Dir: dir, Stacks: above.ownStacks(dir, has)}
		if depth == 0 || app.Stacks != nil {
			apps = append(apps, app)
		}
		above = above.with(top, app)
		for _, entry := range entries {
			// Mix fetches its packages into deps.
			fetched := entry.Name() == "deps" && app.Has(Elixir)
			if depth < maxAppDepth && entry.IsDir() && mayHoldApps(entry.Name()) && !fetched {
				visit(path.Join(dir, entry.Name()), depth+1, above)
			}
		}
	}
	visit(".", 0, workspaces{})
	return apps, listed
}

// workspaces describes the workspaces that the apps above a folder declare.
type workspaces struct {
	npm            []npmWorkspace
	cargo, uv, mix bool
}

// An npmWorkspace is a workspace of JavaScript packages.
type npmWorkspace struct {
	// prefix is the workspace's folder followed by a slash, or "" for the top of the checkout.
	prefix string
	// globs match the folders of its members.
	globs []string
}

func (w workspaces) hasPackage(dir string) bool {
	return slices.ContainsFunc(w.npm, func(n npmWorkspace) bool { return isMember(n.globs, strings.TrimPrefix(dir, n.prefix)) })
}

// with returns w together with the workspaces that the app declares.
func (w workspaces) with(top string, app App) workspaces {
	dir := filepath.Join(top, app.Dir)
	mentions := func(file, words string) bool {
		source, _ := ReadLooseText(dir, file) // A file that cannot be read declares nothing.
		return strings.Contains(source, words)
	}
	if app.Has(Node) {
		root, _ := readManifest(dir, ".") // A broken one declares nothing.
		w.npm = append(slices.Clip(w.npm), npmWorkspace{strings.TrimPrefix(app.Dir+"/", "./"), new(Packages).readWorkspace(dir, root)})
	}
	w.cargo = w.cargo || app.Has(Rust) && mentions("Cargo.toml", "[workspace")
	w.uv = w.uv || app.Has(Python) && mentions("pyproject.toml", "[tool.uv.workspace")
	w.mix = w.mix || app.Has(Elixir) && mentions("mix.exs", "apps_path")
	return w
}

func (w workspaces) ownStacks(dir string, has func(names ...string) bool) (stacks []Stack) {
	add := func(stack Stack, own bool) {
		if own {
			stacks = append(stacks, stack)
		}
	}
	add(Node, has(manifestFile) && !w.hasPackage(dir))
	add(Python, has("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock") || !w.uv && has("pyproject.toml", "requirements.txt", "Pipfile", "manage.py"))
	add(Ruby, has("Gemfile", "Gemfile.lock"))
	add(PHP, has("composer.json", "composer.lock"))
	add(Elixir, has("mix.lock") || !w.mix && has("mix.exs"))
	add(Go, has("go.mod"))
	add(Rust, has("Cargo.lock") || !w.cargo && has("Cargo.toml"))
	return stacks
}

// mayHoldApps reports whether a folder of this name may hold code that the project itself runs.
func mayHoldApps(name string) bool {
	name = strings.ToLower(name)
	switch name {
	case "node_modules", "bower_components", "vendor", "vendored", "third_party", "third-party", "thirdparty", "external",
		"test", "tests", "spec", "testdata", "test-data", "demo", "demos", "playground", "playgrounds", "starters",
		"benchmarks", "fuzz", "dist", "build", "out", "target", "tmp", "coverage", "venv":
		return false
	}
	lastWord := strings.TrimSuffix(name[strings.LastIndexAny(name, "-_")+1:], "s")
	return !strings.ContainsAny(name[:1], "._{") && !slices.Contains([]string{"example", "sample", "fixture", "template"}, lastWord)
}
