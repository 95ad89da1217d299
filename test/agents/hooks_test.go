//go:build linux

package agents

import (
	"fmt"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

// outside starts a fake agent in a terminal that is not a pane, and returns a function that makes it
// run a line.
func outside(h *harness.Home, name string) (*harness.Process, func(line string)) {
	agent, lines := h.Launch(h.Command(name)), 0
	return agent, func(line string) {
		h.T.Helper()
		lines++
		line = fmt.Sprintf("%s # %d", line, lines)
		fmt.Fprintln(agent.Stdin, line)
		agent.AwaitOutput("ran " + line)
	}
}

func TestHooksSetThePaneAndSayNothingOfThePrompt(t *testing.T) {
	shop := newHome(t).Repo("shop", nil)
	desktop := shop.Desktop()
	standIn(shop, "claude")
	shell := start(shop, "sh")
	shell.do("send", "claude")
	shell.shows("claude in ")
	shell.run("hook working c1")
	awaitTabs(shop, "agent sh busy")
	shell.run("hook needs-input c1")
	equal(t, shell.info().Message, "Claude Code needs your input")
	equal(t, desktop.Next(), "Claude Code needs your input\nshop/shop")
	shell.run("answer")
	shell.becomes(api.PaneIdle)
	shell.run("hook done c1")
	equal(t, shell.info().State, api.PaneAttention)

	// The agent dies while it is asking a question.
	shell.do("send", "hook needs-input c1; kill -9 $$")
	awaitTabs(shop, "shell sh idle")
}

func TestAnAgentOutsidePanesIsListedAsExternal(t *testing.T) {
	shop := newHome(t).Repo("shop", nil)
	desktop := shop.Desktop()
	standIn(shop, "claude")
	shop.Thole("session", "list")
	agent, run := outside(shop, "claude")
	run("hook start c1")
	awaitTabs(shop, "external Claude Code idle")
	run("hook working c1")
	shop.Thole("daemon", "restart")
	awaitTabs(shop, "external Claude Code busy")
	harness.Contains(t, shop.Fails(1, "session", "close"), "1 other agent at work", "Claude Code outside")
	run(`sh -c 'echo hook done nested | claude; :'`)
	awaitTabs(shop, "external Claude Code busy")

	run("hook needs-input c1")
	equal(t, desktop.Next(), "Claude Code needs your input\nshop/shop")
	run("hook quiet c1")
	awaitTabs(shop, "external Claude Code idle")
	run("hook needs-input c1; hook answered c1")
	awaitTabs(shop, "external Claude Code busy")
	run("hook done c1; hook answered c1; hook quiet c1")
	awaitTabs(shop, "external Claude Code attention")
	harness.MustCall(shop, api.AgentSeen, api.Target{})
	awaitTabs(shop, "external Claude Code idle")
	agent.Kill()
	awaitTabs(shop)
}

func TestAnExternalAgentDoesNotBlockItsOwnClose(t *testing.T) {
	shop := newHome(t).Repo("shop", nil)
	standIn(shop, "claude")
	shop.Thole("consent", "grant", "control")
	agent, run := outside(shop, "claude")
	run("hook working c1; CLAUDECODE=1 thole session close; hook answered c1; hook done c1")
	harness.Contains(t, agent.Stdout(), "Closed shop")
	equal(t, shop.Thole("session", "list"), "")
	run("hook working c1")
	harness.Contains(t, shop.Thole("session", "list"), "shop")
}

func TestAnyClientOrNamedAgentIsListedInTabs(t *testing.T) {
	shop := newHome(t).Repo("shop", nil)
	client := shop.AgentOn(shop.Command("thole", "mcp"), "some-ide", harness.Args{})
	client.Info()
	awaitTabs(shop, "external some-ide idle")
	shop.With("AI_AGENT=goose_1-2").Thole("notify", "--event", "done")
	awaitTabs(shop, "external some-ide idle", "external goose attention")
}

func TestCursorsHooksNameTheProject(t *testing.T) {
	h := newHome(t)
	shop := h.Repo("shop", nil)
	h.Thole("session", "list")
	hook := func(event, conversation string) {
		h.MustExec("sh", "-c", fmt.Sprintf(`echo '{"conversation_id":%q,"workspace_roots":[%q]}' | thole notify --agent cursor --event %s`, conversation, shop.Dir, event))
	}
	hook("working", "one")
	hook("working", "two")
	hook("done", "one")
	awaitTabs(shop, "external Cursor attention", "external Cursor busy")
	hook("working", "three")
	awaitTabs(shop, "external Cursor busy", "external Cursor busy")
	hook("done", "--not-an-id")
	awaitTabs(shop, "external Cursor busy", "external Cursor busy")
}
