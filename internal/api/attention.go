package api

import (
	"cmp"
	"time"
)

// A Reason says why a pane or an agent is in the state [PaneAttention].
type Reason string

// The reasons for attention.
const (
	// ReasonAsks means that a question is open. It lasts until the question is answered.
	ReasonAsks Reason = "asks"
	// ReasonStuck means that an agent was given a first prompt, and has stopped before it began that turn.
	ReasonStuck Reason = "stuck"
	// ReasonDone means that the program has finished or rung the bell. It lasts until the user looks.
	ReasonDone Reason = "done"
)

// Blocks reports whether the program cannot go on without the user. Keys that are typed then would answer a question.
func (r Reason) Blocks() bool { return r == ReasonAsks || r == ReasonStuck }

// EventAttention is sent for each call for attention. It carries an [Attention].
const EventAttention EventType = "attention.raised"

// An Attention is one call for attention. It holds nothing that an agent or the user wrote.
type Attention struct {
	Session string `json:"session"`
	// Agent is the name of the agent, or else of the pane's program.
	Agent  string `json:"agent"`
	Reason Reason `json:"reason"`
}

// A Need says why a pane or an agent needs the user. It is empty unless the state is [PaneAttention].
type Need struct {
	// Message is what the program said when it asked for attention.
	Message string `json:"message,omitempty"`
	Reason  Reason `json:"reason,omitempty"`
	// Since is when the wait for the user began.
	Since time.Time `json:"since,omitzero"`
	// Question is what the program asks, as one line with secret values masked. It is kept only in memory.
	Question string `json:"question,omitempty"`
}

// Compare orders needs as the user should meet them: those that block come first, and then the oldest.
func (n Need) Compare(other Need) int {
	rank := func(n Need) int {
		if n.Reason.Blocks() {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(rank(n), rank(other)), n.Since.Compare(other.Since))
}

// Progress is what an agent has reported of its conversation. It is kept only in memory.
type Progress struct {
	// LastMessage is the start of the agent's last message, as one line with secret values masked.
	LastMessage string `json:"last_message,omitempty"`
	Usage       Usage  `json:"usage,omitzero"`
}

// Usage is an agent's own account of a conversation. A figure that the agent does not report is 0.
type Usage struct {
	// ContextTokens is the size of the conversation at the model's last reply, and ContextWindow is the model's limit.
	ContextTokens int     `json:"context_tokens,omitzero"`
	ContextWindow int     `json:"context_window,omitzero"`
	CostUSD       float64 `json:"cost_usd,omitzero"`
}

// For returns the pane as a caller may see it. It hides an agent's question and last message from other
// agents, because they need approval to read a pane.
func (p Pane) For(caller Caller) Pane {
	if caller.IsAgent() {
		p.Question, p.LastMessage = "", ""
	}
	return p
}
