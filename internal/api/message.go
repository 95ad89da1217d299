package api

import (
	"strings"
	"time"
)

// The methods on messages that wait for an agent. [AgentTell] adds one.
const (
	// MessageList answers with the messages of every session, oldest first.
	MessageList   Method[None, []AgentMessage]            = "message/list"
	MessageEdit   Method[EditMessageParams, AgentMessage] = "message/edit"
	MessageRemove Method[MessageParams, None]             = "message/remove"
	// MessageSend sends a message without waiting for the agent's turn to end, or for its prompt to be empty.
	// It fails while the agent asks a question.
	MessageSend Method[MessageParams, Told] = "message/send"
	// MessageHold streams the [AgentMessage] once, and keeps it from being sent until the call is cancelled.
	MessageHold Method[MessageParams, None] = "message/hold"
)

// EventMessagesChanged says that a session's waiting messages have changed. It does not carry their text.
const EventMessagesChanged EventType = "messages.changed"

// A MessageID names a message on one machine. It is never used again.
type MessageID int64

// An AgentMessage waits until an agent of its session is ready for it.
type AgentMessage struct {
	ID        MessageID `json:"id"`
	SessionID SessionID `json:"session_id"`
	// Pane is the pane of the agent that the message is for. If that agent ends, the session's next agent
	// gets it.
	Pane PaneID `json:"pane"`
	// Title says what it is in a word or two, such as "Review".
	Title string `json:"title"`
	Text  string `json:"text"`
	// Submit says that the message is a whole prompt. Otherwise it is only typed, for the user to finish.
	Submit bool      `json:"submit"`
	Waits  Obstacle  `json:"waits"`
	Time   time.Time `json:"time"`
}

// An Obstacle says why a message has not been sent.
type Obstacle string

// The obstacles. [Obstacle.Explain] says what each means.
const (
	ObstacleAsks    Obstacle = "asks"
	ObstacleBusy    Obstacle = "busy"
	ObstacleDraft   Obstacle = "draft"
	ObstacleNoAgent Obstacle = "no_agent"
	ObstacleEditing Obstacle = "editing"
	ObstacleSending Obstacle = "sending"
	// ObstacleUnconfirmed lasts until the user sends the message again or removes it, because the agent may
	// have received it already.
	ObstacleUnconfirmed Obstacle = "unconfirmed"
)

// Explain returns a clause for the user.
func (o Obstacle) Explain() string {
	return map[Obstacle]string{
		ObstacleAsks:        "the agent is waiting for your answer",
		ObstacleBusy:        "the agent is working",
		ObstacleDraft:       "the agent's prompt may hold unsent text",
		ObstacleNoAgent:     "no agent is at its prompt",
		ObstacleEditing:     "it is being edited",
		ObstacleSending:     "it is being typed",
		ObstacleUnconfirmed: "it was not seen to reach the agent's prompt; look there, and then send it again or remove it",
	}[o]
}

// MessageParams name a message.
type MessageParams struct {
	ID MessageID `json:"id"`
}

// EditMessageParams are the parameters of [MessageEdit]. An edited message is a whole prompt, and is submitted.
type EditMessageParams struct {
	ID   MessageID `json:"id"`
	Text string    `json:"text"`
}

// Validate implements [Validator].
func (p EditMessageParams) Validate() error {
	if strings.TrimSpace(p.Text) == "" {
		return Errorf(CodeUsage, "a message cannot be empty; remove it instead")
	}
	return SendParams{Text: p.Text}.Validate()
}
