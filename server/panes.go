package server

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"thole/internal/api"
	"thole/internal/rpc"
	"thole/internal/secret"
	"thole/terminal"
	"thole/terminal/keeper"
)

func (s *server) wirePanes(ctx context.Context) (err error) {
	s.panes, err = terminal.Open(ctx, terminal.Options{
		DB: s.db, Events: s.bus, Log: s.Log, DataDir: s.Folders.Data, RuntimeDir: s.Home.Runtime, HomeRoot: s.Home.Root,
		Daemon:     keeper.Command{Path: s.Program, Argv: []string{s.Program, "--detach"}, Dir: "/", Env: os.Environ()},
		Scrollback: func() int { return s.settings.Get().Scrollback },
		LoginEnv:   s.login.Env,
		SessionAt:  s.sessions.ForDir,
	})
	if err != nil {
		return err
	}
	s.onClose(s.panes.Close)

	steer := rule{scope: api.ScopeTerminal}
	on(s, api.PaneNew, rule{scope: api.ScopeTerminal, folder: true}, s.panes.New)
	on(s, api.PaneAttach, steer, s.describePane)
	on(s, api.PaneSend, steer, withoutCall(s.panes.Send))
	on(s, api.PaneSendKey, steer, s.panes.SendKey)
	on(s, api.PaneCapture, steer, withoutCall(s.panes.Capture))
	on(s, api.PaneWait, steer, withoutCall(s.panes.WaitFor))
	on(s, api.PaneKill, steer, s.panes.KillPane)
	on(s, api.PaneList, rule{}, s.panes.List)
	on(s, api.PaneNotify, rule{}, s.notify)
	on(s, api.PaneSeen, rule{userOnly: true}, withoutCall(s.panes.Seen))
	on(s, api.DaemonRestart, rule{userOnly: true}, s.restartDaemon)
	return nil
}

// serveAttach is the door for terminals.
func (s *server) serveAttach(ctx context.Context, sock rpc.Socket, p *peer) {
	out := &secret.Attachment{WriteCloser: sock}
	s.panes.Serve(ctx, sock.In, out, p.caller.PID, func(ctx context.Context, method string, params []byte) (any, error) {
		result, err := p.dispatch(ctx, p.caller, method, params, func(any) error { return nil })
		if pane, attaching := result.(api.Pane); attaching && err == nil && p.caller.IsAgent() {
			session, open := s.sessions.Get(pane.SessionID)
			if !open {
				return nil, terminal.Unknown(pane.ID)
			}
			out.Begin(s.maskerOf(session))
		}
		return result, err
	})
}

func (s *server) describePane(_ context.Context, call api.Call, target api.PaneTarget) (api.Pane, error) {
	if call.Pane == target.Pane {
		return api.Pane{}, fmt.Errorf("this is pane %d, which cannot show itself; attach from another terminal", target.Pane)
	}
	pane, err := s.panes.Get(target.Pane)
	return pane.Pane, err
}

func (s *server) restartDaemon(_ context.Context, _ api.Call, p api.RestartParams) (api.None, error) {
	if _, err := exec.LookPath(p.Program); err != nil || !filepath.IsAbs(p.Program) {
		return api.None{}, fmt.Errorf("%q cannot be run, so the daemon stays; install Thole again", p.Program)
	}
	// The next daemon would refuse these settings, and leave the panes with none.
	if _, err := s.settings.Check(); err != nil {
		return api.None{}, fmt.Errorf("the daemon stays, since the next could not start: %w", err)
	}
	s.panes.Succeed(p.Program)
	s.stop()
	return api.None{}, nil
}
