//go:build linux

package agents

import (
	"fmt"
	"os"
	"regexp"
	"syscall"
	"testing"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/proc"
	"thole/test/harness"
)

// awaitQueue waits until the queue has exactly the requests with these lines, and returns them.
func awaitQueue(p pane, lines ...string) (requests []api.Request) {
	p.T.Helper()
	harness.Await(p.T, fmt.Sprintf("the requests %q", lines), func() error {
		requests = harness.MustCall(p.Home, api.ApprovalList, api.None{})
		got := []string{}
		for _, r := range requests {
			got = append(got, r.Details...)
		}
		if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", lines) {
			return fmt.Errorf("they are %q, and the pane shows:\n%s", got, p.do("capture", "--screen"))
		}
		return nil
	})
	return requests
}

// answerQueued waits for the only request, answers it, and returns it with its text.
func answerQueued(p pane, line string, answer api.AnswerParams) (api.Request, api.AskText) {
	p.T.Helper()
	r := awaitQueue(p, line)[0]
	text := harness.MustCall(p.Home, api.ApprovalShow, api.ShowRequestParams{ID: r.ID})
	answer.ID = r.ID
	harness.MustCall(p.Home, api.ApprovalAnswer, answer)
	return r, text
}

func TestClaudeCodesPromptsAreAnsweredFromTheQueue(t *testing.T) {
	shop, model := claude().newProject(t)
	shop.Thole("install", "claude")
	shop.Thole("trust", "set", ".", "trusted")
	shop.Write("dos.txt", "\ufeffone\r\ntwo\r\nthree\r\n")
	bash, yes := claude().shell, api.AnswerParams{Approve: true}
	changed := func(text string) api.AnswerParams { return api.AnswerParams{Approve: true, Text: &text} }
	option := func(label string) object { return object{"label": label, "description": "Use " + label} }
	job := model.script(
		bash("touch made\ntouch also"), bash("touch refused"), bash("git tag v1"), bash("git tag v2"),
		call("Read", object{"file_path": shop.Path("dos.txt")}),
		call("Edit", object{"file_path": shop.Path("dos.txt"), "old_string": "one\ntwo", "new_string": "1\n2"}),
		call("Edit", object{"file_path": shop.Path("dos.txt"), "old_string": "three", "new_string": "3"}),
		call("Write", object{"file_path": shop.Path("new.txt"), "content": "the model's\n"}),
		call("AskUserQuestion", object{"questions": []object{
			{"question": "Which db?", "header": "Store", "multiSelect": false, "options": []object{option("Lite"), option("Heavy")}},
			{"question": "Extras?", "header": "More", "multiSelect": true, "options": []object{option("Logs"), option("Docs")}},
		}}),
		call("Read", object{"file_path": shop.Path("dos.txt")}),
		call("Write", object{"file_path": shop.Path("dos.txt"), "content": "all\nnew\n"}),
		call("Write", object{"file_path": shop.Path("dos.txt"), "content": "again\n"}),
		call("task_run", object{"name": "tool"}),
	)
	probe, plan := model.script(call("ExitPlanMode", object{"plan": "Not yet written"})), model.script(call("ExitPlanMode", nil))
	// With tool search on, the model is not offered ExitPlanMode until it has searched for it.
	agent := start(export(shop, "ENABLE_TOOL_SEARCH=false"), "claude", "--permission-mode", "plan", probe.prompt)
	// The plan comes from a file with a random name, which the tool's error gives.
	shop.Write(regexp.MustCompile(`/\S+\.md`).FindString(probe.result(0)), "# Paint it\n\nRed.")
	agent.shows(probe.ending())
	agent.submit(plan)

	_, text := answerQueued(agent, "Paint it", changed("# Paint it\n\nGreen."))
	equal(t, text.Text, "# Paint it\n\nRed.")
	harness.Contains(t, plan.result(0), "Green.")
	agent.shows(plan.ending())
	agent.submit(job)

	r, text := answerQueued(agent, `touch made\ntouch also`, yes)
	equal(t, []any{r.Title, fmt.Sprint(r.Ask.Pane), text.Text}, []any{"Claude Code asks to run a command", agent.id, "touch made\ntouch also"})
	answerQueued(agent, "touch refused", api.AnswerParams{Reason: "use the other folder"})
	harness.Contains(t, job.result(1), "use the other folder")
	equal(t, []bool{files.Exists(shop.Path("also")), files.Exists(shop.Path("refused"))}, []bool{true, false})
	r, _ = answerQueued(agent, "git tag v1", api.AnswerParams{Approve: true, Always: true})
	equal(t, r.Ask.Always, "Bash(git tag *) in this project")

	_, text = answerQueued(agent, "dos.txt", yes)
	equal(t, shop.Git("tag"), "v1\nv2")
	job.result(5)
	equal(t, text.Files, []api.FileEdit{{Path: shop.Path("dos.txt"), Before: "\ufeffone\r\ntwo\r\nthree\r\n", After: shop.Read("dos.txt")}})
	answerQueued(agent, "dos.txt", changed("\ufeff1\r\n2\r\nthe user's $&\r\n"))
	answerQueued(agent, "new.txt", changed("the user's\n"))
	job.result(7)
	equal(t, []string{shop.Read("dos.txt"), shop.Read("new.txt")}, []string{"\ufeff1\r\n2\r\nthe user's $&\r\n", "the user's\n"})
	equal(t, model.timesTold("The user changed the text of this edit"), 2)

	answerQueued(agent, "Which db?, Extras?", api.AnswerParams{Approve: true, Answers: []api.QuestionAnswer{{Text: "Plain files"}, {Options: []int{0, 1}}}})
	harness.Contains(t, job.result(8), "Plain files", "Logs, Docs")
	_, text = answerQueued(agent, "dos.txt", yes)
	job.result(10)
	equal(t, text.Files[0].After, shop.Read("dos.txt"))
	answerQueued(agent, "dos.txt", changed("\ufeffone mark\r\n"))
	answerQueued(agent, "name: tool", yes)
	harness.Contains(t, job.result(12), "made tool")
	agent.shows(job.ending())
	equal(t, shop.Read("dos.txt"), "\ufeffone mark\r\n")
}

