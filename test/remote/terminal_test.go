package remote

import (
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestAPlainTerminalIsCalledFromAHostAndSwitchesToIt(t *testing.T) {
	laptop, box, shop := linked(t)
	equal(t, "the path", laptop.Thole("session", "path", "box:shop"), "box:"+shop.Dir)
	equal(t, "the path by the flag", laptop.Thole("session", "path", "--session", "box:shop"), "box:"+shop.Dir)
	harness.Contains(t, laptop.Thole("task", "run", "greet", "--session", "box:shop"), "hello from "+box.Root)
	other, asking := shop.Thole("new", "--", "sh"), shop.Thole("new", "--title", "migrate", "--", "sh")

	term := attach(laptop, laptop.Repo("blog", nil).Thole("new", "--", "sh"))
	harness.Until(t, "the terminal to count as a window on the host", func() bool {
		return harness.MustCall(shop, api.DaemonStatus, api.None{}).Windows == 1
	})
	shop.Thole("send", asking, "thole notify --event needs-input --message Drop?")
	harness.Until(t, "the call in the title", func() bool {
		term.mu.Lock()
		defer term.mu.Unlock()
		return strings.HasSuffix(term.screen.Title(), "migrate in box:shop asks: Drop?")
	})
	for _, step := range [][2]string{{"thole next", asking}, {"thole attach " + other, other}} {
		term.press(step[0] + "\r")
		harness.Until(t, "the switch after "+step[0], func() bool {
			id := harness.Decode[api.PaneID](t, step[1])
			return len(harness.MustCall(shop, api.PaneAttach, api.PaneTarget{Pane: id}).Clients) == 1
		})
	}
	term.press("echo now in $THOLE_PANE\r")
	term.shows("now in " + other)
	term.press("\x1c")
	equal(t, "the exit code", term.exitCode(), 0)
	term.shows("Detached from pane box:" + other)

	attach(laptop, "box:shop").press("echo in $THOLE_PANE >" + shop.Path("typed") + "\r")
	harness.Until(t, "the keys", func() bool { return strings.TrimSpace(shop.Exec("cat", "typed").Stdout) == "in "+other })
}

func TestAddingAHostShowsItsProgressOnATerminal(t *testing.T) {
	t.Parallel()
	laptop := harness.New(t)
	box := laptop.SSHHost("box")
	box.Install()
	box.Freeze()
	term := onTerminal(laptop, "host", "add", "box", "box")
	term.shows("s Adding box")
	box.Mend()
	equal(t, "the exit code", term.exitCode(), 0)
	harness.Lacks(t, term.shows("box is online."), "Adding box")
}
