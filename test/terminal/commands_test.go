package terminal

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/test/harness"
)

func TestAPaneHasTheCallersDirectoryAndEnvironment(t *testing.T) {
	h := project(t).Repo("app", map[string]string{"sub/file": ""})
	p := script(h.In("sub").With("MINE=é x", "TMUX=outer", "PATH=/usr/bin:/bin"),
		`pwd; stty size; echo "$MINE/$TMUX/$THOLE_PANE/$THOLE_SESSION"; command -v thole; exit 7`)
	equal(t, "the exit code", p.exitCode(), "7")
	session := harness.Decode[api.Info](t, h.Thole("session", "info", "--json")).Name
	equal(t, "the output", p.do("capture"), h.Path("sub")+"\n24 80\né x//"+p.id+"/"+session+"\n"+harness.Bin(t)+"/thole")
	equal(t, "the list", h.Thole("list"), "")
	harness.Contains(t, h.Fails(1, "send", p.id, "x"), "has ended")
	harness.Contains(t, h.Fails(1, "wait", p.id, "--for", "attention"), "has ended")
}

func TestADaemonsStarterPassesNothingOnToLaterPanes(t *testing.T) {
	h := project(t)
	h.With("CLAUDECODE=1", "STARTER=leaked", "PATH=/nowhere").Thole("session", "list")
	const show = `echo "[$CLAUDECODE$STARTER]"; echo "$PATH"`
	fromEditor := harness.Decode[api.Pane](t, h.Window().Request("thole/pane/new", harness.Args{"session": h.Dir, "command": []string{"sh", "-c", show}}))
	for _, p := range []pane{script(h, show), {h, fmt.Sprint(fromEditor.ID)}} {
		p.exitCode()
		harness.Contains(t, p.do("capture"), "[]", "/usr/bin")
		harness.Lacks(t, p.do("capture"), "nowhere")
	}
}

func TestListFollowsTitlesAndSessionNames(t *testing.T) {
	h := project(t)
	p := record(h, `printf '\033]0;my title\007'`)
	p.becomes(api.PaneIdle)
	h.Thole("session", "rename", "store")
	harness.Until(t, "the new name", func() bool { return h.Thole("list") == p.id+"\t80x24\tidle\tstore\tmy title" })
}

func TestExitCodes(t *testing.T) {
	h := project(t)
	for _, args := range []string{"list", "attach 1", "send 1 x", "send-key 1 up", "capture 1", "wait 1 --for idle", "kill 1"} {
		harness.Contains(t, h.Fails(3, strings.Fields(args)...), "no daemon")
	}
	p := start(h, "cat")
	for args, code := range map[string]int{
		"attach 99": 1, "send 99 x": 1, "send-key 99 up": 1, "capture 99": 1, "wait 99 --for idle": 1, "kill 99": 1,
		"new -- no-such-program": 1, "new -- ./readme": 1, "send 1 a\x1bb": 1, "send 1 \xff": 1,
		"send-key 1 f13": 2, "capture one": 2, "capture 1 --lines 10001": 2, "capture 1 --lines 0": 2, "send 1": 2,
		"wait 1": 2, "wait 1 --for done": 2, "wait 1 --text (": 2, "new --size 0x0": 2, "new --size 9999x9999": 2, "new --size big": 2,
		"wait 1 --for exit --timeout 50ms": 3,
	} {
		h.Fails(code, strings.Fields(args)...)
	}
	equal(t, "what refused sends typed", p.do("capture"), "")
}

func TestCapture(t *testing.T) {
	h := project(t)
	long := strings.Repeat("wrapped ", 20) + "end"
	p := script(h, `seq 12000; printf '\033[31mred\033[m\n'; echo `+long)
	p.exitCode()
	equal(t, "the default", p.do("capture"), numbers(11003, 12000)+"\nred\n"+long)
	equal(t, "the most", p.do("capture", "--lines", "10000"), numbers(2003, 12000)+"\nred\n"+long)
	harness.Contains(t, p.do("capture", "--lines", "2", "--color"), "31mred")
	equal(t, "the screen's rows", strings.Count(p.do("capture", "--screen"), "\n")+1, 24)
}

func TestLinesScrolledThroughARegionAreCaptured(t *testing.T) {
	p := script(project(t), `printf '\033[1;10r'; seq 300`)
	p.exitCode()
	equal(t, "the capture", p.do("capture"), numbers(1, 300))
}

