package devserver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/joho/godotenv"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/proc"
	"thole/internal/project"
	"thole/internal/text"
	"thole/terminal"
)

const (
	// startingLimit is how long a server counts as starting while it listens on no port. The limit is for background
	// workers, which never listen.
	startingLimit = 30 * time.Second
	// startOutputBytes is how many bytes of a start's output are searched for the address that it names.
	startOutputBytes = 16 << 10
)

// A run is one start of a server. Its exported fields are stored, for the next daemon.
type run struct {
	Spec    project.Server
	Starter api.Caller
	Pane    api.PaneID
	Started time.Time
	// From is where its output begins in the log.
	From     int64
	ExitCode *int

	// env is its environment without Spec.Env and PORT. It may hold secrets, so it is never stored.
	env  []string
	tree proc.Tree
	endpoint
	// probed is when the search that found endpoint began.
	probed time.Time
	ready  bool
}

func (srv *server) describe() api.Server {
	d := api.Server{Name: srv.name, State: api.ServerStopped, Ports: []int{}}
	r := srv.run
	if r != nil {
		d.Command, d.Cwd = r.Spec.Command, r.Spec.Cwd
	}
	switch {
	case srv.restarting:
		d.State = api.ServerStarting
	case r == nil:
	case r.ExitCode != nil:
		d.State, d.ExitCode = api.ServerExited, r.ExitCode
	case !r.ready:
		d.State, d.Pane = api.ServerStarting, r.Pane
	default:
		d.State, d.Pane, d.Ports, d.Address = api.ServerRunning, r.Pane, append(d.Ports, r.ports...), r.address
	}
	return d
}

func (srv *server) live() bool { return srv.run != nil && srv.run.ExitCode == nil }

// withPort returns the server of that name, and gives it a port if it has none. The caller holds the control lock.
func (g *group) withPort(ctx context.Context, name string, usual int) (*server, error) {
	if srv := g.find(name); srv != nil {
		return srv, nil
	}
	id, port, err := g.reserve(ctx, g.session, name, usual)
	if err != nil {
		return nil, err
	}
	return g.add(id, name, port), nil
}

// launch starts r, in place of the server's present run. The caller holds the control lock.
func (g *group) launch(ctx context.Context, srv *server, r *run) error {
	ctx = context.WithoutCancel(ctx) // A restart that is cancelled halfway would leave the server stopped.
	session, open := g.Session(g.session.ID)
	if !open {
		return errGone
	}
	dir := filepath.Join(session.Dir, r.Spec.Cwd)
	if !files.IsDir(dir) {
		return fmt.Errorf("%s is to run in %s, which is not a directory; correct its cwd", srv.name, text.Line(dir))
	}
	fromFile, err := readEnvFile(dir, r.Spec.EnvFile)
	if err != nil {
		return fmt.Errorf("starting %s: %w", srv.name, err)
	}
	g.update(srv, func() { srv.restarting = true })
	defer g.update(srv, func() { srv.restarting = false })
	if err := g.end(ctx, srv); err != nil {
		return err
	}
	if err := g.keepPortFree(ctx, srv); err != nil {
		return err
	}
	command, env, err := g.expand(ctx, srv, r, fromFile)
	if err != nil {
		return err
	}
	g.syncWatches()
	r.From = srv.log.Note("starting with PORT=%d: %s", srv.port, command)
	r.Started = time.Now()
	pane, err := g.Panes.Start(ctx, terminal.Spec{
		Session: session, Kind: api.PaneServer, Title: srv.name, Starter: r.Starter,
		Argv: []string{"/bin/sh", "-c", command}, Dir: dir, Env: env, Output: srv.log,
	})
	if err != nil {
		return err
	}
	r.Pane, r.tree = pane.ID, pane.Tree
	g.update(srv, func() { srv.run, srv.restarting = r, false })
	g.save(ctx, srv)
	g.workers.Go(func() { g.supervise(srv, r) })
	return nil
}

