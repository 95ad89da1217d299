package agent

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/terminal"
)

func equal(t *testing.T, what string, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s: -want +got:\n%s", what, diff)
	}
}

func TestOfCommand(t *testing.T) {
	for line, want := range map[string]string{
		"claude --resume 1":                                   "claude",
		"/opt/bin/cursor-agent":                               "cursor",
		"bash /usr/bin/codex":                                 "codex",
		"bun /x/opencode-ai/main":                             "opencode",
		"node --no-warnings /lib/@google/gemini-cli/index.js": "gemini",
		"":                   "",
		"node":               "",
		"sh -c claude":       "",
		"bash -lc claude":    "",
		"vim claude":         "",
		"claude-helper":      "",
		"node app.js claude": "",
	} {
		a, _ := OfCommand(strings.Fields(line))
		equal(t, line, a.ID, want)
	}
}

func TestInEnv(t *testing.T) {
	for _, c := range []struct{ env, under, name, marker string }{
		{env: "TERM=xterm"},
		{env: "CLAUDECODE="},
		{env: "CODEX_THREAD_ID=1", name: "Codex", marker: "CODEX_THREAD_ID"},
		{env: "CLAUDECODE=1 CODEX_CI=1", name: "Claude Code", marker: "CLAUDECODE"},
		{env: "CLAUDECODE=1 CODEX_CI=1", under: "Codex", name: "Codex", marker: "CODEX_CI"},
		{env: "AI_AGENT=claude-code_2.1", name: "Claude Code", marker: "AI_AGENT"},
		{env: "AI_AGENT=other_1 GEMINI_CLI=1", name: "Gemini CLI", marker: "GEMINI_CLI"},
		{env: "AI_AGENT=other_1", name: "other", marker: "AI_AGENT"},
		{env: "AI_AGENT=_1", name: "An agent", marker: "AI_AGENT"},
	} {
		a, marker, ok := InEnv(strings.Fields(c.env), Run{Agent: byName(c.under)})
		equal(t, c.env, []any{a.Name, marker, ok}, []any{c.name, c.marker, c.name != ""})
	}
}

func TestCommandLine(t *testing.T) {
	claude, codex, opencode := OfClient("claude"), OfClient("codex"), OfClient("opencode")
	for want, got := range map[string][]string{
		"claude":                       append(claude.command(t.Context(), nil, nil), withValue(claude.Resume, "")...),
		"claude|--|-h is text":         append(claude.command(t.Context(), nil, nil), withValue(claude.Prompt, "-h is text")...),
		"codex|--no-daemon|resume|7":   append(codex.command(t.Context(), nil, nil), withValue(codex.Resume, "7")...),
		"opencode|--prompt=-h is text": append(opencode.command(t.Context(), nil, nil), withValue(opencode.Prompt, "-h is text")...),
	} {
		equal(t, want, strings.Join(got, "|"), want)
	}
}

func TestFlagValue(t *testing.T) {
	for line, want := range map[string]string{
		"codex -C web": "web", "codex --cd=/a=b": "/a=b", "codex -m x --cd web": "web", "codex --cd": "", "codex -- -C web": "", "codex --cdx=web": "",
	} {
		equal(t, line, flagValue(strings.Fields(line), []string{"-C", "--cd"}), want)
	}
}

func TestStateAfterReports(t *testing.T) {
	type events = []api.NotifyEvent
	for _, c := range []struct {
		name               string
		events             events
		state              api.PaneState
		lastSet, resumable bool
	}{
		{"started", events{api.NotifyStart}, api.PaneIdle, false, false},
		{"working", events{api.NotifyStart, api.NotifyWorking}, api.PaneBusy, true, true},
		{"asking", events{api.NotifyWorking, api.NotifyNeedsInput}, api.PaneAttention, true, true},
		{"answered", events{api.NotifyWorking, api.NotifyNeedsInput, api.NotifyAnswered}, api.PaneBusy, true, true},
		{"done", events{api.NotifyDone}, api.PaneAttention, true, true},
		{"a tool ends after the turn", events{api.NotifyDone, api.NotifyAnswered}, api.PaneAttention, false, true},
		{"quiet in a turn", events{api.NotifyWorking, api.NotifyQuiet}, api.PaneIdle, true, true},
		{"quiet after a turn", events{api.NotifyDone, api.NotifyQuiet}, api.PaneAttention, false, true},
		{"interrupted", events{api.NotifyWorking, api.NotifyIdle}, api.PaneIdle, true, true},
	} {
		p, set := presence{Seen: true}, false
		for _, event := range c.events {
			set = p.apply(api.Report{Event: event, Conversation: "one"})
		}
		equal(t, c.name, []any{p.state(), set, p.Begun}, []any{c.state, c.lastSet, c.resumable})
		p.apply(api.Report{Event: api.NotifyStart, Conversation: "two"})
		equal(t, c.name+", then a new conversation", []any{p.Conversation, p.Begun}, []any{"two", false})
	}
}

func TestSameAgent(t *testing.T) {
	agent := func(name string, pid int, shared bool, conversation string) presence {
		return presence{Name: name, Process: proc.Process{PID: pid}, Shared: shared, Conversation: conversation}
	}
	for _, c := range []struct {
		name string
		a, b presence
		same bool
	}{
		{"a new conversation in its own process", agent("A", 1, false, "x"), agent("A", 1, false, "y"), true},
		{"one conversation in two processes", agent("A", 1, false, "x"), agent("A", 2, false, "x"), false},
		{"another name", agent("A", 1, false, ""), agent("B", 1, false, ""), false},
		{"two conversations of a shared server", agent("A", 1, true, "x"), agent("A", 1, true, "y"), false},
		{"a restarted shared server", agent("A", 1, true, "x"), agent("A", 2, true, "x"), true},
		{"shared servers with no conversation", agent("A", 1, true, ""), agent("A", 2, true, ""), false},
	} {
		equal(t, c.name, c.a.is(c.b), c.same)
	}
}

func TestFindAgent(t *testing.T) {
	const hookRunner, onRoster = 9, 30
	r := &Roster{present: []presence{{Process: proc.Process{PID: onRoster}}}}
	run := func(id string, pid int) Run { return Run{Agent: OfClient(id), Process: proc.Process{PID: pid}} }
	pane := terminal.Pane{Pane: api.Pane{ID: 1}}
	for _, c := range []struct {
		name           string
		lineage        Lineage
		pid            int
		shared, nested bool
	}{
		{"in a pane", Lineage{Pane: pane, Runs: []Run{run("codex", 10)}}, 10, false, false},
		{"not among the ancestors", Lineage{}, hookRunner, true, false},
		{"behind a shared server", Lineage{Runs: []Run{run("codex", 10)}, Shared: true}, 10, true, false},
		{"run by another agent in a pane", Lineage{Pane: pane, Runs: []Run{run("codex", 10), run("claude", 20)}}, 10, false, true},
		{"below an agent that opened the editor", Lineage{Runs: []Run{run("codex", 10), run("claude", 20)}}, 10, false, false},
		{"below an agent on the roster", Lineage{Runs: []Run{run("codex", 10), run("claude", onRoster)}}, 10, false, true},
	} {
		p, nested := r.findAgent(OfClient("codex"), c.lineage, proc.Process{PID: hookRunner})
		equal(t, c.name, []any{p.Process.PID, p.Shared, nested}, []any{c.pid, c.shared, c.nested})
	}
}
