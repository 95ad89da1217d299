//go:build linux

package agents

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

// attach shows a pane in a terminal of its own, which is another pane.
func attach(p pane) pane { return start(p.In(p.Root), "thole", "attach", p.id) }

func (p pane) mirrors(other pane) {
	p.T.Helper()
	harness.Await(p.T, "the attached terminal to show the pane", func() error {
		got, want := p.do("capture", "--screen", "--color"), other.do("capture", "--screen", "--color")
		if got != want {
			return fmt.Errorf("it shows:\n%q\nand the pane:\n%q", got, want)
		}
		return nil
	})
}

func TestClaudeCodeWorksInAnAttachedPaneAndClosesItsOwnSession(t *testing.T) {
	shop, model := claude().newProject(t)
	shop.Thole("install", "claude")
	window := shop.Window()
	made, agent := newSession(shop, "fix", "--agent", "claude")
	terminal := attach(agent)
	terminal.shows("for shortcuts")

	// Esc fires no hook.
	held := model.script(step{hold: make(chan struct{})})
	agent.submit(held)
	equal(t, agent.info().State, api.PaneBusy)
	terminal.do("send-key", "escape")
	agent.becomes(api.PaneIdle)
	terminal.do("send-key", "c-u")

	// The agent's tools keep working after the daemon restarts.
	shop.Thole("daemon", "restart")
	job := model.script(call("session_info", nil))
	agent.submit(job)
	harness.Contains(t, job.result(0), `"name":"fix"`)
	agent.becomes(api.PaneAttention)

	terminal.shows(job.ending())
	terminal.mirrors(agent)
	terminal.do("kill")
	terminal = attach(agent)
	terminal.shows(job.ending())
	terminal.mirrors(agent)

	closing := model.script(call("session_close", nil))
	agent.submit(closing)
	equal(t, window.Answer(true).Title, "Claude Code asks to control this session")
	harness.Until(t, "the session to close", func() bool { return !strings.Contains(shop.Thole("session", "list"), "fix") })
	if _, err := os.Stat(made.Dir); err == nil {
		t.Errorf("%s is still there", made.Dir)
	}
}

func TestClaudeCodeResumesItsOwnConversationWhereItStarted(t *testing.T) {
	shop, model := claude().newProject(t)
	shop.Thole("install", "claude")
	shop.Thole("trust", "set", ".", "trusted")
	shell := start(shop, "sh")
	shell.do("send", "claude --allowedTools Bash,mcp__plugin_thole_thole__task_run")
	shell.shows("for shortcuts")
	first := model.script(call("task_run", object{"name": "tool"}))
	shell.submit(first)
	shell.becomes(api.PaneAttention)

	// The agent's MCP server keeps the first conversation's id.
	shell.do("send", "/clear", "--wait")
	nested, bash := model.script(), claude().shell
	second := model.script(call("task_run", object{"name": "tool"}), bash("thole task run typed; cd web"), bash("pwd; claude -p '"+nested.prompt+"'"))
	shell.submit(second)
	harness.Contains(t, second.result(2), shop.Path("web"), nested.ending())
	shell.becomes(api.PaneAttention)
	if runs := history(shop); runs[0].Conversation != runs[1].Conversation || runs[1].Conversation == runs[2].Conversation {
		t.Errorf("the runs are credited as %+v", runs)
	}
	harness.Until(t, "the answer to be stored", func() bool { return stores(shop, second.ending()) })

	reboot(shop)
	shop.With("VISUAL=true").Thole(".")
	resumed := pane{shop, strings.Fields(shop.Thole("list"))[0]}
	resumed.shows(second.ending())
	dir, err := os.Readlink(fmt.Sprintf("/proc/%d/cwd", resumed.info().PID))
	harness.Must(t, err)
	equal(t, dir, shop.Dir)
}
