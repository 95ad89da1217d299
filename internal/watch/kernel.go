package watch

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/fsnotify/fsnotify"

	"thole/internal/text"
)

var errOverBudget = errors.New("the daemon has used its share of the limit")

// A system describes what watching costs on an operating system.
type system struct {
	open func() (*kernel, error)
	// perFile says that each entry of a watched folder costs as much as the folder. That is so with kqueue, for which
	// fsnotify opens every entry.
	perFile bool
	// budget is how many watches or descriptors the daemon may use. The rest are left to panes and to other programs.
	budget int
	// advice says how to raise the limit.
	advice string
}

// A kernel is the system's watcher. Tests replace it with one that behaves as fsnotify does on macOS.
type kernel struct {
	watches
	events   <-chan fsnotify.Event
	failures <-chan error
}

type watches interface {
	Add(path string) error
	Remove(path string) error
	Close() error
}

func thisSystem() system {
	s := system{budget: math.MaxInt, open: func() (*kernel, error) {
		files, err := fsnotify.NewWatcher()
		if err != nil {
			return nil, err
		}
		return &kernel{files, files.Events, files.Errors}, nil
	}}
	if runtime.GOOS == "linux" {
		s.advice = "raise fs.inotify.max_user_watches and fs.inotify.max_user_instances with sysctl"
		setting, _ := os.ReadFile("/proc/sys/fs/inotify/max_user_watches") // Without it, the kernel's refusal is the only limit.
		if limit, err := strconv.Atoi(strings.TrimSpace(string(setting))); err == nil {
			s.budget = limit / 2
		}
		return s
	}
	var descriptors syscall.Rlimit
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &descriptors) // With a limit of 0, every folder is polled.
	s.perFile, s.budget = true, int(min(descriptors.Cur, 1<<16)/4)
	s.advice = "make the servers' watch globs narrower, or close sessions that you no longer need"
	return s
}

// isShortage reports whether a watch failed for lack of room, rather than because of the folder.
func isShortage(err error) bool {
	return errors.Is(err, errOverBudget) || errors.Is(err, errNoKernel) ||
		errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EMFILE) || errors.Is(err, syscall.ENFILE) || errors.Is(err, syscall.ENOMEM)
}

var errNoKernel = errors.New("the system has no file watcher left")

// watchLocked asks the kernel to watch a folder.
func (w *Watcher) watchLocked(dir string, f *folder) (err error) {
	defer func() {
		if isShortage(err) {
			w.shortage = err
		}
	}()
	switch {
	case w.kernel == nil:
		return errNoKernel
	case f.watched:
		return w.kernel.Add(dir) // The path may lead to another folder by now, after a parent was renamed.
	case w.spent >= w.system.budget:
		return errOverBudget
	}
	var held map[string]bool
	if w.system.perFile {
		entries, err := os.ReadDir(dir)
		if err != nil {
			return err
		}
		if w.spent+1+len(entries) > w.system.budget {
			return errOverBudget
		}
		held = make(map[string]bool, len(entries))
		for _, entry := range entries {
			held[entry.Name()] = true
		}
	}
	f.watched, f.held = true, held
	w.spent += 1 + len(held)
	if err := w.kernel.Add(dir); err != nil {
		w.releaseLocked(dir, f) // With kqueue, fsnotify keeps what it had opened before the failure.
		return err
	}
	return nil
}

// releaseLocked ends the kernel's watch of a folder. Removing a watch fails only if it is gone already.
func (w *Watcher) releaseLocked(dir string, f *folder) {
	if !f.watched {
		return
	}
	_ = w.kernel.Remove(dir)
	// When a folder is renamed, fsnotify forgets the folder but keeps its entries open.
	for name := range f.held {
		path := filepath.Join(dir, name)
		if entry := w.folders[path]; entry == nil || !entry.watched {
			_ = w.kernel.Remove(path)
		}
	}
	w.spent -= 1 + len(f.held)
	f.watched, f.held = false, nil
}

// countLocked keeps count of the descriptors for the entries of dir. It returns the folder if that has outgrown the budget.
func (w *Watcher) countLocked(dir string, e fsnotify.Event) (outgrown *folder) {
	f, name := w.folders[dir], filepath.Base(e.Name)
	switch {
	case f == nil || f.held == nil:
	case e.Has(fsnotify.Create) && !f.held[name]:
		f.held[name] = true
		w.spent++
		if w.spent > w.system.budget {
			w.shortage = errOverBudget
			return f
		}
	case e.Has(fsnotify.Remove|fsnotify.Rename) && f.held[name]:
		delete(f.held, name)
		w.spent--
	}
	return nil
}

// Problem says how many folders are polled for lack of watches, and what to do. It is empty if there are none.
func (w *Watcher) Problem() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	count := 0
	for _, f := range w.polled {
		if !f.watched && f.listing.exists() {
			count++
		}
	}
	if count == 0 || w.shortage == nil {
		return ""
	}
	cause := w.shortage.Error()
	if errors.Is(w.shortage, syscall.ENOSPC) { // The error's own text blames the disk.
		cause = "the system has no file watches left"
	}
	return fmt.Sprintf("%s, so Thole polls %s, which is slower and takes more CPU; %s", cause, text.Count(count, "folder"), w.system.advice)
}
