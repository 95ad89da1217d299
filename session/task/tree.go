package task

import (
	"context"
	"maps"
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
	// headStart is how long a task has the machine to itself before its files are read. A shorter run has them read once,
	// after its end.
	headStart = 200 * time.Millisecond
	// readingPace is the least time between two readings of a session's files.
	readingPace = 150 * time.Millisecond
	// verdictRuns is how many of a session's runs are searched for a verdict.
	verdictRuns = 100
)

// tie records the files that a run saw. They are read beside the run and after it, so that it never waits for git. The
// files' change times then show whether they were still those of the run's start. In doubt the run counts as edited.
func (ts *Tasks) tie(r *run) {
	record := r.record()
	defer func() {
		ts.mu.Lock()
		delete(ts.untied, record.ID)
		ts.mu.Unlock()
		ts.tied.Notify()
	}()
	ctx := ts.ctx
	over := ts.await(r.done, headStart)
	session, open := ts.opts.Session(record.SessionID)
	if !open {
		return
	}
	first, err := ts.readFiles(ctx, session)
	if err != nil { // It is not a checkout, or it is being closed.
		return
	}
	tree, last := first.tree, first
	edited := first.sameSince.After(record.Started) && ts.removedSince(ctx, session, record, r.since, tree)
	if !over {
		select {
		case <-r.done:
		case <-ctx.Done():
			return
		}
		last, err = ts.readFiles(ctx, session)
	}
	edited = edited || err != nil || last.tree != tree || last.written.After(r.since)
	if err := ts.history.SetTree(ctx, record.ID, tree, edited); err != nil {
		ts.opts.Log.Info("recording a run's files", "run", record.ID, "error", err)
		return
	}
	ts.opts.Events.Publish(api.Event{Type: api.EventRunTree, Session: record.SessionID})
}

// startStamp returns a run's start as files record time. Linux stamps them by a clock that lags by a few milliseconds, so a
// task's first writes would seem older than the run. The run's output file has just been made, and has that clock's time.
func (ts *Tasks) startStamp(r history.Record) time.Time {
	const longestLag = 25 * time.Millisecond
	stamp, _, err := changeTime(ts.history.Path(r.ID))
	if lag := r.Started.Sub(stamp); err != nil || lag < 0 || lag > longestLag {
		return r.Started
	}
	return stamp
}

// A reading is a look at a session's files.
type reading struct {
	tree string
	// written is the last time that one of the files was written, even if only to put its text back. sameSince is the
	// end of the first in the unbroken series of readings that found this tree.
	began, written, sameSince time.Time
}

// A reader takes one session's readings, one at a time.
type reader struct {
	mu   sync.Mutex
	last reading
}

// readFiles returns a reading that began after the call. Runs that follow each other quickly share one, so that git does not
// compete with each of them.
func (ts *Tasks) readFiles(ctx context.Context, s api.Session) (reading, error) {
	asked := time.Now()
	entry, _ := ts.readers.LoadOrStore(s.ID, &reader{})
	rd, _ := entry.(*reader)
	rd.mu.Lock()
	defer rd.mu.Unlock()
	if rd.last.began.After(asked) {
		return rd.last, nil
	}
	ts.await(nil, time.Until(rd.last.began.Add(readingPace)))
	now := reading{began: time.Now(), sameSince: rd.last.sameSince}
	var err error
	now.tree, err = ts.opts.Tree(ctx, s)
	if err != nil {
		return reading{}, err
	}
	listing, err := ts.opts.Git(ctx, s, "ls-tree", "-r", "-z", "--name-only", "--full-tree", now.tree)
	if err != nil {
		return reading{}, err
	}
	for name := range strings.SplitSeq(listing, "\x00") {
		// A submodule is a folder, which also changes with its ignored files. A sparse checkout lacks some files.
		changed, isDir, err := changeTime(filepath.Join(s.Dir, name))
		if err == nil && !isDir && changed.After(now.written) {
			now.written = changed
		}
	}
	if now.tree != rd.last.tree {
		now.sameSince = time.Now()
	}
	rd.last = now
	return now, nil
}

// removedSince reports whether a file may have been removed between a run's start and the reading of its tree. Such a
// file was in the previous run's tree, or else in the commit, and its folder has changed.
func (ts *Tasks) removedSince(ctx context.Context, s api.Session, r history.Record, since time.Time, tree string) bool {
	earlier, _ := ts.history.List(ctx, history.Filter{Session: s.ID, Before: r.ID, Limit: 1}) // The commit is enough.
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

// verdicts returns the session's recent runs of whole tasks that passed or failed, newest first. It waits for the trees
// of those that have ended.
func (ts *Tasks) verdicts(ctx context.Context, s api.Session, task string) []history.Record {
	for {
		tied := ts.tied.Next()
		ts.mu.Lock()
		untied := maps.Clone(ts.untied)
		ts.mu.Unlock()
		records, _ := ts.history.List(ctx, history.Filter{Session: s.ID, Task: task, Limit: verdictRuns}) // Without them nothing has passed.
		records = slices.DeleteFunc(records, func(r history.Record) bool {
			return r.HasArgs || r.Status != api.RunPassed && r.Status != api.RunFailed
		})
		if !slices.ContainsFunc(records, func(r history.Record) bool { return untied[r.ID] != 0 }) {
			return records
		}
		select {
		case <-tied:
		case <-ctx.Done():
			return nil
		}
	}
}

// PassedOn returns the newest run of a task, without arguments, that saw exactly this tree from its start to its end. It
// reports whether there is one and it passed.
func (ts *Tasks) PassedOn(ctx context.Context, s api.Session, task, tree string) (api.Run, bool) {
	for _, r := range ts.verdicts(ctx, s, task) {
		if tree != "" && r.Tree == tree && !r.Edited {
			return r.Run, r.Status == api.RunPassed
		}
	}
	return api.Run{}, false
}

// Verdict says how the session's files stand with its test task, or else with the task that ran last. It returns nil if
// there is nothing to say, and then has not read the files.
func (ts *Tasks) Verdict(ctx context.Context, s api.Session) *api.Verdict {
	records := ts.verdicts(ctx, s, "")
	if len(records) == 0 {
		return nil
	}
	newest := records[max(slices.IndexFunc(records, func(r history.Record) bool { return r.Task == "test" }), 0)]
	if newest.Tree == "" {
		return nil
	}
	tree, err := ts.opts.Tree(ctx, s)
	if err != nil {
		return nil
	}
	for _, r := range records {
		// A failure counts even if the run wrote files, so that an earlier pass does not hide it.
		if r.Task == newest.Task && r.Tree == tree && (!r.Edited || r.Status == api.RunFailed) {
			return &api.Verdict{Run: r.ID, Task: r.Task, Status: r.Status}
		}
	}
	return &api.Verdict{Run: newest.ID, Task: newest.Task, Status: newest.Status, EditedSince: true}
}
