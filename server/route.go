package server

import (
	"context"

	"thole/internal/api"
)

// A rule says what an agent needs in order to call a method. The user may call every method.
type rule struct {
	userOnly bool
	// scope is what the user must have approved.
	scope api.Scope
	// trust requires that the session's project is trusted.
	trust bool
	// folder requires that the session's folder exists. This holds for the user too.
	folder bool
	// sessionless runs the operation without finding or opening the caller's session.
	sessionless bool
}

var (
	free        = rule{}
	userOnly    = rule{userOnly: true}
	sessionless = rule{sessionless: true}
	control     = rule{scope: api.ScopeControl}
	terminals   = rule{scope: api.ScopeTerminal}
	browsing    = rule{scope: api.ScopeBrowser}
	evaluating  = rule{scope: api.ScopeEvaluate}
)

func (r rule) needsTrust() rule {
	r.trust = true
	return r
}

func (r rule) needsFolder() rule {
	r.folder = true
	return r
}

// A hostRouting says on which machines the user's call runs. Any such call can name a host in three ways:
// through its connection, in a "host" parameter, or in a "session" parameter of the form HOST:SESSION.
type hostRouting struct {
	// field is one more parameter that may start with HOST:.
	field string
	// fieldIsPath says that the field may hold a path, which the host resolves.
	fieldIsPath bool
	// everywhere, if it is set, runs a call that names no host. Without it the call runs on this machine alone.
	everywhere func(*server, context.Context, api.Call, request) (any, error)
}

var (
	oneHost          = hostRouting{}
	hostInName       = hostRouting{field: "name"}
	hostInID         = hostRouting{field: "id"}
	hostInProject    = hostRouting{field: "project", fieldIsPath: true}
	allHostsListed   = hostRouting{everywhere: (*server).listEverywhere}
	allHostsRequests = hostRouting{everywhere: (*server).watchRequestsEverywhere}
	allHostsOverview = hostRouting{everywhere: (*server).watchOverviewEverywhere}
	allHostsRefresh  = hostRouting{everywhere: (*server).refreshEverywhere}
)

// A route is one row of the route table.
type route struct {
	method string
	rule
	hosts     hostRouting
	decode    func(data []byte) (params any, err error)
	operation operation[any, any]
	// newResult returns a pointer into which a host's answer can be decoded.
	newResult func() any
}

type operation[P, R any] = func(context.Context, api.Call, P) (R, error)

// row makes a route. It compiles only if the operation has the method's parameter and result types.
func row[P, R any](method api.Method[P, R], r rule, hosts hostRouting, op operation[P, R]) route {
	return route{
		method: string(method), rule: r, hosts: hosts, decode: api.Decode[P],
		operation: func(ctx context.Context, call api.Call, params any) (any, error) { return op(ctx, call, params.(P)) },
		newResult: func() any { return new(R) },
	}
}

// withoutCall makes an operation of a function that does the same for every caller.
func withoutCall[P, R any](f func(context.Context, P) (R, error)) operation[P, R] {
	return func(ctx context.Context, _ api.Call, p P) (R, error) { return f(ctx, p) }
}

// onSession makes an operation of a function that needs only the call's session.
func onSession[R any](f func(context.Context, api.Session) (R, error)) operation[api.Target, R] {
	return func(ctx context.Context, call api.Call, _ api.Target) (R, error) { return f(ctx, call.Session) }
}

// doNothing is the operation of a method that only asks whether its rule lets the caller through.
func doNothing(context.Context, api.Call, api.None) (api.None, error) { return api.None{}, nil }
