//go:build linux

package agents

import (
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/store"
	"thole/test/harness"
)

func newSession(h *harness.Home, args ...string) (api.NewSession, pane) {
	h.T.Helper()
	made := harness.Decode[api.NewSession](h.T, h.Thole(append([]string{"session", "new", "--json"}, args...)...))
	return made, paneOf(h, made.AgentPane)
}

func TestAnAgentStartsOnceTheSetupHasSucceeded(t *testing.T) {
	shop := newHome(t).Repo("shop", map[string]string{"thole.toml": "[worktree]\nsetup = 'read code; exit $code'\n"})
	standIn(shop, "claude")
	shop.Thole("trust", "set", ".", "trusted")
	made, agent := newSession(shop, "fix", "--agent", "claude", "--prompt", "--fix $(it); \"now\"")
	agent.shows("starts when the setup is done")
	shop.Thole("daemon", "restart")
	harness.Lacks(t, agent.do("capture"), "claude in")
	paneOf(shop, made.SetupPane).do("send", "0")
	agent.shows(`\Qclaude in ` + made.Dir + ` with <--> <--fix $(it); "now">\E`)

	made, agent = newSession(shop, "broken", "--agent", "claude", "--prompt", "keep me")
	paneOf(shop, made.SetupPane).do("send", "3")
	agent.becomes(api.PaneAttention)
	harness.Contains(t, agent.do("capture"), "exited with code 3")
	agent.do("send-key", "enter")
	agent.shows("<keep me>")
}

func TestAnAgentThatCannotStartLeavesNoSession(t *testing.T) {
	shop := newHome(t).Repo("shop", nil)
	harness.Contains(t, shop.Fails(1, "session", "new", "fix", "--agent", "codex"), "Codex was not found")
	harness.Contains(t, shop.Fails(2, "session", "new", "fix", "--agent", "hal"), "claude, codex")
	harness.Contains(t, shop.Fails(2, "session", "new", "fix", "--prompt", "hello"), "needs an agent")
	equal(t, shop.Git("branch", "--list", "fix"), "")
}

func TestAnEditorListsAndStartsAgents(t *testing.T) {
	shop := newHome(t).Repo("shop", nil)
	standIn(shop, "gemini")
	window := shop.Window()
	for _, a := range harness.Decode[[]api.Agent](t, window.Request("thole/agent/list", harness.Args{})) {
		equal(t, a, api.Agent{ID: a.ID, Name: a.Name, Found: a.ID == "gemini"})
	}
	started := window.Request("thole/agent/start", harness.Args{"session": shop.Dir, "agent": "gemini", "prompt": "say hello"})
	paneOf(shop, harness.Decode[api.Pane](t, started).ID).shows(`\Qgemini in ` + shop.Dir + ` with <--prompt-interactive=say hello>\E`)
}

func TestAProcessThatAnAgentStartsIsNeitherTheAgentNorTheUser(t *testing.T) {
	shop := newHome(t).Repo("shop", map[string]string{"Makefile": "trust:\n\tenv -u CLAUDECODE thole trust set . trusted\n"})
	standIn(shop, "codex")
	shop.Thole("trust", "set", ".", "trusted")
	shop.Thole("consent", "grant", "control")
	_, codex := newSession(shop.AsAgent().With("CLAUDE_CODE_SESSION_ID=c1"), "fix", "--agent", "codex")
	codex.Home = shop
	codex.run(`echo "markers: $CLAUDECODE$CLAUDE_CODE_SESSION_ID."; thole trust set . trusted`)
	harness.Contains(t, codex.do("capture"), "markers: .", "only the user")
	harness.Contains(t, shop.Agent().Call("task_run", harness.Args{"name": "trust"}), "only the user")
}

func TestAnAgentIsInTheSessionOfTheDirectoryThatItWasStartedIn(t *testing.T) {
	h := newHome(t)
	shop, blog := h.Repo("shop", nil), h.Repo("blog", nil)
	shop.Git("worktree", "add", "-q", "trees/inner")
	standIn(h, "claude")
	for dir, session := range map[string]string{blog.Dir: "blog", shop.Path("trees/inner"): "inner"} {
		shell := start(shop, "sh")
		shell.do("send", "cd "+dir+"; claude")
		shell.shows("^.*claude in ")
		shell.run("hook working c1; cd " + shop.Dir + "; thole session info --json")
		harness.Contains(t, shell.do("capture"), `"name": "`+session+`"`)
		harness.Contains(t, shop.Fails(1, "session", "close", session), "1 other agent at work")
	}
}

func TestPanesComeBackAfterARebootWhenTheSessionIsOpened(t *testing.T) {
	h := newHome(t)
	shop, blog := h.Repo("shop", map[string]string{"web/index.html": ""}), h.Repo("blog", nil)
	standIn(h, "claude")
	standIn(h, "codex")
	typed := start(shop, "sh")
	typed.do("send", "cd web; claude")
	typed.shows("claude in ")
	typed.run("hook start c1; hook working c1; cd ..; hook done c1")
	start(shop, "claude", "a first prompt").run("hook start unused")
	start(shop, "codex").run("hook working t1")
	quit := start(shop, "sh")
	quit.do("send", "claude")
	quit.shows("claude in ")
	quit.run("hook working quit")
	quit.do("send", "exit")
	db, err := store.Open(t.Context(), h.Root+"/thole/data/store.db")
	harness.Must(t, err)
	harness.Until(t, "the agent that was quit to be forgotten", func() bool {
		ids, _ := store.Column[int](t.Context(), db, `SELECT id FROM agents`)
		return len(ids) == 3
	})
	harness.Must(t, db.Close())
	start(shop, "sh", "-c", "echo once >> ran; exec cat")
	start(blog, "claude").run("hook working c2")

	for range 2 {
		reboot(shop)
		shop.Thole("session", "list")
		equal(t, shop.Thole("list"), "")
		window := shop.Window()
		var panes []api.Pane
		harness.Until(t, "the tabs", func() bool {
			panes = harness.MustCall(shop, api.PaneList, api.None{})
			return len(panes) == 4
		})
		for i, line := range []string{"claude in " + shop.Path("web") + " with <--resume> <c1>", "claude in " + shop.Dir + " with",
			"codex in " + shop.Dir + " with <--no-daemon> <resume> <t1>"} {
			paneOf(shop, panes[i].ID).shows(`^\Q` + line + `\E$`)
		}
		equal(t, panes[3].Kind, api.PaneShell)
		window.Kill() // It would outlive the next reboot.
	}
	equal(t, shop.Read("ran"), "once\n")
	blog.With("VISUAL=true").Thole(".")
	listed := strings.Split(blog.Thole("list"), "\n")
	pane{blog, strings.Fields(listed[4])[0]}.shows("<--resume> <c2>")
}
