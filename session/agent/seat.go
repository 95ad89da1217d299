package agent

import (
	"thole/internal/api"
	"thole/internal/proc"
)

// A Seat says where a running agent is.
type Seat struct {
	// Name is the agent's name, such as "Claude Code".
	Name    string
	Session api.Session
	// Pane is 0 for an agent that runs outside every pane.
	Pane    api.PaneID
	Process proc.Process
}

// SeatOf finds the agent whose hook or helper makes a call. It reports false for an agent that has not made itself
// known, that another agent runs, or that has no open session.
func (r *Roster) SeatOf(call api.Call, agent, conversation string) (Seat, bool) {
	caller, nested := r.findAgent(OfClient(agent), Trace(call.PID, r.Panes), hookRunner(call.PID))
	caller.Conversation = conversation
	p, known := r.find(caller.is)
	if nested || !known {
		return Seat{}, false
	}
	pane, _ := r.Panes.Get(p.Pane) // An agent outside Thole's panes has none.
	session, open := r.Sessions.Get(p.Session)
	if !open {
		session, open = r.Sessions.Get(pane.SessionID)
	}
	return Seat{Name: p.Name, Session: session, Pane: p.Pane, Process: p.Process}, open
}
