package server

import (
	"context"
	"path/filepath"

	"thole/internal/api"
	"thole/session/devserver"
)

func (s *server) wireDevServers(ctx context.Context) (err error) {
	s.devServers, err = devserver.Open(ctx, devserver.Options{
		DB: s.db, Bus: s.bus, Log: s.Log, Panes: s.panes, Watcher: s.watcher, Reader: s.configs,
		Root: filepath.Join(s.Folders.Data, serversFolder), Env: s.envFor, Trusted: s.trustedSession, Session: s.sessions.Get,
	})
	if err != nil {
		return err
	}
	s.onClose(s.devServers.Close)

	on(s, api.ServerList, rule{}, s.devServers.List)
	on(s, api.ServerLogs, rule{}, s.devServers.Logs)
	on(s, api.ServerStart, rule{scope: api.ScopeControl, trust: true, folder: true}, s.devServers.Start)
	on(s, api.ServerRestart, rule{scope: api.ScopeControl, trust: true, folder: true}, s.devServers.Restart)
	on(s, api.ServerStop, rule{scope: api.ScopeControl}, s.devServers.Stop)
	return nil
}
