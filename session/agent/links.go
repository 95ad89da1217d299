package agent

import (
	"context"

	"thole/session/agent/codex"
	"thole/session/agent/gemini"
)

// linked prepares an agent's start so that its prompts can be answered from Thole, and returns the command line to run.
func (r *Roster) linked(ctx context.Context, a Agent, argv, env []string, dir string) []string {
	switch a.ID {
	case "codex":
		return codex.Command(ctx, r.Thole, argv, env, dir)
	case "gemini":
		if err := gemini.Announce(env); err != nil {
			r.Log.Warn("announcing the editor link to Gemini CLI", "error", err)
		}
	}
	return argv
}

// InTurn returns the seats of the agents with this id that are in a turn, by conversation.
func (r *Roster) InTurn(agent string) map[string]Seat {
	seats := map[string]Seat{}
	for _, p := range r.all(func(p presence) bool { return p.Agent == agent && p.inTurn() }) {
		if session, open := r.Sessions.Get(p.Session); open {
			seats[p.Conversation] = Seat{Name: p.Name, Session: session, Pane: p.Pane, Process: p.Process}
		}
	}
	return seats
}
