package agent

import (
	"fmt"
	"slices"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/terminal"
)

// inFront returns the agent that is a pane's foreground process.
func (r *Roster) inFront(pane terminal.Pane) (Run, bool) {
	front, _ := r.Panes.Foreground(pane.ID) // Without such a process, no agent is found.
	argv := proc.Command(front.PID)
	a, ok := OfCommand(argv)
	// An agent that only the settings describe is known by its pane, once it has stopped waiting for the setup.
	_, builtIn := find(func(a Agent) bool { return a.ID == pane.Label })
	if !ok && !builtIn && pane.Kind == api.PaneAgent && len(argv) > 0 && !slices.Contains(argv, "after-setup") {
		a, ok = Agent{ID: pane.Label, Name: pane.Label}, true
	}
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
		tabs = append(tabs, api.Tab{Kind: string(api.PaneAgent), Title: p.Name, State: string(p.state()), External: true,
			Need: p.need(), Progress: p.Progress})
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

// A listener is an agent in a pane that can be sent messages.
type listener struct {
	pane api.PaneID
	pid  int
}

// listeners returns a session's agents that take typed text as a prompt, or will once their question is answered. The one
// that the user typed in most recently comes first. An agent with no input box, such as `claude -p`, would lose the
// text or leave it to a shell that would run it.
func (r *Roster) listeners(session api.SessionID) (found []listener) {
	for _, pane := range r.byKeyboard(session) {
		if run, ok := r.inFront(pane); ok && pane.Kind != api.PaneTask && (pane.Asking || r.Panes.TakesPastes(pane.ID)) {
			found = append(found, listener{pane.ID, run.Process.PID})
		}
	}
	return found
}

// byKeyboard returns the live panes of a session, or of all sessions if session is 0. The pane that was typed in most
// recently comes first.
func (r *Roster) byKeyboard(session api.SessionID) []terminal.Pane {
	panes := r.Panes.Live(session)
	slices.SortStableFunc(panes, func(a, b terminal.Pane) int { return a.LastKeyboard.Compare(b.LastKeyboard) })
	slices.Reverse(panes)
	return panes
}
