package view

import (
	"context"

	"thole/internal/api"
	"thole/internal/text"
)

// pageLines is how many lines of output a page starts with, and keeps.
const pageLines = 2000

// Page is [api.ViewPage].
func (v *Views) Page(ctx context.Context, c api.Call, p api.PageParams) (api.None, error) {
	w, release, err := v.window(ctx, c.Caller)
	if err != nil {
		return api.None{}, err
	}
	defer release()
	send := func(chunk api.PageChunk) error {
		// The extra lines are for the command above a run's output.
		return c.Stream(api.PageChunk{Append: text.Lines(chunk.Append), Tail: text.Lines(chunk.Tail), Keep: pageLines + 2})
	}
	switch subject := p.Subject; {
	case subject.Run != 0:
		return api.None{}, followRun(ctx, w, subject, send)
	case subject.Server != "":
		return api.None{}, followServer(ctx, w, subject, send)
	case subject.Setup:
		return api.None{}, sendSetupLog(ctx, w, subject, send)
	case subject.Request != "":
		return api.None{}, followRequests(ctx, w, subject.Request, p.Alone, send)
	case subject.Session != 0:
		return api.None{}, followDiff(ctx, w, subject, send)
	}
	return api.None{}, api.Errorf(api.CodeUsage, "a page shows a run, a server, a setup, a request or a session's diff; name one")
}
