package server

import (
	"context"
	"database/sql"
	"os"
	"path/filepath"
	"time"

	"thole/browser"
	"thole/browser/chromium"
	"thole/editor"
	"thole/editor/overview"
	"thole/editor/view"
	"thole/internal/api"
	"thole/internal/config"
	"thole/internal/desktop"
	"thole/internal/environ"
	"thole/internal/events"
	"thole/internal/git"
	"thole/internal/identity"
	"thole/internal/project"
	"thole/internal/secret"
	"thole/internal/shellenv"
	"thole/internal/store"
	"thole/internal/wake"
	"thole/internal/watch"
	"thole/mcp"
	"thole/server/hook"
	"thole/server/remote"
	"thole/session"
	"thole/session/agent"
	"thole/session/change"
	"thole/session/checkpoint"
	"thole/session/consent"
	"thole/session/devserver"
	"thole/session/feedback"
	"thole/session/land"
	"thole/session/language"
	"thole/session/notice"
	"thole/session/pull"
	"thole/session/review"
	"thole/session/share"
	"thole/session/standing"
	"thole/session/task"
	"thole/session/task/catalog"
	"thole/session/trust"
	"thole/session/worktree"
	"thole/terminal"
	"thole/terminal/keeper"
)

// reconnectGrace is how long after the daemon's start an approval request waits for the first window to connect.
// Editors that were already open find a new daemon well within that time.
const reconnectGrace = time.Second

// parts are the features of the daemon, in the order in which they are built. Each uses only those above it.
type parts struct {
	// inherited holds the umask, nice value and limits that the daemon started with. userSettings holds the
	// user's current ones.
	inherited    api.ProcessSettings
	userSettings *shellenv.Settings

	bus      *events.Bus
	settings *config.File
	db       *sql.DB
	watcher  *watch.Watcher
	changes  *change.Feed
	configs  *project.Reader
	login    *shellenv.Login
	incoming *remote.Incoming
	desktop  *desktop.Notifier

	sessions *session.Registry
	panes    *terminal.Panes
	secrets  *secret.Index
	comments *review.Comments
	reviews  *review.Reviews

	checkpoints *checkpoint.Store
	notices     *notice.Notices

	// The agents and the hosts are built after the windows, so the windows reach them through these two
	// fields.
	sessionShown  chan api.SessionID
	screenChanged wake.Signal
	windows       *editor.Windows
	approvals     *consent.Approvals
	trust         *trust.Store
	strangers     *trust.Strangers
	languages     *language.Servers
	agents        *agent.Roster
	inbox         *agent.Inbox

	pulls      *pull.Pulls
	devServers *devserver.Servers
	tasks      *task.Tasks
	shares     *share.Shares
	browser    *browser.Browser
	hooks      *hook.Hooks
	lifecycle  *session.Lifecycle
	landings   *land.Landings

	hosts     *remote.Hosts
	standings *standing.Tracker
	overview  *overview.Board
	views     *view.Views
	tools     *mcp.Endpoint
}

// build makes the parts and then the route table. The context lasts until the daemon begins to stop.
func (s *server) build(ctx context.Context) error {
	for _, step := range []func(context.Context) error{s.buildBasics, s.buildSessions, s.buildUsersAndAgents, s.buildPulls, s.buildSessionFeatures, s.buildInterfaces} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	s.routes = map[string]route{}
	for _, r := range s.routeTable() {
		s.routes[r.method] = r
	}
	s.panes.Resume()
	s.inbox.Resume()
	s.landings.Recover(ctx)
	return nil
}

func (s *server) buildBasics(ctx context.Context) (err error) {
	s.shedStarter(ctx)
	s.bus = &events.Bus{}
	if s.settings, err = config.Open(s.Folders.ConfigFile()); err != nil {
		return err
	}
	if s.db, err = store.Open(ctx, s.Folders.StoreFile()); err != nil {
		return err
	}
	s.onClose(s.db.Close)
	if err := s.skipUsedSessionIDs(ctx); err != nil {
		return err
	}
	s.watcher = watch.New()
	s.onClose(s.watcher.Close)
	s.changes = change.New(ctx, s.watcher)
	s.onClose(s.changes.Close)
	s.configs = &project.Reader{Dir: s.dataFolder("configs")}

	s.login = shellenv.New(ctx, s.Log, s.settings.Get().Shell, environ.Desktop(s.Home.Root))
	s.onClose(s.login.Close)
	git.UseEnvironment(s.gitEnv)
	s.goroutines.Go(func() { s.login.Env() }) // Reading it now spares the first call the wait.

	s.incoming = &remote.Incoming{Log: s.Log, Bus: s.bus, Secret: s.isSecret}
	s.desktop = &desktop.Notifier{Log: s.Log, Also: s.incoming.Notify}
	s.onClose(s.desktop.Close)
	return nil
}

