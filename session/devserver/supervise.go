package devserver

import (
	"context"
	"time"

	"thole/internal/output"
)

// supervise follows a run until it ends. Any process that it left behind is ended too, so that a server that has
// exited holds no port.
func (g *group) supervise(srv *server, r *run) {
	ctx, stop := context.WithCancel(g.ctx)
	g.workers.Go(func() { g.followPorts(ctx, srv, r) })
	code, err := g.Panes.Wait(ctx, r.Pane)
	stop()
	if err != nil {
		return
	}
	unlock, err := g.lockControl(g.ctx)
	if err != nil {
		return
	}
	defer unlock()
	if now := g.snapshot(srv); !now.live() || now.run.Pane != r.Pane {
		return // Thole ended it.
	}
	if err := g.Panes.Kill(g.ctx, r.Pane); err != nil {
		g.Log.Warn("ending what a dev server left running", "server", srv.name, "error", err)
	}
	srv.log.Note("exited with code %d", code)
	g.update(srv, func() { r.ExitCode = &code })
	g.save(g.ctx, srv)
}

// followPorts polls a run's ports, because no system reports when a process begins to listen. It polls whenever the
// server has printed something, because servers often announce their port. While the run is starting, it also polls on
// a timer.
func (g *group) followPorts(ctx context.Context, srv *server, r *run) {
	for {
		grown := srv.log.Snapshot().Changed
		shortestPause := min(max(time.Since(r.Started)/50, 5*time.Millisecond), 100*time.Millisecond)
		nextPoll := time.After(4 * shortestPause)
		if g.probe(srv, r) {
			shortestPause, nextPoll = 2*time.Second, nil
		}
		select {
		case <-time.After(shortestPause):
		case <-ctx.Done():
			return
		}
		select {
		case <-grown:
		case <-nextPoll:
		case <-ctx.Done():
			return
		}
	}
}

// probe brings a run's ports up to date, and reports whether the run has finished starting.
func (g *group) probe(srv *server, r *run) (ready bool) {
	began := time.Now()
	listeners, err := r.tree.Listeners()
	if err != nil {
		g.Log.Debug("finding a dev server's ports", "server", srv.name, "error", err)
	}
	printed, _ := srv.log.Snapshot().Page(output.Query{Since: &r.From, Bytes: startOutputBytes}, nil) // The output only helps to choose among ports.
	found := locate(listeners, g.snapshot(srv).port, []byte(printed.Text))
	g.update(srv, func() {
		if err == nil && began.After(r.probed) {
			r.endpoint, r.probed = found, began
		}
		r.ready = r.ready || found.address != "" || time.Since(r.Started) > startingLimit
		ready = r.ready
	})
	return ready
}
