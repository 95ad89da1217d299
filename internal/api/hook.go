package api

import "encoding/json"

// AgentHook is what `thole hook` calls. It streams a [HookWait] when it begins to wait for the user, which lifts the hook's time limit.
const AgentHook Method[HookParams, HookReply] = "agent/hook"

// HookParams are the parameters of [AgentHook].
type HookParams struct {
	// Agent is the agent's id.
	Agent string `json:"agent"`
	// Event is what the hook means for the agent's state. It is empty if the hook does not affect that state.
	Event NotifyEvent `json:"event,omitempty"`
	// Payload is the hook's input, as the agent wrote it. It is never logged or stored.
	Payload json.RawMessage `json:"payload,omitempty"`
	// Again is the [HookWait.Ticket] of a hook that was waiting when the last daemon ended.
	Again string `json:"again,omitempty"`
}

// A HookWait says that a hook waits for the user.
type HookWait struct {
	// Ticket, if set, lets the hook put its request to the next daemon.
	Ticket string `json:"ticket,omitempty"`
}

// A HookReply is what a hook prints for its agent.
type HookReply struct {
	Output json.RawMessage `json:"output,omitempty"`
}
