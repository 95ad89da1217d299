package server

// This file sends the user's calls to other hosts. links.go has the host's end.

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/git"
	"thole/internal/paths"
	"thole/server/remote"
)

// reachesHosts reports whether a caller is the user at this machine. A call that came over a link is never passed on.
func reachesHosts(c api.Caller) bool { return c.IsUser() && c.Via != api.ViaLink }

// hostOf returns the host that a call names, if it names one, and the parameters without that name.
func (p *peer) hostOf(routing hostRouting, data []byte) (host string, _ []byte, err error) {
	host = p.host
	fields := fieldsOf(data)
	for _, key := range []string{"host", "session", routing.field} {
		raw, ok := fields[key]
		if !ok || key == "" {
			continue
		}
		var value string
		if err := json.Unmarshal(raw, &value); err != nil {
			return "", nil, api.Errorf(api.CodeUsage, "%s must be a string: %v", key, err)
		}
		named, rest := api.SplitHost(value)
		switch {
		case key == "host":
			named = value
		case !p.s.hosts.Has(named):
			continue // A folder's name may have a colon too.
		case rest == "":
			return "", nil, api.Errorf(api.CodeUsage, "%q names a host and nothing on it", value)
		}
		if named != "" && host != "" && named != host {
			return "", nil, api.TwoHosts(host, named)
		}
		host = cmp.Or(named, host)
		fields[key], _ = json.Marshal(rest) // A string always encodes.
	}
	if host != "" {
		delete(fields, "host")
		data, err = api.Marshal(fields)
	}
	return host, data, err
}

// forward runs a call on a host. The dispatcher there checks it again.
func (p *peer) forward(ctx context.Context, host string, r route, data []byte, stream func(any) error) (any, error) {
	place := p.place
	if place.Session == "" && p.caller.Via == api.ViaCLI {
		place.Project = p.s.portableProject(p.caller.Dir)
	}
	result := r.newResult()
	return result, p.s.hosts.Call(ctx, host, place, r.method, data, stream, result)
}

// portableProject returns the folder of a directory's project, with ~ for the home folder, so that a host can
// look for the same project. It returns "" for a linked worktree, because the host would otherwise run
// the call in the project's main checkout.
func (s *server) portableProject(dir string) string {
	dir, err := files.RealPath(dir)
	if err != nil || !filepath.IsAbs(dir) {
		return ""
	}
	if checkout, ok := git.Find(dir); ok && !s.sessions.IsWide(checkout.Top) {
		if checkout.Linked() {
			return ""
		}
		dir = checkout.Top
	}
	userHome, _ := files.RealPath(os.Getenv("HOME")) // Without a home folder, the path stays absolute.
	if relative, ok := paths.Relative(userHome, dir); ok {
		return filepath.Join("~", relative)
	}
	return dir
}

// listEverywhere appends each host's list to this machine's. It streams a line about each host that is left out.
func (s *server) listEverywhere(ctx context.Context, call api.Call, r request) (any, error) {
	local, err := r.run(ctx, call)
	if err != nil {
		return nil, err
	}
	all := reflect.ValueOf(local)
	for _, answer := range s.hosts.CallAll(ctx, r.method, r.newResult) {
		if answer.Err == nil {
			all = reflect.AppendSlice(all, reflect.ValueOf(answer.Result).Elem())
		} else if call.Stream != nil {
			_ = call.Stream(answer.Err.Error()) // If the caller has gone, sending the result fails too.
		}
	}
	return all.Interface(), nil
}

func (s *server) watchRequestsEverywhere(ctx context.Context, call api.Call, r request) (any, error) {
	return api.None{}, s.hosts.WatchRequests(ctx, r.watch(call), call.Stream)
}

func (s *server) watchOverviewEverywhere(ctx context.Context, call api.Call, r request) (any, error) {
	return api.None{}, s.hosts.WatchOverview(ctx, r.watch(call), call.Stream)
}

// watch returns a function that runs a streaming operation on this machine.
func (r request) watch(call api.Call) remote.Watch {
	return func(ctx context.Context, stream func(any) error) error {
		call.Stream = stream
		_, err := r.run(ctx, call)
		return err
	}
}

// refreshEverywhere leaves the hosts out of a refresh for one file, since that file is on this machine.
func (s *server) refreshEverywhere(ctx context.Context, call api.Call, r request) (any, error) {
	if r.params.(api.RefreshParams).Path == "" {
		s.hosts.RefreshOverview()
	}
	return r.run(ctx, call)
}