func (s *server) buildSessions(ctx context.Context) (err error) {
	if s.sessions, err = session.Load(ctx, s.db, s.bus, s.watcher, s.Log); err != nil {
		return err
	}
	s.panes, err = terminal.Open(ctx, terminal.Options{
		DB: s.db, Events: s.bus, Log: s.Log, DataDir: s.Folders.Data, RuntimeDir: s.Home.Runtime, HomeRoot: s.Home.Root, Crashes: s.Crashes,
		Daemon:       keeper.Command{Path: s.Program, Argv: []string{s.Program, "--detach"}, Dir: "/", Env: os.Environ()},
		Scrollback:   func() int { return s.settings.Get().Scrollback },
		LoginEnv:     s.login.Env,
		UserSettings: s.userSettings.Get,
		SessionAt:    s.sessions.ForDir,
		FirstPrompt:  agent.FirstPrompt,
		Loading:      agent.Loading,
	})
	if err != nil {
		return err
	}
	s.onClose(s.panes.Close)

	s.secrets = secret.New(secret.Options{
		Dir: s.dataFolder("fingerprints"), Settings: s.settings.Get, Includes: catalog.SecretIncludes, Watcher: s.watcher, Log: s.Log,
	})
	s.goroutines.Go(func() {
		for ctx.Err() == nil {
			s.followSecrets(ctx)
		}
	})
	s.comments = review.New(s.dataFolder(commentsFolder), s.bus)
	s.checkpoints = s.newCheckpoints(ctx)
	s.notices = &notice.Notices{Options: notice.Options{
		Dir: s.dataFolder(noticesFolder), Log: s.Log, Tree: s.checkpoints.Tree, Changed: s.changedPaths, Secret: s.isSecret, Masker: s.secrets.For,
	}}
	return nil
}

func (s *server) buildUsersAndAgents(ctx context.Context) (err error) {
	s.sessionShown = make(chan api.SessionID)
	s.languages = language.New(ctx, language.Options{
		Log: s.Log, Watcher: s.watcher, Settings: s.settings.Get, AfterFunc: time.AfterFunc, Now: time.Now,
		Env: func(ctx context.Context, session api.Session) ([]string, error) {
			return s.envFor(ctx, api.Caller{}, session)
		},
		Admit: func(ctx context.Context, call api.Call, mayAsk bool) error {
			if _, err := s.sessions.Unchanged(call.Session.ID); err != nil {
				return err
			}
			return s.strangers.Admit(ctx, call, mayAsk)
		},
	})
	s.onClose(s.languages.Close)
	s.windows = &editor.Windows{Options: editor.Options{
		Languages: s.languages,
		Log:       s.Log, Bus: s.bus, Settings: s.settings, BridgeDir: s.dataFolder("editors"), Root: s.Home.Root, Stopping: ctx.Done(),
		Owner: s.sessions.Owner, Focused: s.focusedClients, Changed: s.screenChanged.Notify, Saved: s.notices.Saved,
		Original: func(path string) (api.SessionID, string) { return s.shares.Original(path) },
		PaneSession: func(id api.PaneID) api.SessionID {
			pane, _ := s.panes.Get(id)
			return pane.SessionID
		},
		Look: func(id api.PaneID) { _, _ = s.panes.Seen(ctx, api.PaneTarget{Pane: id}) }, // The pane may have ended.
		Opened: func(id api.SessionID) {
			select {
			case s.sessionShown <- id:
			case <-ctx.Done():
			}
		},
	}}
	s.windows.LoadBridges()

	settled, cancel := context.WithTimeout(ctx, reconnectGrace)
	s.onClose(func() error { cancel(); return nil })
	s.approvals = consent.New(consent.Options{
		DB: s.db, Bus: s.bus, Session: s.sessions.Get, Recheck: s.requireUnmoved, After: s.After, Settled: settled.Done(), Stopping: ctx.Done(),
		Alert: func(session api.Session, r api.Request) { s.alert(session, r.Title, ": "+r.Details[0]) },
		Mask:  func(session api.Session, line string) string { return s.secrets.For(session).Text(line) }, Secret: s.isSecret,
	})

	for _, table := range []string{"trust", "consent"} {
		if err := identity.BindProjects(ctx, s.db, table); err != nil {
			return err
		}
	}
	s.trust = &trust.Store{DB: s.db, Bus: s.bus, Confirm: s.approvals.Confirm, Sessions: s.sessions.All, Locate: s.sessions.ForDir}
	s.strangers = &trust.Strangers{Store: s.trust}
	git.UseTrust(s.trust.Holds)

	s.agents, err = agent.Open(ctx, agent.Options{
		DB: s.db, Bus: s.bus, Log: s.Log, Panes: s.panes, Thole: s.thole(), Sessions: s.sessions, Env: s.envFor, Masker: s.secrets.For,
		Settings: s.settings.Get,
		HasHooks: s.hasHooks, Reported: s.checkpoints.Report,
		Alert: func(id api.SessionID, message string) {
			if session, open := s.sessions.Get(id); open {
				s.alert(session, message, "")
			}
		},
	})
	if err != nil {
		return err
	}
	s.onClose(s.agents.Close)
	if s.inbox, err = agent.OpenInbox(ctx, s.agents); err != nil {
		return err
	}
	s.onClose(s.inbox.Close)
	s.goroutines.Go(func() { s.reviveShownSessions(ctx) })
	return nil
}

