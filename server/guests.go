package server

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/rpc"
	"thole/server/remote"
)

// wireGuests makes this machine a host for the user's others.
func (s *server) wireGuests(context.Context) error {
	s.guests = &remote.Guests{
		Log: s.Log, Bus: s.bus,
		Serve: func(ctx context.Context, sock rpc.Socket, o remote.Opening) {
			p := &peer{s: s, place: o.Place, caller: api.Caller{Via: api.ViaLink, Connection: s.connections.Add(1), PID: o.PID, LinkLost: ctx.Done()}}
			_ = s.serveKind(ctx, sock, p, o.Kind) // Only MCP has an error, and no link speaks that.
		},
		Secret: s.isSecret,
		Left:   func() { s.approvals.FailUnseen() },
	}
	s.desktop.Also = s.guests.Notify
	return nil
}

// guestSession returns the session that a call from another machine means: the one that it names, else
// the project that has the same folder as the caller's there, else the one open project of that name.
func (p *peer) guestSession(ctx context.Context, ref string) (api.Session, error) {
	if ref == "" {
		ref = p.place.Session
	}
	if ref != "" {
		return p.s.sessions.Find(ctx, fromHome(ref))
	}
	if dir := fromHome(p.place.Project); dir != "" {
		if files.IsDir(dir) {
			return p.s.sessions.ForDir(ctx, dir)
		}
		var twins []string
		for _, s := range p.s.sessions.All() {
			if s.Project.Name == filepath.Base(dir) && !slices.Contains(twins, s.Project.Dir) {
				twins = append(twins, s.Project.Dir)
			}
		}
		if len(twins) == 1 {
			return p.s.sessions.ForDir(ctx, twins[0])
		}
	}
	return api.Session{}, api.Errorf(api.CodeUsage, "say which of its sessions or folders is meant, as in `--host %[1]s:fix-login` or `--host '%[1]s:~/src/shop'`", p.s.guests.Name())
}

// trustForGuests finds a path for a caller on another machine, who has no directory here. What starts
// with a dot counts from the call's session, and anything else from the home folder, as for scp.
func trustForGuests(own operation[api.TrustParams, api.Trust]) operation[api.TrustParams, api.Trust] {
	return func(ctx context.Context, call api.Call, p api.TrustParams) (api.Trust, error) {
		if call.Via == api.ViaLink {
			call.Dir, p.Project = cmp.Or(call.Session.Dir, os.Getenv("HOME")), fromHome(p.Project)
		}
		return own(ctx, call, p)
	}
}

func fromHere(path string) bool {
	first, _, _ := strings.Cut(path, "/")
	return first == "." || first == ".."
}

// fromHome expands the ~ that another machine's shell could not.
func fromHome(path string) string {
	if path == "~" || strings.HasPrefix(path, "~/") {
		return os.Getenv("HOME") + path[1:]
	}
	return path
}
