package view

import (
	"context"
	"errors"
	"strings"
	"testing"

	"thole/internal/api"
)

func TestAHostThatFailsLeavesTheOthersToInstallOn(t *testing.T) {
	f := newFakeDaemon(busyDay(), map[string][]any{"agent/list": {[]api.Agent{{ID: "claude", Name: "Claude Code", Found: true}}}})
	f.views.dispatch = func(ctx context.Context, caller api.Caller, method string, params []byte, stream func(any) error) (any, error) {
		if strings.Contains(string(params), `"host":"box"`) {
			return nil, errors.New("box does not answer")
		}
		return f.dispatch(ctx, caller, method, params, stream)
	}
	got := f.act(t, api.ActParams{Action: api.ActInstallHooks}, "Claude Code", "This machine")
	for _, want := range []string{"notice (warning): box does not answer", `call agent/install {"agent":"claude","part":"hooks"}`} {
		if !strings.Contains(got, want) {
			t.Errorf("%q is missing from:\n%s", want, got)
		}
	}
	if strings.Contains(got, "| box") {
		t.Errorf("the host that failed was offered:\n%s", got)
	}
}
