package language

import (
	"cmp"
	"context"
	_ "embed" // for the TypeScript adapter
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/config"
	"thole/internal/files"
	"thole/internal/health"
	"thole/internal/paths"
	"thole/internal/proc"
	"thole/internal/shellenv"
)

//go:embed typescript.cjs
var typescriptAdapter string

// noDownloads keeps rustup from fetching the toolchain that a project names.
const noDownloads = "RUSTUP_AUTO_INSTALL=0"

// A style says how to tell that a server has finished checking. LSP has no standard signal for that.
type style int

const (
	// perFile servers check the files that they are given. They answer a request for a file's diagnostics if they
	// offer that, and otherwise publish them after each change.
	perFile style = iota
	// reportsWork servers check the whole project, and report that work before they answer the next request.
	reportsWork
	// goesQuiet servers check the whole project after a save, and report that work a moment later.
	goesQuiet
)

// A language describes one kind of server.
type language struct {
	name       string
	command    []string
	extensions []string
	// The root is the outermost folder that has one of workspaces, or else the nearest that has one of roots.
	workspaces, roots []string
	// dependencies are patterns for the folders of installed packages. The server restarts when one changes.
	dependencies []string
	settings     map[string]any
	style        style
	// alwaysPulls says that the server answers requests for diagnostics before it has announced them.
	alwaysPulls bool
	install     string
	// secretFiles is a copy of the user's secret_files setting, so that the server restarts when that changes.
	secretFiles []string
}

