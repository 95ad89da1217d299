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
	"slices"
	"strings"

	"thole/browser"
	"thole/internal/api"
	"thole/internal/order"
	"thole/internal/rpc"
	"thole/internal/store"
	"thole/internal/text"
)

// A request is a route with the decoded parameters of one call.
type request struct {
	route
	params any
}

// run runs the operation on this machine.
func (r request) run(ctx context.Context, call api.Call) (any, error) {
	result, err := r.operation(ctx, call, r.params)
	if call.IsUser() && strings.HasPrefix(r.method, "browser/") {
		err = browser.ForUser(err)
	}
	return result, err
}

// lane returns the name of the call's lane. Calls in one lane run in the order in which they were sent. An agent has a
// lane for each scope, and the user has none. Scripts share the lane of the other browser calls, since they act on the
// same page.
func (r request) lane(caller api.Caller) string {
	switch {
	case !caller.IsAgent():
		return ""
	case r.scope == api.ScopeEvaluate:
		return string(api.ScopeBrowser)
	}
	return string(r.scope)
}

// dispatch applies a method's row of the route table to a call. Every interface reaches the operations through it.
func (p *peer) dispatch(ctx context.Context, caller api.Caller, method string, data []byte, stream func(any) error) (_ any, err error) {
	defer rpc.Recover(p.s.Log, &err)
	defer func() { err = store.Explain(err, p.s.Folders.StoreFile()) }()
	defer p.calls.Add(-1)
	if p.calls.Add(1) > api.MaxCalls {
		return nil, fmt.Errorf("%d calls are under way on this connection, the most that it carries; wait for their answers", api.MaxCalls)
	}
	r := request{route: p.s.routes[method]}
	order.SetLane(ctx, r.lane(caller))
	switch {
	case r.method == "":
		return nil, api.Errorf(api.CodeUsage, "the daemon has no method %q; after an upgrade, run `thole daemon restart`", method)
	case !caller.IsUser() && !caller.IsAgent():
		return nil, api.Errorf(api.CodeUnauthorized, "the caller is neither the user nor an agent")
	case r.userOnly && !caller.IsUser():
		return nil, fmt.Errorf("only the user may do this (%s), and this call is from %s: %s. "+
			"Ask the user to do it, from the editor's command palette or a terminal of their own", method, caller.Agent, caller.Marker)
	case r.hosts.fieldIsPath && caller.Via == api.ViaLink:
		if caller.Dir, data, err = p.resolveLinkPath(ctx, r.hosts.field, data); err != nil {
			return nil, err
		}
	}
	if r.params, err = r.decode(data); err != nil {
		return nil, err
	}
	if reachesHosts(caller) {
		host, data, err := p.hostOf(r.hosts, data)
		if err != nil {
			return nil, err
		}
		if host != "" {
			return p.forward(ctx, host, r.route, data, stream)
		}
	}
	return p.runHere(ctx, api.Call{Caller: caller, Stream: stream, Answered: cmp.Or(p.hungUp, ctx.Done())}, r)
}

// runHere finds the session of a call that names no host, checks the rest of the rule, and runs the operation.
func (p *peer) runHere(ctx context.Context, call api.Call, r request) (_ any, err error) {
	if v, ok := r.params.(api.Validator); ok {
		if err := v.Validate(); err != nil {
			return nil, err
		}
	}
	if r.sessionless {
		return r.run(ctx, call)
	}
	if call.Session, err = p.sessionFor(ctx, call.Caller, r); err != nil {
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
	switch {
	case call.IsAgent():
		call.Caller = p.credit(call)
		if err := p.s.permit(ctx, call, r); err != nil {
			return nil, err
		}
		if err := order.Await(ctx); err != nil {
			return nil, err
		}
		return p.s.runForAgent(ctx, call, r)
	case r.hosts.everywhere != nil && reachesHosts(call.Caller):
		return r.hosts.everywhere(p.s, ctx, call, r)
	}
	return r.run(ctx, call)
}

// dispatchForView runs a call that a view makes for its user, under the same rules as that user's own calls.
func (s *server) dispatchForView(ctx context.Context, caller api.Caller, method string, params []byte, stream func(any) error) (any, error) {
	p := &peer{s: s, caller: caller}
	return p.dispatch(ctx, caller, method, params, stream)
}

// permit checks the trust and the scope that an agent's call needs. It may wait for the user's answer.
func (s *server) permit(ctx context.Context, call api.Call, r request) error {
	if r.trust {
		if err := s.trust.Require(ctx, call.Session.Project); err != nil {
			return err
		}
	}
	if r.scope == "" {
		return nil
	}
	// If standing consent has lapsed, both the user and the agent are told why.
	why, err := s.approvals.Lapsed(ctx, call.Session.Project, r.scope)
	if err != nil {
		return err
	}
	if why != "" {
		why = " (" + why + ")"
	}
	if err := s.approvals.Require(ctx, call, r.scope, r.detail()+why); err != nil {
		return fmt.Errorf("%w%s", err, why)
	}
	return nil
}

// detail tells the user what a call would do, such as `server restart, name "web"`.
func (r request) detail() string {
	if d, ok := r.params.(api.Detailer); ok {
		return d.Detail()
	}
	data, _ := api.Marshal(r.params) // The parameters came from JSON, so they always encode.
	fields := fieldsOf(data)
	words := []string{strings.ReplaceAll(r.method, "/", " ")}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		words = append(words, name+" "+string(fields[name]))
	}
	return strings.Join(words, ", ")
}

// fieldsOf returns the fields of a JSON object, and nil for anything else.
func fieldsOf(data []byte) (fields map[string]json.RawMessage) {
	_ = json.Unmarshal(data, &fields)
	return fields
}
