package devserver

import (
	"cmp"
	"context"
	"strings"

	"thole/internal/api"
	"thole/internal/output"
	"thole/internal/secret"
	"thole/internal/text"
)

const (
	defaultLines = 100
	// maxPageBytes is more than a whole log, and keeps a message within [api.MaxMessage].
	maxPageBytes = 3 * output.SegmentBytes
	// quotedLines and quotedBytes limit how much of a server's output the error of a failed start quotes.
	quotedLines, quotedBytes = 30, 4000
)

// Logs is [api.ServerLogs].
func (s *Servers) Logs(ctx context.Context, call api.Call, p api.ServerLogParams) (log api.ServerLog, err error) {
	q, err := queryOf(p)
	if err != nil {
		return log, err
	}
	g := s.group(call.Session)
	srv := g.find(p.Name)
	if srv == nil {
		if _, err := g.lookUp(p.Name); err != nil || !p.Follow {
			return api.ServerLog{State: api.ServerStopped}, err
		}
		if err := g.await(ctx, func() bool { return g.servers[p.Name] != nil }); err != nil {
			return log, err
		}
		srv = g.find(p.Name)
	}
	// The state is read first, so that a server that has exited comes with all its output.
	var state api.ServerState
	snapshot := func() (output.Snapshot, error) {
		now := g.snapshot(srv)
		state = now.describe().State
		return srv.log.Snapshot(), nil
	}
	first, _ := snapshot()
	if p.Since != nil && *p.Since > first.End {
		return log, api.Errorf(api.CodeUsage, "since=%d is past the end of this server's log; pass the cursor of an earlier answer, or leave it out", *p.Since)
	}
	if !p.Follow {
		page, err := first.Page(q, secret.From(ctx))
		return logOf(state, first, page, p.Since), err
	}
	ctx, release := g.bind(ctx)
	defer release()
	err = output.Follow(ctx, snapshot, q, func(now output.Snapshot, page output.Page) error {
		log = logOf(state, now, page, p.Since)
		p.Since = &page.Cursor
		return call.Stream(log)
	})
	return log, err
}

func queryOf(p api.ServerLogParams) (q output.Query, err error) {
	if p.Lines < 0 || p.Since != nil && *p.Since < 0 {
		return q, api.Errorf(api.CodeUsage, "lines and since cannot be negative")
	}
	q = output.Query{Since: p.Since, Lines: p.Lines, Bytes: cmp.Or(p.MaxBytes, maxPageBytes), LineBytes: p.LineBytes}
	if p.Since == nil {
		q.Lines = cmp.Or(p.Lines, defaultLines)
	}
	q.Grep, err = output.Pattern(p.Grep, true)
	return q, err
}

func logOf(state api.ServerState, s output.Snapshot, page output.Page, since *int64) api.ServerLog {
	log := api.ServerLog{
		State: state, Text: page.Text, Unfinished: page.Unfinished, Cursor: page.Cursor, Positions: page.Positions, End: s.End,
		Earlier: since == nil && page.More, Dropped: since != nil && *since < s.Start,
	}
	log.Omitted = log.DescribeOmitted()
	return log
}

// lastOutput returns the end of what the server has printed since its last start.
func (g *group) lastOutput(ctx context.Context, srv *server) string {
	log := srv.log.Snapshot()
	if r := g.snapshot(srv).run; r != nil {
		log.Start = max(log.Start, r.From)
	}
	page, err := log.Page(output.Query{Lines: quotedLines}, secret.From(ctx))
	if err != nil {
		return err.Error()
	}
	lines := strings.Split(page.Text+page.Unfinished, "\n")
	for i, line := range lines {
		lines[i] = text.Shorten(line, maxMessage/2)
	}
	return strings.TrimSpace(text.Tail(strings.Join(lines, "\n"), quotedBytes))
}
