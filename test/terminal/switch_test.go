package terminal

import (
	"fmt"
	"testing"

	"thole/internal/api"
	"thole/terminal/vt"
	"thole/test/harness"
)

// run starts thole on a terminal of its own.
func run(h *harness.Home, args ...string) *outer {
	return open(h, 120, 24, h.Command("thole", args...))
}

func (p pane) hasClients(n int) {
	p.T.Helper()
	p.until(fmt.Sprint(n, " clients"), func(p api.Pane) bool { return len(p.Clients) == n })
}

func TestASessionsNameMeansItsAgent(t *testing.T) {
	t.Parallel()
	shop := harness.New(t).Repo("shop", nil)
	fix := shop.In(shop.Thole("session", "new", "fix"))
	harness.Contains(t, shop.Fails(1, "attach", "fix"), "fix has no agent or shell", "thole new --session fix")
	harness.Contains(t, shop.Fails(1, "attach", "nope"), "nope")
	shop.Fails(2, "attach", "")
	shop.Fails(2, "attach", "1", "--session", "fix")

	notifier(shop, "the main shell")
	claude := shop.Write(shop.Root+"/bin/claude", "#!/bin/sh\necho \"agent $1\"; read -r _; thole notify --event needs-input </dev/null; read -r _")
	older, newer := start(fix, claude, "one"), start(fix, claude, "two")
	older.shows("agent")
	newer.shows("agent")
	notifier(fix, "a newer shell")
	run(shop, "attach").shows("this is the main shell")
	run(shop, "attach", "fix").shows("agent two")
	older.do("send", "go")
	older.becomes(api.PaneAttention)
	run(fix, "attach").shows("agent one")
	run(shop, "attach", "--session", "fix").shows("agent one")
}

func TestNextGoesToThePaneThatNeedsTheUserMost(t *testing.T) {
	h := project(t)
	done, first, second := notifier(h, "done"), notifier(h, "first"), notifier(h, "second")
	harness.Contains(t, h.Fails(1, "next"), "nobody needs you")
	done.do("send", "thole notify --event done")
	done.becomes(api.PaneAttention)
	first.asks("One?")
	second.asks("Two?")
	for _, title := range []string{"first", "second", "done"} {
		o := run(h, "next")
		o.shows("this is " + title)
		o.until("raw mode", func(t *vt.Terminal) bool { return t.Modes().Focus })
		o.press("exit 3\r")
		equal(t, "the exit code", o.wait(), 0)
		harness.Contains(t, o.text(), "has ended with code 3.")
	}
}

func TestAttachingInsideAPaneSwitchesTheTerminal(t *testing.T) {
	h := project(t)
	one, two, ended := shell(h, "sh"), shell(h, "sh"), script(h, "echo over")
	ended.exitCode()
	o := one.attach(100, 24)
	o.press("thole attach 99\r")
	o.shows("thole: ")
	o.press("thole attach " + ended.id + "\r")
	o.shows("Pane " + ended.id + " has ended")

	o.press("thole attach " + two.id + "\r")
	two.hasClients(1)
	one.hasClients(0)
	one.shows(`Switched to pane ` + two.id + `\.\nready>`)
	equal(t, "the client", two.info().Clients[0].PID, o.cmd.Process.Pid)
	o.press("echo in $THOLE_PANE\r")
	o.shows("in " + two.id)
	o.mirrors(two)

	one.asks("Back?")
	o.press("thole next\r")
	one.hasClients(1)
	two.hasClients(0)
	o.mirrors(one)
	o.press("\x1c")
	equal(t, "the exit code", o.wait(), 0)
	harness.Contains(t, o.text(), "Detached from pane "+one.id)
}

func TestNeitherAnAgentNorAnEditorsTerminalIsSwitched(t *testing.T) {
	h := project(t)
	h.Thole("consent", "grant", "terminal")
	other := notifier(h, "other")
	for i, typist := range []func(pane, string){
		func(p pane, line string) { p.attach(80, 24, "--no-detach-key").press(line + "\r") },
		func(p pane, line string) { p.attach(80, 24).press("AI_AGENT=1 " + line + "\r") },
		func(p pane, line string) {
			p.attach(80, 24)
			h.AsAgent().Thole("send", p.id, line)
		},
	} {
		p := shell(h, "sh")
		typist(p, "thole attach "+other.id)
		p.shows("this is other")
		p.hasClients(1)
		other.hasClients(i + 1)
	}
}

func TestTheDetachKeyIsASetting(t *testing.T) {
	h := project(t)
	h.Configure(`detach_key = "c-]"`)
	r := record(h, ":")
	o := r.attach(80, 24)
	o.press("\x1c")
	r.got("\x1c")
	o.press("\x1d")
	equal(t, "the exit code", o.wait(), 0)

	o = r.attach(80, 24, "--detach-key", "c-q")
	o.press("\x1d\x11")
	equal(t, "the exit code", o.wait(), 0)
	r.got("\x1c\x1d")
	harness.Contains(t, h.Fails(2, "attach", r.id, "--detach-key", "c-m"), "--detach-key must be")
	h.Configure(`detach_key = "q"`)
	harness.Until(t, "the mistake to be reported", func() bool { return harness.MustCall(h, api.DaemonStatus, api.None{}).Problem != "" })
	harness.Contains(t, h.Thole("daemon", "status"), "detach_key must be")
}

func TestNeovimLeavesItsTerminalModeWithoutDetaching(t *testing.T) {
	p := start(project(t), "nvim", "--clean", "+terminal cat", "+startinsert")
	p.shows("-- TERMINAL --")
	o := p.attach(80, 24)
	o.press("\x1c\x0e:echo 'mode' mode(1)\r")
	o.shows("mode nt")
	o.press("\x1c")
	equal(t, "the exit code", o.wait(), 0)
	harness.Contains(t, o.text(), "Detached")
}