func (s *server) buildSessionFeatures(ctx context.Context) (err error) {
	s.devServers, err = devserver.Open(ctx, devserver.Options{
		DB: s.db, Bus: s.bus, Log: s.Log, Panes: s.panes, Watcher: s.watcher, Reader: s.configs,
		Root: s.dataFolder(serversFolder), Env: s.envFor, Trusted: s.trustedSession, Session: s.sessions.Get,
	})
	if err != nil {
		return err
	}
	s.onClose(s.devServers.Close)

	s.tasks, err = task.Open(ctx, task.Options{
		DB: s.db, Events: s.bus, Log: s.Log, OutputDir: s.dataFolder("runs"), FollowDir: filepath.Join(s.Home.Runtime, "runs"),
		Panes: s.panes, Configs: s.configs, Watcher: s.watcher, Trust: s.trust, Approvals: s.approvals,
		Env: s.envFor, Secret: s.isSecret, Masker: s.secrets.For, Prompt: s.promptAgent,
		Session: s.sessions.Get, Tree: s.checkpoints.Fingerprint, Git: s.checkpoints.Git, Turns: s.turnsBetween,
	})
	if err != nil {
		return err
	}
	s.onClose(s.tasks.Close)

	s.shares = &share.Shares{
		DB: s.db, Bus: s.bus, Log: s.Log, Root: s.dataFolder(sharesFolder), Secret: s.isSecret, Keep: s.retention,
		Show: s.windows.Show, Notify: s.desktop.Notify, Session: s.sessions.Get,
	}
	s.onClose(s.shares.Close)
	s.goroutines.Go(func() { s.shares.Run(ctx) })

	s.browser = browser.New(browser.Options{
		Dir: s.dataFolder(browserFolder), Log: s.Log, Publish: s.bus.Publish,
		Secret: s.isSecret, Address: s.devServers.Address, Files: s.shares.Dir, Shared: s.shares.Read,
		Settings: func() chromium.Settings {
			set := s.settings.Get().Browser
			return chromium.Settings{Program: set.Program, Visible: set.Visible, Env: s.login.Env()}
		},
		IsOpen: func(id api.SessionID) bool { _, open := s.sessions.Get(id); return open },
		Servers: func(id api.SessionID) []api.Server {
			if session, open := s.sessions.Get(id); open {
				return s.devServers.Of(session).Servers
			}
			return nil
		},
		LastSession: func() (last api.SessionID) {
			for _, session := range s.sessions.All() {
				last = max(last, session.ID)
			}
			return last
		},
		Foreign: trust.Foreign,
		Share: func(ctx context.Context, call api.Call, path string) error {
			_, err := s.shares.Share(ctx, call, api.ShareParams{Path: path})
			return err
		},
	})
	s.onClose(func() error { s.browser.Close(); return nil })

	s.buildHooks(ctx)

	// The lifecycle comes last, because closing a session involves every part above.
	s.lifecycle, err = session.NewLifecycle(ctx, session.Parts{
		DB: s.db, Bus: s.bus, Log: s.Log, Sessions: s.sessions, Panes: s.panes, Secrets: s.secrets, Comments: s.comments, Inbox: s.inbox, Notices: s.notices,
		Languages: s.languages, Strangers: s.strangers, Checkpoints: s.checkpoints,
		Editors: s.windows, Approvals: s.approvals, Trust: s.trust, Agents: s.agents, DevServers: s.devServers, Tasks: s.tasks, Browser: s.browser,
		Worktrees: worktree.New(s.db, s.dataFolder(trashFolder)), Retention: s.retention, Env: s.envFor, Notify: s.desktop.Notify,
		Root: func() string { return s.settings.Get().WorktreesIn(s.Folders.Data) }, Pull: s.pulls.Of,
	})
	if err != nil {
		return err
	}
	s.onClose(s.lifecycle.Close)

	s.landings = land.New(land.Options{
		Dir: s.dataFolder("landings"), Bus: s.bus, Log: s.Log, Tasks: s.tasks, Session: s.sessions.Get, SessionAt: s.sessions.At,
		Close: s.lifecycle.CloseSession, AtWork: s.agents.AtWork, Buffers: s.windows.Buffers, Secret: s.isSecret,
		RequireTrust: s.trust.Require, Confirm: s.approvals.Confirm, Prompt: s.promptAgent, Notify: s.desktop.Notify,
		Worktrees: land.Worktrees{
			BaseBranch: worktree.BaseBranch, StartCommit: worktree.StartCommit, CheckoutOf: worktree.CheckoutOf,
			PausedIn: worktree.PausedIn, OverlookedIn: worktree.OverlookedIn, RecordLanding: worktree.RecordLanding,
		},
	})
	return nil
}

