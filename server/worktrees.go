package server

import (
	"context"
	"path/filepath"
	"time"

	"thole/internal/api"
	"thole/session"
	"thole/session/worktree"
)

func (s *server) wireWorktrees(ctx context.Context) (err error) {
	s.lifecycle, err = session.NewLifecycle(ctx, session.Parts{
		DB: s.db, Sessions: s.sessions, Panes: s.panes, Trust: s.trust, Bus: s.bus, Log: s.Log,
		Worktrees: worktree.New(s.db, filepath.Join(s.Folders.Data, "trash")),
		Root:      func() string { return s.settings.Get().WorktreesIn(s.Folders.Data) },
		Retention: func() time.Duration { return time.Duration(s.settings.Get().TrashDays) * 24 * time.Hour },
		Env:       s.envFor, Editors: s.windows, Notify: s.desktop.Notify,
		Agents: s.agents, Approvals: s.approvals, Secrets: s.secrets, DevServers: s.devServers, Tasks: s.runs, Browser: s.browser, Comments: s.comments,
	})
	if err != nil {
		return err
	}
	s.onClose(s.lifecycle.Close)

	on(s, api.SessionNew, rule{scope: api.ScopeControl}, s.newSession)
	on(s, api.SessionReady, rule{}, s.lifecycle.Ready)
	on(s, api.SessionClose, rule{scope: api.ScopeControl}, s.lifecycle.CloseSession)
	on(s, api.SessionCloseCheck, rule{}, s.lifecycle.CloseCheck)
	on(s, api.SessionRestore, rule{scope: api.ScopeControl}, s.lifecycle.Restore)
	on(s, api.SessionClosed, rule{}, s.lifecycle.Closed)
	on(s, api.TrashEmpty, rule{userOnly: true}, s.lifecycle.Empty)
	on(s, api.WorktreeList, rule{}, s.lifecycle.Unopened)
	on(s, api.SessionChanges, rule{}, onSession(s.lifecycle.Changes))
	// These would give an agent the text of a secret file.
	on(s, api.SessionFileText, rule{userOnly: true}, worktree.FileText)
	on(s, api.SessionBaseText, rule{userOnly: true}, worktree.BaseText)
	return nil
}
