package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/internal/store"
	"thole/internal/wake"
	"thole/internal/workers"
)

const (
	// maxMessages is how many messages may wait in one session.
	maxMessages = 100
	// repeatWindow is the time after a message was sent in which an identical one is dropped as a double click.
	repeatWindow = 2 * time.Second
	// settleWait is how long [Inbox.Tell] waits for an agent that may only be redrawing its screen.
	settleWait = 2500 * time.Millisecond
)

// An Inbox is the one way in which Thole types to an agent. It keeps each message until the agent is ready, and then
// types it once.
type Inbox struct {
	roster  *Roster
	ctx     context.Context
	workers *workers.Group
	changed wake.Signal

	// changing serialises changes, so that the store and the list agree. Readers never wait for it.
	changing sync.Mutex

	// An entry is changed only with both locks held.
	mu      sync.Mutex
	entries []*entry
	// sent has the entries that were sent within the last repeatWindow, and perhaps older ones.
	sent []*entry
}

// An entry is a waiting message, with the state of its delivery.
type entry struct {
	api.AgentMessage
	// editors counts the clients that are editing the message. It is not sent meanwhile.
	editors int
	// transient says that its obstacle is likely to pass in a moment.
	transient bool
	sentAt    time.Time
	removed   bool
}

// A Note is something to tell a session's agent.
type Note struct {
	// Title names it in the list of waiting messages.
	Title string
	// Compose writes it. It gets the agent's directory, or "" if no agent can take it. submit says that the text is a
	// whole prompt. Otherwise it is only typed, for the user to finish.
	Compose func(dir string) (text string, submit bool)
}

// Prompt returns a note that submits a fixed text.
func Prompt(title, text string) Note {
	return Note{Title: title, Compose: func(string) (string, bool) { return text, true }}
}

// OpenInbox takes over the messages that the last daemon left. Nothing is sent before [Inbox.Resume].
func OpenInbox(ctx context.Context, roster *Roster) (*Inbox, error) {
	stored, err := store.All(ctx, roster.DB, func(m *api.AgentMessage) []any { return []any{store.JSON(m), &m.ID} },
		`SELECT message, m.id FROM messages m JOIN sessions s ON s.id = session_id WHERE closed_at IS NULL ORDER BY m.id`)
	if err != nil {
		return nil, fmt.Errorf("loading the waiting messages: %w", err)
	}
	in := &Inbox{roster: roster}
	in.workers, in.ctx = workers.WithContext(ctx)
	for _, m := range stored {
		if m.Waits == api.ObstacleSending {
			m.Waits = api.ObstacleUnconfirmed
		}
		in.entries = append(in.entries, &entry{AgentMessage: m})
	}
	return in, nil
}

// Resume starts to send messages. Call it once the panes' output is being read.
func (in *Inbox) Resume() { in.workers.Go(in.run) }

// Close stops sending. The messages stay in the store.
func (in *Inbox) Close() error {
	in.workers.Stop()
	in.workers.Wait()
	return nil
}

// Tell gives a note to the session's agent that the user typed to most recently. It returns once the agent has the
// text, or the text is stored to wait for the agent. If the session has no agent, it only returns the text.
func (in *Inbox) Tell(ctx context.Context, session api.SessionID, note Note) (api.Told, error) {
	listeners := in.roster.listeners(session)
	if len(listeners) == 0 {
		text, _ := note.Compose("")
		return api.Told{Text: text}, nil
	}
	m := api.AgentMessage{SessionID: session, Pane: listeners[0].pane, Title: note.Title, Waits: api.ObstacleBusy, Time: time.Now()}
	m.Text, m.Submit = note.Compose(proc.Dir(listeners[0].pid))
	m.Text = strings.ReplaceAll(m.Text, "\r\n", "\n")
	if err := (api.SendParams{Text: m.Text}).Validate(); err != nil {
		return api.Told{}, err
	}
	e, err := in.add(m)
	if err != nil {
		return api.Told{}, err
	}
	in.advance()
	return in.outcome(ctx, e)
}

// add stores a message. If an identical message is waiting or has just been sent, add returns that one instead.
func (in *Inbox) add(m api.AgentMessage) (*entry, error) {
	in.changing.Lock()
	defer in.changing.Unlock()
	for _, e := range slices.Concat(in.entries, in.sent) {
		if e.SessionID == m.SessionID && e.Text == m.Text && e.Submit == m.Submit && (e.sentAt.IsZero() || time.Since(e.sentAt) < repeatWindow) {
			return e, nil
		}
	}
	if len(in.Of(m.SessionID)) >= maxMessages {
		return nil, fmt.Errorf("%d messages already wait for this session's agent; `thole message list` shows them", maxMessages)
	}
	if err := in.save(&m); err != nil {
		return nil, err
	}
	e := &entry{AgentMessage: m}
	in.apply(e, func() { in.entries = append(in.entries, e) })
	return e, nil
}

