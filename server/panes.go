package server

import (
	"context"
	"os"

	"thole/internal/api"
	"thole/terminal"
	"thole/terminal/keeper"
)

func (s *server) wirePanes(ctx context.Context) (err error) {
	s.panes, err = terminal.Open(ctx, terminal.Options{
		DB: s.db, Events: s.bus, Log: s.Log, DataDir: s.Folders.Data, RuntimeDir: s.Home.Runtime, HomeRoot: s.Home.Root,
		Daemon:     keeper.Command{Path: s.Program, Argv: []string{s.Program, "--detach"}, Dir: "/", Env: os.Environ()},
		Scrollback: func() int { return api.MaxCaptureLines },
		LoginEnv:   s.login.Env,
	})
	if err != nil {
		return err
	}
	s.onClose(s.panes.Close)
	on(s, api.PaneNew, rule{scope: api.ScopeTerminal}, s.panes.New)
	on(s, api.PaneList, rule{}, s.panes.List)
	return nil
}
