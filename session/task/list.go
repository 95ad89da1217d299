package task

import (
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"time"

	"thole/internal/api"
	"thole/internal/text"
	"thole/session/task/catalog"
	"thole/session/task/history"
)

const (
	recentRuns = 5
	maxNeeds   = 30
	// settle is how long the files must be quiet before they are read again.
	settle = 100 * time.Millisecond
)

// read reads a session's tasks afresh. No answer comes from a cache, so a task that was edited a
// moment ago is never judged by its old text.
func (ts *Tasks) read(call api.Call) *catalog.Catalog {
	if !call.IsUser() {
		return catalog.ReadWithout(call.Session.Dir, ts.opts.Configs, ts.opts.Secret)
	}
	return catalog.Read(call.Session.Dir, ts.opts.Configs)
}

// List is [api.TaskList].
func (ts *Tasks) List(_ context.Context, call api.Call, p api.TaskListParams) (api.Tasks, error) {
	if len(p.Query) > 200 {
		return api.Tasks{}, api.Errorf(api.CodeUsage, "the query has more than 200 bytes; give a word or two")
	}
	c := ts.read(call)
	ts.watch(call.Session, c)
	list := listing(c, p.Query)
	for total := len(list.Tasks); call.Via == api.ViaMCP && oversized(list) && len(list.Tasks)+len(list.Problems) > 0; {
		if len(list.Problems) > 3 || len(list.Tasks) == 0 {
			list.Problems = list.Problems[:len(list.Problems)/2]
			continue
		}
		list.Tasks = list.Tasks[:min(len(list.Tasks)*9/10, 250)]
		list.Omitted = fmt.Sprintf("%d of %d tasks; pass a query to find them", total-len(list.Tasks), total)
	}
	return list, nil
}

func listing(c *catalog.Catalog, query string) api.Tasks {
	list := api.Tasks{Tasks: []api.Task{}, Problems: c.Problems}
	for _, t := range c.Search(query) {
		list.Tasks = append(list.Tasks, t.Task)
	}
	return list
}

// Info is [api.TaskInfo].
func (ts *Tasks) Info(ctx context.Context, call api.Call, p api.TaskParams) (api.TaskDetail, error) {
	c := ts.read(call)
	t, err := c.Find(p.Name)
	if err != nil {
		return api.TaskDetail{}, err
	}
	detail := api.TaskDetail{
		Task: t.Task, Command: t.Command(nil), Script: t.Script, Dir: t.Dir,
		Parameters: t.Parameters, Needs: t.Needs, Unrunnable: t.Unrunnable,
	}
	if call.Via == api.ViaMCP {
		detail.Command, detail.Script = text.Shorten(detail.Command, 1000), text.Shorten(detail.Script, 3000)
		detail.Parameters, detail.Unrunnable = text.Shorten(detail.Parameters, 1000), text.Shorten(detail.Unrunnable, 300)
	}
	if detail.Risk, err = ts.risk(ctx, call, c, t, nil); err != nil {
		return api.TaskDetail{}, err
	}
	page, err := ts.page(ctx, call, history.Filter{Session: call.Session.ID, Task: t.Name, Limit: recentRuns})
	detail.Runs = page.Runs
	for shown := len(t.Needs); call.Via == api.ViaMCP && shown > 0 && (shown > maxNeeds || oversized(detail)); {
		shown = min(shown-1, maxNeeds)
		detail.Needs = append(t.Needs[:shown:shown], fmt.Sprintf("… and %d more", len(t.Needs)-shown))
	}
	return detail, err
}

// watch publishes a change of the session's tasks from those of listed, until [Tasks.Forget].
func (ts *Tasks) watch(s api.Session, listed *catalog.Catalog) {
	if ts.watching(s) {
		return
	}
	last := listing(listed.Whole(), "") // It may read the files, so the lock is not held.
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if ts.watches[s.ID] != nil || ts.ctx.Err() != nil {
		return
	}
	ctx, cancel := context.WithCancel(ts.ctx)
	ts.watches[s.ID] = cancel
	ts.workers.Go(func() {
		due := time.NewTimer(0)
		watched := map[string]func(){}
		defer ts.rewatch(watched, nil, nil)
		for {
			select {
			case <-ctx.Done():
				return
			case <-due.C:
			}
			c := catalog.Read(s.Dir, ts.opts.Configs)
			// What changed in a folder before its watch began shows in the next reading.
			if ts.rewatch(watched, c.Dirs(), func(string) { due.Reset(settle) }) {
				due.Reset(settle)
			}
			if now := listing(c, ""); !reflect.DeepEqual(now, last) {
				last = now
				ts.opts.Events.Publish(api.Event{Type: api.EventTasksChanged, Session: s.ID})
			}
		}
	})
}

func (ts *Tasks) watching(s api.Session) bool {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	return ts.watches[s.ID] != nil
}

// rewatch makes watched hold dirs, or for a missing one the nearest folder above. It reports whether
// any is new. Each is watched anew, since a folder may have been replaced.
func (ts *Tasks) rewatch(watched map[string]func(), dirs []string, changed func(string)) (added bool) {
	fresh := map[string]func(){}
	for _, dir := range dirs {
		for ; fresh[dir] == nil && dir != "/"; dir = filepath.Dir(dir) {
			if stop, err := ts.opts.Watcher.Dir(dir, changed); err == nil {
				fresh[dir], added = stop, added || watched[dir] == nil
				break
			}
		}
	}
	for _, stop := range watched {
		stop()
	}
	clear(watched)
	maps.Copy(watched, fresh)
	return added
}

// Forget stops watching a session that has closed. Its history stays.
func (ts *Tasks) Forget(s api.Session) {
	ts.mu.Lock()
	defer ts.mu.Unlock()
	if cancel := ts.watches[s.ID]; cancel != nil {
		cancel()
		delete(ts.watches, s.ID)
	}
}
