package terminal

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/test/harness"
)

func daemonPID(h *harness.Home) int {
	return harness.Decode[api.Status](h.T, h.Thole("daemon", "status", "--json")).PID
}

// crash kills the daemon and waits until the keeper has started another. The status command never starts one.
func crash(h *harness.Home) {
	old := daemonPID(h)
	harness.Must(h.T, proc.Signal(old, syscall.SIGKILL))
	harness.Until(h.T, "a new daemon", func() bool {
		status, err := harness.Call(h, api.DaemonStatus, api.None{})
		return err == nil && status.PID != old
	})
}

func keeperPID(p pane) int {
	root, err := proc.Get(p.info().PID)
	harness.Must(p.T, err)
	return root.Parent
}

func TestRestartOntoANewProgramKeepsEverything(t *testing.T) {
	h := project(t)
	r := record(h, `stty opost; seq 900000; printf '\033]0;kept\007\033[33myellow'; `+richModes)
	o := r.attach(100, 30)
	calling, ended := record(h, "thole notify --event done --message over"), script(h, "echo last words; exit 5")
	ended.exitCode()
	waiting := h.Start("wait", r.id, "--for", "exit")
	before, text := r.info(), r.do("capture", "--lines", "10000", "--color")
	o.mirrors(r.pane)
	shown := o.text()

	h.MustExec("cp", "-R", harness.Bin(t), "newer")
	h.MustExec(h.Path("newer/thole"), "daemon", "restart")
	equal(t, "the daemon's program", proc.Command(daemonPID(h))[0], h.Path("newer/tholed"))

	after := r.info()
	equal(t, "the pane", [3]any{after.PID, after.Size, after.Title}, [3]any{before.PID, before.Size, "kept"})
	equal(t, "the text", r.do("capture", "--lines", "10000", "--color"), text)
	equal(t, "the call for attention", calling.info().Message, "over")
	equal(t, "the ended pane", ended.exitCode()+" "+ended.do("capture"), "5 last words")
	o.press("still here")
	r.got("still here")
	o.until("the modes", hasRichModes)
	harness.Until(t, "the same text in the terminal", func() bool { return o.text() == shown })

	crash(h)
	equal(t, "the program after a crash", proc.Command(daemonPID(h))[0], h.Path("newer/tholed"))
	r.do("kill")
	equal(t, "the wait", waiting.Wait().Stdout, "143\n")
}

func TestACrashLosesNoOutputAndNoMode(t *testing.T) {
	h := project(t)
	g := newGate(h)
	p := script(h, `seq 300; `+richModes+`; printf '\033[3'; `+g.String()+`; printf '1m'; seq 301 9000; echo over; exec cat`)
	p.shows("^300$")
	o := p.attach(80, 24)
	old := daemonPID(h)
	harness.Must(t, proc.Signal(old, syscall.SIGSTOP))
	harness.Until(t, "the daemon to stand still", func() bool {
		return strings.HasPrefix(h.MustExec("ps", "-o", "stat=", "-p", numbers(old, old)), "T")
	})
	g.open() // The program now prints while no daemon reads.
	harness.Must(t, proc.Signal(old, syscall.SIGKILL))
	o.shows("over")
	equal(t, "the text", p.do("capture", "--lines", "10000"), numbers(1, 9000)+"\nover")
	equal(t, "the terminal's text", o.text(), numbers(1, 9000)+"\nover")
	harness.Contains(t, p.do("capture", "--lines", "1", "--color"), "31mover")
	p.attach(80, 24).until("the modes", hasRichModes)
}

// A crash in a flood loses the latest output, and what is left may end within a line.
func TestACrashInAFloodKeepsTheModes(t *testing.T) {
	h := project(t)
	p := script(h, fiveMB+"; "+richModes+"; echo switched; while :; do seq 20000; sleep 0.05; [ -e calm ] && break; done; echo; echo over; exec cat")
	p.attach(80, 24).until("the modes", hasRichModes)
	crash(h)
	h.Write("calm", "")
	p.shows("^over$")
	p.attach(80, 24).until("the modes", hasRichModes)
}

func TestAnExitWhileNoDaemonRunsIsKept(t *testing.T) {
	h := project(t)
	g := newGate(h)
	p := script(h, g.String()+"; echo unseen; exit 9")
	pid, daemon, keeper := p.info().PID, daemonPID(h), keeperPID(p)
	harness.Must(t, proc.Signal(daemon, syscall.SIGTERM))
	harness.Until(t, "the daemon to stop", func() bool { return !proc.Alive(daemon) })
	g.open()
	harness.Until(t, "the program to exit", func() bool { return !proc.Alive(pid) })
	h.Fails(3, "list")
	h.Thole("daemon", "restart")
	equal(t, "the end", p.exitCode()+" "+p.do("capture"), "9 unseen")
	h.Thole("daemon", "stop")
	harness.Until(t, "the keeper to exit", func() bool { return !proc.Alive(keeper) })
}

func TestPanesOutliveTheKeeper(t *testing.T) {
	h := project(t)
	p := start(h, "cat")
	keeper := keeperPID(p)
	harness.Must(t, proc.Signal(keeper, syscall.SIGKILL))
	harness.Until(t, "the keeper to die", func() bool { return !proc.Alive(keeper) })
	p.do("send", "alive")
	p.shows("alive\nalive")
	equal(t, "a later pane's exit code", script(h, "exit 4").exitCode(), "4")
	p.do("send-key", "c-d")
	equal(t, "the exit code", p.exitCode(), "-1")
}

func TestADamagedJournalLosesOnlyItsEnd(t *testing.T) {
	h := project(t)
	p := script(h, "echo first; exec cat")
	p.shows("first")
	journal, err := os.OpenFile(h.Root+"/thole/data/panes/"+p.id, os.O_WRONLY|os.O_APPEND, 0)
	harness.Must(t, err)
	defer journal.Close()
	_, err = journal.WriteString("o\x00\x00\x10\x00cut short")
	harness.Must(t, err)
	crash(h)
	p.do("send", "second", "--wait")
	crash(h)
	equal(t, "the text", p.do("capture"), "first\nsecond\nsecond")
}
