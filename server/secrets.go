package server

import (
	"context"

	"thole/internal/api"
)

// followSecrets reads the secret files of each session that has panes, even while no agent is calling. That way a value
// stays masked in the panes' output even after its file has changed. It returns when ctx ends or when it has missed
// events.
func (s *server) followSecrets(ctx context.Context) {
	events, cancel := s.bus.Subscribe()
	defer cancel()
	changed := make(chan api.SessionID, 256)
	read := func(id api.SessionID) {
		if session, open := s.sessions.Get(id); open {
			s.secrets.Watch(session, func() {
				select {
				case changed <- id:
				default: // The files are read at the next call, or when a pane starts or ends.
				}
			})
		}
	}
	for _, pane := range s.panes.Live(0) {
		read(pane.SessionID)
	}
	for {
		select {
		case e, ok := <-events:
			if !ok {
				return
			}
			if e.Type == api.EventPaneStarted || e.Type == api.EventPaneEnded {
				read(e.Session)
			}
		case id := <-changed:
			read(id)
		case <-ctx.Done():
			return
		}
	}
}
