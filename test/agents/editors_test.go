//go:build linux

package agents

import (
	"regexp"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"thole/internal/api"
	"thole/internal/files"
	"thole/test/harness"
	"thole/test/nvim"
	"thole/test/vscode"
)

// An answerer is a user who answers Claude Code's prompts in one editor.
type answerer interface {
	// sees waits until the editor shows a request, and seesNo until it no longer does.
	sees(line string)
	seesNo(line string)
	approveScript(lastLine string)
	deny(reason string)
	// always approves from now on, once the editor has shown the rule.
	always(rule string)
	// changeAndApprove opens an edit or a plan, waits for the texts, and types at the end of the proposed one.
	changeAndApprove(typed string, texts ...string)
	// answerQuestions types "Plain files" for the first question, and ticks Logs and Docs for the second.
	answerQuestions()
}

// answerInEditor has the user answer each kind of prompt of a real Claude Code.
func answerInEditor(t *testing.T, shop *harness.Home, model *model, user answerer) {
	shop.Write("note.txt", "old words\r\n")
	bash := claude().shell
	option := func(label string) object { return object{"label": label, "description": "Use " + label} }
	job := model.script(
		bash("touch made\ntouch also"), bash("touch refused"),
		call("Read", object{"file_path": shop.Path("note.txt")}),
		call("Edit", object{"file_path": shop.Path("note.txt"), "old_string": "old", "new_string": "new"}),
		call("AskUserQuestion", object{"questions": []object{
			{"question": "Which db?", "header": "Store", "multiSelect": false, "options": []object{option("Lite"), option("Heavy")}},
			{"question": "Extras?", "header": "More", "multiSelect": true, "options": []object{option("Logs"), option("Tests"), option("Docs")}},
		}}),
		bash("git tag v1"), bash("git tag v2"), bash("touch typed"),
	)
	probe, plan := model.script(call("ExitPlanMode", object{"plan": "Not yet written"})), model.script(call("ExitPlanMode", nil))
	// With tool search on, the model is not offered ExitPlanMode until it has searched for it.
	agent := start(export(shop, "ENABLE_TOOL_SEARCH=false"), "claude", "--permission-mode", "plan", probe.prompt)
	// The plan comes from a file with a random name, which the tool's error gives.
	shop.Write(regexp.MustCompile(`/\S+\.md`).FindString(probe.result(0)), "# Paint it\n\nRed.")
	agent.shows(probe.ending())
	agent.submit(plan)
	user.sees("Paint it")
	user.changeAndApprove("!", "Red.")
	harness.Contains(t, plan.result(0), "Paint it!")
	agent.shows(plan.ending())
	agent.submit(job)

	user.sees("touch made")
	user.approveScript("touch also")
	user.sees("touch refused")
	user.deny("use the other folder")
	harness.Contains(t, job.result(1), "use the other folder")
	equal(t, []bool{files.Exists(shop.Path("also")), files.Exists(shop.Path("refused"))}, []bool{true, false})

	user.sees("note.txt")
	user.changeAndApprove("!", "old words", "new words")
	job.result(3)
	equal(t, shop.Read("note.txt"), "new words!\r\n")

	user.sees("Which db?")
	user.answerQuestions()
	harness.Contains(t, job.result(4), "Plain files", "Logs, Docs")

	user.sees("git tag v1")
	user.always("Bash(git tag *)")
	user.sees("touch typed")
	equal(t, shop.Git("tag"), "v1\nv2")
	agent.shows("Do you want to proceed")
	harness.Until(t, "the answer in the terminal", func() bool {
		// The agent drops a key that arrives just as it asks.
		if strings.Contains(agent.do("capture", "--screen"), "Do you want to proceed") {
			agent.do("send-key", "enter")
		}
		return files.Exists(shop.Path("typed"))
	})
	user.seesNo("touch typed")
	agent.shows(job.ending())
	equal(t, len(harness.MustCall(shop, api.ApprovalList, api.None{})), 0)
	agent.do("kill")
}

func TestClaudeCodeIsAnsweredInNeovim(t *testing.T) {
	shop, model := claude().newProject(t)
	shop.Thole("install", "claude")
	editor := nvim.Start(t, nvim.Options{Dir: shop.Dir, Env: shop.Env, Thole: harness.Bin(t) + "/thole", Args: []string{"cart.lua"}})
	answerInEditor(t, shop, model, inNeovim{editor})
	editor.AwaitLua(`vim.fn.tabpagenr('$') == 1 and vim.fn.expand('%') == 'cart.lua' and vim.v.errmsg == ''`)
}

type inNeovim struct{ *nvim.Editor }

func (e inNeovim) sees(line string)   { e.Await("        " + line) }
func (e inNeovim) seesNo(line string) { e.AwaitGone("        " + line) }

func (e inNeovim) approveScript(lastLine string) {
	e.Command("Thole approve")
	e.Await("│ " + lastLine)
	e.Choose("Approve")
}

func (e inNeovim) always(rule string) {
	e.Command("Thole always")
	e.Await("From now on: " + rule)
	e.Choose("Always")
}

func (e inNeovim) deny(reason string) {
	e.Command("Thole deny")
	e.Answer("Reason for Claude Code", reason)
}

func (e inNeovim) changeAndApprove(typed string, texts ...string) {
	e.Command("Thole details")
	for _, text := range texts {
		e.Await(text)
	}
	e.Type("A" + typed)
	e.Command("Thole approve")
}

func (e inNeovim) answerQuestions() {
	e.Command("Thole answer")
	e.Choose("Type an answer")
	e.Answer("(1 of 2) Which db?", "Plain files")
	for _, label := range []string{"Logs", "Docs"} {
		e.Choose("[ ] " + label)
		e.Await("[x] " + label)
	}
	e.Choose("Done")
}

type inVSCode struct{ *vscode.Window }

func requestItem(line string) string { return `[id="thole.thole.request"][aria-label*="` + line + `"]` }

func (w inVSCode) sees(line string)   { w.Await(requestItem(line), "") }
func (w inVSCode) seesNo(line string) { w.AwaitGone(requestItem(line), "") }

func (w inVSCode) approveScript(lastLine string) {
	w.Palette("Thole: Approve permission")
	w.Await(vscode.Dialog, lastLine)
	w.Confirm("Approve")
}

func (w inVSCode) always(rule string) {
	w.Palette("Thole: Always for this project")
	w.Await(vscode.Dialog, rule)
	w.Confirm("Always")
}

func (w inVSCode) deny(reason string) {
	w.Palette("Thole: Deny permission")
	w.Reply("Reason for Claude Code", reason)
}

func (w inVSCode) changeAndApprove(typed string, texts ...string) {
	w.Palette("Thole: Show permission details")
	for _, text := range texts {
		w.Await(vscode.Code, text)
	}
	w.Await(vscode.FocusedCode, texts[len(texts)-1])
	w.Press(input.End)
	w.Type(typed)
	w.Await(vscode.ActiveTab+".dirty", "")
	w.Click(`.editor-actions [aria-label^="Approve permission"]`, "")
	w.AwaitGone(vscode.Tab, "")
}

func (w inVSCode) answerQuestions() {
	w.Palette("Thole: Answer agent's question…")
	w.Choose("Type an answer")
	w.AwaitGone(vscode.Choice, "Type an answer")
	w.Reply("Which db?", "Plain files")
	w.Choose("Logs")
	w.Choose("Docs")
	w.Click(vscode.Picker+" .monaco-button", "OK")
}
