// Package watch owns the daemon's one file watcher, which every feature shares because the system
// allows each user only a few watchers.
package watch

import (
	"path/filepath"
	"slices"
	"sync"

	"github.com/fsnotify/fsnotify"
)

// A Watcher reports changes in folders.
type Watcher struct {
	files *fsnotify.Watcher
	done  chan struct{}

	mu   sync.Mutex
	dirs map[string][]*func(string)
}

// New starts a watcher.
func New() (*Watcher, error) {
	files, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	w := &Watcher{files: files, done: make(chan struct{}), dirs: map[string][]*func(string){}}
	go w.deliver()
	return w, nil
}

// Dir calls changed with the path of each entry of dir that is made, written, renamed or removed. dir
// must be a real path. changed gets dir itself when dir is removed, or when changes may have been missed.
// All callbacks share one goroutine and must be quick.
func (w *Watcher) Dir(dir string, changed func(path string)) (stop func(), err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if err := w.files.Add(dir); err != nil {
		return nil, err
	}
	w.dirs[dir] = append(w.dirs[dir], &changed)
	return func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.dirs[dir] = slices.DeleteFunc(w.dirs[dir], func(f *func(string)) bool { return f == &changed })
		if len(w.dirs[dir]) == 0 {
			delete(w.dirs, dir)
			_ = w.files.Remove(dir) // The watch is gone already if the folder is.
		}
	}, nil
}

// Close ends all watches.
func (w *Watcher) Close() error {
	err := w.files.Close()
	<-w.done
	return err
}

func (w *Watcher) deliver() {
	defer close(w.done)
	for {
		select {
		case e, ok := <-w.files.Events:
			if !ok {
				return
			}
			if e.Op != fsnotify.Chmod {
				w.notify(filepath.Dir(e.Name), e.Name)
				w.notify(e.Name, e.Name)
			}
		case <-w.files.Errors:
			for _, dir := range w.files.WatchList() {
				w.notify(dir, dir)
			}
		}
	}
}

func (w *Watcher) notify(dir, path string) {
	w.mu.Lock()
	callbacks := slices.Clone(w.dirs[dir])
	w.mu.Unlock()
	for _, changed := range callbacks {
		(*changed)(path)
	}
}
