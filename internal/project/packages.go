package project

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"go.yaml.in/yaml/v3"
)

const (
	manifestFile      = "package.json"
	pnpmWorkspaceFile = "pnpm-workspace.yaml"
)

// A Package is one package.json.
type Package struct {
	// Name is its "name", which may be empty.
	Name string
	// Dir is relative to the session's directory, which is ".".
	Dir     string
	Scripts map[string]string
}

// Packages are a directory's package.json and those of its workspaces.
type Packages struct {
	Manager PackageManager
	// All has the root package first, if there is one, then the workspaces by directory.
	All []Package
	// Mistakes has a [*Mistake] for each broken file, and the other files are still read.
	Mistakes []error
	// Dirs are the directories, relative to the session's, in which a change can alter this answer.
	Dirs []string
}

type manifest struct {
	Name           string         `json:"name"`
	PackageManager string         `json:"packageManager"`
	Scripts        map[string]any `json:"scripts"`
	// For these two fields, only their presence matters.
	Dependencies    json.RawMessage `json:"dependencies"`
	DevDependencies json.RawMessage `json:"devDependencies"`
	// Workspaces is a list of globs, or an object that has one as "packages".
	Workspaces any `json:"workspaces"`
}

// ReadPackages reads the JavaScript packages of dir.
func ReadPackages(dir string) Packages {
	packages := Packages{Dirs: []string{"."}}
	root := packages.add(dir, ".")
	for _, member := range packages.expand(dir, packages.readWorkspace(dir, root)) {
		packages.add(dir, member)
		packages.Dirs = append(packages.Dirs, member)
	}
	slices.Sort(packages.Dirs)
	packages.Dirs = slices.Compact(packages.Dirs)
	return packages
}

// readWorkspace sets the package manager of dir, and returns the globs of its workspace's members.
func (p *Packages) readWorkspace(dir string, root manifest) []string {
	p.Manager, _ = packageManager(dir, root.PackageManager)
	if p.Manager != PNPM {
		return root.workspaceGlobs()
	}
	globs, err := pnpmGlobs(dir)
	p.addMistake(err)
	return globs
}

// excludes reports whether one of the globs that start with ! matches a folder.
func excludes(globs []string, member string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return strings.HasPrefix(glob, "!") && doublestar.MatchUnvalidated(path.Clean(glob[1:]), member)
	})
}

// isMember reports whether a workspace's globs include a folder. Unlike [Packages.expand], it does not look at the
// disk.
func isMember(globs []string, member string) bool {
	return !excludes(globs, member) && slices.ContainsFunc(globs, func(glob string) bool {
		glob = path.Clean(glob)
		matches, _ := doublestar.Match(glob, member) // A glob that is not valid matches nothing.
		return matches && glob[0] != '!'
	})
}

func (p *Packages) addMistake(err error) {
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		p.Mistakes = append(p.Mistakes, err)
	}
}

func (p *Packages) add(dir, member string) manifest {
	m, err := readManifest(dir, member)
	p.addMistake(err)
	if err == nil {
		p.All = append(p.All, Package{Name: m.Name, Dir: member, Scripts: m.scripts()})
	}
	return m
}

func (m manifest) scripts() map[string]string {
	scripts := map[string]string{}
	for name, value := range m.Scripts {
		// Like npm, this skips values that are not strings. "//" is the customary key of a comment.
		if command, ok := value.(string); ok && UsableName(name) && !strings.HasPrefix(name, "//") {
			scripts[name] = command
		}
	}
	return scripts
}

// expand returns the directories that the globs match, except those that a glob starting with ! excludes.
func (p *Packages) expand(dir string, globs []string) []string {
	var members []string
	tree := sourceTree{os.DirFS(dir), &p.Dirs}
	for _, glob := range globs {
		glob = path.Clean(glob)
		if glob[0] == '!' || !fs.ValidPath(glob) {
			continue
		}
		matches, err := doublestar.Glob(tree, glob, doublestar.WithNoFollow())
		if err != nil {
			p.addMistake(&Mistake{File: manifestFile, Message: fmt.Sprintf("the workspace %q is not a valid glob", glob)})
		}
		members = append(members, matches...)
	}
	slices.Sort(members)
	return slices.DeleteFunc(slices.Compact(members), func(member string) bool {
		info, err := fs.Stat(tree, member)
		return member == "." || err != nil || !info.IsDir() || excludes(globs, member)
	})
}

// A sourceTree hides installed packages and hidden folders from a glob, and records the folders that the glob lists.
type sourceTree struct {
	fs.FS
	listed *[]string
}

func (t sourceTree) Stat(name string) (fs.FileInfo, error) { return fs.Stat(t.FS, name) }

func (t sourceTree) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(t.FS, name)
	if err == nil {
		*t.listed = append(*t.listed, name)
	}
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return e.Type().IsRegular() || e.Name() == "node_modules" || e.Name()[0] == '.'
	}), err
}

func readManifest(dir, member string) (manifest, error) {
	name := path.Join(member, manifestFile)
	source, err := ReadText(dir, name)
	if err != nil {
		return manifest{}, err
	}
	var m manifest
	err = json.Unmarshal([]byte(source), &m)
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok {
		return manifest{}, &Mistake{name, lineAt(source, max(int(bad.Offset)-1, 0)), "not valid JSON: " + bad.Error()}
	}
	if bad, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return manifest{}, &Mistake{name, lineAt(source, int(bad.Offset)), strings.TrimSpace(bad.Field + " cannot be a JSON " + bad.Value)}
	}
	return m, err
}

func (m manifest) workspaceGlobs() (globs []string) {
	value := m.Workspaces
	if object, ok := value.(map[string]any); ok {
		value = object["packages"]
	}
	list, _ := value.([]any)
	for _, item := range list {
		if glob, ok := item.(string); ok {
			globs = append(globs, glob)
		}
	}
	return globs
}

func pnpmGlobs(dir string) ([]string, error) {
	source, err := ReadText(dir, pnpmWorkspaceFile)
	if err != nil {
		return nil, err
	}
	var workspace struct{ Packages []string }
	if err := yaml.Unmarshal([]byte(source), &workspace); err != nil {
		return nil, &Mistake{File: pnpmWorkspaceFile, Message: strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " ")}
	}
	return workspace.Packages, nil
}
