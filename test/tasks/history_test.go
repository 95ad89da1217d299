package tasks

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/test/harness"
)

const passOrFail = "test:\n\t@test ! -e broken || { echo 'a.c:3: error: ```no'; exit 1; }\n"

func TestHistoryGroupsConversationsAndOutlivesItsSession(t *testing.T) {
	shop := trusted(t, files{"Makefile": passOrFail})
	lines := strings.Split(shop.Thole("session", "new", "fix"), "\n")
	fix := shop.In(lines[len(lines)-1])
	first, second := fix.AsAgent().With("CLAUDE_CODE_SESSION_ID=first"), fix.With("CODEX_CI=1", "CODEX_THREAD_ID=second")
	for _, who := range []*harness.Home{first, second, fix, first} {
		who.Thole("task", "run", "test")
	}
	shop.Write("broken", "")
	shop.Fails(2, "task", "run", "test")
	shop.Thole("session", "close", "fix")

	var got []string
	for row := range strings.SplitSeq(shop.Thole("history"), "\n") {
		cells := strings.Split(row, "\t")
		got = append(got, cells[0]+" "+strings.Join(cells[6:], " "))
	}
	if want := "[5 shop user - 4 fix Claude Code first 1 fix Claude Code first 3 fix user - 2 fix Codex second]"; fmt.Sprint(got) != want {
		t.Errorf("got %v", got)
	}
	for flags, want := range map[string]string{"--agent claude": "41", "--agent user": "53", "--failed": "5", "--limit 2 --before 4": "32", "--task other": ""} {
		ids := ""
		for _, r := range history(shop, strings.Fields(flags)...) {
			ids += fmt.Sprint(r.ID)
		}
		if ids != want {
			t.Errorf("history %s has the runs %s, want %s", flags, ids, want)
		}
	}
	if elsewhere := shop.Repo("../other", nil); len(history(elsewhere)) != 0 || len(history(elsewhere, "--all")) != 5 {
		t.Error("a project's history is not its own")
	}
}

func TestARunThatAShutdownCutShortIsInterrupted(t *testing.T) {
	shop := trusted(t, files{"thole.toml": lingering})
	p := shop.Start("task", "run", "linger")
	p.AwaitOutput("started")
	pid := awaitLingering(shop)
	task, err := proc.Get(harness.MustCall(shop, api.PaneList, api.None{})[0].PID)
	harness.Must(t, err)
	for _, victim := range []int{task.Parent, daemonPID(shop), -task.PID} {
		harness.Must(t, proc.Signal(victim, syscall.SIGKILL))
	}
	if r := p.Wait(); r.Code != 1 || !strings.Contains(r.Stderr, "run 1 was interrupted") {
		t.Errorf("got %+v", r)
	}
	harness.Contains(t, shop.Thole("history", "show", "1"), "interrupted", "\nstarted")
	harness.Until(t, "its processes to end", func() bool { return !proc.Alive(pid) })
}

func TestARunNamesItsCommit(t *testing.T) {
	shop := trusted(t, files{"Makefile": passOrFail})
	for _, change := range []string{"commit -q --allow-empty -m Next", "pack-refs --all", "checkout -q --detach HEAD~1", "checkout -q --orphan new"} {
		shop.Git(strings.Fields(change)...)
		shop.Thole("task", "run", "test")
		want := strings.TrimSpace(shop.Exec("git", "rev-parse", "--quiet", "--verify", "HEAD").Stdout)
		if got := history(shop)[0].Commit; got != want {
			t.Errorf("after git %s: %q, want %q", change, got, want)
		}
	}
}

func TestDiagnose(t *testing.T) {
	shop := trusted(t, files{"Makefile": passOrFail, "a.c": ""})
	shop.Thole("task", "run", "test")
	shop.Write("broken", "")
	shop.Fails(2, "task", "run", "test")
	harness.Contains(t, shop.Fails(1, "history", "diagnose", "1"), "has not failed")

	// A shell is not an agent, and must never be sent a prompt.
	shell := shop.Thole("new")
	harness.Contains(t, shop.Thole("history", "diagnose", "2"),
		"Command: make test", "Error: a.c:3: error: ```no", "Last passed: run 1", "make: ***", "\n``````\n")
	harness.Lacks(t, shop.Thole("capture", shell), "make test")
	harness.Contains(t, shop.AsAgent().Fails(1, "history", "diagnose", "2"), "approval")

	agent := shop.Thole("new", "--", shop.Write("../bin/claude", "#!/bin/sh\nthole notify --event needs-input </dev/null\nprintf '\\033[?2004hready\\n'\ncat > ../heard\n"))
	shop.Thole("wait", agent, "--text", "ready")
	// Enter would answer the agent's question.
	harness.Contains(t, shop.Thole("history", "diagnose", "2"), "waits for pane "+agent, "waiting for your answer")
	shop.Thole("send", agent, "no")
	harness.Until(t, "the agent to have the prompt", func() bool {
		return exists(shop, "../heard") && strings.Contains(shop.Read("../heard"), "Last passed: run 1")
	})
}
