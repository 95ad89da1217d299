package task

import (
	"context"
	"maps"
	"slices"

	"thole/internal/api"
	"thole/session/task/history"
)

// verdictRuns is how many of a session's runs are searched for a verdict.
const verdictRuns = 100

// verdicts returns the session's recent runs that had no arguments and that passed or failed, newest first. It waits
// until their trees have been recorded.
func (ts *Tasks) verdicts(ctx context.Context, s api.Session, task string) []history.Record {
	for {
		treeRecorded := ts.treeRecorded.Next()
		ts.mu.Lock()
		pendingTrees := maps.Clone(ts.pendingTrees)
		ts.mu.Unlock()
		records, _ := ts.history.List(ctx, history.Filter{Session: s.ID, Task: task, Limit: verdictRuns}) // After a failure, no run counts as passed.
		records = slices.DeleteFunc(records, func(r history.Record) bool {
			return r.HasArgs || r.Status != api.RunPassed && r.Status != api.RunFailed
		})
		if !slices.ContainsFunc(records, func(r history.Record) bool { return pendingTrees[r.ID] != 0 }) {
			return records
		}
		select {
		case <-treeRecorded:
		case <-ctx.Done():
			return nil
		}
	}
}

// PassedOn returns the newest run of a task that had no arguments, and whose files were exactly this tree from start to
// end. It reports true only if there is such a run and it passed.
func (ts *Tasks) PassedOn(ctx context.Context, s api.Session, task, tree string) (api.Run, bool) {
	for _, r := range ts.verdicts(ctx, s, task) {
		if tree != "" && r.Tree == tree && !r.Edited {
			return r.Run, r.Status == api.RunPassed
		}
	}
	return api.Run{}, false
}

// Verdict says whether the task `test` passed or failed on the session's present files. If `test` has not run, it uses
// the task that ran last. It returns nil, without reading the files, if no run has a result.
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
