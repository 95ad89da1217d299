package devserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/project"
	"thole/internal/text"
)

// maxMessage is the length in bytes to which a message that quotes the project is shortened.
const maxMessage = 1000

const howToDeclare = "this session has no dev servers; declare them in thole.toml or a Procfile, or give a package.json a dev script"

// Of returns the servers of a session.
func (s *Servers) Of(session api.Session) api.Servers { return s.group(session).list() }

// List is [api.ServerList].
func (s *Servers) List(_ context.Context, call api.Call, _ api.Target) (api.Servers, error) {
	return s.Of(call.Session), nil
}

// Address returns the address of the session's dev server. If several listen, it prefers the one whose name sounds most
// like a front end. It waits for a server that is starting.
func (s *Servers) Address(ctx context.Context, session api.Session) (string, error) {
	g := s.group(session)
	servers := g.list().Servers
	rank := func(d api.Server) int {
		return slices.Index([]string{"dev", "site", "ui", "client", "app", "frontend", "web"}, d.Name)
	}
	slices.SortStableFunc(servers, func(a, b api.Server) int { return cmp.Compare(rank(b), rank(a)) })
	for _, d := range servers {
		if d.State == api.ServerStarting {
			var err error
			d, err = g.awaitStart(ctx, g.find(d.Name))
			if err != nil {
				return "", err
			}
		}
		if d.Address != "" {
			return d.Address, nil
		}
	}
	if len(servers) == 0 {
		return "", errors.New(howToDeclare + ", or give a full URL")
	}
	return "", fmt.Errorf("no dev server of this session is listening; start one, such as %q, with server_restart, or give a full URL", servers[0].Name)
}

// lookUp reads the declarations, and fails unless the name is declared or belongs to a known server.
func (g *group) lookUp(name string) (project.Servers, error) {
	declared := g.Reader.Servers(g.session.Dir)
	if _, ok := declared.ByName[name]; !ok && g.find(name) == nil {
		return declared, unknown(name, declared)
	}
	return declared, nil
}

func unknown(name string, declared project.Servers) error {
	hint := howToDeclare
	if names := slices.Sorted(maps.Keys(declared.ByName)); len(names) > 0 {
		hint = "the servers are: " + strings.Join(names, ", ")
	}
	if len(declared.Mistakes) > 0 {
		hint = fmt.Sprintf("%v; %s", declared.Mistakes[0], hint)
	}
	return fmt.Errorf("there is no server %q; %s", text.Shorten(name, 100), text.Shorten(hint, maxMessage))
}

// list returns the declared servers, and those that still run although they are no longer declared.
func (g *group) list() api.Servers {
	declared := g.Reader.Servers(g.session.Dir)
	names := slices.Collect(maps.Keys(declared.ByName))
	for _, srv := range g.all() {
		g.mu.Lock()
		live, r := srv.live(), srv.run
		g.mu.Unlock()
		if live {
			g.probe(srv, r)
			names = append(names, srv.name)
		}
	}
	slices.Sort(names)
	list := api.Servers{Servers: []api.Server{}, Source: declared.Source}
	for _, name := range slices.Compact(names) {
		list.Servers = append(list.Servers, g.describe(name, declared))
	}
	for _, mistake := range declared.Mistakes {
		list.Problems = append(list.Problems, text.Shorten(mistake.Error(), maxMessage/2))
	}
	if len(names) == 0 {
		list.Source = ""
		if len(list.Problems) == 0 {
			list.Message = howToDeclare
		}
	}
	return list
}

func (g *group) describe(name string, declared project.Servers) api.Server {
	now := server{name: name}
	if srv := g.find(name); srv != nil {
		now = g.snapshot(srv)
	}
	d := now.describe()
	switch spec, ok := declared.ByName[name]; {
	case !now.live():
		d.Command, d.Cwd = spec.Command, spec.Cwd
	case !ok:
		d.Message = "it is no longer declared"
	case spec.Command != d.Command || spec.Cwd != d.Cwd || !maps.Equal(spec.Env, now.run.Spec.Env):
		d.Message = "its declaration has changed; restart it to apply the change"
	}
	return d
}
