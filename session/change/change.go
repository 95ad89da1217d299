// Package change tells when a checkout's files or references have changed, whoever changed them. It watches a checkout
// only while something follows it, and starts no process while nothing changes.
package change

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/semaphore"

	"thole/internal/watch"
	"thole/internal/workers"
)

// A Kind is a set of the things that may have changed. A follower must read their new state itself.
type Kind uint8

// The kinds of change.
const (
	// Files are the index, and the files that git does not ignore. They include each submodule's files and commit.
	Files Kind = 1 << iota
	// Head is the branch and the commit that are checked out, and whether a merge or a rebase is paused.
	Head
	// DefaultBranch is the project's default branch, here or on a remote.
	DefaultBranch
	// Branches are all local and remote branches. So it is set whenever DefaultBranch is, and after each commit.
	Branches

	Everything = Files | Head | DefaultBranch | Branches
)

// A Feed reports the changes in checkouts. All who follow one checkout share its watches.
type Feed struct {
	watcher *watch.Watcher
	workers *workers.Group
	ctx     context.Context
	// scans limits how many checkouts are scanned at once, since a dashboard follows all of them together.
	scans *semaphore.Weighted

	mu       sync.Mutex
	followed map[string]*followed
}

type followed struct {
	stop      context.CancelFunc
	followers []*func(Kind)
	// ready says that the watches are in place.
	ready bool
}

// New returns a feed that follows nothing yet.
func New(ctx context.Context, watcher *watch.Watcher) *Feed {
	f := &Feed{watcher: watcher, scans: semaphore.NewWeighted(4), followed: map[string]*followed{}}
	f.workers, f.ctx = workers.WithContext(ctx)
	return f
}

// Follow calls changed after each burst of changes in the checkout at dir, a real path, until stop is called. The first
// call, with [Everything], comes once the watches are in place. So a follower that looks after each call misses nothing.
// If dir is not a checkout, the second call comes when it becomes one.
//
// changed must be quick, and must not use the feed. It may be called before Follow returns, but not after stop has.
func (f *Feed) Follow(dir string, changed func(Kind)) (stop func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	entry := f.followed[dir]
	if entry == nil {
		ctx, cancel := context.WithCancel(f.ctx)
		entry = &followed{stop: cancel}
		f.followed[dir] = entry
		f.workers.Go(func() { newTree(f, dir).follow(ctx, func(kind Kind) { f.report(entry, kind) }) })
	}
	entry.followers = append(entry.followers, &changed)
	if entry.ready {
		changed(Everything)
	}
	return sync.OnceFunc(func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		entry.followers = slices.DeleteFunc(entry.followers, func(other *func(Kind)) bool { return other == &changed })
		if len(entry.followers) == 0 {
			entry.stop()
			delete(f.followed, dir)
		}
	})
}

func (f *Feed) report(entry *followed, kind Kind) {
	f.mu.Lock()
	defer f.mu.Unlock()
	entry.ready = true
	for _, changed := range entry.followers {
		(*changed)(kind)
	}
}

// Close ends all watches.
func (f *Feed) Close() error {
	f.workers.Stop()
	f.workers.Wait()
	return nil
}
