// Package view decides what every dashboard shows and does: the rows, the counts, the dialogs and their
// sentences. A client draws the rows and sends back an action's id.
//
// The package reaches the features only through the dispatcher, as the user who is calling. So it has no
// rights of its own, and a call for another host takes the same path as any other.
package view

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"thole/internal/api"
)

// Views serves the methods in api/view.go.
type Views struct {
	dispatch api.Dispatch
	now      func() time.Time

	mu sync.Mutex
	// windows has the state of each connection that has a call under way.
	windows map[int64]*window
}

// New returns the views. They call every operation through dispatch.
func New(dispatch api.Dispatch, now func() time.Time) *Views {
	return &Views{dispatch: dispatch, now: now, windows: map[int64]*window{}}
}

// call runs a method as the window's user. An empty host means this machine.
func call[P, R any](ctx context.Context, w *window, host string, method api.Method[P, R], params P) (R, error) {
	return follow(ctx, w, host, method, params, func(any) error { return nil })
}

// follow is [call] for a method that streams values of type V before its result.
func follow[P, R, V any](ctx context.Context, w *window, host string, method api.Method[P, R], params P, each func(V) error) (R, error) {
	var result R
	data, err := withHost(params, host)
	if err != nil {
		return result, err
	}
	answer, err := w.dispatch(ctx, w.caller, string(method), data, func(streamed any) error {
		value, err := typed[V](streamed)
		if err != nil {
			return err
		}
		return each(value)
	})
	if err != nil {
		return result, err
	}
	return typed[R](answer)
}

func withHost(params any, host string) ([]byte, error) {
	data, err := api.Marshal(params)
	if err != nil || host == "" {
		return data, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	fields["host"], _ = json.Marshal(host) // A string always encodes.
	return api.Marshal(fields)
}

// typed converts what the dispatcher returns. A host's result is a pointer, and what a host streams is JSON.
func typed[V any](value any) (V, error) {
	var result V
	switch value := value.(type) {
	case V:
		return value, nil
	case *V:
		return *value, nil
	case json.RawMessage:
		err := json.Unmarshal(value, &result)
		return result, err
	}
	return result, fmt.Errorf("expected a %T and got a %T", result, value)
}

// A hostAnswer is what one machine answered.
type hostAnswer[R any] struct {
	host   string
	result R
	err    error
}

// callEach calls a method on several machines at once, and returns their answers in the order of hosts.
func callEach[P, R any](ctx context.Context, w *window, hosts []string, method api.Method[P, R], params P) []hostAnswer[R] {
	answers := make([]hostAnswer[R], len(hosts))
	var calls sync.WaitGroup
	for i, host := range hosts {
		calls.Go(func() {
			result, err := call(ctx, w, host, method, params)
			answers[i] = hostAnswer[R]{host, result, err}
		})
	}
	calls.Wait()
	return answers
}

// target names a session in a call. It includes the id, which survives a rename and keeps the call from
// reopening a closed session.
func target(s api.Session) api.Target { return api.Target{Session: s.Dir, SessionID: s.ID} }

func subjectOf(s api.Session) api.Subject {
	return api.Subject{Host: s.Host, Project: s.Project.Dir, Session: s.ID}
}
