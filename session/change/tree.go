package change

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/paths"
	"thole/internal/wake"
)

const (
	// A burst of changes ends after quietTime without one, or after longestBurst.
	quietTime    = 100 * time.Millisecond
	longestBurst = 600 * time.Millisecond
	// maxChecked is how many paths of one burst git is asked about. With more, scanning the checkout again is quicker.
	maxChecked = 200
	// maxRemembered bounds the paths for which git's answer is kept.
	maxRemembered = 20000
)

// A tree holds the watches of one checkout. Apart from touch and touchSubmodule, only one goroutine uses it.
type tree struct {
	feed *Feed
	dir  string
	// checkout is the zero value while dir is not a checkout.
	checkout git.Checkout
	// watched maps each watched folder to the function that stops the watch.
	watched map[string]func()
	// submodules maps each submodule's folder to the function that stops following it.
	submodules map[string]func()
	// submoduleChanged says that a submodule has changed during this burst.
	submoduleChanged atomic.Bool

	burst wake.Debouncer
	mu    sync.Mutex
	// touched has the paths that have changed and not been looked at.
	touched map[string]bool
	// ignored remembers git's answers on whether it ignores a path.
	ignored map[string]bool
}

func newTree(feed *Feed, dir string) *tree {
	t := &tree{feed: feed, dir: dir, watched: map[string]func(){}, touched: map[string]bool{}}
	t.burst.Quiet, t.burst.Limit = quietTime, longestBurst
	return t
}

func (t *tree) follow(ctx context.Context, report func(Kind)) {
	defer func() { stopAll(t.watched, t.submodules) }()
	t.scan(ctx)
	report(Everything)
	for {
		select {
		case <-ctx.Done():
			return
		case <-t.burst.Settled():
			if kind := t.react(ctx); kind != 0 {
				report(kind)
			}
		}
	}
}

// touch records a change, unless it is known not to matter. So a log that is written all the time costs no run of git.
func (t *tree) touch(path string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.ignored[path] || filepath.Base(path) == ".gitignore" {
		t.touched[path] = true
		t.burst.Notify()
	}
}

func (t *tree) touchSubmodule(kind Kind) {
	if kind&(Files|Head) != 0 {
		t.submoduleChanged.Store(true)
		t.burst.Notify()
	}
}

func stopAll(sets ...map[string]func()) {
	for _, set := range sets {
		for _, stop := range set {
			stop()
		}
	}
}

// react works out what a burst has changed, and updates the watches if folders or the rules for ignoring have changed.
func (t *tree) react(ctx context.Context) (kind Kind) {
	t.mu.Lock()
	touched := t.touched
	t.touched = map[string]bool{}
	t.mu.Unlock()
	now, isCheckout := git.At(t.dir)
	if !isCheckout && !files.Exists(t.dir) {
		t.checkout = now
		return Everything // The watches stay, and report when the folder is back.
	}
	if !isCheckout || now != t.checkout {
		before := t.checkout
		t.scan(ctx)
		if t.checkout == before {
			return 0
		}
		return Everything
	}
	if t.submoduleChanged.Swap(false) {
		kind |= Files
	}
	var edited []string
	mustScan := false
	for path := range touched {
		base := filepath.Base(path)
		switch {
		case path == t.checkout.GitDir || path == t.checkout.CommonDir:
			kind, mustScan = Everything, true
		case paths.Below(t.checkout.GitDir, path) || paths.Below(t.checkout.CommonDir, path):
			changed := recordKind(t.checkout, path)
			// The index and the settings decide what is ignored.
			mustScan = mustScan || changed&Files != 0
			kind |= changed
			if changed&Branches != 0 && t.isFolder(path) {
				kind |= t.rewatchBranches(path)
			}
		case base == ".gitignore" || base == ".gitmodules" || base == ".git" || path == t.dir:
			kind, mustScan = kind|Files, true
		default:
			edited = append(edited, path)
		}
	}
	if mustScan || len(edited) > maxChecked {
		t.scan(ctx)
		return kind | Files
	}
	edited = t.withoutIgnored(ctx, edited)
	if slices.ContainsFunc(edited, t.isFolder) {
		t.scan(ctx)
	}
	if len(edited) > 0 {
		kind |= Files
	}
	return kind
}

// isFolder reports whether path is a folder, or was one at the last scan.
func (t *tree) isFolder(path string) bool {
	info, err := os.Lstat(path)
	return t.watched[path] != nil || err == nil && info.IsDir()
}

