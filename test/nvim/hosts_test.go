package nvim_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

// installed says whether the fake agent in a home has Thole's MCP server and hooks.
func installed(home *harness.Home) string {
	for _, agent := range harness.MustCall(home, api.AgentList, api.None{}) {
		if agent.ID == "claude" {
			return fmt.Sprint("mcp ", agent.MCP, ", hooks ", agent.Hooks)
		}
	}
	return "no such agent"
}

func (d scene) awaitInstalled(home *harness.Home, want string) {
	d.t.Helper()
	harness.Until(d.t, want, func() bool { return installed(home) == want })
	d.awaitRow(`Thole: (Installed|Removed)`)
}

func TestThePaletteInstallsAndUninstallsEachPart(t *testing.T) {
	d := openScene(t, withClaude(project(t)))
	for _, step := range []struct{ title, choice, then string }{
		{"Install agent MCP server…", "Claude Code", "mcp true, hooks false"},
		{"Install agent hooks…", "Claude Code", "mcp true, hooks true"},
		{"Uninstall agent MCP server…", "Claude Code  (installed)", "mcp false, hooks true"},
		{"Uninstall agent hooks…", "Claude Code  (installed)", "mcp false, hooks false"},
	} {
		d.Palette(step.title)
		d.Choose(step.choice)
		d.awaitInstalled(d.home, step.then)
	}
	d.Command("Thole agent claude say hello")
	d.Await("claude started with <-- say hello>")
}

func TestAnAgentWhoseProgramIsGoneCanBeUninstalledFrom(t *testing.T) {
	home := withClaude(project(t))
	d := openScene(t, home)
	harness.MustCall(home, api.AgentInstall, api.AgentInstallParams{Agent: "claude", Part: "hooks"})
	harness.Must(t, os.Remove(home.Root+"/agents/claude"))
	d.Palette("Uninstall agent hooks…")
	d.awaitRow(`Agent to remove Thole's hooks from|No coding agent`)
	harness.Contains(t, d.Screen(), "Claude Code  (installed)")
	d.Choose("Claude Code  (installed)")
	d.awaitInstalled(home, "mcp false, hooks false")
}

func TestWorkingOnAnotherHost(t *testing.T) {
	home := withClaude(project(t))
	box := home.SSHHost("box")
	box.Install()
	far := withClaude(box.Home).Repo("api", map[string]string{"main.txt": "written far away\n"})
	far.Write(far.Root+"/home/.local/state/nvim/nvim.log", "") // Otherwise Neovim may log into the project.
	d := openScene(t, home, "notes.txt")
	d.Command("Thole dashboard")
	d.Await("untrusted")
	d.Palette("Add host")
	d.Answer("Destination", "box")
	d.Answer("A short name", "box")
	d.awaitRow(`(?s)◆ box.*Open a folder…`)

	t.Log("An agent is installed on the host, and not here.")
	d.Command("Thole install hooks")
	d.Choose("Claude Code")
	d.Choose("box")
	d.awaitInstalled(far, "mcp false, hooks true")
	equal(t, "what is installed here", installed(home), "mcp false, hooks false")

	t.Log("A key on the host's row starts nothing on this machine.")
	d.press("◆ box", "t")
	d.Await("There is no session. Open a folder first.")
	equal(t, "the number of panes", len(harness.MustCall(home, api.PaneList, api.None{})), 0)

	t.Log("A folder there opens as a Neovim on the host.")
	d.press("◆ box", "\r")
	d.Answer("Folder on box", far.Dir)
	d.awaitBuffer("thole://box:api/nvim-")
	d.AwaitLua("vim.fn.mode() == 't' and vim.fn.search('^\\\\~', 'nw') > 0")
	d.Type(":edit main.txt\r")
	d.Await("written far away")
	d.Command("tabfirst | Thole session open box:api")
	d.AwaitLua("vim.fn.tabpagenr() == 2")
	equal(t, "the number of panes there", len(harness.MustCall(far, api.PaneList, api.None{})), 1)

	t.Log("Its agent sees the pane that has the keyboard, asks, shares and calls.")
	d.Command("Thole agent claude")
	d.Await("claude started")
	agent := far.Agent()
	pane := fmt.Sprint(agent.AwaitScreen("the agent's pane", func(s api.Screen) bool { return s.FocusedTab == 2 }).FocusedTab)
	rename := agent.Go("session_rename", harness.Args{"name": "far-work"})
	d.Await("[box:api] " + asksControl)
	d.Command("Thole approve")
	rename.Succeeds()
	d.awaitRow(`(?s)◆ box.*far-work`)
	far.Write("report.txt", "the far report\n")
	agent.Call("session_share", harness.Args{"path": "report.txt"})
	d.Await("the far report")
	d.Command("execute 'bwipeout' bufnr('report.txt') | Thole shared")
	d.Choose("report.txt")
	d.Await("the far report")
	if name := d.Lua("vim.api.nvim_buf_get_name(vim.fn.bufnr('report.txt'))"); !strings.Contains(name, home.Root) {
		t.Errorf("%s is no copy on this machine", name)
	}
	d.Command("tabfirst")
	agent.AwaitScreen("the user to have left", func(s api.Screen) bool { return s.FocusedTab == 0 })
	far.Thole("send", pane, "!thole notify --event done")
	d.Await("1 needs you")
	d.Command("Thole next")
	d.awaitBuffer("/claude-" + pane)

	t.Log("The link drops and comes back, and the terminal goes on.")
	box.Cut()
	d.awaitRow(`⊘ box +offline`)
	d.AwaitLua(`not table.concat(vim.fn.getbufline('thole://sessions', 1, '$')):find('far-work', 1, true)`)
	d.Command("Thole new")
	d.awaitRow(`Thole: .*box is offline`)
	d.Await("keys are dropped")
	box.Mend()
	d.awaitRow(`(?s)◆ box.*far-work`)
	d.AwaitGone("keys are dropped")
	d.Type("iback again\r")
	d.Await("claude got <back again>")
	d.Palette("Remove host")
	d.Choose("box")
	d.Await("Remove the host box?")
	d.Choose("Remove")
	d.AwaitGone("◆ box")
}

func TestAHostsLogGoesOnAfterTheLinkComesBack(t *testing.T) {
	home := project(t)
	box := home.SSHHost("box")
	box.Install()
	far := box.Repo("api", map[string]string{"Procfile": "web: echo serving; cat\n"})
	far.Thole("session", "rename", "far-work")
	home.Thole("host", "add", "box", "box")
	d := openScene(t, home)
	d.Command("Thole dashboard")
	d.Await("far-work")
	d.press("far-work", ":Thole server logs\r")
	d.Await("web has printed nothing yet")
	box.Cut()
	d.Await("the link to box was lost")
	box.Mend()
	far.Thole("server", "start", "web", "--no-wait")
	harness.Lacks(t, d.Await("serving"), "was lost")
}