func TestClaudeCodesOwnPromptKeepsWorking(t *testing.T) {
	shop, model := claude().newProject(t)
	shop.Thole("install", "claude")
	bash := claude().shell
	harness.Must(t, syscall.Mkfifo(shop.Path("gate"), 0o600))
	const slow = "touch begun; head -1 gate"
	job := model.script(bash(slow), bash("touch commented"), bash("touch killed"), bash("touch refused"))
	allow := `echo '{"hookSpecificOutput":{"hookEventName":"PermissionRequest","decision":{"behavior":"allow"}}}'`
	settings := object{"hooks": object{"PermissionRequest": []object{{"matcher": "Write", "hooks": []object{{"type": "command", "command": allow}}}}}}
	own := model.script(call("Write", object{"file_path": shop.Path("allowed"), "content": "by the user's hook"}))
	agent := start(shop, "claude", "--settings", encode(settings), own.prompt)

	// The user's own hook does not have to wait for Thole's.
	agent.shows(own.ending())
	equal(t, shop.Read("allowed"), "by the user's hook")
	awaitQueue(agent)
	agent.submit(job)

	// A Yes leaves the hook running, and no other hook fires until the command has ended.
	first := awaitQueue(agent, slow)[0]
	agent.shows("Do you want to proceed")
	agent.press("enter", `esc to interrupt`)
	awaitQueue(agent)
	harness.Until(t, "the pane to stop asking", func() bool { return agent.info().Reason != api.ReasonAsks })
	harness.Must(t, os.WriteFile(shop.Path("gate"), []byte("open\n"), 0o600))

	// A late answer does not land on the next prompt. A No with a comment also leaves the hook running.
	awaitQueue(agent, "touch commented")
	harness.Contains(t, shop.Fails(1, "approve", first.ID), "nothing was answered")
	agent.shows("Do you want to proceed")
	agent.press("up", `❯ \d\. No`)
	agent.press("tab", `No, and tell`)
	agent.do("send", "not that one")
	harness.Contains(t, job.result(1), "not that one")

	awaitQueue(agent, "touch killed")
	daemon := harness.MustCall(shop, api.DaemonStatus, api.None{}).PID
	harness.Must(t, proc.Signal(daemon, syscall.SIGKILL))
	harness.Until(t, "the daemon to end", func() bool { return !proc.Alive(daemon) })
	shop.Thole("session", "list")
	awaitQueue(agent, "touch killed")
	agent.shows("Do you want to proceed")
	equal(t, files.Exists(shop.Path("killed")), false)
	agent.press("enter", "touch refused")
	equal(t, files.Exists(shop.Path("killed")), true)

	// The hooks of the prompts that were answered in the terminal still run, but only the open request comes back.
	awaitQueue(agent, "touch refused")
	shop.Thole("daemon", "restart")

	// Esc ends the hook, and fires no other.
	awaitQueue(agent, "touch refused")
	agent.press("escape", "Interrupted")
	awaitQueue(agent)
	equal(t, []bool{files.Exists(shop.Path("commented")), files.Exists(shop.Path("refused"))}, []bool{false, false})

	// A background subagent's prompt would stay hidden behind a hook that waits.
	inner := model.script(bash("touch behind"))
	agent.submit(model.script(call("Agent", object{"description": "Help", "prompt": inner.prompt, "subagent_type": "general-purpose", "run_in_background": true})))
	r := awaitQueue(agent, "touch behind")[0]
	equal(t, r.Ask.InTerminal, true)
	agent.shows("Do you want to proceed")
	awaitQueue(agent, "touch behind")
	agent.press("escape", `for shortcuts`)
	awaitQueue(agent)

	// Without a terminal nobody can be asked, and the call is refused as it is without Thole.
	batch := model.script(bash("touch batch"))
	harness.Contains(t, shop.MustExec("claude", "-p", batch.prompt), batch.ending())
	equal(t, files.Exists(shop.Path("batch")), false)
}