func builtIn() []language {
	return []language{
		{name: "go", command: []string{"gopls"}, extensions: []string{".go"}, workspaces: []string{"go.work"}, roots: []string{"go.mod"},
			style: reportsWork, install: "go install golang.org/x/tools/gopls@latest",
			settings: map[string]any{"gopls": map[string]any{"diagnosticsDelay": "0s", "verboseWorkDoneProgress": true, "symbolScope": "workspace"}}},
		{name: "typescript", extensions: []string{".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"},
			workspaces: []string{"package.json", "tsconfig.json", "jsconfig.json"}, dependencies: []string{"node_modules"},
			alwaysPulls: true, install: "npm install --save-dev typescript"},
		{name: "python", command: []string{"pyright-langserver", "--stdio"}, extensions: []string{".py", ".pyi"},
			roots: []string{"pyrightconfig.json", "pyproject.toml", "setup.py", "setup.cfg"}, dependencies: []string{"*venv/lib/*/site-packages"},
			install: "npm install --global pyright"},
		{name: "rust", command: []string{"rust-analyzer"}, extensions: []string{".rs"}, workspaces: []string{"Cargo.lock"}, roots: []string{"Cargo.toml"},
			style: goesQuiet, install: "rustup component add rust-analyzer"},
		{name: "c", command: []string{"clangd"}, extensions: []string{".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".hxx"},
			roots: []string{"compile_commands.json", "compile_flags.txt", ".clangd"}, install: "apt install clangd, or brew install llvm"},
	}
}

// catalog returns the languages in force. Those that the user has added come first, so they can take over an extension.
func catalog(settings config.Settings) []language {
	all := builtIn()
	for _, name := range slices.Sorted(maps.Keys(settings.Languages)) {
		set := settings.Languages[name]
		i := slices.IndexFunc(all, func(l language) bool { return l.name == name })
		if i < 0 {
			all, i = slices.Insert(all, 0, language{name: name}), 0
		}
		l := &all[i]
		if len(set.Command) > 0 {
			if len(l.command) == 0 || filepath.Base(set.Command[0]) != l.command[0] {
				l.style, l.alwaysPulls = perFile, false
			}
			l.command, l.install = set.Command, "correct languages."+name+".command in config.toml"
		}
		if set.Extensions != nil {
			l.extensions = set.Extensions
		}
		if set.Roots != nil {
			l.workspaces, l.roots = nil, set.Roots
		}
		l.settings = merged(set.Settings, l.settings)
		if set.Disabled {
			all = slices.Delete(all, i, i+1)
		}
	}
	for i := range all {
		all[i].secretFiles = settings.SecretFiles
	}
	return all
}

// merged returns a copy of the nested settings in base, overridden by those in over.
func merged(base, over map[string]any) map[string]any {
	all := map[string]any{}
	maps.Copy(all, base)
	for key, value := range over {
		if table, ok := value.(map[string]any); ok {
			below, _ := all[key].(map[string]any)
			value = merged(below, table)
		}
		all[key] = value
	}
	return all
}

func (l language) covers(path string) bool { return slices.Contains(l.extensions, filepath.Ext(path)) }

// id returns LSP's name for a file's language.
func (l language) id(path string) string {
	switch extension := filepath.Ext(path); {
	case l.name == "typescript":
		return cmp.Or(map[string]string{".tsx": "typescriptreact", ".jsx": "javascriptreact", ".js": "javascript", ".mjs": "javascript", ".cjs": "javascript"}[extension], l.name)
	case l.name == "c" && extension != ".c":
		return "cpp"
	}
	return l.name
}

// upward returns dir and the folders above it, as far as top.
func upward(top, dir string) (dirs []string) {
	for ; paths.Below(top, dir); dir = filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return append(dirs, top)
}

// root returns the folder in which the server for a file runs. top is the session's folder.
func (l language) root(top, path string) string {
	var nearest, outermost string
	for _, dir := range upward(top, filepath.Dir(path)) {
		has := func(name string) bool { return files.Exists(dir, name) }
		if slices.ContainsFunc(l.workspaces, has) {
			outermost = dir
		}
		if nearest == "" && slices.ContainsFunc(l.roots, has) {
			nearest = dir
		}
	}
	return cmp.Or(outermost, nearest, top)
}

// find returns the server's command line. It looks among the packages of each of dirs, and then on the PATH of env.
func (l language) find(env, dirs []string) ([]string, error) {
	if len(l.command) == 0 {
		return l.findTypeScript(env, dirs)
	}
	var candidates []string
	for _, dir := range dirs {
		for _, bin := range []string{"node_modules/.bin", ".venv/bin", "venv/bin"} {
			candidates = append(candidates, filepath.Join(dir, bin, l.command[0]))
		}
	}
	for _, candidate := range append(candidates, l.command[0]) {
		if program, err := shellenv.LookPath(env, candidate); err == nil {
			return append([]string{program}, l.command[1:]...), nil
		}
	}
	return nil, l.missing(l.command[0])
}

// findTypeScript finds the typescript package. Version 7 has a language server. Versions 5 and 6 have only a library,
// which the adapter serves.
func (l language) findTypeScript(env, dirs []string) ([]string, error) {
	var packages []string
	for _, dir := range dirs {
		packages = append(packages, filepath.Join(dir, "node_modules", "typescript"))
	}
	if tsc, err := shellenv.LookPath(env, "tsc"); err == nil {
		resolved, _ := files.RealPath(tsc) // It has just been found.
		packages = append(packages, filepath.Dir(filepath.Dir(resolved)))
	}
	i := slices.IndexFunc(packages, func(dir string) bool { return files.Exists(dir, "lib", "tsc.js") })
	if i < 0 {
		return nil, l.missing("the typescript package")
	}
	node, err := shellenv.LookPath(env, "node")
	if err != nil {
		return nil, errors.New("the server for TypeScript needs node, which is not on the login shell's PATH; install Node.js")
	}
	if library := filepath.Join(packages[i], "lib", "tsserverlibrary.js"); files.Exists(library) {
		return []string{node, "-e", typescriptAdapter, library}, nil
	}
	return []string{node, filepath.Join(packages[i], "bin", "tsc"), "--lsp", "--stdio"}, nil
}

// checkRustupProxy returns an error if program is only rustup's proxy, and the toolchain for dir lacks the real
// program.
func (l language) checkRustupProxy(ctx context.Context, env []string, dir, program string) error {
	self, _ := os.Stat(program)
	rustup, _ := os.Stat(filepath.Join(filepath.Dir(program), "rustup"))
	if os.SameFile(self, rustup) && proc.Helper(ctx, dir, append(env, noDownloads), program, "--version").Run() != nil {
		return l.missing(filepath.Base(program))
	}
	return nil
}

func (l language) missing(what string) error {
	return fmt.Errorf("%s is neither in the project nor on the login shell's PATH (to get it: %s)", what, l.install)
}

// Diagnose is the doctor's finding about the servers that a project in dir would get.
func Diagnose(ctx context.Context, settings config.Settings, env []string, dir string) health.Finding {
	var found, missing []string
	for _, l := range catalog(settings) {
		argv, err := l.find(env, upward("/", dir))
		if err == nil {
			// The project may not be trusted, so its own programs are not run.
			if onPath, _ := shellenv.LookPath(env, filepath.Base(argv[0])); onPath == argv[0] {
				err = l.checkRustupProxy(ctx, env, "/", onPath)
			}
		}
		if err != nil {
			missing = append(missing, fmt.Sprintf("for %s, %v", l.name, err))
		} else {
			found = append(found, l.name)
		}
	}
	have := "servers for " + cmp.Or(strings.Join(found, ", "), "no language")
	if len(missing) > 0 {
		return health.Note.Because("%s; %s", have, strings.Join(missing, "; "))
	}
	return health.OK.Because("%s", have)
}