// outcome waits until a message has been sent, or has met an obstacle that lasts more than a moment.
func (in *Inbox) outcome(ctx context.Context, e *entry) (api.Told, error) {
	settled, timedOut := time.After(settleWait), false
	for {
		changed := in.changed.Next()
		in.mu.Lock()
		now := *e
		in.mu.Unlock()
		told := api.Told{Pane: now.Pane, Text: now.Text}
		switch {
		case now.removed:
			return api.Told{}, fmt.Errorf("message %d was removed before it was sent", now.ID)
		case !now.sentAt.IsZero():
			return told, nil
		case now.Waits != api.ObstacleSending && (!now.transient || timedOut):
			told.Message, told.Waits = now.ID, now.Waits
			return told, nil
		}
		select {
		case <-changed:
		case <-settled:
			timedOut = true
		case <-ctx.Done():
			return api.Told{}, ctx.Err()
		}
	}
}

// Of returns a session's waiting messages, oldest first. Session 0 means all sessions.
func (in *Inbox) Of(session api.SessionID) (messages []api.AgentMessage) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, e := range in.entries {
		if session == 0 || e.SessionID == session {
			messages = append(messages, e.AgentMessage)
		}
	}
	return messages
}

// List is [api.MessageList].
func (in *Inbox) List(context.Context, api.Call, api.None) ([]api.AgentMessage, error) {
	return append([]api.AgentMessage{}, in.Of(0)...), nil
}

// withEntry calls change with a waiting message. It fails if the message is already being typed.
func (in *Inbox) withEntry(id api.MessageID, change func(*entry) error) error {
	in.changing.Lock()
	defer in.changing.Unlock()
	i := slices.IndexFunc(in.entries, func(e *entry) bool { return e.ID == id })
	if i < 0 {
		return fmt.Errorf("message %d is not waiting; it may have been sent or removed", id)
	}
	if in.entries[i].Waits == api.ObstacleSending {
		return fmt.Errorf("message %d is already being typed to the agent", id)
	}
	return change(in.entries[i])
}

// Edit is [api.MessageEdit].
func (in *Inbox) Edit(_ context.Context, _ api.Call, p api.EditMessageParams) (edited api.AgentMessage, err error) {
	err = in.withEntry(p.ID, func(e *entry) error {
		edited = e.AgentMessage
		edited.Text, edited.Submit = strings.TrimSpace(strings.ReplaceAll(p.Text, "\r\n", "\n")), true
		if err := in.save(&edited); err != nil {
			return err
		}
		in.apply(e, func() { e.AgentMessage = edited })
		return nil
	})
	return edited, err
}

// Hold is [api.MessageHold].
func (in *Inbox) Hold(ctx context.Context, call api.Call, p api.MessageParams) (api.None, error) {
	var held *entry
	var m api.AgentMessage
	err := in.withEntry(p.ID, func(e *entry) error {
		held, m = e, e.AgentMessage
		in.apply(e, func() { e.editors++ })
		return nil
	})
	if err != nil {
		return api.None{}, err
	}
	defer func() {
		in.changing.Lock()
		defer in.changing.Unlock()
		in.apply(held, func() { held.editors-- })
	}()
	if err := call.Stream(m); err != nil {
		return api.None{}, err
	}
	<-ctx.Done()
	return api.None{}, ctx.Err()
}

// Remove is [api.MessageRemove].
func (in *Inbox) Remove(_ context.Context, _ api.Call, p api.MessageParams) (api.None, error) {
	return api.None{}, in.withEntry(p.ID, func(e *entry) error {
		if err := in.erase(e); err != nil {
			return err
		}
		in.unlist(e, func() { e.removed = true })
		return nil
	})
}

// Forget drops the messages of a session that has been closed.
func (in *Inbox) Forget(closed api.Session) {
	in.changing.Lock()
	defer in.changing.Unlock()
	for _, e := range slices.Clone(in.entries) {
		if e.SessionID == closed.ID {
			if err := in.erase(e); err != nil {
				in.roster.Log.Warn("dropping a closed session's message", "error", err)
			}
			in.unlist(e, func() { e.removed = true })
		}
	}
}

// apply makes a change to an entry, and announces it. The caller holds changing.
func (in *Inbox) apply(e *entry, change func()) {
	in.mu.Lock()
	change()
	in.mu.Unlock()
	in.changed.Notify()
	in.roster.Bus.Publish(api.Event{Type: api.EventMessagesChanged, Session: e.SessionID})
}

func (in *Inbox) unlist(e *entry, change func()) {
	in.apply(e, func() {
		in.entries = slices.DeleteFunc(in.entries, func(other *entry) bool { return other == e })
		change()
	})
}

// save stores a message, and gives a new one its id.
func (in *Inbox) save(m *api.AgentMessage) error {
	err := in.roster.DB.QueryRowContext(context.WithoutCancel(in.ctx), `INSERT OR REPLACE INTO messages VALUES (nullif(?, 0), ?, ?) RETURNING id`,
		m.ID, m.SessionID, encode(m)).Scan(&m.ID)
	if err != nil {
		return fmt.Errorf("storing the message: %w", err)
	}
	return nil
}

func (in *Inbox) erase(e *entry) error {
	_, err := in.roster.DB.ExecContext(context.WithoutCancel(in.ctx), `DELETE FROM messages WHERE id = ?`, e.ID)
	return err
}
