package browser

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-rod/rod/lib/proto"

	"thole/internal/api"
)

// judgeCertificate allows or refuses one connection whose certificate Chromium does not trust. It allows only
// connections to the session's own dev servers. Chromium does not remember the decision, so allowing one port does
// not allow the host's other ports.
func (from *target) judgeCertificate(ctx context.Context, e *proto.SecurityCertificateError) {
	p, action := from.tab.profile, proto.SecurityCertificateErrorActionCancel
	if slices.ContainsFunc(p.b.opts.Servers(p.id), func(s api.Server) bool { return serves(s, e.RequestURL) }) && ctx.Err() == nil {
		action = proto.SecurityCertificateErrorActionContinue
	} else {
		// Chromium reports the refusal only as a cancelled request.
		e.ErrorType = "net::" + strings.TrimPrefix(e.ErrorType, "net::")
		p.b.locked(func() { from.tab.distrusted = e })
	}
	from.tab.process.Post(from.session, proto.SecurityHandleCertificateError{EventID: e.EventID, Action: action})
}

// serves reports whether an address has the server's host, and a port on which the server's processes listen.
func serves(s api.Server, address string) bool {
	own, err := url.Parse(s.Address)
	if err != nil || s.Address == "" {
		return false
	}
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	port, _ := strconv.Atoi(u.Port())
	// A server is listed as localhost only if no other program has its port on 127.0.0.1.
	alias := own.Hostname() == "localhost" && u.Hostname() == "127.0.0.1" && u.Port() == own.Port()
	return alias || u.Hostname() == own.Hostname() && slices.Contains(s.Ports, port)
}
