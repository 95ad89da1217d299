package agent

import (
	"thole/internal/api"
	"thole/internal/proc"
)

// An Instance is one running agent, with the session and the pane that it is in.
type Instance struct {
	// Name is the agent's name, such as "Claude Code".
	Name    string
	Session api.Session
	// Pane is 0 for an agent that runs outside every pane.
	Pane    api.PaneID
	Process proc.Process

	presence presence
}

// InstanceOf finds the agent whose hook or helper makes a call. It reports false for an agent that has not made itself
// known, that another agent runs, or that has no open session.
func (r *Roster) InstanceOf(call api.Call, agent, conversation string) (Instance, bool) {
	caller, nested := r.findAgent(OfClient(agent), Trace(call.PID, r.Panes), hookRunner(call.PID))
	caller.Conversation = conversation
	p, known := r.find(caller.is)
	if nested || !known {
		return Instance{}, false
	}
	pane, _ := r.Panes.Get(p.Pane) // An agent outside Thole's panes has none.
	session, open := r.Sessions.Get(p.Session)
	if !open {
		session, open = r.Sessions.Get(pane.SessionID)
	}
	return Instance{Name: p.Name, Session: session, Pane: p.Pane, Process: p.Process, presence: p}, open
}

// InTurn returns the running agents of one kind that are in a turn. The keys are their conversations.
func (r *Roster) InTurn(agent string) map[string]Instance {
	instances := map[string]Instance{}
	for _, p := range r.all(func(p presence) bool { return p.Agent == agent && p.inTurn() }) {
		if session, open := r.Sessions.Get(p.Session); open {
			instances[p.Conversation] = Instance{Name: p.Name, Session: session, Pane: p.Pane, Process: p.Process, presence: p}
		}
	}
	return instances
}
