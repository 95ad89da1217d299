package task

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"thole/internal/api"
	"thole/session/task/history"
)

const (
	// scanDelay is how long after a run's start its files are first scanned, so that git does not slow a short task down.
	// The files of a shorter run are scanned only once, after its end.
	scanDelay = 200 * time.Millisecond
	// scanInterval is the least time between two scans of a session's files.
	scanInterval = 150 * time.Millisecond
)

// recordTree records the git tree of the files that a run started with, and whether they were edited during the run.
// The files are scanned while the run goes on and again after it, so that the run never waits for git. Their change
// times show whether they were written after the run's start. If that is unclear, the run counts as edited.
func (ts *Tasks) recordTree(r *run) {
	record := r.record()
	defer func() {
		ts.mu.Lock()
		delete(ts.pendingTrees, record.ID)
		ts.mu.Unlock()
		ts.treeRecorded.Notify()
	}()
	ctx := ts.ctx
	endedEarly := ts.await(r.done, scanDelay)
	session, open := ts.opts.Session(record.SessionID)
	if !open {
		return
	}
	first, err := ts.scanFiles(ctx, session)
	if err != nil { // It is not a checkout, or it is being closed.
		return
	}
	tree, last := first.tree, first
	edited := first.sameSince.After(record.Started) && ts.removedSince(ctx, session, record, r.since, tree)
	if !endedEarly {
		select {
		case <-r.done:
		case <-ctx.Done():
			return
		}
		last, err = ts.scanFiles(ctx, session)
	}
	edited = edited || err != nil || last.tree != tree || last.written.After(r.since)
	if err := ts.history.SetTree(ctx, record.ID, tree, edited); err != nil {
		ts.opts.Log.Info("recording a run's files", "run", record.ID, "error", err)
		return
	}
	ts.opts.Events.Publish(api.Event{Type: api.EventRunTree, Session: record.SessionID})
}

// startStamp returns a run's start in a form that can be compared with file times. Linux takes those from a clock that
// lags by a few milliseconds, so a task's first writes would seem older than the run. The run's output file has just
// been created, so its time is that clock's time of the start.
func (ts *Tasks) startStamp(r history.Record) time.Time {
	const longestLag = 25 * time.Millisecond
	stamp, _, err := changeTime(ts.history.Path(r.ID))
	if lag := r.Started.Sub(stamp); err != nil || lag < 0 || lag > longestLag {
		return r.Started
	}
	return stamp
}

// A scan is the state of a session's files at one moment.
type scan struct {
	tree  string
	began time.Time
	// written is the last time that one of the files was written, even if the write left its text the same.
	written time.Time
	// sameSince is when the first scan that found this tree ended. Every scan since then has found the same tree.
	sameSince time.Time
}

// A scanner scans one session's files, one scan at a time.
type scanner struct {
	mu   sync.Mutex
	last scan
}

// scanFiles returns a scan that began after the call. Runs that follow each other quickly share a scan, so that git
// does not compete with each of them.
func (ts *Tasks) scanFiles(ctx context.Context, s api.Session) (scan, error) {
	asked := time.Now()
	entry, _ := ts.scanners.LoadOrStore(s.ID, &scanner{})
	sc, _ := entry.(*scanner)
	sc.mu.Lock()
	defer sc.mu.Unlock()
	if sc.last.began.After(asked) {
		return sc.last, nil
	}
	ts.await(nil, time.Until(sc.last.began.Add(scanInterval)))
	now := scan{began: time.Now(), sameSince: sc.last.sameSince}
	var err error
	now.tree, err = ts.opts.Tree(ctx, s)
	if err != nil {
		return scan{}, err
	}
	listing, err := ts.opts.Git(ctx, s, "ls-tree", "-r", "-z", "--name-only", "--full-tree", now.tree)
	if err != nil {
		return scan{}, err
	}
	for name := range strings.SplitSeq(listing, "\x00") {
		// A submodule is a folder, which also changes with its ignored files. A sparse checkout lacks some files.
		changed, isDir, err := changeTime(filepath.Join(s.Dir, name))
		if err == nil && !isDir && changed.After(now.written) {
			now.written = changed
		}
	}
	if now.tree != sc.last.tree {
		now.sameSince = time.Now()
	}
	sc.last = now
	return now, nil
}

// removedSince reports whether a file may have been removed between a run's start and the scan that found tree. It
// looks for files that tree lacks but the previous run's tree, or else the run's commit, has. Such a file counts if its
// folder has changed since the start.
func (ts *Tasks) removedSince(ctx context.Context, s api.Session, r history.Record, since time.Time, tree string) bool {
	earlier, _ := ts.history.List(ctx, history.Filter{Session: s.ID, Before: r.ID, Limit: 1}) // After a failure, the commit is used.
	known := []string{r.Commit}
	if len(earlier) > 0 {
		known = []string{earlier[0].Tree, r.Commit}
	}
	for _, before := range known {
		if before == tree {
			return false
		}
		if before == "" {
			continue
		}
		removed, err := ts.opts.Git(ctx, s, "diff-tree", "-r", "-z", "--name-only", "--no-renames", "--diff-filter=D", before, tree)
		if err != nil { // An old tree may have been pruned.
			continue
		}
		return slices.ContainsFunc(strings.Split(removed, "\x00"), func(name string) bool {
			for name != "" && name != "." {
				name = filepath.Dir(name)
				if changed, _, err := changeTime(filepath.Join(s.Dir, name)); err == nil {
					return changed.After(since)
				}
			}
			return false
		})
	}
	return false
}

// changeTime returns when a file last changed. Unlike the modification time, no program can set it.
func changeTime(path string) (changed time.Time, isDir bool, err error) {
	var stat unix.Stat_t
	err = unix.Lstat(path, &stat)
	return time.Unix(stat.Ctim.Unix()), stat.Mode&unix.S_IFMT == unix.S_IFDIR, err
}