func (s *server) buildHooks(ctx context.Context) {
	reporter := feedback.New(ctx, feedback.Options{
		Enabled: func() bool { return s.settings.Get().EditFeedback }, Check: s.windows.Check, PageErrors: s.browser.Uncaught, Masker: s.secrets.For,
		ServerErrors: func(session api.Session, cursors map[string]int64) ([]string, map[string]int64) {
			return s.devServers.Errors(session, cursors, s.secrets.For)
		},
		MayBrowse: func(ctx context.Context, session api.Session) bool {
			approved, err := s.approvals.Has(ctx, session, api.ScopeBrowser)
			return approved && err == nil
		},
	})
	s.onClose(reporter.Close)
	s.hooks = hook.New(ctx, hook.Options{
		Log: s.Log, Roster: s.agents, Approvals: s.approvals, Panes: s.panes, Watcher: s.watcher,
		Notices: s.notices, Editors: s.windows, Alert: s.alert, Feedback: reporter,
	})
	s.onClose(s.hooks.Close)
}

func (s *server) buildInterfaces(ctx context.Context) (err error) {
	s.hosts, err = remote.Open(ctx, remote.Options{
		DB: s.db, Log: s.Log, Program: s.Program, Files: s.dataFolder("hosts"), Env: s.login.Env, Keep: s.retention,
		Screen: s.windows.ScreenFor, ScreenChanged: &s.screenChanged, Show: s.windows.ShowFromHost, Notify: s.desktop.NotifyHere,
	})
	if err != nil {
		return err
	}
	s.onClose(s.hosts.Close)
	s.followAttention(ctx)

	s.reviews = s.newReviews()
	s.standings = standing.New(standing.Options{
		ReadTips: worktree.ReadTips, ReadPosition: worktree.ReadPosition, ReadWork: worktree.ReadWork,
		Sessions: s.lifecycle.List, IsOpen: func(id api.SessionID) bool { _, open := s.sessions.Get(id); return open },
		Tree: func(ctx context.Context, session api.Session) (tree, objects string, err error) {
			tree, err = s.checkpoints.Tree(ctx, session)
			return tree, s.checkpoints.Objects(session.ID), err
		},
	})
	s.overview = overview.New(overview.Sources{
		Verdict:   s.tasks.Verdict,
		Standings: s.standings,
		Bus:       s.bus, Sessions: s.lifecycle.All, Owner: s.sessions.Holder, Trust: s.trust.Of,
		Changes: s.reviews.Of, Servers: s.devServers.Of, Comments: s.comments.Count, Messages: s.inbox.Of, FollowFiles: s.followShown,
		Tabs: func(session api.Session) []api.Tab { return s.tabs(session, nil) },
	})
	s.goroutines.Go(func() { s.overview.Run(ctx) })

	s.views = view.New(s.dispatchForView, time.Now)
	s.tools = mcp.New(s.Log, s.agents.Listed)
	return nil
}

func (s *server) dataFolder(name string) string { return filepath.Join(s.Folders.Data, name) }

// thole returns the path of the command line program.
func (s *server) thole() string { return filepath.Join(filepath.Dir(s.Program), "thole") }

// isSecret and retention read the settings at each call, because the user may change them at any time.
func (s *server) isSecret(paths ...string) bool { return s.settings.Get().IsSecret(paths...) }

func (s *server) retention() time.Duration {
	return time.Duration(s.settings.Get().TrashDays) * 24 * time.Hour
}
