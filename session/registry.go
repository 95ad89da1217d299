// Package session keeps the registry of sessions: which directory has which session, and what each is called. It
// also owns the order of the steps that start, close and restore a session.
package session

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"thole/internal/api"
	"thole/internal/events"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/identity"
	"thole/internal/store"
	"thole/internal/watch"
)

// A Registry holds the open sessions. Reading it costs no I/O.
type Registry struct {
	db      *sql.DB
	bus     *events.Bus
	watcher *watch.Watcher
	log     *slog.Logger
	// userHome is the user's home folder. A session there, like one in /, does not own the folders below it.
	userHome string
	// relocations counts the times that a session has got another directory.
	relocations atomic.Int64

	// changing serialises changes, so that the store and the maps agree. Readers never wait for it.
	changing sync.Mutex
	unwatch  map[api.SessionID]func()
	// left has the sessions that the current change has moved, as they were before it.
	left []api.Session
	// After a change, moved is called for each session that lost its directory, with the session as it was before.
	// During a change, replaced is called for a session whose folder or repository has been replaced by a different
	// one. replaced must not change the registry. [NewLifecycle] sets both.
	moved    func(context.Context, api.Session) error
	replaced func(api.Session)

	mu    sync.Mutex
	byID  map[api.SessionID]api.Session
	byDir map[string]api.SessionID
	bound map[api.SessionID]binding
}

// Load returns the registry with the sessions that were open when the last daemon ended.
func Load(ctx context.Context, db *sql.DB, bus *events.Bus, watcher *watch.Watcher, log *slog.Logger) (*Registry, error) {
	r := &Registry{db: db, bus: bus, watcher: watcher, log: log, unwatch: map[api.SessionID]func(){},
		byID: map[api.SessionID]api.Session{}, byDir: map[string]api.SessionID{}, bound: map[api.SessionID]binding{},
		moved: func(context.Context, api.Session) error { return nil }, replaced: func(api.Session) {}}
	if dir, err := os.UserHomeDir(); err == nil {
		r.userHome, _ = files.RealPath(dir)
	}
	if err := identity.BindProjects(ctx, db, "sessions"); err != nil {
		return nil, err
	}
	type row struct {
		api.Session
		binding
		unbound bool
	}
	stored, err := store.All(ctx, db, func(s *row) []any {
		return []any{&s.ID, &s.Name, &s.Dir, &s.Kind, &s.Project.Dir, &s.project, &s.folder, &s.unbound}
	}, `SELECT id, name, dir, kind, project_dir, project_id, coalesce(folder_id, ''), folder_id IS NULL FROM sessions WHERE closed_at IS NULL`)
	if err != nil {
		return nil, fmt.Errorf("loading the sessions: %w", err)
	}
	r.changing.Lock()
	defer r.changing.Unlock()
	for _, s := range stored {
		s.Project = projectAt(s.Project.Dir)
		if !s.unbound {
			if err := r.joinBareProjectLocked(ctx, r.addLocked(s.Session, s.binding, api.EventSessionOpened)); err != nil {
				return nil, err
			}
			continue
		}
		// An older release stored this session without the identity of its folder.
		s.folder = bind(s.Session).folder
		if _, err := r.describeLocked(ctx, s.Session, false); err != nil {
			return nil, err
		}
		if _, err := r.saveLocked(ctx, s.Session, s.binding, api.EventSessionOpened); err != nil {
			return nil, err
		}
	}
	return r, nil
}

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
func (r *Registry) List(ctx context.Context, call api.Call, _ api.None) ([]api.Session, error) {
	r.VerifyAll(ctx)
	return slices.DeleteFunc(r.All(), func(s api.Session) bool { return !call.Sees(s.ID) }), nil
}

// Open opens the session whose directory is dir, a real path, unless it is open already. A new session gets the
// given name, or the folder's name if that is empty. A number is added if the name is taken in the project.
func (r *Registry) Open(ctx context.Context, dir, name string) (api.Session, error) {
	return r.open(ctx, api.Session{Dir: dir, Name: name})
}

// Reopen opens a closed session again under its old id. Its directory must be back in place.
func (r *Registry) Reopen(ctx context.Context, closed api.Session) (api.Session, error) {
	return r.open(ctx, api.Session{ID: closed.ID, Name: closed.Name, Dir: closed.Dir})
}

func (r *Registry) open(ctx context.Context, s api.Session) (opened api.Session, err error) {
	if open, ok := r.At(s.Dir); ok && s.ID == 0 && r.intact(open) {
		if _, isCheckout := git.At(s.Dir); isCheckout == (open.Kind != api.KindFolder) {
			return open, nil
		}
	}
	err = r.change(ctx, func() (err error) {
		opened, err = r.openLocked(ctx, s)
		return err
	})
	return opened, err
}

