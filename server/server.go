// Package server owns the daemon's socket, who is calling on it, and the route table. It is the one
// place where the parts are wired together, each in a file of its own.
package server

import (
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"thole/browser"
	"thole/editor"
	"thole/internal/config"
	"thole/internal/desktop"
	"thole/internal/events"
	"thole/internal/git"
	"thole/internal/home"
	"thole/internal/project"
	"thole/internal/secret"
	"thole/internal/shellenv"
	"thole/internal/store"
	"thole/internal/watch"
	"thole/mcp"
	"thole/server/remote"
	"thole/session"
	"thole/session/agent"
	"thole/session/consent"
	"thole/session/devserver"
	"thole/session/review"
	"thole/session/share"
	"thole/session/task"
	"thole/session/trust"
	"thole/terminal"
)

// Options say where and how a daemon runs.
type Options struct {
	Home    home.Home
	Folders home.Folders
	// Program is the path of tholed, which is also the keeper.
	Program string
	Log     *slog.Logger
	// After is [time.After], for the time that a call waits for the user.
	After func(time.Duration) <-chan time.Time
	// Ready is called once clients can connect.
	Ready func()
}

type server struct {
	Options
	claim   *home.Claim
	started time.Time
	host    string
	// stop ends the daemon. Panes live on.
	stop    context.CancelFunc
	routes  map[string]route
	closers []func() error
	tasks   sync.WaitGroup
	// connections counts all that there have been, and connected those that are open.
	connections, connected atomic.Int64

	db       *sql.DB
	bus      *events.Bus
	settings *config.File
	watcher  *watch.Watcher
	login    *shellenv.Login
	desktop  *desktop.Notifier

	sessions *session.Registry

	panes *terminal.Panes

	secrets *secret.Index

	approvals *consent.Approvals

	trust *trust.Store

	agents *agent.Roster

	configs    *project.Reader
	devServers *devserver.Servers
	shares     *share.Shares
	comments   *review.Comments
	runs       *task.Tasks

	lifecycle *session.Lifecycle

	windows *editor.Windows

	browser *browser.Browser

	hosts  *remote.Hosts
	guests *remote.Guests

	tools *mcp.Endpoint
}

// wire builds the parts in order, and with them the route table. The context lasts until the daemon
// begins to stop.
func (s *server) wire(ctx context.Context) error {
	for _, step := range []func(context.Context) error{
		s.wireGround,
		s.wireGuests,
		s.wireDaemon,
		s.wireSessions,
		s.wireComments,
		s.wirePanes,
		s.wireSecrets,
		s.wireEditors,
		s.wireApprovals,
		s.wireTrust,
		s.wireAgents,
		s.wireDevServers,
		s.wireShares,
		s.wireTasks,
		s.wireBrowser,
		s.wireWorktrees,
		s.wireOverview,
		s.wireHosts,
		s.wireViews,
	} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	s.tools = mcp.New(s.Log, s.agents.Listed)
	s.panes.Resume()
	return nil
}

// Run is the daemon. It returns when ctx ends or the user stops it, and with [home.ErrLocked] if
// another daemon has the home.
func Run(ctx context.Context, o Options) (err error) {
	socket, err := o.Home.Socket("daemon")
	if err != nil {
		return err
	}
	claim, err := o.Home.Claim(o.Folders)
	if err != nil {
		return err
	}
	defer claim.Close()

	s := &server{Options: o, claim: claim, started: time.Now(), routes: map[string]route{}}
	ctx, s.stop = context.WithCancel(ctx)
	defer func() { err = errors.Join(err, s.close()) }()
	if err := s.wire(ctx); err != nil {
		return err
	}
	return s.listen(ctx, socket)
}

// onClose has f called as the daemon ends, after the last connection, and before what was wired earlier.
func (s *server) onClose(f func() error) { s.closers = append(s.closers, f) }

func (s *server) close() (err error) {
	s.stop()
	s.tasks.Wait()
	for _, f := range slices.Backward(s.closers) {
		err = errors.Join(err, f())
	}
	return err
}

func (s *server) wireGround(ctx context.Context) (err error) {
	s.bus, s.configs = &events.Bus{}, &project.Reader{Dir: filepath.Join(s.Folders.Data, "configs")}
	s.host, _ = os.Hostname() // It is only a label.
	if s.settings, err = config.Open(s.Folders.ConfigFile()); err != nil {
		return err
	}
	if s.db, err = store.Open(ctx, s.Folders.StoreFile()); err != nil {
		return err
	}
	s.onClose(s.db.Close)
	if err := s.skipLeftovers(ctx); err != nil {
		return err
	}
	if s.watcher, err = watch.New(); err != nil {
		return err
	}
	s.onClose(s.watcher.Close)
	s.desktop = &desktop.Notifier{Log: s.Log}
	s.onClose(s.desktop.Close)
	s.login = shellenv.New(ctx, s.Log, s.settings.Get().Shell, s.Home.DesktopEnv())
	git.UseEnvironment(s.gitEnv)
	s.tasks.Go(func() { s.login.Env() }) // The first call that needs it then seldom waits.
	return nil
}

// isSecret goes by the settings as they are at each call.
func (s *server) isSecret(paths ...string) bool { return s.settings.Get().IsSecret(paths...) }
