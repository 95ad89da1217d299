package task

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"thole/internal/api"
	"thole/internal/secret"
	"thole/session/task/history"
)

const (
	defaultPage, maxPage = 30, 1000
	// launchLimit ends the wait for a run whose failure to start could not be recorded, as on a full disk.
	launchLimit = 5 * time.Second
)

// Runs is [api.RunList].
func (ts *Tasks) Runs(ctx context.Context, call api.Call, p api.RunListParams) (api.Runs, error) {
	if p.Limit < 0 || p.Limit > maxPage {
		return api.Runs{}, api.Errorf(api.CodeUsage, "a page has 1 to %d runs; ask for the next page to see more", maxPage)
	}
	f := history.Filter{Task: p.Task, Agent: p.Agent, Before: p.Before, Limit: cmp.Or(p.Limit, defaultPage)}
	if !call.IsUser() || p.SessionOnly {
		f.Session = call.Session.ID
	} else if !p.All {
		f.Project = call.Session.Project.Dir
	}
	if p.Failed {
		f.Status = api.RunFailed
	}
	if p.Mine {
		f.Agent, f.Conversation = cmp.Or(call.Agent, "user"), call.Conversation
	}
	if p.Task != "" { // A task that is gone is still known to the history, by the name that it had.
		if t, err := ts.read(call).Find(p.Task); err == nil {
			f.Task = t.Name
		}
	}
	return ts.page(ctx, f)
}

func (ts *Tasks) page(ctx context.Context, f history.Filter) (api.Runs, error) {
	size := f.Limit
	f.Limit++
	records, err := ts.history.List(ctx, f)
	page := api.Runs{Runs: []api.Run{}}
	if len(records) > size {
		records, page.Next = records[:size], records[size-1].ID
	}
	masker := secret.From(ctx)
	for _, record := range records {
		page.Runs = append(page.Runs, maskRun(masker, record.Run))
	}
	return page, err
}

// find returns the record of a run that the caller may see, and the live run, which is nil if it has ended.
// A run is recorded just before its pane starts, so find may have to wait for that.
func (ts *Tasks) find(ctx context.Context, call api.Call, id api.RunID) (*run, history.Record, error) {
	for {
		launched := ts.launched.Next()
		r := ts.running(id)
		records, err := ts.history.List(ctx, history.Filter{ID: cmp.Or(id, -1)})
		if err != nil {
			return nil, history.Record{}, err
		}
		if len(records) == 0 || !call.Sees(records[0].SessionID) {
			return nil, history.Record{}, fmt.Errorf("there is no run %d; list the history to see the ids", id)
		}
		starting := r == nil && records[0].Status == api.RunRunning
		if !starting || !ts.await(launched, launchLimit) {
			return r, records[0], nil
		}
	}
}
