//go:build linux

package agents

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"thole/internal/api"
	"thole/test/harness"
	"thole/test/nvim"
	"thole/test/vscode"
)

// A recorder is a model that remembers the latest conversation.
type recorder struct {
	*model
	conversation atomic.Pointer[[]message]
}

func (r *recorder) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	body, _ := io.ReadAll(request.Body) // The model refuses a truncated body.
	for _, d := range dialects() {
		if strings.HasSuffix(request.URL.Path, d.path) && json.Valid(body) {
			if t := d.read(body); len(t.tools) > 0 {
				r.conversation.Store(&t.messages)
			}
		}
	}
	request.Body = io.NopCloser(bytes.NewReader(body))
	r.model.ServeHTTP(w, request)
}

// prompts returns the user's messages that have the text, once for each time that they have it.
func (r *recorder) prompts(text string) (found []string) {
	for _, said := range *r.conversation.Load() {
		if !said.result {
			found = append(found, slices.Repeat([]string{said.text}, strings.Count(said.text, text))...)
		}
	}
	return found
}

// A desk is a project with both editors open on it, and one real agent.
type desk struct {
	t     *testing.T
	shop  *harness.Home
	model *recorder
	nvim  *nvim.Editor
	code  *vscode.Window
	agent pane
}

// The editors take seconds to start, so the agents take turns in one project, and VS Code also answers Claude Code's prompts here.
func TestPromptsAreAnsweredAndMessagesReachEachAgentOnce(t *testing.T) {
	shop, scripted := claude().newProject(t)
	model := &recorder{model: scripted}
	server := httptest.NewServer(model)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	programs := []program{gemini(), claude(), codex(), opencode()}
	for _, p := range programs {
		if p.id != "claude" {
			offer(shop, p.id, installed(t, p.path))
		}
		shop = export(shop, p.configure(shop, server.URL)...)
	}
	for i := range 3 * len(programs) { // Each agent causes three runs.
		shop.Write("Makefile", shop.Read("Makefile")+fmt.Sprintf("broken%02d:\n\t@exit 3\n", i))
	}
	shop.Thole("trust", "set", ".", "trusted")
	code := vscode.Start(shop.With("PATH="+os.Getenv("PATH"))).Open(t, shop.Dir)
	shop.Thole("install", "claude")
	answerInEditor(t, shop, scripted, inVSCode{code})
	code.AwaitGone(vscode.Tab, "")
	code.ShowDashboard()
	editor := nvim.Start(t, nvim.Options{Dir: shop.Dir, Env: shop.Env, Thole: harness.Bin(t) + "/thole", Args: []string{"cart.lua"}})

	for _, p := range programs {
		if p.id != "claude" {
			shop.Thole("install", p.id)
		}
		d := desk{t: t, shop: shop, model: model, nvim: editor, code: code}
		job := model.script(call("task_run", object{"name": "tool"}))
		d.agent = paneOf(shop, harness.MustCall(shop, api.AgentStart, api.AgentStartParams{Launch: api.Launch{Agent: p.id, Prompt: job.prompt}}).ID)
		t.Log("with", p.name)
		if p.id == "codex" {
			trustHooks(d.agent)
		}
		d.agent.shows(p.question)
		harness.Until(t, p.name+" to ask", func() bool { return d.agent.info().Reason == api.ReasonAsks })
		once := append(d.fromNeovim(job), d.fromVSCode()...)
		d.awaitWaiting()
		d.agent.submit(model.script())
		for _, text := range once {
			if got := model.prompts(text); len(got) != 1 {
				t.Errorf("%s got %q %d times: %q", p.name, text, len(got), got)
			}
		}
		harness.Lacks(t, strings.Join(model.prompts(once[1]), ""), "cart.lua:2 ")
		if p.id == "codex" {
			d.approveTwoFiles()
		}
		d.agent.do("kill")
	}
}

// approveTwoFiles uses the running Codex, the only agent whose edit can span files, to check VS Code's tab for such an edit.
func (d desk) approveTwoFiles() {
	first, second := d.shop.Path(".codex/first.txt"), d.shop.Path(".codex/second.txt") // Its sandbox protects this folder.
	job := d.model.script(codex().shell("apply_patch <<'EOF'\n*** Begin Patch\n*** Add File: " + first + "\n+one\n*** Add File: " + second + "\n+two\n*** End Patch\nEOF"))
	d.agent.submit(job)
	r, _ := d.agent.request("first.txt")
	inVSCode{d.code}.sees("first.txt")
	d.code.Palette("Thole: Show permission details")
	d.code.Await(vscode.Tab, "Proposed by")
	d.shop.Thole("approve", r.ID)
	d.code.AwaitGone(vscode.Tab, "Proposed by")
	job.result(0)
	equal(d.t, d.shop.Read(second), "two\n")
}

