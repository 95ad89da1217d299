package catalog

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"thole/internal/paths"
	"thole/internal/project"
)

// maxRead bounds the bytes read for one catalog, since includes can multiply.
const maxRead = 64 << 20

// A disk reads the project's files, and notes the directories that it looked in.
type disk struct {
	root string
	dirs map[string]bool
	read int
	// If secret reports true for a file, Read returns no text and sets withheld.
	secret   func(paths ...string) bool
	withheld bool
	// pyprojects has what each folder's pyproject.toml says, once it has been read.
	pyprojects map[string]*pyproject
	// packages reads the root's npm packages, once. It is the only field that is safe for concurrent use.
	packages func() project.Packages
}

func newDisk(root string, secret func(...string) bool) *disk {
	packages := sync.OnceValue(func() project.Packages { return project.ReadPackages(root) })
	return &disk{root: root, dirs: map[string]bool{root: true}, secret: secret, packages: packages, pyprojects: map[string]*pyproject{}}
}

// Read returns a file's text. The error is [fs.ErrNotExist] or a [*project.Mistake].
func (d *disk) Read(path string) (string, error) {
	d.dirs[filepath.Dir(path)] = true
	if d.read > maxRead {
		return "", &project.Mistake{File: d.rel(path), Message: "the project's task files include too much to be read"}
	}
	if d.secret != nil {
		if target, err := filepath.EvalSymlinks(path); err == nil && d.secret(path, target) {
			d.withheld = true
			return "", nil
		}
	}
	text, err := project.ReadLooseText(d.root, d.rel(path))
	d.read += len(text) + 4096
	return text, err
}

// Glob returns the paths that match. A malformed pattern matches none, as in make.
func (d *disk) Glob(pattern string) []string {
	matches, _ := filepath.Glob(pattern)
	if dir := filepath.Dir(pattern); !strings.ContainsAny(dir, "*?[") {
		d.dirs[dir] = true
	}
	return matches
}

// load reads a task file. It adds any problem with the file to the set, except that the file is missing.
func (d *disk) load(set *taskSet, path string) (text string, exists bool) {
	text, err := d.Read(path)
	set.addMistake(err)
	return text, !errors.Is(err, fs.ErrNotExist)
}

// loadTOML is like load, and decodes the file into v. It reports whether the file exists and was decoded.
func (d *disk) loadTOML(set *taskSet, path string, v any) bool {
	text, exists := d.load(set, path)
	err := project.DecodeTOML(d.rel(path), text, v, nil)
	set.addMistake(err)
	return exists && err == nil
}

// firstFile returns the first of the names that is a file in dir, or "".
func (d *disk) firstFile(dir string, names ...string) string {
	d.dirs[dir] = true
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && !info.IsDir() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

func (d *disk) rel(path string) string {
	rel, _ := filepath.Rel(d.root, path) // Both are absolute.
	return rel
}

// resolve returns the clean, absolute form of a path that may be relative to dir.
func resolve(dir, path string) string { return filepath.Clean(paths.Abs(dir, path)) }