func (r *Registry) openLocked(ctx context.Context, s api.Session) (api.Session, error) {
	if _, err := os.Stat(s.Dir); err != nil {
		return s, gone(s.Dir, err)
	}
	if open, ok := r.At(s.Dir); ok {
		if err := r.seekLocked(ctx, open.ID); err != nil {
			return s, err
		}
	}
	s, err := r.describeLocked(ctx, s, s.ID != 0)
	if err != nil {
		return s, err
	}
	b := bind(s)
	// Only a worktree comes back from the trash. The folder of any other closed session stayed in place. If that
	// folder has been replaced since, it gets a new session.
	replaced, err := store.Column[api.SessionID](ctx, r.db, `SELECT id FROM sessions WHERE id = ? AND kind != ? AND folder_id != ?`, s.ID, api.KindWorktree, b.folder)
	if err != nil {
		return s, fmt.Errorf("finding the closed session: %w", err)
	}
	if len(replaced) > 0 {
		s.ID = 0
	}
	if err := r.settleLocked(ctx, s.Project.Dir, b.project); err != nil {
		return s, err
	}
	if s.ID == 0 && s.Kind == api.KindWorktree {
		if err := r.followWorktreeLocked(ctx, s.Dir, b); err != nil {
			return s, err
		}
	}
	open, ok := r.At(s.Dir)
	switch {
	case !ok:
		return r.saveLocked(ctx, s, b, api.EventSessionOpened)
	case !r.continues(open, b):
		if err := r.setAsideLocked(ctx, open.ID); err != nil {
			return s, err
		}
		return r.saveLocked(ctx, s, b, api.EventSessionOpened)
	case open.Kind == s.Kind && open.Project == s.Project && r.bindingOf(open.ID) == b:
		return open, nil
	case open.Kind == api.KindWorktree && s.Kind == api.KindFolder && !files.Exists(open.Project.Dir):
		return open, nil // The main checkout is missing, and may come back.
	}
	// The folder has become something else, as by `git init`.
	r.replaced(open)
	s.ID, s.Name = open.ID, open.Name
	return r.changeProjectLocked(ctx, s, b)
}

// changeProjectLocked stores an open session that now belongs to another project, and moves its runs there too.
func (r *Registry) changeProjectLocked(ctx context.Context, s api.Session, b binding) (api.Session, error) {
	if _, err := r.db.ExecContext(ctx, `UPDATE runs SET project_dir = ? WHERE session_id = ?`, s.Project.Dir, s.ID); err != nil {
		return s, fmt.Errorf("storing the project of %s: %w", s.Dir, err)
	}
	return r.saveLocked(ctx, s, b, api.EventSessionChanged)
}

// saveLocked stores a session, which is new if it has no id, and publishes the event.
func (r *Registry) saveLocked(ctx context.Context, s api.Session, b binding, event api.EventType) (api.Session, error) {
	s.Name = r.freeName(s)
	err := r.db.QueryRowContext(ctx, `INSERT INTO sessions (id, name, dir, kind, project_dir, project_id, folder_id) VALUES (nullif(?, 0), ?, ?, ?, ?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET name = excluded.name, dir = excluded.dir, kind = excluded.kind, project_dir = excluded.project_dir,
			project_id = excluded.project_id, folder_id = excluded.folder_id, closed_at = NULL
		RETURNING id`, s.ID, s.Name, s.Dir, s.Kind, s.Project.Dir, b.project, b.folder).Scan(&s.ID)
	if err != nil {
		return s, fmt.Errorf("storing the session of %s: %w", s.Dir, err)
	}
	return r.addLocked(s, b, event), nil
}

// remove marks a session as closed. It touches no file and no process, and publishes no event.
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
	delete(r.bound, id)
	return s, true, nil
}

func (r *Registry) addLocked(s api.Session, b binding, event api.EventType) api.Session {
	r.mu.Lock()
	r.bound[s.ID] = b
	r.mu.Unlock()
	r.recordMain(s)
	s.Branch = r.followLocked(s)
	r.putLocked(s, event)
	return s
}

func (r *Registry) putLocked(s api.Session, event api.EventType) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if was, ok := r.byID[s.ID]; ok {
		delete(r.byDir, was.Dir)
	}
	r.byID[s.ID], r.byDir[s.Dir] = s, s.ID
	r.bus.Publish(api.Event{Type: event, Session: s.ID, Data: s})
}