func TestWaitSeesTextThatAFloodScrollsAway(t *testing.T) {
	h := project(t)
	p := script(h, `while :; do seq 200000; echo needle; done`)
	p.shows("^needle$")
}

func TestKillEndsEveryProcess(t *testing.T) {
	h := project(t)
	bystander, p := start(h, "cat"), shell(h, "sh")
	p.do("send", `(setsid sh -c 'echo $$; exec sleep 600' &); nohup sh -c 'echo $$ >/dev/tty; exec sleep 600' >/dev/null 2>&1 & wait`)
	p.shows(`^\d+\n\d+$`)
	pids := append(strings.Fields(p.do("capture", "--lines", "2")), strconv.Itoa(p.info().PID))
	p.do("kill")
	for _, word := range pids {
		if pid, err := strconv.Atoi(word); err != nil || proc.Alive(pid) {
			t.Errorf("process %q outlived its pane", word)
		}
	}
	harness.Contains(t, h.Fails(1, "daemon", "stop"), "1 live pane")
	bystander.do("kill")
	equal(t, "the exit code", bystander.exitCode(), "143")
}

func TestAnAgentNeedsApprovalAndReachesOnlyItsSession(t *testing.T) {
	h := project(t)
	h.Write("../other/readme", "")
	own, foreign := start(h, "cat"), start(h.In("../other"), "cat")
	agent, window := h.AsAgent(), h.Window()
	for _, verb := range []string{"attach", "capture", "kill"} {
		harness.Contains(t, agent.Fails(1, verb, foreign.id), "no pane")
		refused := agent.Start(verb, own.id)
		window.Answer(false)
		harness.Contains(t, refused.Wait().Stderr, "denied")
	}
	abandoned := agent.Start("attach", own.id)
	window.AwaitRequests(1)
	abandoned.Kill()
	window.AwaitRequests(0)

	sending := agent.Start("send", own.id, "hello")
	harness.Contains(t, window.Answer(true).Details[0], "hello")
	equal(t, "the exit code", sending.Wait().Code, 0)
	harness.Contains(t, agent.Thole("capture", own.id), "hello")
	equal(t, "the panes that it sees", len(harness.Decode[[]api.Pane](t, agent.Thole("list", "--json"))), 1)

	g := newGate(h)
	its := script(agent, g.String()+"; unset CLAUDECODE; thole daemon restart")
	h.Thole("daemon", "restart")
	g.open()
	equal(t, "the exit code in its pane", pane{h, its.id}.exitCode(), "1")
}

func TestTheScriptForPanesThatNeedAttention(t *testing.T) {
	h := project(t)
	quiet := start(h, "cat")
	asking := script(h, `echo 'Proceed?'; thole notify --event needs-input; read _; echo went on`)
	asking.becomes(api.PaneAttention)
	out := h.MustExec("sh", "-ec", `thole list | grep attention | while read -r pane _; do thole capture $pane; thole send-key $pane enter; done`)
	equal(t, "what it read", out, "Proceed?")
	asking.shows("went on")
	equal(t, "the other pane", quiet.do("capture"), "")
}

func TestEventsFollowAPane(t *testing.T) {
	h := project(t)
	h.Thole("session", "list")
	events := h.Start("events")
	events.AwaitOutput("stream.ready")
	p := script(h, `printf '\033]9;look here\007'; read _; exit 3`)
	events.AwaitOutput(`"state":"attention","message":"look here"`)
	p.do("send-key", "enter")
	events.AwaitOutput(`"exit_code":3`)
	harness.Contains(t, events.Stdout(), "pane.started", "pane.changed", "pane.ended")
}

func TestEndedPanesAreForgottenAndTheirIDsNotReused(t *testing.T) {
	h := project(t)
	first := script(h, "echo one")
	first.exitCode()
	for range 64 {
		harness.MustCall(h, api.PaneNew, api.NewPaneParams{Command: []string{"true"}})
	}
	harness.Until(t, "the first pane to go", func() bool {
		_, err := os.Stat(h.Root + "/thole/data/panes/" + first.id)
		return h.Run("capture", first.id).Code == 1 && os.IsNotExist(err)
	})
	equal(t, "the next id", start(h, "true").id, "66")
}
