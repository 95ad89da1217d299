package server

import (
	"cmp"
	"context"

	"thole/editor/overview"
	"thole/internal/api"
)

func (s *server) wireOverview(ctx context.Context) error {
	board := overview.New(overview.Sources{
		Bus: s.bus, Sessions: s.sessions.All, Trust: s.trust.Of, Changes: s.lifecycle.Changes, Servers: s.devServers.Of,
		Tabs:  func(session api.Session) []api.Tab { return s.tabs(session, nil) },
		Owner: s.sessions.Holder, Comments: s.comments.Of,
	})
	s.tasks.Go(func() { board.Run(ctx) })
	on(s, api.OverviewWatch, rule{userOnly: true}, board.Watch)
	on(s, api.OverviewRefresh, rule{userOnly: true}, board.Refresh)
	on(s, api.AgentTell, rule{userOnly: true}, s.tellAgent)
	on(s, api.WindowFocus, rule{userOnly: true}, s.focusWindow)
	return nil
}

func (s *server) focusWindow(ctx context.Context, call api.Call, target api.Target) (api.Focused, error) {
	s.agents.Revive(ctx, call.Session)
	return s.windows.Focus(ctx, call, target)
}

func (s *server) tellAgent(ctx context.Context, call api.Call, p api.TellParams) (api.Told, error) {
	// A diagnostic or a page's text may quote a value. A review is the user's own words.
	if p.Kind != api.TellReview {
		masker := s.secrets.For(call.Session)
		for i := range p.Remarks {
			p.Remarks[i].Text = masker.Shortened(p.Remarks[i].Text)
		}
	}
	return s.agents.Tell(ctx, call.Session.ID, func(dir string) (string, bool) { return overview.Word(p, cmp.Or(dir, call.Session.Dir)) })
}
