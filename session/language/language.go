// Package language runs language servers for the sessions, and asks them about the files on disk.
package language

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"sync"
	"time"

	"thole/internal/api"
	"thole/internal/config"
	"thole/internal/paths"
	"thole/internal/text"
	"thole/internal/watch"
	"thole/internal/workers"
)

const (
	idleLimit = 10 * time.Minute
	// The first restart after a crash is immediate. The pause before each further one doubles between these bounds.
	firstPause, longestPause = time.Second, 5 * time.Minute
	// steadyAfter is how long a server must have run for its earlier crashes to be forgotten.
	steadyAfter = time.Minute
)

// ErrNoServer says that no language is set up for a file.
var ErrNoServer = errors.New("no language server is set up for this kind of file; [languages.NAME] in config.toml adds one")

// ErrBusy is wrapped by the error for a server that has not answered in time.
var ErrBusy = errors.New("is still starting or indexing. Try again shortly")

// Options are what [Servers] needs from the rest of the daemon.
type Options struct {
	Log      *slog.Logger
	Watcher  *watch.Watcher
	Settings func() config.Settings
	Env      func(context.Context, api.Session) ([]string, error)
	// Admit returns nil if the session's code may run. It asks the user only if mayAsk is set.
	Admit func(ctx context.Context, call api.Call, mayAsk bool) error
	// AfterFunc is [time.AfterFunc], and Now is [time.Now].
	AfterFunc func(time.Duration, func()) *time.Timer
	Now       func() time.Time
}

// Servers are the language servers that the daemon runs.
type Servers struct {
	Options
	ctx     context.Context
	workers *workers.Group

	mu sync.Mutex // also guards each server's users, used and idle
	// all keeps a crashed server until its replacement starts, so that repeated crashes can be counted.
	all map[key]*server
}

type key struct {
	session    api.SessionID
	name, root string
}

// New returns a set of servers with none running. They all end with ctx.
func New(ctx context.Context, o Options) *Servers {
	ss := &Servers{Options: o, all: map[key]*server{}}
	ss.workers, ss.ctx = workers.WithContext(ctx)
	return ss
}

// Close ends every server.
func (ss *Servers) Close() error {
	ss.workers.Stop()
	ss.workers.Wait()
	return nil
}

// Forget ends a session's servers, and returns when their processes are gone.
func (ss *Servers) Forget(s api.Session) {
	var ending []*server
	ss.mu.Lock()
	for k, srv := range ss.all {
		if k.session == s.ID {
			ss.dropLocked(srv)
			ending = append(ending, srv)
		}
	}
	ss.mu.Unlock()
	for _, srv := range ending {
		select {
		case <-srv.gone:
		case <-ss.ctx.Done():
		}
	}
}

func (ss *Servers) dropLocked(srv *server) {
	srv.stop(errStopped)
	if srv.idle != nil {
		srv.idle.Stop()
	}
	if ss.all[srv.key] == srv {
		delete(ss.all, srv.key)
	}
}

// A target is a server that a question needs, with the files that the question names.
type target struct {
	key
	language language
	// sample is a file of the language, near which the server's program is looked for.
	sample string
	paths  []string
}

// targets groups files by their server, and also returns those that have none.
func (ss *Servers) targets(s api.Session, files []string) (targets []target, uncovered []string) {
	languages := catalog(ss.Settings())
	for _, path := range files {
		i := slices.IndexFunc(languages, func(l language) bool { return l.covers(path) })
		if i < 0 || !paths.Below(s.Dir, path) {
			uncovered = append(uncovered, path)
			continue
		}
		k := key{session: s.ID, name: languages[i].name, root: languages[i].root(s.Dir, path)}
		at := slices.IndexFunc(targets, func(t target) bool { return t.key == k })
		if at < 0 {
			at, targets = len(targets), append(targets, target{key: k, language: languages[i], sample: path})
		}
		targets[at].paths = append(targets[at].paths, path)
	}
	return targets, uncovered
}

// running returns the session's servers that are running.
func (ss *Servers) running(s api.Session) (targets []target) {
	var samples []string
	ss.mu.Lock()
	for k, srv := range ss.all {
		if k.session == s.ID && srv.ctx.Err() == nil {
			samples = append(samples, srv.sample)
		}
	}
	ss.mu.Unlock()
	targets, _ = ss.targets(s, samples)
	for i := range targets {
		targets[i].paths = nil
	}
	return targets
}

