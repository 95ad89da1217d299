package agent

import (
	"context"
	"fmt"
	"slices"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/terminal"
)

// inFront returns the agent that is a pane's foreground process.
func (r *Roster) inFront(pane terminal.Pane) (Run, bool) {
	front, _ := r.Panes.Foreground(pane.ID) // Without such a process, no agent is found.
	a, ok := OfCommand(proc.Command(front.PID))
	return Run{Agent: a, Process: front}, ok
}

// KindOf returns the kind that a pane is listed as. A shell that runs an agent counts as an agent. It does no I/O.
func (r *Roster) KindOf(pane terminal.Pane) api.PaneKind {
	_, started := OfCommand(pane.Argv)
	if _, known := r.find(func(p presence) bool { return p.Pane == pane.ID }); pane.Kind == api.PaneShell && (started || known) {
		return api.PaneAgent
	}
	return pane.Kind
}

// RunsIn reports whether a pane was started for an agent, or has one that was typed into its shell.
func (r *Roster) RunsIn(pane terminal.Pane) bool {
	_, typed := r.inFront(pane)
	return typed || r.KindOf(pane) == api.PaneAgent
}

// ExternalTabs returns an entry of the tabs field for each of a session's agents that runs outside Thole's panes.
func (r *Roster) ExternalTabs(session api.SessionID) (tabs []api.Tab) {
	for _, p := range r.all(func(p presence) bool { return p.Session == session && p.Pane == 0 }) {
		tabs = append(tabs, api.Tab{Kind: string(api.PaneAgent), Title: p.Name, State: string(p.state()), External: true})
	}
	return tabs
}

// AtWork names the session's agents, other than the caller, that are busy or stopped at a question.
func (r *Roster) AtWork(caller api.Caller, session api.SessionID) (names []string) {
	for _, pane := range r.Panes.Live(0) {
		// An agent that was started in this session's directory works here, even if its pane is in another
		// session.
		_, visiting := r.find(func(p presence) bool { return p.Pane == pane.ID && p.Session == session })
		if (visiting || pane.SessionID == session) && pane.ID != caller.Pane && (pane.State == api.PaneBusy || pane.Asking) && r.RunsIn(pane) {
			names = append(names, fmt.Sprintf("%s in pane %d", pane.Title, pane.ID))
		}
	}
	for _, p := range r.all(func(p presence) bool {
		return p.Session == session && p.Pane == 0 && p.ID != caller.Presence && p.inTurn()
	}) {
		names = append(names, p.Name+" outside Thole's panes")
	}
	return names
}

// Tell types a message into the session's agent pane that the user typed in most recently. compose writes the message.
// It gets that agent's directory, or "" if no agent can take the message. Tell skips a pane whose shell would run the
// message, and an agent that would take the keys as the answer to a question.
func (r *Roster) Tell(ctx context.Context, session api.SessionID, compose func(dir string) (message string, submit bool)) (api.Told, error) {
	for _, pane := range r.byKeyboard(session) {
		if run, ok := r.inFront(pane); ok && r.listens(pane) {
			message, submit := compose(proc.Dir(run.Process.PID))
			told := api.Told{Pane: pane.ID, Text: message}
			if !submit {
				_, err := r.Panes.Send(ctx, api.SendParams{PaneTarget: api.PaneTarget{Pane: pane.ID}, Text: message, NoEnter: true})
				return told, err
			}
			if taken, err := r.Panes.Submit(ctx, pane.ID, message); taken || err != nil {
				return told, err
			}
			break // The message may still appear in this pane, so no other agent gets it.
		}
	}
	message, _ := compose("")
	return api.Told{Text: message}, nil
}

// listens reports whether a pane's agent would take typed text as a prompt. An agent with no input box, such as
// `claude -p`, loses the text or leaves it to a shell that would run it.
func (r *Roster) listens(pane terminal.Pane) bool {
	return !pane.Asking && pane.Kind != api.PaneTask && r.Panes.TakesPastes(pane.ID)
}

// byKeyboard returns the live panes of a session, or of all sessions if session is 0. The pane that was typed in most
// recently comes first.
func (r *Roster) byKeyboard(session api.SessionID) []terminal.Pane {
	panes := r.Panes.Live(session)
	slices.SortStableFunc(panes, func(a, b terminal.Pane) int { return a.LastKeyboard.Compare(b.LastKeyboard) })
	slices.Reverse(panes)
	return panes
}
