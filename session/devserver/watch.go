package devserver

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"thole/internal/api"
	"thole/internal/paths"
	"thole/internal/project"
	"thole/internal/wake"
)

const (
	// quietTime is how long changes are gathered, so that saving or checking out many files restarts once.
	quietTime = 150 * time.Millisecond
	// maxWatched limits how many folders are watched for one server, because the system limits the number of watches.
	maxWatched = 4000
)

// A fileWatch watches the files that declare a session's servers, and the files whose changes restart a server. Only
// one goroutine uses declared and watched.
type fileWatch struct {
	*group
	declared project.Servers
	// watched maps each watched folder, relative to the session's directory, to the function that stops the watch.
	watched map[string]func()

	changes wake.Debouncer
	mu      sync.Mutex
	// touched has the paths that have changed and not been looked at.
	touched map[string]bool
}

// syncWatches asks watchFiles to update the set of watched folders, and waits until it has done so.
func (g *group) syncWatches() {
	done := make(chan struct{})
	select {
	case g.rewatch <- done:
		<-done
	case <-g.ctx.Done():
	}
}

func (g *group) watchFiles() {
	w := &fileWatch{group: g, watched: map[string]func(){}, touched: map[string]bool{}}
	w.changes.Quiet, w.changes.Limit = quietTime, 10*quietTime // A file that is written all the time must not put off a restart.
	defer w.watchOnly(nil)
	for {
		select {
		case <-g.ctx.Done():
			return
		case done := <-g.rewatch:
			w.refresh()
			close(done)
		case <-w.changes.Settled():
			w.react()
		}
	}
}

func (w *fileWatch) touch(file string) {
	relative, _ := filepath.Rel(w.session.Dir, file) // Both are absolute.
	if !filepath.IsLocal(relative) && filepath.Base(file) != project.ConfigFile {
		return // The file is in the main checkout, where only thole.toml matters.
	}
	w.mu.Lock()
	w.touched[relative] = true
	w.mu.Unlock()
	w.changes.Notify()
}

// react handles a burst of changes. It updates the watched folders, and restarts the servers whose files have changed.
func (w *fileWatch) react() {
	w.mu.Lock()
	touched := slices.Sorted(maps.Keys(w.touched))
	clear(w.touched)
	w.mu.Unlock()
	needsRefresh := false
	for _, file := range touched {
		if stop := w.watched[file]; stop != nil { // The folder may have been replaced by another of that name.
			stop()
			delete(w.watched, file)
			needsRefresh = true
		}
		info, err := os.Stat(filepath.Join(w.session.Dir, file))
		needsRefresh = needsRefresh || err == nil && info.IsDir() || project.Declares(path.Base(file))
	}
	if needsRefresh {
		// The files in a new folder were written before it was watched, so they count as changed.
		for _, dir := range w.refresh() {
			entries, _ := os.ReadDir(filepath.Join(w.session.Dir, dir))
			for _, entry := range entries {
				if slices.ContainsFunc(touched, func(file string) bool { return paths.Within(file, dir) }) {
					touched = append(touched, path.Join(dir, entry.Name()))
				}
			}
		}
	}
	touched = slices.DeleteFunc(touched, func(file string) bool { return !filepath.IsLocal(file) }) // These are the main checkout's.
	for srv, globs := range w.globs() {
		if i := slices.IndexFunc(touched, globs.match); i >= 0 {
			w.workers.Go(func() { w.restartForChange(srv, touched[i]) })
		}
	}
}

// refresh reads the declarations again and watches the folders that they need. It returns the folders that it added.
func (w *fileWatch) refresh() (added []string) {
	before := w.declared
	w.declared = w.Reader.Servers(w.session.Dir)
	dirs := slices.Clone(w.declared.Dirs)
	if main := project.FallbackConfigDir(w.session.Dir); main != "" {
		relative, _ := filepath.Rel(w.session.Dir, main) // Both are absolute.
		dirs = append(dirs, relative)
	}
	for srv, globs := range w.globs() {
		folders, err := globs.folders(os.DirFS(w.session.Dir))
		dirs = append(dirs, folders...)
		if err != nil {
			srv.log.Note("some of the files in watch are not watched: %v", err)
		}
	}
	added = w.watchOnly(dirs)
	same := reflect.DeepEqual(before.ByName, w.declared.ByName) && reflect.DeepEqual(before.Mistakes, w.declared.Mistakes)
	if before.Dirs != nil && !same {
		w.Bus.Publish(api.Event{Type: api.EventServersDeclared, Session: w.session.ID, Data: w.list()})
	}
	return added
}

// globs returns the watch globs of the servers that are not stopped. That includes a server that
// has crashed, since the next save may fix it.
func (w *fileWatch) globs() map[*server]globs {
	all := map[*server]globs{}
	for _, srv := range w.all() {
		if now := w.snapshot(srv); now.run != nil || now.restarting {
			all[srv] = w.declared.ByName[srv.name].Watch
		}
	}
	return all
}

// watchOnly watches dirs and stops all other watches. It returns the folders that were not watched before.
func (w *fileWatch) watchOnly(dirs []string) (added []string) {
	slices.Sort(dirs)
	for dir, stop := range w.watched {
		if _, wanted := slices.BinarySearch(dirs, dir); !wanted {
			stop()
			delete(w.watched, dir)
		}
	}
	for _, dir := range dirs {
		if w.watched[dir] != nil {
			continue
		}
		if stop, err := w.Watcher.Dir(filepath.Join(w.session.Dir, dir), w.touch); err == nil {
			w.watched[dir] = stop
			added = append(added, dir)
		} else if !errors.Is(err, fs.ErrNotExist) {
			w.Log.Warn("watching a folder", "session", w.session.Dir, "folder", dir, "error", err)
		}
	}
	return added
}

// globs are relative to a session's directory. A glob that matches a folder covers everything below it.
type globs []string

func (gs globs) match(file string) bool {
	return slices.ContainsFunc(gs, func(glob string) bool {
		return doublestar.MatchUnvalidated(path.Clean(glob), file) || doublestar.MatchUnvalidated(path.Join(glob, "**"), file)
	})
}

// folders returns the folders in which a file that matches can appear.
func (gs globs) folders(tree fs.FS) (dirs []string, err error) {
	err = fs.WalkDir(tree, ".", func(dir string, entry fs.DirEntry, _ error) error {
		switch {
		case entry == nil || !entry.IsDir():
			return nil
		case !slices.ContainsFunc(gs, func(glob string) bool { return leadsTo(dir, glob) }):
			return fs.SkipDir
		case len(dirs) == maxWatched:
			return fmt.Errorf("it covers more than %d folders; make its globs narrower", maxWatched)
		}
		dirs = append(dirs, dir)
		return nil
	})
	return dirs, err
}

// leadsTo reports whether a match of glob can lie below dir.
// Installed packages and hidden folders count only where the glob names them.
func leadsTo(dir, glob string) bool {
	if dir == "." {
		return true
	}
	parts := strings.Split(path.Clean(glob), "/")
	if name := path.Base(dir); (name == "node_modules" || name[0] == '.') && !slices.Contains(parts, name) {
		return false
	}
	for i, name := range strings.Split(dir, "/") {
		// Splitting a glob such as {a/b,c} at its slashes gives invalid parts. Assume that those match.
		if i == len(parts) || parts[i] == "**" || !doublestar.ValidatePattern(parts[i]) {
			return true
		}
		if !doublestar.MatchUnvalidated(parts[i], name) {
			return false
		}
	}
	return true
}
