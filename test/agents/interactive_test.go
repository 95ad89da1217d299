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

// trustHooks answers Codex's question at its first start after an install.
func trustHooks(codex pane) {
	codex.T.Helper()
	codex.shows("Trust all and continue")
	codex.press("down", `› 2\. Trust all`)
	codex.do("send-key", "enter")
}

// press repeats a key until it has its effect, because an agent drops keys that arrive just as it asks
// a question.
func (p pane) press(key, effect string) {
	p.T.Helper()
	harness.Await(p.T, effect, func() error {
		p.do("send-key", key)
		if p.Run("wait", p.id, "--text", effect, "--timeout", "5s").Code != 0 {
			return fmt.Errorf("it shows:\n%s", p.do("capture", "--screen"))
		}
		return nil
	})
}

func (p pane) asks(name string) {
	p.T.Helper()
	harness.Await(p.T, name+" to ask", func() error {
		if p.info().Message != name+" needs your input" {
			return fmt.Errorf("it shows:\n%s", p.do("capture", "--screen"))
		}
		return nil
	})
}

// submit sends a prompt once the agent is at rest, and waits for it to reach the model.
func (p pane) submit(job *script) {
	p.T.Helper()
	harness.MustCall(p.Home, api.PaneWait, api.WaitParams{PaneTarget: api.PaneTarget{Pane: p.info().ID}, For: api.PaneAtRest})
	p.do("send", job.prompt)
	job.awaitBegun()
}

func TestEachAgentTakesAFirstPromptAsksOnlyOnceAndIsResumed(t *testing.T) {
	t.Parallel()
	for _, p := range []program{claude(), codex(), opencode(), gemini()} {
		t.Run(p.id, func(t *testing.T) {
			shop, model := p.newProject(t)
			shop.Thole("install", p.id)
			shop.Thole("trust", "set", ".", "trusted")
			shop.Thole("consent", "grant", "control")
			job := model.script(call("session_rename", object{"name": "renamed"}), call("task_run", object{"name": "tool"}))
			agent := paneOf(shop, harness.MustCall(shop, api.AgentStart, api.AgentStartParams{Launch: api.Launch{Agent: p.id, Prompt: job.prompt}}).ID)
			if p.id == "codex" {
				agent.needs(api.ReasonStuck, "")
				trustHooks(agent)
			}
			agent.shows(p.question)
			agent.asks(p.name)
			harness.Contains(t, job.result(0), "renamed")
			equal(t, len(history(shop)), 0)
			events := shop.Start("events")
			events.AwaitOutput("stream.ready")
			agent.press("enter", job.ending())
			harness.Contains(t, job.result(1), "made tool")
			events.AwaitOutput(p.name + " has finished")
			if p.id != "opencode" {
				equal(t, agent.info().LastMessage, job.ending())
				harness.Until(t, "the use of context", func() bool { return agent.info().Usage.ContextTokens == 2 })
			}
			told := harness.MustCall(shop, api.AgentTell, api.TellParams{Kind: api.TellReference, Remarks: []api.Remark{{Path: shop.Path("notes.txt"), StartLine: 41, EndLine: 43}}})
			equal(t, fmt.Sprint(told.Pane), agent.id)
			agent.shows("notes.txt:41-43")
			agent.do("send-key", "c-u") // A review waits for an empty prompt.
			equal(t, model.timesTold("since your last turn"), 0)
			agent.awaitTurnRecorded()
			shop.Write("web/index.html", "by hand")
			for _, more := range []string{"", strings.Repeat("\nAnd shorten this line.", 60)} {
				job = model.script()
				told = harness.MustCall(shop, api.AgentTell, review(job.prompt+more))
				equal(t, fmt.Sprint(told.Pane), agent.id)
				agent.shows(job.ending())
			}
			equal(t, model.timesTold(`web/index.html\" by hand`), 1)
			harness.Until(t, "the answer to be stored", func() bool { return stores(shop, job.ending()) })

			reboot(shop)
			shop.With("VISUAL=true").Thole(".")
			pane{shop, strings.Fields(shop.Thole("list"))[0]}.shows(job.ending())
		})
	}
}

// awaitTurnRecorded waits until the daemon has the files as the session's only conversation left them.
func (p pane) awaitTurnRecorded() {
	p.T.Helper()
	harness.Until(p.T, "the files at the end of the turn", func() bool {
		recorded := false
		_ = filepath.WalkDir(p.Root, func(path string, _ fs.DirEntry, _ error) error { // Files come and go.
			if filepath.Base(filepath.Dir(path)) == "notices" {
				journal, _ := os.ReadFile(path)
				recorded = recorded || strings.Contains(string(journal), `"tree"`)
			}
			return nil
		})
		return recorded
	})
}

func review(comment string) api.TellParams {
	return api.TellParams{Kind: api.TellReview, Remarks: []api.Remark{{Path: "notes.txt", Text: comment}}}
}

func TestAReviewDoesNotAnswerWhetherToTrustTheFolder(t *testing.T) {
	shop, _ := claude().newProject(t)
	blog := shop.Repo(shop.Root+"/blog", nil)
	agent := start(blog, "claude")
	agent.shows("trust this folder")
	harness.MustCall(blog, api.PaneWait, api.WaitParams{PaneTarget: api.PaneTarget{Pane: agent.info().ID}, For: api.PaneAtRest})
	equal(t, harness.MustCall(blog, api.AgentTell, review("Rename it.")).Waits, api.ObstacleUnconfirmed)
	harness.Contains(t, agent.do("capture", "--screen"), "trust this folder")
}
