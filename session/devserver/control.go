package devserver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"thole/internal/api"
	"thole/internal/order"
	"thole/internal/project"
	"thole/internal/text"
)

// Start is [api.ServerStart]. It does nothing to a server that is already running.
func (s *Servers) Start(ctx context.Context, call api.Call, p api.ServerParams) (api.Server, error) {
	return s.startAndWait(ctx, call, p, false)
}

// Restart is [api.ServerRestart]. It also starts a server that does not run.
func (s *Servers) Restart(ctx context.Context, call api.Call, p api.ServerParams) (api.Server, error) {
	return s.startAndWait(ctx, call, p, true)
}

// Stop is [api.ServerStop].
func (s *Servers) Stop(ctx context.Context, call api.Call, p api.ServerParams) (api.Server, error) {
	g := s.group(call.Session)
	declared, err := g.lookUp(p.Name)
	if err != nil {
		return api.Server{}, err
	}
	unlock, err := g.lockControl(ctx)
	if err != nil {
		return api.Server{}, err
	}
	defer unlock()
	if srv := g.find(p.Name); srv != nil {
		err = g.end(ctx, srv)
		g.syncWatches()
	}
	return g.describe(p.Name, declared), err
}

// Autostart starts the servers that config marks with autostart, and does not wait for them. The caller has checked
// that the user trusts this same config.
func (s *Servers) Autostart(ctx context.Context, starter api.Caller, session api.Session, config project.Config) (err error) {
	for _, name := range slices.Sorted(maps.Keys(config.Servers)) {
		if spec := config.Servers[name]; spec.Autostart {
			_, startErr := s.group(session).start(ctx, starter, session, name, spec, false)
			err = errors.Join(err, startErr)
		}
	}
	return err
}

func (s *Servers) startAndWait(ctx context.Context, call api.Call, p api.ServerParams, replace bool) (api.Server, error) {
	g := s.group(call.Session)
	declared := g.Reader.Servers(g.session.Dir)
	spec, ok := declared.ByName[p.Name]
	if !ok {
		return api.Server{}, unknown(p.Name, declared)
	}
	srv, err := g.start(ctx, call.Caller, call.Session, p.Name, spec, replace)
	if err == nil && !p.NoWait {
		order.Leave(ctx)
		_, err = g.awaitStart(ctx, srv)
	}
	if err != nil {
		return api.Server{}, err
	}
	d := g.describe(p.Name, declared)
	switch {
	case d.State == api.ServerExited:
		output := g.lastOutput(ctx, srv)
		return d, fmt.Errorf("%s exited with code %d: %s\nFix the cause and start it again. Its last output:\n%s", d.Name, *d.ExitCode, causeIn(output), output)
	case d.State == api.ServerStopped:
		return d, fmt.Errorf("%s was stopped while it started", d.Name)
	case d.State == api.ServerRunning && d.Address == "":
		d.Message = "It runs, but listens on no port. Its last output:\n" + g.lastOutput(ctx, srv)
	case len(declared.Mistakes) > 0:
		d.Message = text.Shorten(declared.Mistakes[0].Error(), maxMessage)
	}
	return d, nil
}

// awaitStart waits until a server is no longer starting, and describes it.
func (g *group) awaitStart(ctx context.Context, srv *server) (d api.Server, err error) {
	err = g.await(ctx, func() bool {
		d = srv.describe()
		return d.State != api.ServerStarting
	})
	return d, err
}

func (g *group) start(ctx context.Context, starter api.Caller, session api.Session, name string, spec project.Server, replace bool) (*server, error) {
	env, err := g.Env(ctx, starter, session)
	if err != nil {
		return nil, err
	}
	unlock, err := g.lockControl(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	srv, err := g.withPort(ctx, name, spec.UsualPort)
	if err != nil {
		return nil, err
	}
	if now := g.snapshot(srv); now.live() && !replace {
		return srv, nil
	}
	return srv, g.launch(ctx, srv, &run{Spec: spec, Starter: starter, env: env})
}

// restartForChange starts a server again as it was last started. It uses the old command even if the declaration has
// changed, because a new command must never run automatically.
func (g *group) restartForChange(srv *server, file string) {
	unlock, err := g.lockControl(g.ctx)
	if err != nil {
		return
	}
	defer unlock()
	last := g.snapshot(srv).run
	if last == nil {
		return
	}
	next := &run{Spec: last.Spec, Starter: last.Starter, env: last.env}
	session, err := g.Trusted(g.ctx, g.session.ID)
	// A server that was started from the command line keeps that shell's environment. Any other gets the login
	// environment afresh, because the user may have logged in again since the last start.
	if err == nil && (next.env == nil || last.Starter.Via != api.ViaCLI) {
		next.env, err = g.Env(g.ctx, api.Caller{}, session)
	}
	if err == nil {
		srv.log.Note("%s changed", file)
		err = g.launch(g.ctx, srv, next)
	}
	if err != nil {
		srv.log.Note("%s changed, but the server was not restarted: %v", file, err)
	}
}