// whole returns the servers for a question about the whole session: those that run, and one for each other language in
// the session, at the root of its topmost file.
func (ss *Servers) whole(s api.Session) []target {
	targets := ss.running(s)
	languages := slices.DeleteFunc(catalog(ss.Settings()), func(l language) bool {
		return slices.ContainsFunc(targets, func(t target) bool { return t.name == l.name })
	})
	for _, path := range samples(s.Dir, languages) {
		more, _ := ss.targets(s, []string{path})
		for _, t := range more {
			t.paths = nil
			targets = append(targets, t)
		}
	}
	return targets
}

// admit checks that the session's code may run, and ends its servers if it no longer may.
func (ss *Servers) admit(ctx context.Context, call api.Call, mayAsk bool) error {
	err := ss.Admit(ctx, call, mayAsk)
	if err != nil && ctx.Err() == nil {
		ss.Forget(call.Session)
		return fmt.Errorf("no language server was started, because one runs the project's code: %w", err)
	}
	return err
}

// use calls do with the target's server, once that has started and has been told of the changes on disk.
func (ss *Servers) use(ctx context.Context, s api.Session, t target, do func(*server) error) error {
	srv, err := ss.acquire(s, t)
	if err != nil {
		return err
	}
	defer ss.release(srv)
	err = srv.await(ctx, func() bool { return srv.initialized })
	if err == nil {
		err = do(srv)
	}
	switch {
	case err == nil:
		return nil
	case srv.ctx.Err() != nil:
		select {
		case <-srv.gone:
			return srv.failure
		case <-ctx.Done():
			return context.Cause(srv.ctx)
		}
	case ctx.Err() != nil:
		return fmt.Errorf("the %s language server %w", t.name, ErrBusy)
	}
	return fmt.Errorf("the %s language server could not answer: %s", t.name, text.Shorten(srv.mask(err.Error()), maxMessage))
}

// acquire returns the target's server. It starts one if there is none, or if the last one has crashed or is out of date.
func (ss *Servers) acquire(s api.Session, t target) (*server, error) {
	limit, installed := ss.Settings().MaxLanguageServers, dependencyStamps(t)
	ss.mu.Lock()
	defer ss.mu.Unlock()
	srv, crashes := ss.all[t.key], 0
	switch {
	case srv == nil:
	case !reflect.DeepEqual(srv.language, t.language) || !slices.Equal(srv.installed, installed):
		ss.dropLocked(srv)
	case srv.ctx.Err() == nil && !srv.stuck():
		srv.users++
		return srv, nil
	default:
		srv.stop(errors.New("it stopped answering"))
		var err error
		crashes, err = srv.backOff()
		if err != nil {
			return nil, err
		}
		ss.dropLocked(srv)
	}
	if err := ss.makeRoomLocked(limit); err != nil {
		return nil, err
	}
	srv = newServer(ss, s, t)
	srv.users, srv.crashes, srv.installed = 1, crashes, installed
	ss.all[t.key] = srv
	ss.workers.Go(srv.run)
	return srv, nil
}

// makeRoomLocked ends the servers that were used longest ago, until one more fits.
func (ss *Servers) makeRoomLocked(limit int) error {
	live := slices.DeleteFunc(slices.Collect(maps.Values(ss.all)), func(srv *server) bool { return srv.ctx.Err() != nil })
	slices.SortFunc(live, func(a, b *server) int { return a.used.Compare(b.used) })
	excess := len(live) + 1 - limit
	for _, srv := range live {
		if excess > 0 && srv.users == 0 {
			ss.dropLocked(srv)
			excess--
		}
	}
	if excess > 0 {
		return fmt.Errorf("no more language servers may run, because max_language_servers is %d in config.toml", limit)
	}
	return nil
}

func (ss *Servers) release(srv *server) {
	ss.mu.Lock()
	defer ss.mu.Unlock()
	srv.users--
	srv.used = ss.Now()
	if srv.idle != nil {
		srv.idle.Stop()
	}
	srv.idle = ss.AfterFunc(idleLimit, func() {
		ss.mu.Lock()
		defer ss.mu.Unlock()
		if srv.users == 0 {
			ss.dropLocked(srv)
		}
	})
}

func dependencyStamps(t target) (stamps []config.Stamp) {
	for _, pattern := range t.language.dependencies {
		dirs, _ := fs.Glob(os.DirFS(t.root), pattern) // The patterns are constants.
		for _, dir := range dirs {
			stamps = append(stamps, config.StampOf(filepath.Join(t.root, dir)))
		}
	}
	return stamps
}
