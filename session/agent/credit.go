package agent

import (
	"cmp"

	"thole/internal/api"
	"thole/internal/proc"
)

// Credit returns the caller of an agent's call, filled in from what the agent's hooks have reported. It adds the
// conversation if the call names none or a stale one. It adds the pane if the call came through a shared server, which
// hides the pane. An MCP client that runs outside Thole's panes is added to the call's session.
func (r *Roster) Credit(call api.Call, l Lineage, stale bool) api.Caller {
	c := call.Caller
	client, _ := proc.Get(c.PID) // A client that has ended is not added.
	found, nested := r.findAgent(byName(c.Agent), l, client)
	found.Conversation = c.Conversation
	p, known := r.find(found.is)
	if !known && found.Shared && c.Conversation == "" {
		// The caller must be in a turn. If only one conversation is in a turn, the caller is that one.
		inTurn := r.all(func(p presence) bool {
			return p.Shared && p.Name == c.Agent && p.Session == call.Session.ID && p.inTurn()
		})
		if len(inTurn) == 1 {
			p = inTurn[0]
		}
	}
	switch {
	case nested:
	case p.Session == 0 && c.Via == api.ViaMCP && c.Pane == 0 && !l.Shared && found.Process.PID != 0:
		p = r.addToSession(found, call.Session)
	case p.Session != 0 && p.Session != call.Session.ID && found.is(p):
		p = r.addToSession(p, call.Session) // The agent has moved to a session that it made.
	}
	c.Presence, c.Pane = p.ID, cmp.Or(c.Pane, p.Pane)
	if p.Conversation != "" && (stale || c.Conversation == "") {
		c.Conversation = p.Conversation
	}
	return c
}

// addToSession records that an agent works in a session.
func (r *Roster) addToSession(found presence, session api.Session) presence {
	r.changing.Lock()
	defer r.changing.Unlock()
	p, known := r.find(found.is)
	if !known {
		p = found
	}
	p.Session, p.Dir = session.ID, cmp.Or(p.Dir, session.Dir)
	return r.saveLocked(p)
}

// byName returns the agent with this display name, such as "Claude Code".
func byName(name string) Agent {
	a, _ := find(func(a Agent) bool { return a.Name == name })
	a.Name = name
	return a
}
