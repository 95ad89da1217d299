// Package session owns the registry of sessions: which directory has which, what each is called, and
// the order of the steps that start and close one.
package session

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"thole/internal/api"
	"thole/internal/events"
	"thole/internal/store"
	"thole/internal/watch"
)

// A Registry holds the open sessions. Reading it costs no I/O.
type Registry struct {
	db      *sql.DB
	bus     *events.Bus
	watcher *watch.Watcher
	log     *slog.Logger
	// userHome, like /, never stands for what lies below it.
	userHome string
	onEnd    []func(api.Session)

	// changing puts changes in one order, in the store and here. Readers never wait for it.
	changing sync.Mutex
	unwatch  map[api.SessionID]func()

	mu    sync.Mutex
	byID  map[api.SessionID]api.Session
	byDir map[string]api.SessionID
}

// Load returns the registry with the sessions that were open when the last daemon ended.
func Load(ctx context.Context, db *sql.DB, bus *events.Bus, watcher *watch.Watcher, log *slog.Logger) (*Registry, error) {
	r := &Registry{db: db, bus: bus, watcher: watcher, log: log, unwatch: map[api.SessionID]func(){},
		byID: map[api.SessionID]api.Session{}, byDir: map[string]api.SessionID{}}
	if dir, err := os.UserHomeDir(); err == nil {
		r.userHome, _ = filepath.EvalSymlinks(dir)
	}
	stored, err := store.All(ctx, db, func(s *api.Session) []any {
		return []any{&s.ID, &s.Name, &s.Dir, &s.Kind, &s.Project.Dir}
	}, `SELECT id, name, dir, kind, project_dir FROM sessions WHERE closed_at IS NULL`)
	if err != nil {
		return nil, fmt.Errorf("loading the sessions: %w", err)
	}
	r.changing.Lock()
	defer r.changing.Unlock()
	for _, s := range stored {
		s.Project = projectAt(s.Project.Dir)
		r.admitLocked(s, api.EventSessionOpened)
	}
	return r, nil
}

// OnEnd has f called for each session that ends, before that is announced. It is for start-up only.
func (r *Registry) OnEnd(f func(api.Session)) { r.onEnd = append(r.onEnd, f) }

// Get returns an open session.
func (r *Registry) Get(id api.SessionID) (api.Session, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s, ok := r.byID[id]
	return s, ok
}

// At returns the open session whose directory is dir.
func (r *Registry) At(dir string) (api.Session, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	s, ok := r.byID[r.byDir[dir]]
	return s, ok
}

// All returns the open sessions, by project and then by age.
func (r *Registry) All() []api.Session {
	r.mu.Lock()
	all := slices.AppendSeq(make([]api.Session, 0, len(r.byID)), maps.Values(r.byID))
	r.mu.Unlock()
	slices.SortFunc(all, func(a, b api.Session) int {
		return cmp.Or(cmp.Compare(a.Project.Name, b.Project.Name), cmp.Compare(a.Project.Dir, b.Project.Dir), cmp.Compare(a.ID, b.ID))
	})
	return all
}

// List is [api.SessionList].
func (r *Registry) List(_ context.Context, call api.Call, _ api.None) ([]api.Session, error) {
	return slices.DeleteFunc(r.All(), func(s api.Session) bool { return !call.Sees(s.ID) }), nil
}

// Open opens the session whose directory is dir, a real path, unless it is open. A new session gets
// the name, or the folder's if that is empty, with a number added if the project has one like it.
func (r *Registry) Open(ctx context.Context, dir, name string) (api.Session, error) {
	return r.open(ctx, api.Session{Dir: dir, Name: name})
}

// Reopen opens a closed session again under its old id. Its directory must be back in place.
func (r *Registry) Reopen(ctx context.Context, id api.SessionID) (api.Session, error) {
	s := api.Session{ID: id}
	if err := r.db.QueryRowContext(ctx, `SELECT name, dir FROM sessions WHERE id = ?`, id).Scan(&s.Name, &s.Dir); err != nil {
		return s, fmt.Errorf("finding the closed session: %w", err)
	}
	return r.open(ctx, s)
}

func (r *Registry) open(ctx context.Context, s api.Session) (api.Session, error) {
	s.Kind, s.Project = describe(s.Dir)
	current := func(open api.Session) bool { return open.Kind == s.Kind && open.Project == s.Project }
	if open, ok := r.At(s.Dir); ok && current(open) {
		return open, nil
	}
	r.changing.Lock()
	defer r.changing.Unlock()
	if _, err := os.Stat(s.Dir); err != nil {
		return s, gone(s.Dir, err)
	}
	event := api.EventSessionOpened
	if open, ok := r.At(s.Dir); ok && current(open) {
		return open, nil
	} else if ok { // The folder has become something else, as by `git init`.
		s.ID, s.Name, event = open.ID, open.Name, api.EventSessionChanged
	}
	s.Name = r.freeName(s)
	err := r.db.QueryRowContext(ctx, `INSERT INTO sessions (id, name, dir, kind, project_dir) VALUES (nullif(?, 0), ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET name = excluded.name, kind = excluded.kind, project_dir = excluded.project_dir, closed_at = NULL
		RETURNING id`, s.ID, s.Name, s.Dir, s.Kind, s.Project.Dir).Scan(&s.ID)
	if err != nil {
		return s, fmt.Errorf("storing the session of %s: %w", s.Dir, err)
	}
	return r.admitLocked(s, event), nil
}

// End closes a session in the registry. It touches no file and no process.
func (r *Registry) End(ctx context.Context, id api.SessionID) error {
	s, ended, err := r.remove(ctx, id)
	if !ended {
		return err
	}
	for _, f := range r.onEnd {
		f(s)
	}
	r.bus.Publish(api.Event{Type: api.EventSessionClosed, Session: id, Data: s})
	return nil
}

func (r *Registry) remove(ctx context.Context, id api.SessionID) (s api.Session, removed bool, err error) {
	r.changing.Lock()
	defer r.changing.Unlock()
	s, ok := r.Get(id)
	if !ok {
		return s, false, nil
	}
	if _, err := r.db.ExecContext(ctx, `UPDATE sessions SET closed_at = ? WHERE id = ?`, time.Now().Unix(), id); err != nil {
		return s, false, fmt.Errorf("storing the close of %s: %w", s.Name, err)
	}
	r.unfollowLocked(id)
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.byID, id)
	delete(r.byDir, s.Dir)
	return s, true, nil
}

func (r *Registry) admitLocked(s api.Session, event api.EventType) api.Session {
	s.Branch = r.followLocked(s)
	r.putLocked(s, event)
	return s
}

func (r *Registry) putLocked(s api.Session, event api.EventType) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.byID[s.ID], r.byDir[s.Dir] = s, s.ID
	r.bus.Publish(api.Event{Type: event, Session: s.ID, Data: s})
}
