package watch

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

// pollPause is the least time between two polls.
const pollPause = time.Second

// A schedule times the polls. It has no timer while there is nothing to poll.
type schedule struct{ due <-chan time.Time }

func (s *schedule) start() {
	if s.due == nil {
		s.due = time.After(pollPause)
	}
}

// run polls once. A slow poll is followed by a longer pause, so that polling takes at most a tenth of a core.
func (s *schedule) run(poll func() (again bool)) {
	started := time.Now()
	s.due = nil
	if poll() {
		s.due = time.After(max(pollPause, 9*time.Since(started)))
	}
}

// A listing is a folder's entries at one moment. Its zero value stands for a folder that is missing.
type listing struct {
	self    stamp
	entries map[string]stamp
}

func (l *listing) exists() bool { return l.entries != nil }

// A stamp changes when a file is written or replaced. A folder's stamp changes only when the folder is replaced.
type stamp struct {
	inode          uint64
	size, modified int64
}

func stampOf(info fs.FileInfo) stamp {
	s := stamp{inode: info.Sys().(*syscall.Stat_t).Ino}
	if !info.IsDir() {
		s.size, s.modified = info.Size(), info.ModTime().UnixNano()
	}
	return s
}

// list reads a folder. If that fails, it also returns the listing of a missing folder.
func list(dir string) (*listing, error) {
	info, err := os.Stat(dir)
	if err != nil {
		return &listing{}, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return &listing{}, err
	}
	l := &listing{self: stampOf(info), entries: make(map[string]stamp, len(entries))}
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			l.entries[entry.Name()] = stampOf(info)
		}
	}
	return l, nil
}

// changedSince returns the names of the entries that differ from an earlier listing. The folder itself is ".".
func (l *listing) changedSince(before *listing) (names []string) {
	if l.self != before.self {
		names = append(names, ".")
	}
	for name, now := range l.entries {
		if before.entries[name] != now {
			names = append(names, name)
		}
	}
	for name := range before.entries {
		if _, ok := l.entries[name]; !ok {
			names = append(names, name)
		}
	}
	return names
}

// pollLocked starts to poll a folder. The next poll compares the folder with last.
func (w *Watcher) pollLocked(dir string, f *folder, last *listing) {
	f.listing, w.polled[dir] = last, f
	w.needsPoll.Notify()
}

// poll reports the changes in the polled folders. If the kernel has room to watch a folder again, that folder is no
// longer polled.
func (w *Watcher) poll() (again bool) {
	w.mu.Lock()
	if w.kernel == nil {
		w.kernel, _ = w.system.open() // The folders below record a failure.
	}
	polled := maps.Clone(w.polled)
	w.mu.Unlock()
	for dir, f := range polled {
		// The watch begins before the last listing is made, so that no change falls between the two.
		w.mu.Lock()
		watched := w.polled[dir] == f && w.watchLocked(dir, f) == nil
		w.mu.Unlock()
		now, err := list(dir)
		if isShortage(err) {
			continue
		}
		w.mu.Lock()
		before := f.listing
		f.listing = now
		if watched && w.polled[dir] == f {
			f.listing = nil
			delete(w.polled, dir)
		}
		w.mu.Unlock()
		for _, name := range now.changedSince(before) {
			w.notify(dir, filepath.Join(dir, name))
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.polled) > 0
}
