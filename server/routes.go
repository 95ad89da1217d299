package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/rpc"
	"thole/internal/store"
	"thole/internal/text"
	"thole/terminal"
)

// A rule says what it takes for an agent to call a route. The user may call any.
type rule struct {
	// userOnly refuses agents.
	userOnly bool
	// scope is what the user must have approved.
	scope api.Scope
	// trust needs the session's project to be trusted.
	trust bool
	// folder needs the session's directory to be there, for the user too.
	folder bool
	// sessionless neither finds nor opens the caller's session.
	sessionless bool
}

type route struct {
	rule
	// decode returns the parameters, and the operation bound to them.
	decode func(data []byte) (params any, run func(context.Context, api.Call) (any, error), err error)
	// result returns a pointer to a new result, for a host's answer.
	result func() any
	// operation is an [operation] of the method's types.
	operation any
}

type operation[P, R any] = func(context.Context, api.Call, P) (R, error)

// on adds a row to the route table.
func on[P, R any](s *server, method api.Method[P, R], r rule, operation func(context.Context, api.Call, P) (R, error)) {
	s.routes[string(method)] = route{rule: r, operation: operation, result: func() any { return new(R) }, decode: func(data []byte) (any, func(context.Context, api.Call) (any, error), error) {
		var params P
		// Lua has one empty table for both kinds.
		if len(data) > 0 && string(data) != "[]" {
			if err := json.Unmarshal(data, &params); err != nil {
				return nil, nil, badParams(err)
			}
		}
		return params, func(ctx context.Context, call api.Call) (any, error) { return operation(ctx, call, params) }, nil
	}}
}

// withoutCall makes an operation of a function that does the same for every caller.
func withoutCall[P, R any](f func(context.Context, P) (R, error)) operation[P, R] {
	return func(ctx context.Context, _ api.Call, p P) (R, error) { return f(ctx, p) }
}

// onSession makes an operation of a function that needs only the call's session.
func onSession[R any](f func(context.Context, api.Session) (R, error)) operation[api.Target, R] {
	return func(ctx context.Context, call api.Call, _ api.Target) (R, error) { return f(ctx, call.Session) }
}

func badParams(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		wanted := map[reflect.Kind]string{reflect.String: "a string", reflect.Bool: "true or false", reflect.Float64: "a number",
			reflect.Slice: "an array", reflect.Struct: "an object", reflect.Map: "an object"}[wrong.Type.Kind()]
		return api.Errorf(api.CodeUsage, "%s cannot be a JSON %s; give %s", wrong.Field, wrong.Value, cmp.Or(wanted, "a whole number"))
	}
	return api.Errorf(api.CodeUsage, "the parameters must be a JSON object: %v", err)
}

// dispatch is the one way to an operation, whichever door a call came through.
func (p *peer) dispatch(ctx context.Context, caller api.Caller, method string, data []byte, stream func(any) error) (_ any, err error) {
	defer rpc.Recover(p.s.Log, &err)
	defer func() { err = store.Explain(err, p.s.Folders.StoreFile()) }()
	defer p.calls.Add(-1)
	if p.calls.Add(1) > api.MaxCalls {
		return nil, fmt.Errorf("%d calls are under way on this connection, the most that it carries; wait for their answers", api.MaxCalls)
	}
	r, ok := p.s.routes[method]
	if !ok {
		return nil, api.Errorf(api.CodeUsage, "the daemon has no method %q; after an upgrade, run `thole daemon restart`", method)
	}
	if !caller.IsUser() && !caller.IsAgent() {
		return nil, api.Errorf(api.CodeUnauthorized, "the caller is neither the user nor an agent")
	}
	if r.userOnly && caller.IsAgent() {
		return nil, fmt.Errorf("only the user may do this (%s), and this call is from %s: %s. "+
			"Ask the user to do it, from the editor's command palette or a terminal of their own", method, caller.Agent, caller.Marker)
	}
	params, run, err := r.decode(data)
	if err == nil && seesHosts(caller) {
		if host, data, err := p.hostOf(params, data); err != nil {
			return nil, err
		} else if host != "" {
			return p.forward(ctx, host, r, method, data, stream)
		}
	}
	if v, ok := params.(api.Validator); ok {
		err = v.Validate()
	}
	if err != nil {
		return nil, err
	}
	call := api.Call{Caller: caller, Stream: stream, Answered: cmp.Or(p.hungUp, ctx.Done())}
	if r.sessionless {
		return run(ctx, call)
	}
	if call.Session, err = p.sessionFor(ctx, caller, method, params); err != nil {
		return nil, err
	}
	if call.Session, err = p.s.sessions.Verify(ctx, call.Session); err != nil {
		return nil, err
	}
	if r.folder {
		if _, err := os.Stat(call.Session.Dir); errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("the session's directory %s is gone; put it back, or end the session with `thole session close %s`",
				text.Line(call.Session.Dir), text.ShownWord(call.Session.Name))
		}
	}
	if caller.IsAgent() {
		call.Caller = p.credit(call)
		if err := p.s.permit(ctx, call, r.rule, method, params); err != nil {
			return nil, err
		}
		return p.s.secrets.Run(ctx, call, run)
	}
	return run(ctx, call)
}

