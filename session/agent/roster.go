package agent

import (
	"context"
	"database/sql"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"thole/internal/api"
	"thole/internal/config"
	"thole/internal/events"
	"thole/internal/proc"
	"thole/internal/secret"
	"thole/internal/wake"
	"thole/internal/workers"
	"thole/terminal"
)

// quitGrace is how long a pane must outlive its agent before the agent counts as quit by the user. A shutdown may end
// the agent just before its pane, and such an agent should be resumed.
const quitGrace = 3 * time.Second

// Options are what a [Roster] needs of the daemon.
type Options struct {
	DB    *sql.DB
	Bus   *events.Bus
	Log   *slog.Logger
	Panes *terminal.Panes
	// Thole is the path of the thole program.
	Thole    string
	Sessions Sessions
	Settings func() config.Settings
	// Env returns the environment of what a call starts in its session.
	Env func(context.Context, api.Caller, api.Session) ([]string, error)
	// Reported, if it is set, is called for each report while the agent's hook waits. prompt is set if a turn begins.
	Reported func(ctx context.Context, session api.Session, agent string, event api.NotifyEvent, prompt string)
	// HasHooks reports whether Thole's hooks are installed in the agent with this id.
	HasHooks func(id string) bool
	// Masker returns the masker of a session's secret values.
	Masker func(api.Session) *secret.Masker
	// Alert tells a user who is not looking at the session.
	Alert func(session api.SessionID, message string)
}

// A Roster keeps track of the agents that run, in panes and outside them.
type Roster struct {
	Options
	ctx      context.Context
	watchers *workers.Group
	// firstPrompts has a *wake.Signal for each pane whose first prompt may wait for the tools.
	firstPrompts sync.Map
	// holding makes [Roster.Release] wait until the held agent has been stored.
	holding sync.RWMutex

	// changing serialises changes, so that the store and the list agree. Readers never wait for it.
	changing sync.Mutex

	// assigning makes finding, moving and storing an agent's assignment one step.
	assigning   sync.Mutex
	assignments map[assignmentKey]assignment

	mu      sync.Mutex
	present []presence
}

// A presence is one agent that has made itself known, by a hook or over MCP. It lasts as long as its process.
type presence struct {
	ID int64 `json:"-"`
	// Agent is the id from [All]. It is empty for an unknown agent.
	Agent, Name string
	Process     proc.Process
	// Shared says that its process also runs other conversations, so the conversation identifies the agent.
	Shared bool
	// Session is the agent's session, or 0 once that has been closed. Dir is where the agent was started.
	Session api.SessionID
	Dir     string
	Pane    api.PaneID

	Conversation string
	// Begun says that the conversation has had a turn, without which there is nothing to resume.
	Begun bool
	// Event is the last event that set its state. Seen says that the user has noticed that event.
	Event api.NotifyEvent
	Seen  bool
	// Since is the time of that event in Unix nanoseconds, if it calls for attention.
	Since int64

	// What the agent asks and says is never stored.
	Question string       `json:"-"`
	Progress api.Progress `json:"-"`
}

func (p presence) inTurn() bool {
	return p.Event == api.NotifyWorking || p.Event == api.NotifyNeedsInput
}

func (p presence) need() api.Need {
	switch {
	case p.Event == api.NotifyNeedsInput:
		return api.Need{Reason: api.ReasonAsks, Since: time.Unix(0, p.Since), Question: p.Question}
	case p.Event == api.NotifyDone && !p.Seen:
		return api.Need{Reason: api.ReasonDone, Since: time.Unix(0, p.Since)}
	}
	return api.Need{}
}

func (p presence) state() api.PaneState {
	switch {
	case p.Event == api.NotifyWorking:
		return api.PaneBusy
	case p.need().Reason != "":
		return api.PaneAttention
	}
	return api.PaneIdle
}

