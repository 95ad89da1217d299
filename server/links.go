package server

// This file serves the user on another machine, who has added this machine as a host.

import (
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/rpc"
	"thole/server/remote"
)

// serveLinkStream serves one stream of a link as if it were a connection to the socket.
func (s *server) serveLinkStream(ctx context.Context, sock rpc.Socket, o remote.Opening) {
	p := &peer{s: s, place: o.Place, caller: api.Caller{Via: api.ViaLink, Connection: s.lastConnection.Add(1), PID: o.PID, LinkLost: ctx.Done()}}
	_ = s.serveKind(ctx, sock, p, o.Kind) // Only MCP returns an error, and a link does not carry MCP.
}

// linkSession returns the session that a call from another machine is for. It tries the session that the call
// names, then the project at the same path as the caller's project, and then the only open project with the same
// name.
func (p *peer) linkSession(ctx context.Context, ref string) (api.Session, error) {
	if ref := cmp.Or(ref, p.place.Session); ref != "" {
		return p.s.sessions.Find(ctx, expandHome(ref))
	}
	if dir := expandHome(p.place.Project); dir != "" {
		if files.IsDir(dir) {
			return p.s.sessions.ForDir(ctx, dir)
		}
		var sameName []string
		for _, s := range p.s.sessions.All() {
			if s.Project.Name == filepath.Base(dir) && !slices.Contains(sameName, s.Project.Dir) {
				sameName = append(sameName, s.Project.Dir)
			}
		}
		if len(sameName) == 1 {
			return p.s.sessions.ForDir(ctx, sameName[0])
		}
	}
	return api.Session{}, api.Errorf(api.CodeUsage, "say which of its sessions or folders is meant, as in `--host %[1]s:fix-login` or `--host '%[1]s:~/src/shop'`", p.s.incoming.Name())
}

// resolveLinkPath prepares a path parameter from a caller that has no working directory on this machine.
// It returns the directory that the path is relative to, and the parameters with ~ expanded. A path that
// starts with . or .. is relative to the call's session, and any other to the home folder, as with scp.
func (p *peer) resolveLinkPath(ctx context.Context, field string, data []byte) (dir string, _ []byte, err error) {
	fields := fieldsOf(data)
	var path string
	_ = json.Unmarshal(fields[field], &path) // Decoding the parameters reports a field of the wrong type.
	switch first, _, _ := strings.Cut(path, "/"); first {
	case ".", "..":
		session, err := p.linkSession(ctx, "")
		if err == nil {
			session, err = p.s.sessions.Verify(ctx, session)
		}
		return session.Dir, data, err
	case "~":
		fields[field], _ = json.Marshal(expandHome(path)) // A string always encodes.
		data, err = api.Marshal(fields)
	}
	return os.Getenv("HOME"), data, err
}

// expandHome expands a leading ~, which the shell on another machine could not do.
func expandHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return os.Getenv("HOME") + path[1:]
	}
	return path
}
