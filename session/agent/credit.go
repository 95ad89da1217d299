package agent

import (
	"cmp"

	"thole/internal/api"
	"thole/internal/proc"
)

// Credit adds to an agent's call what its hooks have said: its conversation, if the call names none or
// a stale one, and the pane that a shared server hides. An MCP client outside panes gets a tab.
func (r *Roster) Credit(call api.Call, l Lineage, stale bool) api.Caller {
	c := call.Caller
	client, _ := proc.Get(c.PID) // One that has gone needs no tab.
	sighted, nested := r.sight(called(c.Agent), l, client)
	sighted.Conversation = c.Conversation
	p, known := r.find(sighted.is)
	if !known && sighted.Shared && c.Conversation == "" {
		// The caller is in a turn, so it is the one conversation that is.
		inTurn := r.all(func(p presence) bool {
			return p.Shared && p.Name == c.Agent && p.Session == call.Session.ID && p.inTurn()
		})
		if known = len(inTurn) == 1; known {
			p = inTurn[0]
		}
	}
	switch {
	case nested:
	case p.Session == 0 && c.Via == api.ViaMCP && c.Pane == 0 && !l.Shared && sighted.Process.PID != 0:
		p = r.seat(sighted, call.Session)
	case p.Session != 0 && p.Session != call.Session.ID && sighted.is(p):
		p = r.seat(p, call.Session) // The agent has moved to a session that it made.
	}
	if c.Presence, c.Pane = p.ID, cmp.Or(c.Pane, p.Pane); p.Conversation != "" && (stale || c.Conversation == "") {
		c.Conversation = p.Conversation
	}
	return c
}

// seat gives an agent a tab in a session.
func (r *Roster) seat(sighted presence, session api.Session) presence {
	r.changing.Lock()
	defer r.changing.Unlock()
	p, known := r.find(sighted.is)
	if !known {
		p = sighted
	}
	p.Session, p.Dir = session.ID, cmp.Or(p.Dir, session.Dir)
	return r.saveLocked(p)
}

// called returns the agent that people know by this name.
func called(name string) Agent {
	a, _ := find(func(a Agent) bool { return a.Name == name })
	a.Name = name
	return a
}