// readEnvFile returns the variables of a file such as .env, or none if name is empty or the file is missing.
func readEnvFile(dir, name string) (env []string, err error) {
	if name == "" || files.IsDir(filepath.Join(dir, name)) { // Some people call their Python environment .env.
		return nil, nil
	}
	source, err := project.ReadLooseText(dir, name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	variables, err := godotenv.Unmarshal(source)
	if err != nil { // The parser's message quotes the file, which may hold secrets.
		return nil, fmt.Errorf("%s cannot be read; write each line as NAME=VALUE, and close every quote", name)
	}
	for variable, value := range variables {
		if variable != "" && variable != "PORT" {
			env = append(env, variable+"="+value)
		}
	}
	return env, nil
}

// keepPortFree moves a server to another port if some other program has taken its own.
func (g *group) keepPortFree(ctx context.Context, srv *server) error {
	if portFree(srv.port) {
		return nil
	}
	_, port, err := g.reserve(ctx, g.session, srv.name, 0)
	if err == nil {
		srv.log.Note("another program has port %d", srv.port)
		g.update(srv, func() { srv.port = port })
	}
	return err
}

// expand returns a run's command and environment with the ports filled in. For each server it uses the
// port that the server listens on, else the PORT that it declares, else the port that it was given.
func (g *group) expand(ctx context.Context, srv *server, r *run, fromFile []string) (command string, env []string, err error) {
	port := func(name string) string {
		other, portErr := g.withPort(ctx, name, 0)
		if portErr != nil {
			err = portErr
			return ""
		}
		now := g.snapshot(other)
		if now.live() && now.run.port != 0 {
			return strconv.Itoa(now.run.port)
		}
		fixed, _ := strconv.Atoi(g.Reader.Servers(g.session.Dir).ByName[name].Env["PORT"]) // Most servers declare no PORT.
		return strconv.Itoa(cmp.Or(fixed, now.port))
	}
	env = slices.Concat(r.env, fromFile, []string{"PORT=" + strconv.Itoa(srv.port)})
	for name, value := range r.Spec.Env {
		env = append(env, name+"="+project.ExpandPorts(value, port))
	}
	command = project.ExpandPorts(r.Spec.Command, port)
	return command, env, err
}

// end stops a server, and returns once all its processes are gone. The caller holds the control lock.
func (g *group) end(ctx context.Context, srv *server) error {
	now := g.snapshot(srv)
	if now.live() {
		if err := g.Panes.Kill(ctx, now.run.Pane); err != nil {
			return fmt.Errorf("stopping %s: %w", srv.name, err)
		}
		srv.log.Note("stopped")
	}
	g.update(srv, func() { srv.run = nil })
	g.save(ctx, srv)
	return nil
}

// save stores a server's run. The caller holds the control lock.
func (g *group) save(ctx context.Context, srv *server) {
	encoded, err := json.Marshal(g.snapshot(srv).run)
	if err == nil {
		_, err = g.DB.ExecContext(context.WithoutCancel(ctx), `UPDATE servers SET run = ? WHERE id = ?`, string(encoded), srv.id)
	}
	if err != nil {
		g.Log.Error("recording a dev server", "server", srv.name, "error", err)
	}
}

// adopt takes over the run that an earlier daemon stored. A run whose pane is gone, as after a reboot,
// counts as stopped.
func (g *group) adopt(srv *server, r *run) {
	if r == nil {
		return
	}
	if r.ExitCode == nil {
		pane, err := g.Panes.Get(r.Pane)
		if err != nil {
			return
		}
		r.tree = pane.Tree
		_ = g.Panes.Tap(r.Pane, srv.log) // It fails only for a pane whose output has ended.
		defer g.workers.Go(func() { g.supervise(srv, r) })
	}
	g.update(srv, func() { srv.run = r })
	g.syncWatches()
}
