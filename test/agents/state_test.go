//go:build linux

package agents

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

// needs waits until the pane has this reason and question, and returns the pane.
func (p pane) needs(reason api.Reason, question string) (info api.Pane) {
	p.T.Helper()
	harness.Await(p.T, fmt.Sprintf("the reason %q with the question %q", reason, question), func() error {
		info = p.info()
		if info.Reason != reason || info.Question != question {
			return fmt.Errorf("it is %s with %+v, and shows:\n%s", info.State, info.Need, p.do("capture", "--screen"))
		}
		return nil
	})
	return info
}

func (p pane) glance() {
	p.T.Helper()
	harness.MustCall(p.Home, api.PaneSeen, api.PaneTarget{Pane: p.info().ID})
}

// recordCalls sets a notify_command, and returns a function that waits for its calls.
func recordCalls(h *harness.Home) (await func(calls ...string)) {
	log := h.Write(h.Root+"/calls", "")
	h.Write(harness.MustCall(h, api.DaemonStatus, api.None{}).Config, `notify_command = ["sh", "-c", 'echo "$*" >>`+log+`', "sh"]`)
	return func(calls ...string) {
		h.T.Helper()
		harness.Await(h.T, "the calls of notify_command", func() error {
			if got := h.Read(log); got != strings.Join(calls, "\n")+"\n" {
				return fmt.Errorf("they are:\n%s", got)
			}
			return nil
		})
	}
}

// hookLine is the line with which a fake Claude Code fires a hook, whose input is in a file so that no pane shows it.
func hookLine(h *harness.Home, event string, input object) string {
	input["session_id"] = "c1"
	file, err := os.CreateTemp(h.Root, "hook")
	harness.Must(h.T, err)
	harness.Must(h.T, file.Close())
	return "thole hook claude " + event + " <" + h.Write(file.Name(), encode(input))
}

func bashInput(command string) object {
	return object{"tool_name": "Bash", "tool_input": object{"command": command}}
}

func TestClaudeCodeIsStuckThenAsksAndThenIsDone(t *testing.T) {
	shop, model := claude().newProject(t)
	shop.Thole("install", "claude")
	blog := shop.Repo(shop.Root+"/blog", nil)
	blog.Thole("session", "list")
	awaitCalls := recordCalls(blog)
	job := model.script(claude().shell("touch made"))
	agent := paneOf(blog, harness.MustCall(blog, api.AgentStart, api.AgentStartParams{Launch: api.Launch{Agent: "claude", Prompt: job.prompt}}).ID)
	agent.needs(api.ReasonStuck, "")
	agent.glance()
	agent.press("down", `❯ (\d\. )?Yes`)
	equal(t, agent.info().Reason, api.ReasonStuck)
	agent.do("send-key", "enter")

	agent.shows(claude().question)
	agent.needs(api.ReasonAsks, "Run touch made?")
	agent.glance()
	agent.press("down", `❯ 2\.`)
	equal(t, agent.info().Reason, api.ReasonAsks)
	agent.press("up", `❯ 1\.`)
	agent.do("send-key", "enter")
	equal(t, agent.needs(api.ReasonDone, "").LastMessage, job.ending())
	harness.Until(t, "the use of context", func() bool { return agent.info().Usage.ContextTokens > 0 })
	awaitCalls("blog Claude Code stuck", "blog Claude Code asks", "blog Claude Code done")
	agent.glance()
	agent.becomes(api.PaneIdle)
}

func TestQuestionsLastUntilAnsweredAndAreMaskedAndNotStored(t *testing.T) {
	shop := newHome(t).Repo("shop", nil)
	shop.Write(".env", "DB_PASSWORD=s3cret-pw-42\n")
	standIn(shop, "claude")
	agent := start(shop, "claude")
	agent.run(hookLine(shop, "needs-input", bashInput("psql\n s3cret-pw-42")) + "; " + hookLine(shop, "needs-input", bashInput("second-marker")) +
		"; " + hookLine(shop, "answered", bashInput("another tool")))
	agent.glance()
	agent.do("send-key", "space")
	first := agent.needs(api.ReasonAsks, "Run psql ***?")
	harness.Lacks(t, shop.With("CLAUDECODE=1").Thole("list", "--json"), "psql")
	agent.do("send-key", "enter")
	agent.needs(api.ReasonAsks, "Run second-marker?")

	_, run := outside(shop, "claude")
	run(hookLine(shop, "needs-input", bashInput("outer-marker")))
	harness.MustCall(shop, api.AgentSeen, api.Target{})
	script := start(shop, "sh", "-c", "m=plain; thole notify --event needs-input --message $m-marker; read _; exec cat")
	script.needs(api.ReasonAsks, "plain-marker")

	shop.Thole("daemon", "restart")
	equal(t, agent.needs(api.ReasonAsks, "").Since, first.Since)
	awaitTabs(shop, "agent claude attention", "shell sh attention", "external Claude Code attention")
	harness.Must(t, filepath.WalkDir(shop.Root+"/thole", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			harness.Lacks(t, shop.Read(path), "second-marker", "outer-marker", "plain-marker")
		}
		return err
	}))
	script.do("send-key", "enter")
	script.becomes(api.PaneIdle)
	agent.run(hookLine(shop, "done", object{"last_assistant_message": "It is\ns3cret-pw-42."}))
	equal(t, agent.needs(api.ReasonDone, "").LastMessage, "It is ***.")
}

