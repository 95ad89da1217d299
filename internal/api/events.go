package api

import "time"

// Events streams an [Event] for each change of state that the caller may see, until it is cancelled.
const Events Method[None, None] = "events"

// An EventType is written NOUN.VERB. Each feature declares its own beside its methods.
type EventType string

// The events of the daemon and of sessions. Those of sessions carry the [Session].
const (
	// EventReady opens a stream: every change after it will be sent.
	EventReady          EventType = "stream.ready"
	EventSessionOpened  EventType = "session.opened"
	EventSessionChanged EventType = "session.changed"
	EventSessionClosed  EventType = "session.closed"
)

// An Event is one change of state.
type Event struct {
	Type    EventType `json:"type"`
	Time    time.Time `json:"time"`
	Session SessionID `json:"session_id,omitzero"`
	Pane    PaneID    `json:"pane,omitzero"`
	// Host names the host that it happened on. It is empty for this machine.
	Host string `json:"host,omitempty"`
	// Data is the changed thing as it now is.
	Data any `json:"data,omitempty"`
}