// Open takes over the agents that the last daemon knew.
func Open(ctx context.Context, o Options) (*Roster, error) {
	r := &Roster{Options: o}
	r.watchers, r.ctx = workers.WithContext(ctx)
	stored, err := r.load(ctx)
	if err == nil {
		err = r.loadAssignments(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("loading the agents: %w", err)
	}
	for _, p := range stored {
		if p.Pane == 0 || r.paneLives(p.Pane) {
			r.put(p)
		}
		if p.Pane != 0 && proc.Alive(p.Process.PID) {
			r.noteFlags(p) // Earlier releases did not store the flags.
		}
	}
	return r, nil
}

// Close stops watching the agents.
func (r *Roster) Close() error {
	r.watchers.Stop()
	r.watchers.Wait()
	return nil
}

func (r *Roster) load(ctx context.Context) ([]presence, error) {
	rows, err := readRows[int64, presence](ctx, r.DB, `SELECT id, presence FROM agents ORDER BY id`)
	var all []presence
	for _, row := range rows {
		row.value.ID = row.key
		all = append(all, row.value)
	}
	return all, err
}

func (r *Roster) paneLives(id api.PaneID) bool {
	pane, err := r.Panes.Get(id)
	return err == nil && pane.ExitCode == nil
}

func (r *Roster) all(match func(presence) bool) []presence {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(r.present), func(p presence) bool { return !match(p) })
}

func (r *Roster) find(match func(presence) bool) (presence, bool) {
	if found := r.all(match); len(found) > 0 {
		return found[0], true
	}
	return presence{}, false
}

// saveLocked stores a new or changed presence. It replaces any earlier agent in the same pane.
func (r *Roster) saveLocked(p presence) presence {
	for _, earlier := range r.all(func(o presence) bool { return p.Pane != 0 && o.Pane == p.Pane && o.ID != p.ID }) {
		r.dropLocked(earlier)
	}
	if p.ID == 0 && p.Pane != 0 {
		r.noteFlags(p)
	}
	err := r.DB.QueryRowContext(context.WithoutCancel(r.ctx), `INSERT OR REPLACE INTO agents VALUES (nullif(?, 0), nullif(?, 0), ?) RETURNING id`,
		p.ID, p.Pane, encode(p)).Scan(&p.ID)
	if err != nil {
		r.Log.Warn("recording an agent", "agent", p.Name, "error", err)
	}
	if p.ID != 0 {
		r.put(p)
	}
	return p
}

// put adds or replaces a presence in memory, and starts to watch the process of a new one.
func (r *Roster) put(p presence) {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.present, func(o presence) bool { return o.ID == p.ID })
	if i < 0 {
		r.present = append(r.present, p)
		r.watchers.Go(func() { r.watch(p) })
	} else {
		r.present[i] = p
	}
	if p.Session != 0 && (i < 0 || p.Pane == 0) {
		r.Bus.Publish(api.Event{Type: api.EventTabsChanged, Session: p.Session})
	}
}

// watch removes an agent from the roster once its process has ended.
func (r *Roster) watch(p presence) {
	if err := p.Process.AwaitExit(r.ctx); err != nil {
		if r.ctx.Err() == nil {
			r.Log.Warn("an agent's end will go unnoticed", "agent", p.Name, "error", err)
		}
		return
	}
	r.changing.Lock()
	r.unlist(p.ID)
	r.changing.Unlock()
	if p.Pane != 0 {
		if !wake.Sleep(r.ctx, quitGrace) {
			return
		}
	}
	if p.Pane == 0 || r.paneLives(p.Pane) { // Otherwise its row is deleted with the pane's row.
		r.erase(p.ID)
	}
}

func (r *Roster) dropLocked(p presence) {
	r.unlist(p.ID)
	r.erase(p.ID)
}

func (r *Roster) unlist(id int64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if i := slices.IndexFunc(r.present, func(p presence) bool { return p.ID == id }); i >= 0 {
		session := r.present[i].Session
		r.present = slices.Delete(r.present, i, i+1)
		if session != 0 {
			r.Bus.Publish(api.Event{Type: api.EventTabsChanged, Session: session})
		}
	}
}

func (r *Roster) erase(id int64) {
	r.write(r.ctx, "forgetting an agent", `DELETE FROM agents WHERE id = ?`, id)
}

// change applies an edit to each presence of a session.
func (r *Roster) change(session api.SessionID, edit func(*presence)) {
	r.changing.Lock()
	defer r.changing.Unlock()
	for _, p := range r.all(func(p presence) bool { return p.Session == session }) {
		edit(&p)
		r.saveLocked(p)
	}
}

// Forget takes the agents out of a session that has been closed. They stay on the roster, or else the final hook of the
// agent that closed the session would reopen the session.
func (r *Roster) Forget(closed api.Session) {
	r.change(closed.ID, func(p *presence) { p.Session = 0 })
}

// Seen is [api.AgentSeen].
func (r *Roster) Seen(_ context.Context, call api.Call, _ api.Target) (api.None, error) {
	r.change(call.Session.ID, func(p *presence) { p.Seen = true })
	return api.None{}, nil
}
