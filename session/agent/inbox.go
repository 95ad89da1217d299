package agent

import (
	"context"
	"encoding/json"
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
	// repeatWindow is how long after a message has gone the same message counts as a double click.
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

	// A letter is changed only with both locks held.
	mu      sync.Mutex
	letters []*letter
	// sent has the letters that went within the last repeatWindow, and perhaps older ones.
	sent []*letter
}

// A letter is a message with what the inbox knows of its progress.
type letter struct {
	api.AgentMessage
	// holds counts those who are editing it.
	holds int
	// brief says that its obstacle is likely to pass in a moment.
	brief   bool
	sentAt  time.Time
	removed bool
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
		in.letters = append(in.letters, &letter{AgentMessage: m})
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
	l, err := in.add(m)
	if err != nil {
		return api.Told{}, err
	}
	in.advance()
	return in.outcome(ctx, l)
}

// add stores a message. If the same one waits or has just gone, it returns that instead.
func (in *Inbox) add(m api.AgentMessage) (*letter, error) {
	in.changing.Lock()
	defer in.changing.Unlock()
	for _, l := range slices.Concat(in.letters, in.sent) {
		if l.SessionID == m.SessionID && l.Text == m.Text && l.Submit == m.Submit && (l.sentAt.IsZero() || time.Since(l.sentAt) < repeatWindow) {
			return l, nil
		}
	}
	if len(in.Of(m.SessionID)) >= maxMessages {
		return nil, fmt.Errorf("%d messages already wait for this session's agent; `thole message list` shows them", maxMessages)
	}
	if err := in.save(&m); err != nil {
		return nil, err
	}
	l := &letter{AgentMessage: m}
	in.apply(l, func() { in.letters = append(in.letters, l) })
	return l, nil
}

// outcome waits until a letter has gone, or has to wait for more than a moment.
func (in *Inbox) outcome(ctx context.Context, l *letter) (api.Told, error) {
	for settled, patient := time.After(settleWait), true; ; {
		changed := in.changed.Next()
		in.mu.Lock()
		now := *l
		in.mu.Unlock()
		told := api.Told{Pane: now.Pane, Text: now.Text}
		switch {
		case now.removed:
			return api.Told{}, fmt.Errorf("message %d was removed before it was sent", now.ID)
		case !now.sentAt.IsZero():
			return told, nil
		case now.Waits != api.ObstacleSending && (!now.brief || !patient):
			told.Message, told.Waits = now.ID, now.Waits
			return told, nil
		}
		select {
		case <-changed:
		case <-settled:
			patient = false
		case <-ctx.Done():
			return api.Told{}, ctx.Err()
		}
	}
}

// Of returns a session's waiting messages, oldest first. Session 0 means all sessions.
func (in *Inbox) Of(session api.SessionID) (messages []api.AgentMessage) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, l := range in.letters {
		if session == 0 || l.SessionID == session {
			messages = append(messages, l.AgentMessage)
		}
	}
	return messages
}

// List is [api.MessageList].
func (in *Inbox) List(context.Context, api.Call, api.None) ([]api.AgentMessage, error) {
	return append([]api.AgentMessage{}, in.Of(0)...), nil
}

// withLetter runs a change of a message that is not being typed.
func (in *Inbox) withLetter(id api.MessageID, change func(*letter) error) error {
	in.changing.Lock()
	defer in.changing.Unlock()
	i := slices.IndexFunc(in.letters, func(l *letter) bool { return l.ID == id })
	if i < 0 {
		return fmt.Errorf("message %d is not waiting; it may have been sent or removed", id)
	}
	if in.letters[i].Waits == api.ObstacleSending {
		return fmt.Errorf("message %d is already being typed to the agent", id)
	}
	return change(in.letters[i])
}

// Edit is [api.MessageEdit].
func (in *Inbox) Edit(_ context.Context, _ api.Call, p api.EditMessageParams) (edited api.AgentMessage, err error) {
	err = in.withLetter(p.ID, func(l *letter) error {
		edited = l.AgentMessage
		edited.Text, edited.Submit = strings.TrimSpace(strings.ReplaceAll(p.Text, "\r\n", "\n")), true
		if err := in.save(&edited); err != nil {
			return err
		}
		in.apply(l, func() { l.AgentMessage = edited })
		return nil
	})
	return edited, err
}

// Hold is [api.MessageHold].
func (in *Inbox) Hold(ctx context.Context, call api.Call, p api.MessageParams) (api.None, error) {
	var held *letter
	var m api.AgentMessage
	err := in.withLetter(p.ID, func(l *letter) error {
		held, m = l, l.AgentMessage
		in.apply(l, func() { l.holds++ })
		return nil
	})
	if err != nil {
		return api.None{}, err
	}
	defer func() {
		in.changing.Lock()
		defer in.changing.Unlock()
		in.apply(held, func() { held.holds-- })
	}()
	if err := call.Stream(m); err != nil {
		return api.None{}, err
	}
	<-ctx.Done()
	return api.None{}, ctx.Err()
}

// Remove is [api.MessageRemove].
func (in *Inbox) Remove(_ context.Context, _ api.Call, p api.MessageParams) (api.None, error) {
	return api.None{}, in.withLetter(p.ID, func(l *letter) error {
		if err := in.erase(l); err != nil {
			return err
		}
		in.unlist(l, func() { l.removed = true })
		return nil
	})
}

// Forget drops the messages of a session that has been closed.
func (in *Inbox) Forget(closed api.Session) {
	in.changing.Lock()
	defer in.changing.Unlock()
	for _, l := range slices.Clone(in.letters) {
		if l.SessionID == closed.ID {
			if err := in.erase(l); err != nil {
				in.roster.Log.Warn("dropping a closed session's message", "error", err)
			}
			in.unlist(l, func() { l.removed = true })
		}
	}
}

// apply makes a change to a letter, and announces it. The caller holds changing.
func (in *Inbox) apply(l *letter, change func()) {
	in.mu.Lock()
	change()
	in.mu.Unlock()
	in.changed.Notify()
	in.roster.Bus.Publish(api.Event{Type: api.EventMessagesChanged, Session: l.SessionID})
}

func (in *Inbox) unlist(l *letter, change func()) {
	in.apply(l, func() {
		in.letters = slices.DeleteFunc(in.letters, func(other *letter) bool { return other == l })
		change()
	})
}

// save stores a message, and gives a new one its id.
func (in *Inbox) save(m *api.AgentMessage) error {
	data, err := json.Marshal(m)
	if err == nil {
		err = in.roster.DB.QueryRowContext(context.WithoutCancel(in.ctx), `INSERT OR REPLACE INTO messages VALUES (nullif(?, 0), ?, ?) RETURNING id`,
			m.ID, m.SessionID, string(data)).Scan(&m.ID)
	}
	if err != nil {
		return fmt.Errorf("storing the message: %w", err)
	}
	return nil
}

func (in *Inbox) erase(l *letter) error {
	_, err := in.roster.DB.ExecContext(context.WithoutCancel(in.ctx), `DELETE FROM messages WHERE id = ?`, l.ID)
	return err
}
