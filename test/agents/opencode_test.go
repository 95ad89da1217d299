//go:build linux

package agents

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
	"thole/test/nvim"
)

// opencode2 is the second version, which has the same command and reads the same settings.
func opencode2() program {
	p := opencode()
	p.path = "@opencode/cli-linux-*/bin/opencode"
	p.shell = func(command string) step { return call("shell", object{"command": command}) }
	return p
}

func TestOpencodesPromptsAreAnsweredFromTheQueue(t *testing.T) {
	t.Parallel()
	for version, p := range map[int]program{1: opencode(), 2: opencode2()} {
		t.Run(fmt.Sprint("version", version), func(t *testing.T) {
			shop, model := p.newProject(t)
			const settings = "/home/.config/opencode/opencode.json"
			config := harness.Decode[object](t, shop.Read(shop.Root+settings))
			config["permission"] = object{"*": "ask", "question": "allow", "execute": "allow"}
			shop.Write(shop.Root+settings, strings.Replace(encode(config), `"one":{}`, `"one":{"cost":{"input":3,"output":15}}`, 1))
			shop.Thole("install", "opencode")
			shop.Thole("trust", "set", ".", "trusted")
			shop.Write("dos.txt", "one\r\n    two\r\n")
			path, info := "filePath", call("session_info", nil)
			if version == 2 {
				path, info = "path", call("execute", object{"code": "return await tools.thole.session_info()"})
			}
			option := func(label string) object { return object{"label": label, "description": "Use " + label} }
			job := model.script(
				p.shell("thole task run typed"), p.shell("touch refused"),
				call("edit", object{path: shop.Path("dos.txt"), "oldString": "one\n    two", "newString": "1\n    2"}),
				call("write", object{path: shop.Path("prod.env"), "content": "KEY=hidden-value\n"}),
				call("question", object{"questions": []object{{"question": "Which db?", "header": "Store", "options": []object{option("Lite"), option("Heavy")}}}}),
				p.shell("touch typed"), p.shell("git tag v1"), p.shell("git tag v2"), info,
			)
			launch := api.Launch{Agent: "opencode", Prompt: job.prompt, Flags: []string{"--log-level", map[int]string{1: "WARN", 2: "warn"}[version]}}
			agent := paneOf(shop, harness.MustCall(shop, api.AgentStart, api.AgentStartParams{Launch: launch}).ID)
			yes := api.AnswerParams{Approve: true}

			agent.shows(p.question)
			r, _ := answerQueued(agent, "thole task run typed", yes)
			equal(t, fmt.Sprint(r.Ask.Pane), agent.id)
			harness.Contains(t, job.result(0), "made typed")
			answerQueued(agent, "touch refused", api.AnswerParams{Reason: "not on Sundays"})
			harness.Contains(t, job.result(1), "not on Sundays")
			_, text := answerQueued(agent, "dos.txt", yes)
			job.result(2)
			equal(t, text.Files, []api.FileEdit{{Path: shop.Path("dos.txt"), Before: "one\r\n    two\r\n", After: shop.Read("dos.txt")}})
			_, text = answerQueued(agent, "prod.env", yes)
			equal(t, text, api.AskText{Files: []api.FileEdit{{Path: shop.Path("prod.env"), Secret: true}}})
			if version == 1 {
				answerQueued(agent, "Which db?", api.AnswerParams{Approve: true, Answers: []api.QuestionAnswer{{Options: []int{1}}}})
				harness.Contains(t, job.result(4), "Heavy")
			} else {
				equal(t, awaitQueue(agent, "Which db?")[0].Ask.InTerminal, true)
				agent.shows("Use Heavy")
				agent.press("enter", "touch typed")
				harness.Contains(t, job.result(4), "Lite")
			}
			awaitQueue(agent, "touch typed")
			agent.shows(p.question)
			agent.press("enter", "git tag v1")
			answerQueued(agent, "git tag v1", api.AnswerParams{Approve: true, Always: true})
			harness.Contains(t, job.result(8), `"shop"`)
			harness.Until(t, "the end of the turn", func() bool { return agent.info().Reason == api.ReasonDone })
			equal(t, agent.info().LastMessage, job.ending())
			if usage := agent.info().Usage; usage.ContextTokens == 0 || usage.CostUSD == 0 {
				t.Errorf("the usage is %+v", usage)
			}
			equal(t, shop.Git("tag"), "v1\nv2")
			equal(t, shop.Git("status", "--short", "refused", "typed"), "?? typed")
			run := history(shop)[0]
			if run.Agent != "opencode" || !stores(shop, run.Conversation) || run.Conversation == "" {
				t.Errorf("the run is credited to %s in %q", run.Agent, run.Conversation)
			}

			reboot(shop)
			agent = resume(shop)[0]
			agent.shows(job.ending())
			agent.submit(model.script(p.shell("touch unasked")))
			awaitQueue(agent, "touch unasked")
			harness.Must(t, syscall.Kill(harness.MustCall(shop, api.DaemonStatus, api.None{}).PID, syscall.SIGKILL))
			harness.Until(t, "a new daemon", func() bool { return shop.Run("session", "list").Code == 0 })
			awaitQueue(agent, "touch unasked")
			agent.shows(p.question)
			equal(t, shop.Git("status", "--short", "unasked"), "")
			answerQueued(agent, "touch unasked", yes)
			agent.needs(api.ReasonDone, "")
			equal(t, shop.Git("status", "--short", "unasked"), "?? unasked")
		})
	}
}

