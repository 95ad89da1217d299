package language

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"go.lsp.dev/protocol"

	"thole/internal/config"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/paths"
	"thole/internal/watch"
)

const (
	// maxFolders is how many folders are followed. A folder that a question names is followed in any case.
	maxFolders = 20_000
	// maxSampled is how many folders are read to learn a session's languages.
	maxSampled = 200
)

// A tree knows which of a language's files have changed on disk. The feed in session/change would not do: it names no
// files, leaves out generated code that git ignores, and reports only after a pause.
type tree struct {
	watcher  *watch.Watcher
	top      string
	language language
	folders  map[string]*folder
	// secrets has the strings of each secret file.
	secrets map[string]literals

	mu    sync.Mutex
	dirty map[string]bool
}

type folder struct {
	unwatch func()
	watched bool
	files   map[string]*source
}

// A source is one version of a file.
type source struct {
	stamp config.Stamp
	// imports is filled in when it is first needed.
	imports *imports
}

func newTree(watcher *watch.Watcher, top string, l language) *tree {
	return &tree{watcher: watcher, top: top, language: l, folders: map[string]*folder{}, secrets: map[string]literals{}, dirty: map[string]bool{top: true}}
}

func (t *tree) close() {
	for _, f := range t.folders {
		f.unwatch()
	}
}

// matters reports whether a file is a source, or may be a project's configuration.
func (t *tree) matters(path string) bool {
	return t.language.covers(path) || slices.Contains(t.language.roots, filepath.Base(path)) ||
		slices.Contains([]string{".json", ".toml", ".mod", ".sum", ".work", ".lock"}, filepath.Ext(path))
}

// refresh returns the changes since the last call. It looks at named files even if the watcher has not reported them yet.
func (t *tree) refresh(ctx context.Context, named []string) map[string]protocol.FileChangeType {
	t.mu.Lock()
	dirty := t.dirty
	t.dirty = map[string]bool{}
	t.mu.Unlock()
	for _, path := range named {
		if known := t.source(path); paths.Below(t.top, path) && (known == nil || known.stamp != config.StampOf(path)) {
			dirty[filepath.Dir(path)] = true
		}
	}
	changes := map[string]protocol.FileChangeType{}
	for queue := slices.Collect(maps.Keys(dirty)); len(queue) > 0 && ctx.Err() == nil; queue = queue[1:] {
		queue = append(queue, t.read(queue[0], changes)...)
	}
	t.noteSecrets(changes)
	return changes
}

func (t *tree) source(path string) *source {
	if f := t.folders[filepath.Dir(path)]; f != nil {
		return f.files[path]
	}
	return nil
}

// read adds a folder's changes, and returns the subfolders that have come or gone.
func (t *tree) read(dir string, changes map[string]protocol.FileChangeType) (more []string) {
	f := t.folders[dir]
	if f == nil {
		f = &folder{unwatch: func() {}}
		t.folders[dir] = f
	}
	if !f.watched {
		if unwatch, err := t.watcher.Dir(dir, func(string) { t.touch(dir) }); err == nil {
			f.unwatch, f.watched = unwatch, true
		} else if files.IsDir(dir) {
			t.touch(dir) // Without a watch, it is read before every question.
		}
	}
	entries, err := os.ReadDir(dir)
	before := f.files
	f.files = map[string]*source{}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if entry.IsDir() {
			if t.folders[path] == nil && len(t.folders) < maxFolders && holdsSources(path) {
				more = append(more, path)
			}
			continue
		}
		if !t.matters(path) {
			continue
		}
		f.files[path] = &source{stamp: config.StampOf(path)}
		switch old := before[path]; {
		case old == nil:
			changes[path] = protocol.FileChangeTypeCreated
		case old.stamp != f.files[path].stamp:
			changes[path] = protocol.FileChangeTypeChanged
		default:
			f.files[path] = old
		}
		delete(before, path)
	}
	for path := range before {
		changes[path] = protocol.FileChangeTypeDeleted
	}
	if err != nil && dir != t.top {
		f.unwatch()
		delete(t.folders, dir)
	}
	for other := range t.folders {
		if (err != nil || before != nil) && other != dir && filepath.Dir(other) == dir && !files.IsDir(other) {
			more = append(more, other)
		}
	}
	return more
}

func (t *tree) touch(dir string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dirty[dir] = true
}

// sources returns the language's files below root.
func (t *tree) sources(root string) (all []string) {
	for dir, f := range t.folders {
		for path := range f.files {
			if t.language.covers(path) && paths.Within(root, dir) {
				all = append(all, path)
			}
		}
	}
	slices.Sort(all)
	return all
}

// holdsSources reports whether a folder may have the project's own code, unlike packages, caches and other worktrees.
func holdsSources(dir string) bool {
	name := filepath.Base(dir)
	if strings.HasPrefix(name, ".") || name == "node_modules" || name == "__pycache__" || files.Exists(dir, "CACHEDIR.TAG") || files.Exists(dir, "pyvenv.cfg") {
		return false
	}
	checkout, isCheckout := git.At(dir)
	return !isCheckout || !checkout.Linked()
}

// samples returns the topmost file of each of the languages.
func samples(top string, languages []language) (found []string) {
	queue := []string{top}
	for i := 0; i < min(len(queue), maxSampled) && len(languages) > 0; i++ {
		entries, _ := os.ReadDir(queue[i]) // A server could not read it either.
		for _, entry := range entries {
			path := filepath.Join(queue[i], entry.Name())
			at := slices.IndexFunc(languages, func(l language) bool { return l.covers(path) })
			if entry.IsDir() && len(queue) < maxSampled && holdsSources(path) {
				queue = append(queue, path)
			} else if !entry.IsDir() && at >= 0 {
				found, languages = append(found, path), slices.Delete(languages, at, at+1)
			}
		}
	}
	return found
}
