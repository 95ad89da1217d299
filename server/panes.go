package server

import (
	"context"
	"fmt"

	"thole/internal/api"
	"thole/internal/rpc"
	"thole/internal/secret"
	"thole/terminal"
)

// serveAttach serves a `thole attach`. An agent that attaches gets the output with secret values masked.
func (s *server) serveAttach(ctx context.Context, sock rpc.Socket, p *peer) {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	out := &secret.Attachment{WriteCloser: sock}
	s.panes.Serve(ctx, sock.In, out, p.caller, func(ctx context.Context, method string, params []byte) (any, error) {
		if method == string(api.PaneAttach) {
			s.makePrivate(p.caller, "thole attach")
		}
		result, err := p.dispatch(ctx, p.caller, method, params, func(any) error { return nil })
		if pane, attaching := result.(api.Pane); attaching && err == nil && !p.caller.IsUser() {
			session, open := s.sessions.Get(pane.SessionID)
			if !open {
				return nil, terminal.Unknown(pane.ID)
			}
			out.Begin(func() *secret.Masker { return s.secrets.For(session) })
			return result, s.keepOut(ctx, pane.ID, hangUp)
		}
		return result, err
	})
}

func (s *server) paneToAttach(_ context.Context, call api.Call, target api.PaneTarget) (api.Pane, error) {
	if call.Pane == target.Pane {
		return api.Pane{}, fmt.Errorf("this is pane %d, which cannot show itself; attach from another terminal", target.Pane)
	}
	pane, err := s.panes.Get(target.Pane)
	return pane.Pane, err
}
