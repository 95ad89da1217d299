package task

import (
	"context"
	"maps"
	"path/filepath"
	"reflect"
	"time"

	"thole/internal/api"
	"thole/internal/project"
	"thole/internal/wake"
	"thole/session/task/catalog"
	"thole/session/task/history"
)

const (
	recentRuns = 5
	// quietTime is how long the files must be quiet before they are read again.
	quietTime = 100 * time.Millisecond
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
	return listing(c, p.Query), nil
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
	t, err := ts.lookUp(ctx, call, c, p.Name)
	if err != nil {
		return api.TaskDetail{}, err
	}
	detail := api.TaskDetail{
		Task: t.Task, Command: t.Command(nil), Script: t.Script, Dir: t.Dir,
		Parameters: t.Parameters, Needs: t.Needs, Unrunnable: t.Unrunnable,
	}
	detail.Risk, err = ts.risk(ctx, call, c, t, nil)
	if err != nil {
		return api.TaskDetail{}, err
	}
	page, err := ts.page(ctx, history.Filter{Session: call.Session.ID, Task: t.Name, Limit: recentRuns})
	detail.Runs = page.Runs
	return detail, err
}

// watch publishes an event whenever the session's tasks differ from the last listing, until [Tasks.Forget].
func (ts *Tasks) watch(s api.Session, listed *catalog.Catalog) {
	ctx, cancel := context.WithCancel(ts.ctx)
	if _, watching := ts.watches.LoadOrStore(s.ID, cancel); watching {
		cancel()
		return
	}
	last := listing(listed.Whole(), "")
	ts.workers.Go(func() {
		changes := wake.Debouncer{Quiet: quietTime}
		watched := map[string]func(){}
		defer ts.rewatch(watched, nil, nil)
		for {
			c := catalog.Read(s.Dir, ts.opts.Configs)
			main := project.FallbackConfigDir(s.Dir)
			changed := func(file string) {
				// In the main checkout only thole.toml matters. Its other files may be written all the time.
				if filepath.Dir(file) != main || filepath.Base(file) == project.ConfigFile {
					changes.Notify()
				}
			}
			added := ts.rewatch(watched, c.Dirs(), changed)
			if added { // A file in a new folder may have changed before the watch began, so the tasks are read again.
				changes.Notify()
			}
			if now := listing(c, ""); !reflect.DeepEqual(now, last) {
				last = now
				ts.opts.Events.Publish(api.Event{Type: api.EventTasksChanged, Session: s.ID})
			}
			select {
			case <-ctx.Done():
				return
			case <-changes.Settled():
			}
		}
	})
}

// rewatch replaces the watches in watched with watches of dirs, or of the nearest parent of a missing one.
// It reports whether any folder is new. Every watch is renewed, since a folder may have been replaced.
func (ts *Tasks) rewatch(watched map[string]func(), dirs []string, changed func(string)) (added bool) {
	fresh := map[string]func(){}
	for _, dir := range dirs {
		for ; fresh[dir] == nil && dir != "/"; dir = filepath.Dir(dir) {
			if stop, err := ts.opts.Watcher.Dir(dir, changed); err == nil {
				fresh[dir] = stop
				added = added || watched[dir] == nil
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
	ts.scanners.Delete(s.ID)
	if cancel, ok := ts.watches.LoadAndDelete(s.ID); ok {
		cancel.(context.CancelFunc)()
	}
}
