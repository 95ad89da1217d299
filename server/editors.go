package server

import (
	"context"

	"thole/editor"
	"thole/internal/api"
)

// alert shows a desktop notification about a session, unless the user is looking at that session.
func (s *server) alert(session api.Session, title, suffix string) {
	if !s.windows.Watched(session) {
		s.desktop.Notify(title, session.Project.Name+"/"+session.Name+suffix)
	}
}

// reviveShownSessions restarts the panes that a reboot ended, once a window shows their session.
func (s *server) reviveShownSessions(ctx context.Context) {
	for {
		select {
		case id := <-s.sessionShown:
			if session, open := s.sessions.Get(id); open {
				s.goroutines.Go(func() { s.agents.Revive(ctx, session) })
			}
		case <-ctx.Done():
			return
		}
	}
}

func (s *server) focusWindow(ctx context.Context, call api.Call, target api.Target) (api.Focused, error) {
	s.agents.Revive(ctx, call.Session)
	return s.windows.Focus(ctx, call, target)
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