func TestAShortcutAnswersOnlyIfTheDialogGoes(t *testing.T) {
	shop := newHome(t).Repo("shop", nil)
	agent := start(shop, "sh", "-c", `stty raw -echo; printf 'Proceed?\r\n1. Yes\r\n2. No\r\n'; CLAUDECODE=1 thole notify --event needs-input </dev/null
		head -c1 >/dev/null; printf 'No such option\r\n'; head -c1 >/dev/null; printf '\033[H\033[2JGoing on'; cat; :`)
	agent.needs(api.ReasonAsks, "")
	agent.do("send", "x", "--no-enter")
	agent.shows("No such option")
	shop.Fails(3, "wait", agent.id, "--for", "idle", "--timeout", "300ms")
	agent.do("send", "1", "--no-enter")
	agent.becomes(api.PaneIdle)
}

func TestAnAgentWithoutHooksIsNotStuckOnceItShowsItsPrompt(t *testing.T) {
	shop := newHome(t).Repo("shop", nil)
	shop.Write(shop.Root+"/bin/claude", "#!/bin/sh\necho 'Any words at all'; read _; echo 'And more'; read _; echo \"You: $2\"; read _\n")
	shop.Thole("session", "list")
	agent := paneOf(shop, harness.MustCall(shop, api.AgentStart, api.AgentStartParams{Launch: api.Launch{Agent: "claude", Prompt: "Fix the form"}}).ID)
	for range 2 {
		agent.needs(api.ReasonStuck, "")
		agent.do("send-key", "enter")
	}
	agent.shows("You: Fix the form")
	shop.Fails(3, "wait", agent.id, "--for", "attention", "--timeout", "4s")
}

// Gemini CLI shows its first prompt behind the question whether to trust a folder, and runs no hook until that is answered.
func TestAnAgentWithHooksIsStuckUntilOneRuns(t *testing.T) {
	shop := newHome(t).Repo("shop", nil)
	shop.Write(shop.Root+"/bin/gemini", "#!/bin/sh\necho '> Fix the form'; echo 'Any words at all'; read _\n")
	shop.Thole("session", "list")
	harness.MustCall(shop, api.AgentInstall, api.AgentInstallParams{Agent: "gemini", Part: api.PartHooks})
	agent := paneOf(shop, harness.MustCall(shop, api.AgentStart, api.AgentStartParams{Launch: api.Launch{Agent: "gemini", Prompt: "Fix the form"}}).ID)
	agent.needs(api.ReasonStuck, "")
}

func TestAnEnterThatTheAgentDropsIsNoAnswer(t *testing.T) {
	shop := newHome(t).Repo("shop", nil)
	agent := start(shop, "sh", "-c", `stty raw -echo; printf 'Proceed?\r\n1. Yes\r\n2. No\r\n'; CLAUDECODE=1 thole notify --event needs-input </dev/null
		head -c1 >/dev/null; printf 'Too soon\r\n'; head -c1 >/dev/null; printf '\033[H\033[2JGoing on'; cat; :`)
	agent.needs(api.ReasonAsks, "")
	agent.do("send-key", "enter")
	agent.shows("Too soon")
	equal(t, agent.info().Reason, api.ReasonAsks)
	agent.do("send-key", "enter")
	agent.becomes(api.PaneIdle)
}

func TestAnAgentWhoseHooksNeverRunIsNotStuck(t *testing.T) {
	shop := newHome(t).Repo("shop", nil)
	shop.Write(shop.Root+"/bin/codex", "#!/bin/sh\n[ \"$1\" = --no-daemon ] || exit 1; echo '> Fix the form'; echo 'It is fixed'; read _\n")
	shop.Thole("session", "list")
	harness.MustCall(shop, api.AgentInstall, api.AgentInstallParams{Agent: "codex", Part: api.PartHooks})
	agent := paneOf(shop, harness.MustCall(shop, api.AgentStart, api.AgentStartParams{Launch: api.Launch{Agent: "codex", Prompt: "Fix the form"}}).ID)
	agent.shows("It is fixed")
	shop.Fails(3, "wait", agent.id, "--for", "attention", "--timeout", "4s")
}

func TestATypedAgentIsStuckAtItsDialogUntilItEnds(t *testing.T) {
	shop, model := claude().newProject(t)
	shell := start(shop.Repo(shop.Root+"/blog", nil), "bash", "--norc")
	shell.becomes(api.PaneIdle)
	shell.do("send", "claude '"+model.script().prompt+"'")
	shell.needs(api.ReasonStuck, "")
	shell.do("send-key", "escape")
	shell.becomes(api.PaneIdle)
	shop.Fails(3, "wait", shell.id, "--for", "attention", "--timeout", "4s")
}
