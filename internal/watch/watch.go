// Package watch owns the daemon's one file watcher, which every feature shares because the system
// allows each user only a few watchers. A folder that the system has no room to watch is polled instead.
package watch

import (
	"path/filepath"
	"slices"
	"sync"

	"github.com/fsnotify/fsnotify"

	"thole/internal/paths"
	"thole/internal/wake"
)

// A Watcher reports changes in folders.
type Watcher struct {
	system  system
	closing chan struct{}
	done    chan struct{}
	// needsPoll tells the watcher's goroutine that a folder was added to polled.
	needsPoll wake.Signal

	mu      sync.Mutex
	folders map[string]*folder
	// polled has the folders that the next poll must list.
	polled map[string]*folder
	// kernel is nil until the system grants a watcher.
	kernel *kernel
	// spent is how much of the system's budget the folders use.
	spent int
	// shortage is the reason for which a folder was last denied a watch.
	shortage error
}

// A folder is a path that has callbacks. It stays known while the path is missing, since it may come back.
type folder struct {
	callbacks []*func(string)
	// watched says that the kernel reports the folder's changes.
	watched bool
	// held has the entries for which the kernel's watcher holds a descriptor.
	held map[string]bool
	// listing is what the last poll saw. It is nil before the first.
	listing *listing
}

// New starts a watcher.
func New() *Watcher { return start(thisSystem()) }

func start(s system) *Watcher {
	w := &Watcher{system: s, closing: make(chan struct{}), done: make(chan struct{}), folders: map[string]*folder{}, polled: map[string]*folder{}}
	w.kernel, w.shortage = s.open()
	go w.run()
	return w
}

// Dir calls changed with the path of each entry of dir that is made, written, renamed or removed. dir
// must be a real path. changed gets dir itself when dir is removed, when it comes back, or when changes may
// have been missed. All callbacks share one goroutine and must be quick.
func (w *Watcher) Dir(dir string, changed func(path string)) (stop func(), err error) {
	f, needsListing, err := w.subscribe(dir, &changed)
	if err != nil {
		return nil, err
	}
	stop = func() { w.unsubscribe(dir, f, &changed) }
	if !needsListing {
		return stop, nil
	}
	first, err := list(dir)
	if err != nil {
		stop()
		return nil, err
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if f.listing == nil && w.folders[dir] == f {
		w.pollLocked(dir, f, first)
	}
	return stop, nil
}

func (w *Watcher) subscribe(dir string, changed *func(string)) (f *folder, needsListing bool, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f = w.folders[dir]
	if f == nil {
		f = &folder{}
	}
	if err := w.watchLocked(dir, f); err != nil && !isShortage(err) {
		return nil, false, err
	}
	f.callbacks, w.folders[dir] = append(f.callbacks, changed), f
	return f, !f.watched && f.listing == nil, nil
}

func (w *Watcher) unsubscribe(dir string, f *folder, changed *func(string)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	f.callbacks = slices.DeleteFunc(f.callbacks, func(other *func(string)) bool { return other == changed })
	if len(f.callbacks) == 0 && w.folders[dir] == f {
		w.releaseLocked(dir, f)
		delete(w.folders, dir)
		delete(w.polled, dir)
	}
}

// Close ends all watches.
func (w *Watcher) Close() error {
	close(w.closing)
	<-w.done
	if w.kernel == nil {
		return nil
	}
	return w.kernel.Close()
}

// run calls every callback. No other goroutine sets w.kernel, so it may read that field without the lock.
func (w *Watcher) run() {
	defer close(w.done)
	var polls schedule
	for {
		var events <-chan fsnotify.Event
		var failures <-chan error
		if w.kernel != nil {
			events, failures = w.kernel.events, w.kernel.failures
		}
		select {
		case <-w.closing:
			return
		case e := <-events:
			w.deliver(e)
		case <-failures:
			w.reportMissed()
		case <-w.needsPoll.Pending():
			polls.start()
		case <-polls.due:
			polls.run(w.poll)
		}
	}
}

func (w *Watcher) deliver(e fsnotify.Event) {
	if e.Op == fsnotify.Chmod {
		return
	}
	parent := filepath.Dir(e.Name)
	w.mu.Lock()
	lost := w.renewLocked(e)
	outgrown := w.countLocked(parent, e)
	w.mu.Unlock()
	if outgrown != nil {
		now, _ := list(parent) // A folder that has gone has an empty listing.
		w.mu.Lock()
		if w.folders[parent] == outgrown {
			w.releaseLocked(parent, outgrown)
			w.pollLocked(parent, outgrown, now)
		}
		w.mu.Unlock()
		w.notify(parent, parent) // The events that were still on their way are lost.
	}
	w.notify(parent, e.Name)
	w.notify(e.Name, e.Name)
	for _, dir := range lost {
		w.notify(dir, dir)
	}
}

// renewLocked replaces the watch of a folder that was removed or renamed. The watches below a renamed folder have moved
// with it, so it replaces those too, and returns their paths.
func (w *Watcher) renewLocked(e fsnotify.Event) (below []string) {
	if w.folders[e.Name] == nil || !e.Has(fsnotify.Remove|fsnotify.Rename) {
		return nil
	}
	if e.Has(fsnotify.Rename) {
		for dir := range w.folders {
			if paths.Below(e.Name, dir) {
				below = append(below, dir)
			}
		}
	}
	for _, dir := range append(below, e.Name) {
		if f := w.folders[dir]; f.watched {
			w.releaseLocked(dir, f)
			if w.watchLocked(dir, f) != nil { // Another folder may have taken the name already.
				w.pollLocked(dir, f, &listing{})
			}
		}
	}
	return below
}

// reportMissed tells every callback that changes may have been missed, as when the kernel's queue has overflowed.
func (w *Watcher) reportMissed() {
	w.mu.Lock()
	var dirs []string
	for dir, f := range w.folders {
		if f.watched {
			dirs = append(dirs, dir)
		}
	}
	w.mu.Unlock()
	for _, dir := range dirs {
		w.notify(dir, dir)
	}
}

func (w *Watcher) notify(dir, path string) {
	var callbacks []*func(string)
	w.mu.Lock()
	if f := w.folders[dir]; f != nil {
		callbacks = slices.Clone(f.callbacks)
	}
	w.mu.Unlock()
	for _, changed := range callbacks {
		(*changed)(path)
	}
}
