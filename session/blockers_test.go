package session

import (
	"fmt"
	"strings"
	"testing"

	"thole/internal/api"
)

func TestWhatAPermitCovers(t *testing.T) {
	files := func(names string) []string { return markEach("file", strings.Fields(names)) }
	shown := func(names string) permit { return permit{fingerprint: strings.Join(files(names), " ")} }
	for _, c := range []struct {
		name   string
		permit permit
		now    []string
		want   bool
	}{
		{"no work", permit{}, nil, true},
		{"a plain close", permit{}, files("a"), false},
		{"force without a list", permit{all: true}, files("a b"), true},
		{"the work that was shown", shown("a b"), files("b a"), true},
		{"less work", shown("a b"), files("b"), true},
		{"more work", shown("a"), files("a b"), false},
		{"a second item of the same name", shown("a"), files("a a"), false},
		{"the same name of another kind", shown("a"), markEach("agent", []string{"a"}), false},
	} {
		if got := c.permit.covers(c.now); got != c.want {
			t.Errorf("%s: got %v", c.name, got)
		}
	}
}

func TestRefusal(t *testing.T) {
	user, agent := api.Caller{Via: api.ViaCLI}, api.Caller{Via: api.ViaMCP, Agent: "Codex"}
	blocked := func(check api.CloseCheck) api.CloseCheck {
		check.Blockers, check.Fingerprint = []string{"one", "two"}, "m"
		return check
	}
	for _, c := range []struct {
		name    string
		caller  api.Caller
		force   bool
		check   api.CloseCheck
		allowed permit
		want    string
	}{
		{name: "nothing in the way", caller: user, want: "<nil>"},
		{name: "forced", caller: user, force: true, check: blocked(api.CloseCheck{}), allowed: permit{fingerprint: "m"}, want: "<nil>"},
		{name: "an obstacle", caller: user, force: true, check: api.CloseCheck{Obstacle: "it is mounted"}, allowed: permit{all: true},
			want: "fix was not closed: it is mounted. With --keep-worktree, the session ends"},
		{name: "new work", caller: user, force: true, check: blocked(api.CloseCheck{}), allowed: permit{fingerprint: "old"},
			want: "was not shown. It now has:\n- one\n- two\nClose it again"},
		{name: "git work", caller: user, check: blocked(api.CloseCheck{Hidden: 1}),
			want: "- two\nFirst commit and push the work (or leave it in place with --keep-worktree). With --force it closes anyway"},
		{name: "an agent", caller: agent, check: blocked(api.CloseCheck{Unpushed: 1}), want: "with keep_worktree). With force, only if the user says so, it"},
		{name: "editors", caller: user, check: blocked(api.CloseCheck{Unsaved: 1, UncheckedEditors: 1}), want: "First have the buffers saved, and get the editor to respond. "},
		{name: "agents and comments", caller: user, check: blocked(api.CloseCheck{AgentsAtWork: 1, UnsentComments: 1}),
			want: "First let the agents finish, and have the review comments sent or deleted. "},
	} {
		call := api.Call{Caller: c.caller, Session: api.Session{Name: "fix"}}
		if got := fmt.Sprint(refusal(call, api.CloseParams{Force: c.force}, c.check, c.allowed)); !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q in it", c.name, got, c.want)
		}
	}
}