// permit holds an agent's call to the route's trust and scope, and may wait for the user.
func (s *server) permit(ctx context.Context, call api.Call, r rule, method string, params any) error {
	if r.trust {
		if err := s.trust.Require(ctx, call.Session.Project); err != nil {
			return err
		}
	}
	if r.scope == "" {
		return nil
	}
	return s.requireConsent(ctx, call, r.scope, detail(method, params))
}

// detail says what a call would do, such as `server restart, name "web"`.
func detail(method string, params any) string {
	if d, ok := params.(api.Detailer); ok {
		return d.Detail()
	}
	data, _ := api.Marshal(params) // They were decoded from JSON.
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(data, &fields)
	words := []string{strings.ReplaceAll(method, "/", " ")}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		words = append(words, name+" "+string(fields[name]))
	}
	return strings.Join(words, ", ")
}

// sessionFor returns the session that a call acts on. It keeps an agent to its own.
func (p *peer) sessionFor(ctx context.Context, caller api.Caller, method string, params any) (own api.Session, err error) {
	if caller.IsAgent() {
		if own, err = p.ownSession(ctx, caller, method, params); err != nil {
			return own, err
		}
	}
	switch target := params.(type) {
	case interface{ TargetPane() api.PaneID }:
		pane, err := p.s.panes.Get(target.TargetPane())
		if err != nil || caller.IsAgent() && pane.SessionID != own.ID {
			return own, terminal.Unknown(target.TargetPane())
		}
		s, _ := p.s.sessions.Get(pane.SessionID) // A pane stays readable after its session.
		return s, nil
	case interface{ TargetSession() api.Target }:
		return p.targetSession(ctx, caller, own, target.TargetSession())
	case api.TrustParams:
		if caller.Via == api.ViaLink && fromHere(target.Project) {
			return p.guestSession(ctx, "")
		}
	}
	return own, nil
}

func (p *peer) targetSession(ctx context.Context, caller api.Caller, own api.Session, target api.Target) (api.Session, error) {
	ref := target.Session
	switch {
	case caller.IsAgent() && target.SessionID != 0 && target.SessionID != own.ID:
		return own, fmt.Errorf("an agent reaches only its own session, %s, and this call is from %s: %s", text.Line(own.Name), caller.Agent, caller.Marker)
	case caller.IsAgent() && (ref == "" || own.IsCalled(ref) || ref == own.Dir):
		return own, nil
	case caller.IsAgent():
		return own, fmt.Errorf("an agent reaches only its own session, %s, and this call is from %s: %s. Ask the user to act on %q",
			text.Line(own.Name), caller.Agent, caller.Marker, ref)
	case target.SessionID != 0:
		if s, open := p.s.sessions.Get(target.SessionID); open {
			return s, nil
		}
		return own, errors.New("that session is closed")
	case caller.Via == api.ViaLink:
		return p.guestSession(ctx, ref)
	case ref != "":
		return p.s.sessions.Find(ctx, ref)
	case caller.Via == api.ViaEditor:
		return own, api.Errorf(api.CodeUsage, "a window has no session of its own; name one, or a path inside it, in \"session\"")
	}
	return p.s.sessions.ForDir(ctx, caller.Dir)
}
