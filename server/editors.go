package server

import (
	"context"
	"path/filepath"

	"thole/editor"
	"thole/internal/api"
)

func (s *server) wireEditors(ctx context.Context) error {
	s.windows = &editor.Windows{Options: editor.Options{
		Log: s.Log, Bus: s.bus, Settings: s.settings, Owner: s.sessions.Owner,
		BridgeDir: filepath.Join(s.Folders.Data, "editors"), Root: s.Home.Root, Stopping: ctx.Done(),
		PaneSession: func(id api.PaneID) api.SessionID {
			pane, _ := s.panes.Get(id)
			return pane.SessionID
		},
		Focused: s.focusedClients,
		Opened: func(id api.SessionID) {
			if session, ok := s.sessions.Get(id); ok {
				s.tasks.Go(func() { s.agents.Revive(ctx, session) })
			}
		},
		Look: func(id api.PaneID) { _, _ = s.panes.Seen(ctx, api.PaneTarget{Pane: id}) }, // It may have ended.
	}}
	s.windows.LoadBridges()
	on(s, api.EditorRead, rule{}, s.windows.Read)
	on(s, api.EditorDiagnostics, rule{}, s.windows.Diagnostics)
	on(s, api.EditorLookup, rule{}, s.windows.Lookup)
	return nil
}

func (s *server) focusedClients() (focused []editor.Client) {
	for _, pane := range s.panes.Live(0) {
		for _, client := range pane.Clients {
			if client.Focused {
				focused = append(focused, editor.Client{Pane: pane.ID, PID: client.PID, Since: client.Since})
			}
		}
	}
	return focused
}
