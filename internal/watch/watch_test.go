package watch

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fsnotify/fsnotify"
)

// kqueue spends descriptors as fsnotify's backend_kqueue.go does: Add opens the folder and then each entry, and closes
// nothing if it fails halfway. Remove closes the entries only of a folder that is still open.
type kqueue struct {
	limit  int
	events chan fsnotify.Event

	mu   sync.Mutex
	open map[string]bool
}

func (k *kqueue) Add(dir string) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	k.open[dir] = true
	for _, entry := range entries {
		if len(k.open) >= k.limit {
			return fmt.Errorf("%q: %w", entry.Name(), syscall.EMFILE)
		}
		k.open[filepath.Join(dir, entry.Name())] = true
	}
	return nil
}

func (k *kqueue) Remove(path string) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.open[path] {
		return fsnotify.ErrNonExistentWatch
	}
	for other := range k.open {
		if other == path || filepath.Dir(other) == path {
			delete(k.open, other)
		}
	}
	return nil
}

func (*kqueue) Close() error { return nil }

// send opens a new entry or closes one that has gone, and reports it.
func (k *kqueue) send(op fsnotify.Op, path string) {
	k.mu.Lock()
	k.open[path] = true
	if op != fsnotify.Create {
		delete(k.open, path)
	}
	k.mu.Unlock()
	k.events <- fsnotify.Event{Op: op, Name: path}
	synctest.Wait()
}

type fixture struct {
	*testing.T
	*Watcher
	queue *kqueue
	heard chan string
}

// onKqueue runs a test with a watcher that may use budget descriptors, in a process that can open limit.
func onKqueue(t *testing.T, budget, limit int, test func(fixture)) {
	synctest.Test(t, func(t *testing.T) {
		k := &kqueue{limit: limit, events: make(chan fsnotify.Event), open: map[string]bool{}}
		w := start(system{perFile: true, budget: budget, open: func() (*kernel, error) { return &kernel{watches: k, events: k.events}, nil }})
		defer w.Close()
		test(fixture{t, w, k, make(chan string, 100)})
	})
}

func (f fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// watch makes a folder with some files, and watches it.
func (f fixture) watch(files int) (dir string, stop func()) {
	dir = filepath.Join(f.TempDir(), "src")
	f.must(os.Mkdir(dir, 0o700))
	for i := range files {
		f.must(os.WriteFile(fmt.Sprint(dir, "/", i), nil, 0o600))
	}
	stop, err := f.Dir(dir, func(path string) { f.heard <- filepath.Base(path) })
	f.must(err)
	return dir, stop
}

// afterPoll checks how many descriptors are open after the next poll, and which changes have been reported.
func (f fixture) afterPoll(descriptors int, want ...string) {
	f.Helper()
	<-time.After(pollPause) // The clock is not real.
	synctest.Wait()
	var got []string
	for len(f.heard) > 0 {
		got = append(got, <-f.heard)
	}
	slices.Sort(got)
	f.queue.mu.Lock()
	defer f.queue.mu.Unlock()
	if got = slices.Compact(got); !slices.Equal(got, want) || len(f.queue.open) != descriptors {
		f.Errorf("heard of %q with %d descriptors; want %q with %d", got, len(f.queue.open), want, descriptors)
	}
}

func TestTheBudgetCountsFilesAndTheRestIsPolled(t *testing.T) {
	onKqueue(t, 10, 100, func(f fixture) {
		_, stopFirst := f.watch(5)
		second, stopSecond := f.watch(5)
		f.afterPoll(6)
		if !strings.Contains(f.Problem(), "polls 1 folder") {
			f.Errorf("the problem is %q", f.Problem())
		}
		f.must(errors.Join(os.WriteFile(second+"/0", []byte("new"), 0o600), os.Rename(second+"/1", second+"/moved")))
		f.afterPoll(6, "0", "1", "moved")

		stopFirst()
		f.must(os.Remove(second + "/2"))
		f.afterPoll(5, "2")
		if f.Problem() != "" {
			f.Errorf("with room again, the problem is %q", f.Problem())
		}
		stopSecond()
		f.afterPoll(0)
	})
}

func TestAFailedAddKeepsNoDescriptor(t *testing.T) {
	onKqueue(t, 100, 4, func(f fixture) {
		dir, _ := f.watch(8)
		f.must(os.Remove(dir + "/7"))
		f.afterPoll(0, "7")
		if _, err := f.Dir(dir+"/missing", func(string) {}); !errors.Is(err, fs.ErrNotExist) {
			f.Errorf("watching a missing folder: %v", err)
		}
	})
}

func TestAFolderThatOutgrowsTheBudgetIsPolled(t *testing.T) {
	onKqueue(t, 3, 100, func(f fixture) {
		dir, _ := f.watch(2)
		f.must(os.WriteFile(dir+"/new", nil, 0o600))
		f.queue.send(fsnotify.Create, dir+"/new")
		f.afterPoll(0, "new", "src")
		f.must(os.WriteFile(dir+"/later", nil, 0o600))
		f.afterPoll(0, "later")
	})
}

func TestARenamedFolderIsReleasedAndItsSuccessorWatched(t *testing.T) {
	onKqueue(t, 100, 100, func(f fixture) {
		dir, _ := f.watch(3)
		f.must(os.Rename(dir, dir+".old"))
		f.queue.send(fsnotify.Rename, dir)
		f.afterPoll(0, "src")
		f.must(errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(dir+"/new", nil, 0o600)))
		f.afterPoll(2, "new", "src")
	})
}
