//go:build linux

package agents

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"thole/internal/api"
	"thole/internal/files"
	"thole/internal/proc"
	"thole/test/harness"
)

// request waits until the only request is one whose text, files or questions have part.
func (p pane) request(part string) (r api.Request, text api.AskText) {
	p.T.Helper()
	harness.Await(p.T, "a request with "+part, func() error {
		list := harness.MustCall(p.Home, api.ApprovalList, api.None{})
		if len(list) != 1 || !strings.Contains(list[0].Details[0], part) {
			return fmt.Errorf("there are %+v, and it shows:\n%s", list, p.do("capture", "--screen"))
		}
		r = list[0]
		return nil
	})
	return r, harness.MustCall(p.Home, api.ApprovalShow, api.ShowRequestParams{ID: r.ID})
}

func (p pane) noRequest() {
	p.T.Helper()
	harness.Until(p.T, "the request to go", func() bool { return len(harness.MustCall(p.Home, api.ApprovalList, api.None{})) == 0 })
}

func (p pane) killDaemon() {
	daemon, err := proc.Get(harness.MustCall(p.Home, api.DaemonStatus, api.None{}).PID)
	harness.Must(p.T, err)
	harness.Must(p.T, proc.Signal(daemon.PID, syscall.SIGKILL))
	harness.Until(p.T, "the daemon to end", func() bool { return !daemon.Lives() })
	p.Thole("session", "list")
}

func TestCodexIsAnsweredThroughItsServer(t *testing.T) {
	t.Parallel()
	for _, how := range []string{"started", "typed"} {
		t.Run(how, func(t *testing.T) {
			shop, model := codex().newProject(t)
			shop.Thole("install", "codex")
			shop.Thole("trust", "set", ".", "trusted")
			config := shop.Root + "/home/.codex/config.toml"
			settings := shop.Read(config) + "\n[features]\ndefault_mode_request_user_input = true\n"
			if how == "started" { // The first prompt must wait for a slow server under Codex's default settings.
				shop.Write(shop.Root+"/bin/slow-thole", "#!/bin/sh\nsleep 3\nexec thole \"$@\"\n")
				settings = strings.NewReplacer("mcp_optional_startup_grace_ms = 60000", "", shop.Root+"/bin/thole", shop.Root+"/bin/slow-thole").Replace(settings)
				harness.Contains(t, settings, "slow-thole")
			} else {
				settings = "sandbox_mode = 'read-only'\n" + settings
			}
			shop.Write(config, settings)
			touch := func(name string) step {
				return call("exec_command", object{"cmd": "touch " + name, "sandbox_permissions": "require_escalated", "justification": "To test."})
			}
			job := model.script(call("task_run", object{"name": "tool"}), touch("approved"), touch("denied"),
				codex().shell("apply_patch <<'EOF'\n*** Begin Patch\n*** Update File: cart.lua\n@@\n-local cart = {}\n+local cart = {1}\n*** End Patch\nEOF"),
				call("request_user_input", object{"questions": []object{{"id": "db", "header": "Store", "question": "Which store?",
					"options": []object{{"label": "Postgres", "description": "Large"}, {"label": "Lite", "description": "Small"}}}}}),
				touch("typed"), touch("survivor"))
			var agent pane
			if how == "started" {
				launch := api.Launch{Agent: "codex", Prompt: job.prompt, Flags: []string{"--sandbox", "read-only"}}
				agent = paneOf(shop, harness.MustCall(shop, api.AgentStart, api.AgentStartParams{Launch: launch}).ID)
				trustHooks(agent)
			} else {
				t.Cleanup(func() { stopSharedServer(shop) })
				agent = start(shop, "sh")
				agent.do("send", "codex")
				trustHooks(agent)
				agent.shows("for shortcuts")
				agent.submit(job)
			}
			answer := func(p api.AnswerParams) { harness.MustCall(shop, api.ApprovalAnswer, p) }

			r, text := agent.request("task_run")
			harness.Contains(t, text.Text, "name: tool")
			equal(t, fmt.Sprint(r.Ask.Pane), agent.id)
			answer(api.AnswerParams{ID: r.ID, Approve: true})
			harness.Contains(t, job.result(0), "made tool")
			r, _ = agent.request("touch approved")
			answer(api.AnswerParams{ID: r.ID, Approve: true, Always: true})
			r, _ = agent.request("touch denied")
			harness.Contains(t, shop.Read(shop.Root+"/home/.codex/rules/default.rules"), "approved")
			answer(api.AnswerParams{ID: r.ID})
			r, text = agent.request("cart.lua")
			before := shop.Read("cart.lua")
			after := strings.Replace(before, "{}", "{1}", 1)
			equal(t, text.Files, []api.FileEdit{{Path: shop.Path("cart.lua"), Before: before, After: after}})
			answer(api.AnswerParams{ID: r.ID, Approve: true})
			r, _ = agent.request("Which store?")
			equal(t, shop.Read("cart.lua"), after)
			equal(t, agent.info().Reason, api.ReasonAsks)
			answer(api.AnswerParams{ID: r.ID, Approve: true, Answers: []api.QuestionAnswer{{Options: []int{1}}}})
			harness.Contains(t, job.result(4), "Lite")

			late, _ := agent.request("touch typed")
			agent.shows(`\$ touch typed`)
			agent.press("enter", `\$ touch survivor`)
			agent.request("touch survivor")
			harness.Contains(t, shop.Fails(1, "approve", late.ID), "nothing was answered")
			agent.killDaemon()
			r, _ = agent.request("touch survivor")
			for name, made := range map[string]bool{"approved": true, "denied": false, "typed": true, "survivor": false} {
				equal(t, []any{name, files.Exists(shop.Path(name))}, []any{name, made})
			}
			answer(api.AnswerParams{ID: r.ID, Approve: true})
			agent.shows(job.ending())
			equal(t, files.Exists(shop.Path("survivor")), true)
			if how == "started" {
				socket := fmt.Sprintf("%s/thole/run/thole-codex-%d", shop.Root, agent.info().PID)
				equal(t, files.Exists(socket), true)
				agent.do("send", "/quit")
				harness.Until(t, "the pane's server to end", func() bool { return !files.Exists(socket) })
			}
		})
	}
}

