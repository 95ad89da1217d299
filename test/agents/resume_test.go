//go:build linux

package agents

import (
	"testing"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/test/harness"
)

// resume runs `thole session resume`, and returns the panes that it started.
func resume(h *harness.Home, args ...string) (panes []pane) {
	h.T.Helper()
	for _, s := range harness.Decode[[]api.Resumed](h.T, h.Thole(append([]string{"session", "resume", "--json"}, args...)...)) {
		for _, p := range s.Panes {
			panes = append(panes, paneOf(h, p.ID))
		}
	}
	return panes
}

func (p pane) startedWith(arguments string) {
	p.T.Helper()
	p.shows(`with\Q` + arguments + `\E$`)
}

func TestFlagsAndServersComeBackAfterARebootWithNoEditor(t *testing.T) {
	shop := newHome(t).Repo("shop", map[string]string{"thole.toml": "[servers.web]\ncommand = 'echo serving; cat'\nautostart = true\n"})
	standIn(shop, "claude")
	standIn(shop, "aider")
	shop.Configure("[agents.claude]\nflags = ['--model', 'opus', '--verbose']\n[agents.aider]\nprompt_flag = '--message'\nresume_flags = ['--restore']\n")
	shop.Thole("trust", "set", ".", "trusted")
	_, started := newSession(shop, "a", "--agent", "claude", "--prompt", "fix it", "--", "--model", "sonnet")
	started.startedWith(" <--verbose> <--model> <sonnet> <--> <fix it>")
	started.run("hook working c1")
	changed, aider := newSession(shop, "b", "--agent", "aider", "--prompt", "--yes now", "--", "x.py")
	aider.startedWith(" <x.py> <--message> < --yes now>")
	aider.do("send", `printf '\033[?2004h'`)
	aider.shows("^ran printf")
	told := harness.MustCall(shop.In(changed.Dir), api.AgentTell, api.TellParams{Kind: api.TellText, Remarks: []api.Remark{{Text: "look here"}}})
	equal(t, paneOf(shop, told.Pane).id, aider.id)
	typed := start(shop.In(changed.Dir), "sh")
	typed.do("send", "claude deploy --permission-mode plan")
	typed.shows("claude in ")
	typed.run("hook working c2")
	harness.Until(t, "the servers", func() bool { return len(harness.MustCall(shop, api.PaneList, api.None{})) == 5 })

	for range 2 {
		reboot(shop)
		harness.Contains(t, shop.Run("session", "list").Stderr, "a had claude.", "b had aider, claude.")
		harness.Contains(t, shop.AsAgent().Fails(1, "session", "resume", "--all"), "only the user")
		panes := resume(shop, "--all")
		if len(panes) != 5 {
			t.Fatalf("%d panes came back", len(panes))
		}
		panes[0].startedWith(" <--resume> <c1> <--verbose> <--model> <sonnet>")
		panes[1].shows("serving")
		panes[2].startedWith(" <x.py> <--restore>")
		panes[3].startedWith(" <--resume> <c2> <--permission-mode> <plan>")
		equal(t, len(resume(shop, "--all")), 0)
		harness.Lacks(t, shop.Thole("session", "list", "--json"), "resumable")
	}

	reboot(shop)
	shop.Write(changed.Dir+"/thole.toml", "[servers.web]\ncommand = 'touch unseen'\nautostart = true\n")
	harness.Contains(t, shop.Fails(1, "session", "resume", "b"), "has changed since the project was trusted", "touch unseen")
	equal(t, len(harness.MustCall(shop, api.PaneList, api.None{})), 2)
}

func TestARestoredSessionOffersItsConversations(t *testing.T) {
	shop := newHome(t).Repo("shop", nil)
	standIn(shop, "claude")
	_, agent := newSession(shop, "fix", "--agent", "claude", "--prompt", "fix it", "--", "--permission-mode", "plan")
	agent.run("hook working c1; hook done c1")
	for range 2 {
		shop.Thole("session", "close", "fix", "--force")
		harness.Contains(t, shop.Run("session", "restore", "fix").Stderr, "conversations with claude. ", "thole session resume fix")
	}
	shop.Thole("daemon", "restart")
	equal(t, shop.Thole("list"), "")

	shop.MustExec("mv", shop.Root+"/bin/claude", shop.Root+"/bin/away")
	harness.Contains(t, shop.Fails(1, "session", "resume", "fix"), "Claude Code was not found")
	shop.MustExec("mv", shop.Root+"/bin/away", shop.Root+"/bin/claude")
	panes := resume(shop, "fix")
	equal(t, len(panes), 1)
	panes[0].startedWith(" <--resume> <c1> <--permission-mode> <plan>")
}

func TestAHeldAgentKeepsItsFlagsOverAReboot(t *testing.T) {
	shop := newHome(t).Repo("shop", map[string]string{"thole.toml": "[worktree]\nsetup = 'cat'\n"})
	standIn(shop, "claude")
	shop.Thole("trust", "set", ".", "trusted")
	_, agent := newSession(shop, "fix", "--agent", "claude", "--prompt", "fix it", "--", "--permission-mode", "plan")
	agent.shows("starts when the setup is done")
	reboot(shop)
	agent = resume(shop, "fix")[0]
	agent.shows("Press Enter")
	agent.do("send-key", "enter")
	agent.startedWith(" <--permission-mode> <plan> <--> <fix it>")
}

func TestTheUserSeesTheFlagsWithWhichOneAgentStartsAnother(t *testing.T) {
	shop := newHome(t).Repo("shop", nil)
	standIn(shop, "claude")
	standIn(shop, "aider")
	shop.Configure("[agents.aider]\nflags = ['--yes-always']\n")
	harness.Contains(t, shop.Fails(2, "session", "new", "x", "--", "--model"), "for an agent")
	harness.Contains(t, shop.Fails(2, "session", "new", "x", "--agent", "aider", "--prompt", "hello"), "prompt_flag")
	shop.Thole("consent", "grant", "control")
	shop.Thole("consent", "grant", "terminal")
	shop.Window()
	for line, args := range map[string][]string{
		"claude --dangerously-skip-permissions": {"session", "new", "x", "--agent", "claude", "--", "--dangerously-skip-permissions"},
		"aider --yes-always":                    {"session", "new", "x", "--agent", "aider"},
		"claude --permission-mode acceptEdits":  {"new", "--", "claude", "--permission-mode", "acceptEdits"},
	} {
		asking := shop.AsAgent().Start(args...)
		var requests []api.Request
		harness.Until(t, "the request", func() bool {
			requests = harness.MustCall(shop, api.ApprovalList, api.None{})
			return len(requests) == 1
		})
		equal(t, requests[0].Details, []string{line})
		harness.MustCall(shop, api.ApprovalAnswer, api.AnswerParams{ID: requests[0].ID})
		harness.Contains(t, asking.Wait().Stderr, "denied")
		equal(t, shop.Git("branch", "--list", "x")+shop.Thole("list"), "")
	}
}

func TestClaudeCodeTypedInPlanModeComesBackInIt(t *testing.T) {
	shop, model := claude().newProject(t)
	shop.Thole("install", "claude")
	job := model.script()
	shell := start(shop, "sh")
	shell.do("send", "claude --permission-mode plan '"+job.prompt+"'")
	shell.shows(job.ending())
	harness.Until(t, "the answer to be stored", func() bool { return stores(shop, job.ending()) })
	reboot(shop)
	agent := resume(shop)[0]
	agent.shows(job.ending())
	agent.shows("plan mode on")
	argv := proc.Command(agent.info().PID)
	equal(t, argv[3:], []string{"--permission-mode", "plan"})
}
