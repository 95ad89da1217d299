package server

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"thole/internal/api"
	"thole/internal/git"
	"thole/internal/paths"
	"thole/internal/rpc"
	"thole/server/remote"
)

// hostOf returns the host that a call of the user's is for, if any, and the parameters without its name.
// The connection may name it, or a host field, or HOST:… wherever something is referred to.
func (p *peer) hostOf(params any, data []byte) (host string, _ []byte, err error) {
	host, _ = api.SplitHost(p.host + ":")
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(data, &fields) // They have been decoded once, so they are an object or nothing.
	for _, key := range []string{"host", "session", referringField(params)} {
		var value string
		if raw, ok := fields[key]; !ok || key == "" {
			continue
		} else if err := json.Unmarshal(raw, &value); err != nil {
			return "", nil, api.Errorf(api.CodeUsage, "%s must be a string: %v", key, err)
		}
		named, rest := api.SplitHost(value)
		if key == "host" {
			named, rest = value, ""
		} else if !p.s.hosts.Has(named) {
			continue // A folder's name may have a colon too.
		} else if rest == "" {
			return "", nil, api.Errorf(api.CodeUsage, "%q names a host and nothing on it", value)
		}
		if named != "" && host != "" && named != host {
			return "", nil, api.TwoHosts(host, named)
		}
		host = cmp.Or(named, host)
		fields[key], _ = json.Marshal(rest) // It is a string.
	}
	if host != "" {
		delete(fields, "host")
		data, err = api.Marshal(fields)
	}
	return host, data, err
}

// referringField names the parameter other than session that may start with HOST:.
func referringField(params any) string {
	switch params.(type) {
	case api.NewSessionParams, api.RestoreParams, api.ClosedParams:
		return "name"
	case api.TrustParams:
		return "project"
	case api.AnswerParams:
		return "id"
	}
	return ""
}

// forward runs a call on a host, whose own dispatcher admits it.
func (p *peer) forward(ctx context.Context, host string, r route, method string, data []byte, stream func(any) error) (any, error) {
	var at remote.Place
	if _, at.Session, _ = strings.Cut(p.host, ":"); at.Session == "" && p.caller.Via == api.ViaCLI {
		at.Project = p.s.portableProject(p.caller.Dir)
	}
	result := r.result()
	return result, p.s.hosts.Call(ctx, host, at, method, data, stream, result)
}

// portableProject returns the folder of a directory's project, as another machine might have it too.
// A linked worktree has no such twin, and must not be taken for the main checkout there.
func (s *server) portableProject(dir string) string {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil || !filepath.IsAbs(dir) {
		return ""
	}
	if checkout, ok := git.Find(dir); ok && !s.sessions.IsWide(checkout.Top) {
		if dir = checkout.Top; checkout.Linked() {
			return ""
		}
	}
	userHome, _ := filepath.EvalSymlinks(os.Getenv("HOME")) // Without one, the path stays whole.
	if relative, ok := paths.Relative(userHome, dir); ok {
		return filepath.Join("~", relative)
	}
	return dir
}

// attachOnHost returns what carries a terminal's connection to the host that it names.
func (p *peer) attachOnHost(ctx context.Context) (func(rpc.Socket), error) {
	host, _ := api.SplitHost(p.host + ":")
	return p.s.hosts.Attach(ctx, host, p.caller.PID)
}

// mayLeave refuses an agent's connection that is a link, or is for a host.
func mayLeave(c api.Caller, hello api.Hello) error {
	if c.IsAgent() && (hello.Host != "" || hello.Kind == api.ConnLink) {
		return fmt.Errorf("only the user may reach other hosts, and this call is from %s: %s. Ask the user to do it", c.Agent, c.Marker)
	}
	return nil
}