// withoutIgnored removes the ignored paths from edited. It asks git only about those whose answer is not remembered.
// If git fails, they count as not ignored.
func (t *tree) withoutIgnored(ctx context.Context, edited []string) []string {
	t.mu.Lock()
	if len(t.ignored) > maxRemembered {
		clear(t.ignored)
	}
	unknown := slices.DeleteFunc(slices.Clone(edited), func(path string) bool {
		_, known := t.ignored[path]
		return known
	})
	t.mu.Unlock()
	var answer map[string]bool
	if len(unknown) > 0 {
		answer, _ = git.Ignored(ctx, t.dir, unknown...)
	}
	// A pattern such as build/ matches only once the folder exists, so the answer for a missing path is not kept.
	unknown = slices.DeleteFunc(unknown, func(path string) bool { return !files.Exists(path) })
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, path := range unknown {
		t.ignored[path] = answer[path]
	}
	return slices.DeleteFunc(edited, func(path string) bool { return answer[path] || t.ignored[path] })
}

// scan watches git's records and every folder that git does not ignore, and nothing else.
func (t *tree) scan(ctx context.Context) {
	if t.feed.scans.Acquire(ctx, 1) != nil {
		return
	}
	defer t.feed.scans.Release(1)
	// The old watches end last, so that no change is missed.
	oldSubmodules := t.submodules
	defer stopAll(t.watched, oldSubmodules)
	t.watched, t.submodules = map[string]func(){}, map[string]func(){}
	var ok bool
	t.checkout, ok = git.At(t.dir)
	if !ok {
		t.watch(t.dir)
		t.watch(filepath.Join(t.dir, ".git"))
		t.checkout, ok = git.At(t.dir)
	}
	ignored := map[string]bool{}
	if ok {
		t.watchRecords()
		ignored, ok = t.listIgnored(ctx)
	}
	t.mu.Lock()
	t.ignored = maps.Clone(ignored)
	t.mu.Unlock()
	if !ok {
		t.watch(t.dir) // Without git's answer, a walk could lead through all of node_modules.
		return
	}
	t.watchBelow(t.dir, func(dir string) bool {
		if ctx.Err() != nil || ignored[dir] || filepath.Base(dir) == ".git" || dir == t.checkout.CommonDir {
			return false
		}
		inner, isCheckout := git.At(dir)
		if stop := oldSubmodules[dir]; isCheckout && stop != nil {
			t.submodules[dir] = stop
			delete(oldSubmodules, dir)
		} else if isCheckout && inner.CommonDir != t.checkout.CommonDir && files.Exists(t.dir, ".gitmodules") {
			t.submodules[dir] = t.feed.Follow(dir, t.touchSubmodule)
		}
		return !isCheckout
	})
}

// listIgnored returns the files and folders that match a rule for ignoring. It leaves out a folder that merely has
// nothing but ignored files, because another file may appear there.
func (t *tree) listIgnored(ctx context.Context) (ignored map[string]bool, ok bool) {
	out, err := git.Output(t.checkout.Command(ctx, "status", "--porcelain", "-z", "--no-renames", "--ignored=matching", "--untracked-files=all", "--ignore-submodules=all"))
	ignored = map[string]bool{}
	for _, record := range git.Records(out) {
		if name, isIgnored := strings.CutPrefix(record, "!! "); isIgnored {
			ignored[filepath.Join(t.dir, name)] = true
		}
	}
	return ignored, err == nil
}

// watchBelow watches dir, and the folders below it that enter accepts. It follows no symbolic link. Each folder is
// watched before it is read, so a folder that is made meanwhile is either found or reported.
func (t *tree) watchBelow(dir string, enter func(dir string) bool) {
	t.watch(dir)
	entries, _ := os.ReadDir(dir) // Git cannot see into an unreadable folder either.
	for _, entry := range entries {
		if path := filepath.Join(dir, entry.Name()); entry.IsDir() && enter(path) {
			t.watchBelow(path, enter)
		}
	}
}

// watch begins or renews the watch of a folder. If the folder is missing, its parent's watch reports when it is made.
func (t *tree) watch(dir string) {
	stop, err := t.feed.watcher.Dir(dir, t.touch)
	if old := t.watched[dir]; old != nil {
		old()
		delete(t.watched, dir)
	}
	if err == nil {
		t.watched[dir] = stop
	}
}
