package remote

import (
	"fmt"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

func TestPaneVerbsTakeAHost(t *testing.T) {
	laptop, box, shop := linked(t)
	localPane := laptop.Repo("notes", nil).Thole("new", "--title", "near", "--", "cat")
	pane := laptop.With("SECRET=laptop").Thole("new", "--host", "box:shop", "--title", "far", "--", "sh", "-c",
		`echo "in $PWD with [$SECRET]"; read line; echo "got $line"; read line; exit 7`)
	equal(t, "the two panes", []string{localPane, pane}, []string{"1", "box:1"})
	laptop.Thole("wait", pane, "--text", `^in `+shop.Dir+` with \[\]$`)

	rows := strings.Split(laptop.Thole("list"), "\n")
	equal(t, "the rows", len(rows), 2)
	harness.Contains(t, rows[0], "\tnotes\tnear")
	harness.Contains(t, rows[1], "box:1\t", "\tbox:shop\tfar")
	harness.Lacks(t, laptop.Thole("list", "--host", "box"), "near")
	harness.Lacks(t, box.Thole("list"), "near")

	laptop.Thole("send", pane, "héllo")
	laptop.Thole("wait", pane, "--text", "^got héllo$")
	harness.Contains(t, laptop.Thole("capture", pane), "got héllo")
	equal(t, "the local pane's text", laptop.Thole("capture", localPane), "")
	laptop.Thole("send-key", pane, "enter")
	equal(t, "the exit code", laptop.Thole("wait", pane, "--for", "exit"), "7")

	harness.Contains(t, laptop.Fails(1, "kill", "box:99"), "box: ", "99")
	harness.Contains(t, laptop.Fails(1, "kill", "bax:1"), `no host is called "bax"`)
	harness.Contains(t, laptop.Fails(2, "kill", "box:1", "--host", "other"), "one host")
	harness.Contains(t, laptop.Fails(2, "kill", "1", "--host", ""), "give HOST")
	laptop.Thole("kill", laptop.Thole("new", "--host", "box:shop", "--", "cat"))
	equal(t, "the host's panes", box.Thole("list"), "")
	harness.Contains(t, laptop.Thole("list"), "near")
}

func TestSessionVerbsTakeAHost(t *testing.T) {
	laptop, box, shop := linked(t)
	// The default is the host's project of the same name. A local worktree is not used in its place.
	twin := laptop.Repo("home/src/shop", nil)
	dir := twin.Thole("session", "new", "fix", "--host", "box")
	equal(t, "the new worktree", dir, box.Root+"/thole/data/worktrees/shop/fix")
	worktree := laptop.In(twin.Thole("session", "new", "fix"))
	harness.Contains(t, worktree.Fails(2, "session", "close", "--host", "box"), "--host box:fix-login")
	harness.Contains(t, laptop.Thole("session", "list"), "\nbox:fix\tshop\tfix\t"+dir, "fix\tshop\tfix\t"+worktree.Dir)

	laptop.Thole("session", "rename", "box:shop/fix", "mend")
	info := harness.Decode[api.Info](t, laptop.Thole("session", "info", "box:mend", "--json"))
	equal(t, "the session", []string{info.Host, info.Name, info.Worktree}, []string{"box", "mend", dir})
	harness.Contains(t, laptop.Fails(2, "session", "close", "box:"), "names a host and nothing on it")
	laptop.Thole("session", "close", "box:mend")
	harness.Contains(t, laptop.Thole("session", "list", "--closed", "--host", "box"), "mend")
	equal(t, "the restored worktree", laptop.Thole("session", "restore", "box:mend"), dir)
	laptop.Thole("session", "close", "box:mend")
	equal(t, "the worktree restored by id", laptop.Thole("session", "restore", "--id", fmt.Sprint("box:", closedID(laptop, "box"))), dir)
	harness.Contains(t, worktree.Thole("session", "info"), "name      fix")

	equal(t, "the task's output", laptop.Thole("task", "run", "greet", "--host", "box:shop"), "hello from "+box.Root+"/home")
	harness.Contains(t, laptop.Thole("history", "show", "box:1"), "greet", "passed")
	laptop.Thole("trust", "set", "box:shop", "trusted")
	twin.Thole("consent", "grant", "browser", "--host", "box")
	harness.Contains(t, shop.Thole("trust", "list")+shop.Thole("consent", "list"), "shop\ttrusted", "browser\talways")
	harness.Lacks(t, twin.Thole("trust", "list")+twin.Thole("consent", "list"), "\ttrusted", "browser")
}

func TestTrustTakesAHostsPaths(t *testing.T) {
	laptop, box, shop := linked(t)
	harness.Contains(t, laptop.Repo("home/src/shop", nil).Thole("trust", "set", ".", "trusted", "--host", "box"), shop.Dir+") is now trusted")
	harness.Contains(t, laptop.Thole("trust", "set", ".", "untrusted", "--host", "box:shop"), shop.Dir+") is now untrusted")
	// The name of this project is also that of a folder in /.
	usr := box.Repo("home/src/usr", nil)
	harness.Contains(t, laptop.Thole("trust", "set", "box:~/src/usr", "trusted"), usr.Dir+") is now trusted")
	harness.Contains(t, laptop.Thole("trust", "set", "box:usr", "untrusted"), usr.Dir+") is now untrusted")
}

func TestAnAgentHereReachesNoHost(t *testing.T) {
	laptop, _, shop := linked(t)
	pane := "box:" + shop.Thole("new", "--title", "far", "--", "cat")
	notes := laptop.Repo("notes", nil)
	notes.Thole("consent", "grant", "terminal")
	agent := notes.AsAgent()
	for _, args := range [][]string{{"capture", pane}, {"send", pane, "x"}, {"new", "--host", "box:shop"}, {"host", "list"}, {"host", "remove", "box"}, {"link"}} {
		harness.Contains(t, agent.Fails(1, args...), "only the user")
	}
	harness.Contains(t, agent.Fails(1, "session", "info", "box:shop"), "only its own session")
	harness.Lacks(t, agent.Thole("list")+agent.Thole("session", "list"), "box")
	harness.Contains(t, notes.Agent().Call("session_info", harness.Args{"host": "box"}), `"name":"notes"`)
}

func TestAttachResumesAfterACut(t *testing.T) {
	laptop, box, shop := linked(t)
	id := shop.Thole("new", "--", "sh", "-c", `echo ready; while read line; do echo "got $line at $(stty size)"; done`)
	term := attach(laptop, "box:"+id)
	term.shows("ready")
	term.press("one\r")
	term.shows("got one at 20 100")

	box.Cut()
	term.shows("box is offline")
	term.press("unseen\r")
	shop.Thole("send", id, "two")
	shop.Thole("wait", id, "--text", "got two")
	box.Mend()
	term.shows("got two")
	term.press("three\r")
	text := term.shows("got three")
	harness.Lacks(t, text, "unseen", "offline")
	equal(t, "how often the first answer shows", strings.Count(text, "got one"), 1)

	box.Thole("daemon", "restart")
	shop.Thole("send", id, "four")
	term.shows("got four")
	laptop.Thole("daemon", "restart")
	shop.Thole("send", id, "five")
	term.shows("got five")

	box.Cut()
	term.shows("box is offline")
	term.press("\x1c")
	equal(t, "the exit code of a detach", term.exitCode(), 0)
	harness.Contains(t, laptop.Fails(3, "attach", "box:"+id), "box is offline")
	harness.Contains(t, shop.Thole("list"), id+"\t")
}

func TestASilentHostHoldsUpNobodyElse(t *testing.T) {
	laptop, box, shop := linked(t)
	other := laptop.AddHost("other")
	shop.Thole("new", "--", "cat")
	pane := "other:" + other.Thole("new", "--", "cat")

	box.Freeze()
	laptop.Thole("send", pane, "still here")
	listed := laptop.Run("list")
	harness.Contains(t, listed.Stdout, pane)
	harness.Contains(t, listed.Stderr, "box does not answer")
	harness.Contains(t, laptop.Run("list").Stderr, "box is offline: it does not answer")
	harness.Contains(t, laptop.Fails(3, "send", "box:1", "x"), "box is offline")
	harness.Contains(t, laptop.Fails(1, "approve"), "box is offline", "no request is waiting")

	box.Mend()
	box.AwaitOnline(true)
	harness.Contains(t, laptop.Thole("list"), "box:1\t", pane)
}

// closedID returns the id of the session that was closed last on a host.
func closedID(h *harness.Home, host string) api.SessionID {
	return harness.Decode[[]api.ClosedSession](h.T, h.Thole("session", "list", "--closed", "--json", "--host", host))[0].ID
}