// fromNeovim sends while the agent asks, and then while its prompt is half typed. It returns a part of each message.
func (d desk) fromNeovim(job *script) []string {
	runs := len(history(d.shop))
	d.agent.do("send-key", "down")
	d.agent.do("send-key", "up")
	d.nvim.Command("silent! only | edit cart.lua")
	d.nvim.Command("2Thole send")
	d.awaitWaiting(api.ObstacleAsks)
	d.nvim.Await("The message waits")
	d.nvim.Type("\r")
	equal(d.t, d.nvim.Lua("vim.bo.buftype == ''"), "true")
	equal(d.t, len(history(d.shop)), runs)
	d.agent.press("enter", job.ending())
	d.awaitWaiting()

	d.comment("Remark from Neovim")
	d.nvim.Command("Thole send review")
	d.awaitWaiting(api.ObstacleDraft)
	d.code.Await(vscode.Row("Review"), "waits for an empty prompt")
	d.finishSentence()
	d.awaitPrompt("Remark from Neovim")
	run := d.fail()
	d.nvim.Command(fmt.Sprint("Thole diagnose ", run.ID))
	diagnosis := fmt.Sprintf("Run %d of a project task", run.ID)
	d.awaitPrompt(diagnosis)
	return []string{"cart.lua:2 ", "Remark from Neovim", diagnosis}
}

// fromVSCode sends during a turn and edits the waiting message, and then sends to the agent at rest.
func (d desk) fromVSCode() []string {
	hold := make(chan struct{})
	d.agent.submit(d.model.script(step{hold: hold}))
	d.code.OpenFile("cart.lua")
	d.code.GoTo(1, 1)
	d.code.Press(input.ShiftLeft, input.End)
	d.code.Palette("Thole: Send selection to agent")
	d.code.Await(vscode.Row("Selection"), "waits for the agent")
	d.code.Palette("Thole: Edit waiting message…")
	d.code.Choose("Selection")
	d.code.Await(vscode.Picker, "Message to submit")
	close(hold)
	d.awaitWaiting(api.ObstacleEditing)
	d.code.Reply("Message to submit", "cart.lua:1 needs a name")
	d.awaitPrompt("cart.lua:1 needs a name")

	d.comment("Remark from VS Code")
	d.code.Palette("Thole: Send review")
	d.awaitPrompt("Remark from VS Code")
	run := d.fail()
	d.code.Palette("Thole: Diagnose run")
	d.code.Choose(run.Task)
	diagnosis := fmt.Sprintf("Run %d of a project task", run.ID)
	d.awaitPrompt(diagnosis)
	return []string{"cart.lua:1 needs a name", "Remark from VS Code", diagnosis}
}

func (d desk) comment(text string) {
	remark := api.Remark{Path: d.shop.Path("Makefile"), StartLine: 1, EndLine: 1, Text: text}
	harness.MustCall(d.shop, api.CommentPut, api.PutCommentsParams{Comments: []api.Comment{{Remark: remark}}})
}

func (d desk) fail() api.Run {
	d.shop.Run("task", "run", fmt.Sprintf("broken%02d", len(history(d.shop))))
	return history(d.shop)[0]
}

func (d desk) finishSentence() {
	job := d.model.script()
	d.agent.do("send", job.prompt)
	job.awaitBegun()
}

func (d desk) awaitPrompt(text string) {
	d.t.Helper()
	harness.Await(d.t, text+" to reach the model", func() error {
		if len(d.model.prompts(text)) == 0 {
			return fmt.Errorf("these wait:\n%s\nThe agent shows:\n%s", d.shop.Thole("message", "list"), d.agent.do("capture", "--screen"))
		}
		return nil
	})
}

func (d desk) awaitWaiting(want ...api.Obstacle) {
	d.t.Helper()
	harness.Await(d.t, fmt.Sprint("messages that wait for ", want), func() error {
		var got []api.Obstacle
		for _, m := range harness.MustCall(d.shop, api.MessageList, api.None{}) {
			got = append(got, m.Waits)
		}
		if fmt.Sprint(got) != fmt.Sprint(want) {
			return fmt.Errorf("they wait for %v, and the agent shows:\n%s", got, d.agent.do("capture", "--screen"))
		}
		return nil
	})
}

func TestAWaitingMessageIsARowInNeovimAndCanBeChanged(t *testing.T) {
	shop := newHome(t).Repo("shop", map[string]string{"cart.lua": "local cart = {}\n"})
	standIn(shop, "claude")
	agent := start(shop, "claude")
	agent.do("send", `printf '\033[?2004h'; `+hookLine(shop, "needs-input", bashInput("ls")))
	agent.needs(api.ReasonAsks, "Run ls?")
	editor := nvim.Start(t, nvim.Options{Dir: shop.Dir, Env: shop.Env, Thole: harness.Bin(t) + "/thole", Args: []string{"cart.lua"}})
	d := desk{t: t, shop: shop, nvim: editor, agent: agent}
	editor.Command("1Thole send")
	d.awaitWaiting(api.ObstacleAsks)
	editor.Await("The message waits")
	editor.Type("\r")
	editor.Command("Thole dashboard")
	editor.Await("waits for your answer")
	editor.Command("Thole message edit")
	editor.Choose("Selection")
	editor.Answer("Message to submit", "Name it")
	harness.Until(t, "the change", func() bool { return harness.MustCall(shop, api.MessageList, api.None{})[0].Text == "Name it" })
	editor.Command("Thole message remove")
	editor.Choose("Selection")
	editor.Choose("Remove")
	d.awaitWaiting()
}
