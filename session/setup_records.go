package session

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"thole/internal/api"
	"thole/internal/secret"
	"thole/internal/store"
	"thole/internal/text"
	"thole/internal/wake"
)

// Of a failed setup's output, the last setupLines lines are kept, and at most maxSetupOutput bytes.
const (
	setupLines     = 2000
	maxSetupOutput = 256 << 10
)

// A setupRecord is the outcome of a session's latest setup.
type setupRecord struct {
	api.SetupLog
	// pane runs or ran the setup command. It is 0 if none was started.
	pane api.PaneID
	// allowed says that the session's automatic steps passed the trust gate, or that the user ran them.
	allowed bool
}

// setupRecords holds the open sessions' rows of the setups table. The dashboards read them after every event.
type setupRecords struct {
	changed wake.Signal
	// starting holds the ids of the sessions whose steps before the setup command are under way.
	starting sync.Map

	mu   sync.Mutex
	byID map[api.SessionID]setupRecord
}

func (r *setupRecords) get(id api.SessionID) setupRecord {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byID[id]
}

func (r *setupRecords) put(id api.SessionID, record setupRecord) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.byID[id] = record
	if record == (setupRecord{}) {
		delete(r.byID, id)
	}
	r.changed.Notify()
}

func (l *Lifecycle) loadSetups(ctx context.Context) error {
	type row struct {
		id api.SessionID
		setupRecord
	}
	rows, err := store.All(ctx, l.DB, func(r *row) []any { return []any{&r.id, &r.pane, &r.allowed, &r.State, &r.Reason, &r.Output} },
		`SELECT session_id, pane, allowed, state, reason, output FROM setups`)
	l.setups.byID = map[api.SessionID]setupRecord{}
	for _, r := range rows {
		l.setups.put(r.id, r.setupRecord)
	}
	return err
}

// recordSetup stores the outcome of a setup, unless its session has been closed meanwhile.
func (l *Lifecycle) recordSetup(id api.SessionID, r setupRecord) {
	if _, open := l.Sessions.Get(id); !open {
		return
	}
	_, err := l.DB.ExecContext(context.WithoutCancel(l.ctx), `INSERT OR REPLACE INTO setups VALUES (?, ?, ?, ?, ?, ?)`,
		id, r.pane, r.allowed, r.State, r.Reason, r.Output)
	if err != nil { // The record in memory serves until the daemon stops.
		l.Log.Warn("recording a setup", "session", id, "error", err)
	}
	was := l.setups.get(id)
	l.setups.put(id, r)
	if was.State != r.State {
		l.Bus.Publish(api.Event{Type: api.EventSetupChanged, Session: id})
	}
}

func (l *Lifecycle) forgetSetup(ctx context.Context, s api.Session) {
	l.setups.put(s.ID, setupRecord{})
	if _, err := l.DB.ExecContext(ctx, `DELETE FROM setups WHERE session_id = ?`, s.ID); err != nil {
		l.Log.Warn("dropping a closed session's setup", "session", s.Name, "error", err)
	}
}

// All returns the open sessions, each with the state of its setup.
func (l *Lifecycle) All() []api.Session { return l.withStates(l.Sessions.All()) }

// List is [api.SessionList].
func (l *Lifecycle) List(ctx context.Context, call api.Call, p api.None) ([]api.Session, error) {
	sessions, err := l.Sessions.List(ctx, call, p)
	return l.withStates(sessions), err
}

func (l *Lifecycle) withStates(sessions []api.Session) []api.Session {
	sessions = slices.Clone(sessions)
	resumable := l.Agents.Resumable(l.ctx)
	for i, s := range sessions {
		sessions[i].Setup, sessions[i].Resumable = l.setups.get(s.ID).State, resumable[s.ID]
		sessions[i].Pull = l.Pull(s)
	}
	return sessions
}

// SetupLog is [api.SessionSetupLog].
func (l *Lifecycle) SetupLog(ctx context.Context, s api.Session) (api.SetupLog, error) {
	log := l.setups.get(s.ID).SetupLog
	log.Output = secret.From(ctx).Part(log.Output, true, true)
	return log, nil
}

// SetupSummary is [Lifecycle.SetupLog] with only the last lines of the output.
func (l *Lifecycle) SetupSummary(ctx context.Context, s api.Session) api.SetupLog {
	if l.setups.get(s.ID).State == "" {
		return api.SetupLog{}
	}
	log, _ := l.SetupLog(ctx, s) // It cannot fail.
	log.Output = text.Tail(log.Output, 1000)
	return log
}

// awaitSetup waits until a session's record is one that done accepts.
func (l *Lifecycle) awaitSetup(ctx context.Context, id api.SessionID, done func(setupRecord) bool) (setupRecord, error) {
	for {
		changed := l.setups.changed.Next()
		record := l.setups.get(id)
		if done(record) {
			return record, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return record, ctx.Err()
		}
	}
}

// Ready is [api.SessionReady]. It does not wait for a setup that never started.
func (l *Lifecycle) Ready(ctx context.Context, call api.Call, _ api.Target) (api.None, error) {
	record, err := l.awaitSetup(ctx, call.Session.ID, func(r setupRecord) bool { return r.State != api.SetupRunning })
	if err == nil && record.State == api.SetupFailed && record.pane != 0 {
		err = setupFailure(call.Session, record)
	}
	return api.None{}, err
}

// Mended is [api.SessionMended]. It waits until a setup has succeeded.
func (l *Lifecycle) Mended(ctx context.Context, call api.Call, _ api.Target) (api.None, error) {
	_, err := l.awaitSetup(ctx, call.Session.ID, func(r setupRecord) bool { return r.State == "" && r.allowed })
	return api.None{}, err
}

func setupFailure(s api.Session, record setupRecord) error {
	return fmt.Errorf("the setup of %s %s; `thole session setup %s` runs it again, and with --log shows its output",
		text.Line(s.Name), record.Reason, text.ShownWord(s.Name))
}
