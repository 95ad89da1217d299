// Package devserver runs each session's dev servers in panes, and keeps their ports, states and logs.
package devserver

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/semaphore"

	"thole/internal/api"
	"thole/internal/events"
	"thole/internal/output"
	"thole/internal/project"
	"thole/internal/remove"
	"thole/internal/store"
	"thole/internal/wake"
	"thole/internal/watch"
	"thole/internal/workers"
	"thole/terminal"
)

// Options are the parts of the daemon that the dev servers need.
type Options struct {
	DB      *sql.DB
	Bus     *events.Bus
	Log     *slog.Logger
	Panes   *terminal.Panes
	Watcher *watch.Watcher
	Reader  *project.Reader
	// Root gets a folder of logs for each session.
	Root string
	// Env returns the environment of what a call starts in its session.
	Env func(context.Context, api.Caller, api.Session) ([]string, error)
	// Trusted returns the current state of a session, or an error if its commands may not run automatically.
	Trusted func(context.Context, api.SessionID) (api.Session, error)
	// Session finds a session among the open ones.
	Session func(api.SessionID) (api.Session, bool)
}

// Servers are the dev servers of every session.
type Servers struct {
	Options
	ctx     context.Context
	workers *workers.Group

	mu     sync.Mutex
	groups map[api.SessionID]*group
}

// A group is one session's servers. It is created by the first call about them.
type group struct {
	*Servers
	session api.Session
	// ctx ends with the session or the daemon.
	ctx    context.Context
	cancel context.CancelFunc
	// control is a lock that is held while one of the servers is started or stopped.
	control *semaphore.Weighted
	// rewatch asks for the watched folders to be chosen again. The receiver closes the sent channel when it has done
	// so.
	rewatch chan chan struct{}

	mu      sync.Mutex
	servers map[string]*server
	// changed is notified at each change of a server.
	changed wake.Signal
}

// A server is a dev server that has been given a port. The group's lock guards the fields after log.
type server struct {
	id   int64
	name string
	log  *output.Log

	port int
	// run is nil while the server is stopped.
	run        *run
	restarting bool
}

// Open takes over the servers that an earlier daemon left. Call it before the panes resume.
func Open(ctx context.Context, opts Options) (*Servers, error) {
	s := &Servers{Options: opts, groups: map[api.SessionID]*group{}}
	s.workers, s.ctx = workers.WithContext(context.WithoutCancel(ctx))
	type row struct {
		server
		session api.SessionID
		run     []byte
	}
	rows, err := store.All(ctx, s.DB, func(r *row) []any { return []any{&r.id, &r.session, &r.name, &r.port, &r.run} },
		`SELECT id, session_id, name, port, run FROM servers`)
	if err != nil {
		return nil, fmt.Errorf("loading the dev servers: %w", err)
	}
	for _, r := range rows {
		session, open := s.Session(r.session)
		if !open {
			err = errors.Join(err, s.Forget(ctx, api.Session{ID: r.session}))
			continue
		}
		var last *run
		err = errors.Join(err, json.Unmarshal(r.run, &last))
		g := s.group(session)
		g.adopt(g.add(r.id, r.name, r.port), last)
	}
	if err != nil {
		s.Log.Warn("taking over the dev servers", "error", err)
	}
	return s, nil
}

// Close leaves the servers running, for the next daemon.
func (s *Servers) Close() error {
	s.mu.Lock()
	s.workers.Stop()
	groups := s.groups
	s.groups = map[api.SessionID]*group{}
	s.mu.Unlock()
	s.workers.Wait()
	for _, g := range groups {
		for _, srv := range g.all() {
			srv.log.Close()
		}
	}
	return nil
}

// Forget stops the servers of a session that has closed, and drops their ports and logs.
func (s *Servers) Forget(ctx context.Context, session api.Session) (err error) {
	s.mu.Lock()
	g := s.groups[session.ID]
	delete(s.groups, session.ID)
	s.mu.Unlock()
	if g != nil {
		g.cancel()
		_ = g.control.Acquire(context.Background(), 1) // It is never released, so nothing starts afterwards.
		for _, srv := range g.all() {
			err = errors.Join(err, g.end(ctx, srv))
			srv.log.Close()
		}
	}
	s.Reader.Forget(session.Dir)
	_, deleteErr := s.DB.ExecContext(ctx, `DELETE FROM servers WHERE session_id = ?`, session.ID)
	return errors.Join(err, deleteErr, remove.All(s.folder(session.ID)))
}

func (s *Servers) folder(id api.SessionID) string {
	return filepath.Join(s.Root, strconv.FormatInt(int64(id), 10))
}

func (s *Servers) group(session api.Session) *group {
	s.mu.Lock()
	g, known := s.groups[session.ID]
	if !known {
		g = &group{
			Servers: s, session: session, servers: map[string]*server{},
			control: semaphore.NewWeighted(1), rewatch: make(chan chan struct{}),
		}
		g.ctx, g.cancel = context.WithCancel(s.ctx)
		s.groups[session.ID] = g
	}
	s.mu.Unlock()
	if !known {
		s.workers.Go(g.watchFiles)
		g.syncWatches()
	}
	return g
}

func (g *group) add(id int64, name string, port int) *server {
	srv := &server{id: id, name: name, port: port, log: output.OpenLog(filepath.Join(g.folder(g.session.ID), strconv.FormatInt(id, 10)))}
	g.mu.Lock()
	defer g.mu.Unlock()
	g.servers[name] = srv
	return srv
}

// find returns nil for a server that has no port yet.
func (g *group) find(name string) *server {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.servers[name]
}

func (g *group) all() []*server {
	g.mu.Lock()
	defer g.mu.Unlock()
	return slices.Collect(maps.Values(g.servers))
}

// snapshot returns a copy of a server and of its run.
func (g *group) snapshot(srv *server) server {
	g.mu.Lock()
	defer g.mu.Unlock()
	now := *srv
	if srv.run != nil {
		now.run = new(*srv.run)
	}
	return now
}

// update changes a server under the lock, and publishes an event if clients can see the change.
func (g *group) update(srv *server, change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	before := srv.describe()
	change()
	if after := srv.describe(); !reflect.DeepEqual(before, after) {
		g.Bus.Publish(api.Event{Type: api.EventServerChanged, Session: g.session.ID, Pane: after.Pane, Data: after})
		g.changed.Notify()
	}
}

// await waits until done returns true. It calls done with the group's lock held.
func (g *group) await(ctx context.Context, done func() bool) error {
	for {
		g.mu.Lock()
		isDone, changed := done(), g.changed.Next()
		g.mu.Unlock()
		if isDone {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		case <-g.ctx.Done():
			return errGone
		}
	}
}

// lockControl waits until no other server of the session is being started or stopped, and takes the control lock.
func (g *group) lockControl(ctx context.Context) (unlock func(), err error) {
	ctx, release := g.bind(ctx)
	defer release()
	if g.control.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	return func() { g.control.Release(1) }, nil
}

// bind returns a context that also ends with the group, with errGone as its cause.
func (g *group) bind(ctx context.Context) (_ context.Context, release func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(g.ctx, func() { cancel(errGone) })
	return ctx, func() { stop(); cancel(nil) }
}

var errGone = api.Errorf(api.CodeUnavailable, "the session is closing, or the daemon is restarting; list the servers again")