func TestACodexWithoutAServerIsAnsweredInItsTerminal(t *testing.T) {
	shop, model := codex().newProject(t)
	shop.Thole("install", "codex")
	shop.Thole("trust", "set", ".", "trusted")
	job := model.script(call("task_run", object{"name": "tool"}))
	launch := api.Launch{Agent: "codex", Prompt: job.prompt, Flags: []string{"--add-dir", shop.Root + "/tmp"}}
	agent := paneOf(shop, harness.MustCall(shop, api.AgentStart, api.AgentStartParams{Launch: launch}).ID)
	trustHooks(agent)
	r, _ := agent.request("name: tool")
	equal(t, r.Ask.InTerminal, true)
	agent.shows(codex().question)
	agent.press("enter", job.ending())
	agent.noRequest()
}

func TestGeminisEditsAreAnsweredThroughItsEditorLink(t *testing.T) {
	shop, model := gemini().newProject(t)
	shop.Thole("install", "gemini")
	write := func(content string) step {
		return call("write_file", object{"file_path": shop.Path("notes.txt"), "content": content})
	}
	job := model.script(gemini().shell("touch ran"), write("one\n"), write("two\n"), write("three\n"))
	agent := start(shop, "gemini", "--prompt-interactive="+job.prompt)

	r, _ := agent.request("touch ran")
	equal(t, r.Ask.InTerminal, true)
	agent.shows("Allow once")
	agent.press("enter", "Apply this change")
	editable := func(after string) (r api.Request) {
		harness.Await(t, "the edit to "+after, func() error {
			list := harness.MustCall(shop, api.ApprovalList, api.None{})
			if len(list) != 1 || !list[0].Ask.Editable {
				return fmt.Errorf("there are %+v, and it shows:\n%s", list, agent.do("capture", "--screen"))
			}
			r = list[0]
			return nil
		})
		equal(t, harness.MustCall(shop, api.ApprovalShow, api.ShowRequestParams{ID: r.ID}).Files[0].After, after)
		return r
	}
	harness.MustCall(shop, api.ApprovalAnswer, api.AnswerParams{ID: editable("one\n").ID, Approve: true, Text: new("mine\n")})
	harness.Contains(t, job.result(1), "mine")
	equal(t, shop.Read("notes.txt"), "mine\n")

	late := editable("two\n")
	agent.shows(`\+ two`)
	agent.press("enter", `\+ three`)
	editable("three\n")
	harness.Contains(t, shop.Fails(1, "approve", late.ID), "nothing was answered")
	agent.killDaemon()
	harness.MustCall(shop, api.ApprovalAnswer, api.AnswerParams{ID: editable("three\n").ID})
	agent.shows("(?i)cancelled")
	agent.noRequest()
	equal(t, shop.Read("notes.txt"), "two\n")

	shop.Thole("uninstall", "gemini")
	left, _ := os.ReadDir(shop.Root + "/tmp/gemini-ide-0") // The folder may have gone too.
	equal(t, len(left), 0)
}
