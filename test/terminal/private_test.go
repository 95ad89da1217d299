package terminal

import (
	"testing"

	"thole/test/harness"
)

func TestWhatAnAgentTypesInTheUsersShellCountsAsTheAgents(t *testing.T) {
	h := project(t)
	h.Thole("consent", "grant", "terminal")
	const grant = "thole consent grant control"
	for _, typeAsAgent := range []func(pane){
		func(p pane) { h.AsAgent().Thole("send", p.id, grant) },
		func(p pane) { pane{h.AsAgent(), p.id}.attach(80, 24).press(grant + "\r") },
	} {
		p := shell(h, "sh")
		typeAsAgent(p)
		p.shows("only the user may do this")
		p.shows("typed last")
		harness.Lacks(t, h.Thole("consent", "list"), "control")

		p.attach(80, 24).press("thole consent grant browser\r")
		p.shows("may now use browser")
	}

	p := shell(h, "sh")
	h.AsAgent().Thole("send", p.id, "thole dashboard")
	p.shows("only the user may open the dashboard")
	h.AsAgent().Thole("send", p.id, grant, "--no-enter")
	p.do("send-key", "enter")
	p.shows("may now use control")
}

func TestAnAgentIsKeptOutOfAPaneInWhichTheUserAnswers(t *testing.T) {
	h := project(t)
	h.Thole("consent", "grant", "terminal")
	refused := func(p pane, program string) {
		t.Helper()
		for _, verb := range [][]string{{"send", p.id, "y"}, {"capture", p.id}} {
			harness.Contains(t, h.AsAgent().Fails(1, verb...), "shows the user's "+program)
		}
	}

	watching := shell(h, "sh")
	watching.do("send", "thole approve --watch")
	awaitWindows(h, 1)
	refused(watching, "`thole approve`")
	watching.do("send-key", "c-c")
	watching.do("send", "echo free")
	watching.shows("free\nready>")
	h.AsAgent().Thole("send", watching.id, "true")

	other, nesting := notifier(h, "other"), shell(h, "sh")
	nesting.do("send", "thole attach "+other.id)
	nesting.shows("this is other")
	refused(nesting, "`thole attach`")

	awaitWindows(h, 0)
	editing := start(h, "nvim", "--clean", "+lua vim.lsp.start{cmd = {'thole', 'lsp'}, on_init = function() print('connected') end}")
	editing.shows("^connected")
	refused(editing, "editor")
}
