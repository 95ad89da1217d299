package server

import (
	"context"
	"path/filepath"

	"thole/internal/api"
	"thole/internal/secret"
	"thole/session/task/catalog"
)

func (s *server) wireSecrets(ctx context.Context) error {
	s.secrets = secret.New(secret.Options{
		Dir: filepath.Join(s.Folders.Data, "fingerprints"), Settings: s.settings.Get, Includes: catalog.SecretIncludes, Watcher: s.watcher, Log: s.Log,
	})
	s.tasks.Go(func() {
		for ctx.Err() == nil {
			s.followSecrets(ctx)
		}
	})
	return nil
}

// followSecrets reads the secret files of each session that has panes, also while no agent asks. It
// returns when ctx ends or events have been missed.
func (s *server) followSecrets(ctx context.Context) {
	events, cancel := s.bus.Subscribe()
	defer cancel()
	changed := make(chan api.SessionID, 256)
	read := func(id api.SessionID) {
		if session, open := s.sessions.Get(id); open {
			s.secrets.Watch(session, func() {
				select {
				case changed <- id:
				default: // The next call or pane reads the files.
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

// maskerOf returns what masks the output of a session for an agent.
func (s *server) maskerOf(session api.Session) func() *secret.Masker {
	return func() *secret.Masker { return s.secrets.For(session) }
}
