package server

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/session"
	"thole/session/agent"
	"thole/session/worktree"
	"thole/terminal"
)

func (s *server) wireWorktrees(ctx context.Context) (err error) {
	s.lifecycle, err = session.NewLifecycle(ctx, session.Parts{
		DB: s.db, Sessions: s.sessions, Panes: s.panes, Trust: s.trust, Bus: s.bus, Log: s.Log,
		Worktrees: worktree.New(s.db, filepath.Join(s.Folders.Data, "trash")),
		Root:      func() string { return s.settings.Get().WorktreesIn(s.Folders.Data) },
		Retention: func() time.Duration { return time.Duration(s.settings.Get().TrashDays) * 24 * time.Hour },
		Env:       s.envFor, Autostart: s.devServers.Autostart, Unsaved: s.windows.Unsaved, Notify: s.desktop.Notify,
		RunsAgent: s.runsAgent, AgentsAtWork: s.agentsAtWork,
	})
	if err != nil {
		return err
	}
	s.onClose(s.lifecycle.Close)

	on(s, api.SessionNew, rule{scope: api.ScopeControl}, s.lifecycle.New)
	on(s, api.SessionClose, rule{scope: api.ScopeControl}, s.lifecycle.CloseSession)
	on(s, api.SessionCloseCheck, rule{}, s.lifecycle.CloseCheck)
	on(s, api.SessionRestore, rule{scope: api.ScopeControl}, s.lifecycle.Restore)
	on(s, api.SessionClosed, rule{}, s.lifecycle.Closed)
	on(s, api.TrashEmpty, rule{userOnly: true}, s.lifecycle.Empty)
	on(s, api.WorktreeList, rule{}, s.lifecycle.Unopened)
	on(s, api.SessionChanges, rule{}, worktree.Changes)
	// It would give an agent the text of a secret file that was committed.
	on(s, api.SessionBaseText, rule{userOnly: true}, worktree.BaseText)
	return nil
}

// runsAgent reports whether a pane was started for an agent, or has one that was typed into its shell.
func (s *server) runsAgent(pane terminal.Pane) bool {
	if pane.Kind == api.PaneAgent {
		return true
	}
	process, err := s.panes.Foreground(pane.ID)
	if err != nil {
		return false
	}
	_, ok := agent.OfCommand(proc.Command(process.PID))
	return ok
}

// agentsAtWork names the session's agents, other than the caller, that are busy or stopped at a question.
func (s *server) agentsAtWork(caller api.Caller, own api.Session) (names []string) {
	for _, pane := range s.panes.Live(own.ID) {
		if pane.ID != caller.Pane && (pane.State == api.PaneBusy || pane.Asking) && s.runsAgent(pane) {
			names = append(names, fmt.Sprintf("%s in pane %d", pane.Title, pane.ID))
		}
	}
	return names
}
