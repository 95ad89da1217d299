package session

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"thole/internal/api"
	"thole/internal/project"
	"thole/internal/store"
)

// An autostart lists the servers that start after a new session's setup. It is stored while the setup runs, since
// a setup can outlast a daemon.
type autostart struct {
	Starter api.Caller
	Servers map[string]project.Server
}

// startAfterSetup starts the servers of a config that has passed the trust gate, once the session is ready.
func (l *Lifecycle) startAfterSetup(ctx context.Context, call api.Call, made *api.NewSession, config project.Config) error {
	plan, _ := json.Marshal(autostart{Starter: call.Caller, Servers: config.Servers}) // Strings always encode.
	if _, err := l.DB.ExecContext(ctx, `INSERT OR REPLACE INTO autostarts VALUES (?, ?, ?)`, made.ID, made.SetupPane, string(plan)); err != nil {
		return fmt.Errorf("recording the servers to start: %w", err)
	}
	made.Setup = l.beginSetup(made.ID, made.SetupPane)
	started := *made
	l.running.Go(func() { l.followSetup(call.Caller, started, config) })
	return nil
}

func (l *Lifecycle) followSetup(starter api.Caller, made api.NewSession, config project.Config) {
	what, err := "setup failed", l.endSetup(made.Session, made.SetupPane)
	if err == nil {
		what, err = "a server did not start", l.autostart(starter, made.ID, config)
	}
	if err != nil && l.ctx.Err() != nil {
		return // The next daemon continues from the stored autostart.
	}
	if err != nil && !l.isClosing(made.ID) {
		l.report(made.Session, what, err)
	}
	if _, err := l.DB.ExecContext(context.WithoutCancel(l.ctx), `DELETE FROM autostarts WHERE session_id = ? AND setup_pane = ?`, made.ID, made.SetupPane); err != nil {
		l.Log.Warn("recording an autostart", "session", made.Name, "error", err)
	}
}

func hasAutostart(config project.Config) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(config.Servers)), func(s project.Server) bool { return s.Autostart })
}

// autostart starts the config's autostart servers. It checks the session again first,
// since its trust or its folder may have changed while the setup ran.
func (l *Lifecycle) autostart(starter api.Caller, id api.SessionID, config project.Config) error {
	if !hasAutostart(config) {
		return nil
	}
	s, err := l.Sessions.Unchanged(id)
	if err != nil {
		return err
	}
	if err := l.Trust.Require(l.ctx, s.Project); err != nil {
		return err
	}
	return l.DevServers.Autostart(l.ctx, starter, s, config)
}

// resumeStarts continues the starts of new sessions that the last daemon did not finish.
func (l *Lifecycle) resumeStarts(ctx context.Context) error {
	adding := l.Worktrees.RecoverAdded(ctx, func(dir, name string) error {
		s, err := l.Sessions.Open(ctx, dir, name)
		if err == nil {
			l.recordSetup(s.ID, setupRecord{SetupLog: api.SetupLog{State: api.SetupSkipped, Reason: "did not start, because the daemon went down"}})
			l.report(s, "not set up", errors.New("the daemon went down while it made this session; `thole session setup` sets it up"))
		}
		return err
	})
	type row struct {
		session api.SessionID
		setup   api.PaneID
		plan    []byte
	}
	rows, err := store.All(ctx, l.DB, func(r *row) []any { return []any{&r.session, &r.setup, &r.plan} },
		`SELECT session_id, setup_pane, plan FROM autostarts`)
	for _, r := range rows {
		var plan autostart
		s, open := l.Sessions.Get(r.session)
		last := l.setups.get(r.session)
		if !open || json.Unmarshal(r.plan, &plan) != nil || last.pane == r.setup && last.State == api.SetupFailed {
			continue
		}
		if last.pane != r.setup {
			l.beginSetup(s.ID, r.setup)
		}
		plan.Starter.Via = "" // The caller's environment is not stored, so the servers get the login shell's.
		l.running.Go(func() {
			l.followSetup(plan.Starter, api.NewSession{Session: s, SetupPane: r.setup}, project.Config{Servers: plan.Servers})
		})
	}
	return errors.Join(adding, err)
}