func TestTwoTerminalsShareTheServiceOfOpencode2(t *testing.T) {
	shop, model := opencode2().newProject(t)
	shop.Thole("install", "opencode")
	t.Cleanup(func() { shop.MustExec("opencode", "service", "stop") })
	blog := shop.Repo(shop.Root+"/blog", nil)
	for _, h := range []*harness.Home{shop, blog} {
		job := model.script(call("write", object{"path": "new.txt", "content": "new\n"}))
		shell := start(h, "sh")
		shell.do("send", "opencode --prompt '"+job.prompt+"'")
		r, text := answerQueued(shell, "new.txt", api.AnswerParams{Approve: true})
		equal(t, fmt.Sprint(r.Ask.Pane), shell.id)
		equal(t, text.Files, []api.FileEdit{{Path: h.Path("new.txt"), After: "new\n"}})
		shell.shows(job.ending())
		if h != shop {
			continue
		}

		shell.awaitTurnRecorded()
		h.Write("new.txt", "by hand\n")
		editor := nvim.Start(t, nvim.Options{Dir: h.Dir, Env: h.Env, Thole: harness.Bin(t) + "/thole", Args: []string{"draft.txt"}})
		editor.Type("imine")
		h.Agent().AwaitFile("the unsaved text", func(f api.File) bool { return f.Unsaved })
		job = model.script(call("write", object{"path": "draft.txt", "content": "theirs\n"}))
		shell.submit(job)
		harness.Contains(t, job.result(0), "the user has unsaved changes in")
		equal(t, model.timesTold(`new.txt\" by hand`), 1)
		shell.shows(job.ending())
	}
}

// opencode 2 draws its prompt before its service has loaded the project, which a slow plugin delays.
func TestATextSentWhileOpencode2LoadsIsSubmitted(t *testing.T) {
	shop, model := opencode2().newProject(t)
	shop.Write(shop.Root+"/home/.config/opencode/plugins/slow.js", `export default { id: "slow", setup: () => new Promise((done) => setTimeout(done, 2000)) }`)
	t.Cleanup(func() { shop.MustExec("opencode", "service", "stop") })
	agent, job := start(shop, "opencode"), model.script()
	agent.shows("Ask anything")
	agent.do("send", job.prompt)
	agent.shows(job.ending())
}
