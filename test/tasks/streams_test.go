package tasks

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/test/harness"
)

func daemonPID(h *harness.Home) (pid int) {
	harness.Await(h.T, "a daemon", func() error {
		status, err := harness.Call(h, api.DaemonStatus, api.None{})
		pid = status.PID
		return err
	})
	return pid
}

// crash kills the daemon, and returns once the keeper has started the next.
func crash(h *harness.Home) {
	old := daemonPID(h)
	harness.Must(h.T, proc.Signal(old, syscall.SIGKILL))
	harness.Until(h.T, "the next daemon", func() bool { return daemonPID(h) != old })
}

func TestInputThatTheTaskDoesNotReadStaysWithTheCaller(t *testing.T) {
	shop := trusted(t, files{"lines": "1\n2\n3\n4\n5\n", "thole.toml": `
tasks.say.command = 'echo said'
tasks.one.command = 'read line; echo "task $line"'
tasks.kind.command = 'test -c /dev/stdin && echo device; test -f /dev/stdin && echo file; cat'
tasks.flood.command = 'yes'
`})
	const loop = `while read n; do thole task run say $n; done`
	for script, want := range map[string]string{
		"cat lines | " + loop: "said 1\nsaid 2\nsaid 3\nsaid 4\nsaid 5",
		loop + " <lines":      "said 1\nsaid 2\nsaid 3\nsaid 4\nsaid 5",
		`printf 'thole task run say\necho after\nexit 7\n' | bash; echo $?`: "said\nafter\n7",
		"cat lines | { thole task run one; cat; }":                          "task 1\n2\n3\n4\n5",
		"{ thole task run one; thole task run kind; } <lines":               "task 1\nfile\n2\n3\n4\n5",
		"thole task run kind </dev/null":                                    "device",
		"thole task run kind <&-":                                           "device",
		"cat lines | { thole task run unknown 2>/dev/null; cat; }":          "1\n2\n3\n4\n5",
		"yes | thole task run one":                                          "task y",
	} {
		if got := shop.MustExec("sh", "-c", script); got != want {
			t.Errorf("%s printed %q, want %q", script, got, want)
		}
	}
	if got := shop.MustExec("sh", "-c", "thole task run flood | head -n 1"); got != "y" {
		t.Errorf("an early reader got %q", got)
	}
	awaitStatus(shop, api.RunCancelled)

	shop.Thole("trust", "set", shop.Dir, "untrusted")
	if got := shop.AsAgent().MustExec("sh", "-c", "{ thole task run one; cat; } <lines"); got != "1\n2\n3\n4\n5" {
		t.Errorf("a refused run left %q", got)
	}
	harness.Until(t, "the runs' pipes and spools to go", func() bool {
		left, err := os.ReadDir(filepath.Join(shop.Root, "thole/run/runs"))
		return err == nil && len(left) == 0
	})
}

func TestWithItsOutputPipedTheTaskReadsTheCallersTerminal(t *testing.T) {
	shop := trusted(t, files{"thole.toml": `tasks.ask.command = 'test -t 0 && echo "name?"; read n; echo "hello $n"'`})
	pane := shop.Thole("new", "--", "sh", "-c", `thole task run ask | cat; read next; echo "shell got $next"; read end`)
	shop.Thole("wait", pane, "--text", `name\?`)
	shop.Thole("send", pane, "you\nahead")
	shop.Thole("wait", pane, "--text", "(?s)hello you.*shell got ahead")
}

func TestSuspendingTheCallerGivesTheTerminalBackToTheShell(t *testing.T) {
	shop := trusted(t, files{"thole.toml": `tasks.ask.command = 'echo "name?"; read n; echo "hello $n"'`})
	pane := shop.Thole("new", "--", "bash", "--norc")
	for _, step := range [][3]string{
		{"send", "thole task run ask | cat", `name\?`},
		{"send-key", "c-z", "Stopped"},
		{"send", "echo shell-$((1 + 1))", "shell-2"},
		{"send", "fg", `(?s)shell-2.*ask \| cat`},
		{"send", "you", "hello you"},
	} {
		shop.Thole(step[0], pane, step[1])
		shop.Thole("wait", pane, "--text", step[2])
	}
}

func TestARunOnPipesLosesNothingToRestartsAndCrashes(t *testing.T) {
	// The task prints until it reads a line, so each kill happens in the middle of its output.
	shop := trusted(t, files{"thole.toml": "tasks.count.command = 'bash count.sh'", "count.sh": `
i=0
until read -t 0 || [ $i = 80000 ]; do i=$((i + 1)); echo "o$i"; echo "e$i" >&2; [ $((i % 50)) = 0 ] && sleep 0.01; done
read word; echo "$word $i"; exit 7
`})
	p := shop.Start("task", "run", "count")
	p.AwaitOutput("o1\n")
	for range 3 {
		shop.Thole("daemon", "restart")
		crash(shop)
	}
	_, err := io.WriteString(p.Stdin, "last\n")
	harness.Must(t, err)
	r := p.Wait()
	var out, errs strings.Builder
	lines := strings.Count(r.Stdout, "\n") - 1
	for i := range lines {
		fmt.Fprintf(&out, "o%d\n", i+1)
		fmt.Fprintf(&errs, "e%d\n", i+1)
	}
	fmt.Fprintf(&out, "last %d\n", lines)
	if r.Code != 7 || r.Stdout != out.String() || r.Stderr != errs.String() {
		t.Fatalf("code %d, %d bytes of %d on stdout, %d of %d on stderr, ending in %q",
			r.Code, len(r.Stdout), out.Len(), len(r.Stderr), errs.Len(), r.Stderr[max(len(r.Stderr)-200, 0):])
	}
	recorded := harness.MustCall(shop, api.RunOutput, api.RunOutputParams{ID: 1})
	if recorded.Status != api.RunFailed || len(recorded.Output) != out.Len()+errs.Len() {
		t.Errorf("recorded as %s, with %d bytes of %d", recorded.Status, len(recorded.Output), out.Len()+errs.Len())
	}
}

func TestACallerThatWasHeldUpGetsTheEndOfARunFromALaterDaemon(t *testing.T) {
	shop := trusted(t, files{"thole.toml": `tasks.print.command = 'seq 30000; exit 5'`})
	pager, w, err := os.Pipe()
	harness.Must(t, err)
	defer pager.Close()
	cmd := shop.Command("thole", "task", "run", "print")
	cmd.Stdout = w
	daemonPID(shop)
	p := shop.Launch(cmd)
	w.Close()
	awaitStatus(shop, api.RunFailed)
	shop.Thole("daemon", "restart")
	got, err := io.ReadAll(pager)
	harness.Must(t, err)
	if r := p.Wait(); r.Code != 5 || string(got) != shop.MustExec("seq", "30000")+"\n" {
		t.Errorf("%d bytes, and %+v", len(got), r)
	}
}

func TestATaskThatEndsWhileNoDaemonRunsKeepsItsLastOutput(t *testing.T) {
	shop := trusted(t, files{"thole.toml": `tasks.ask.command = 'echo ready; read n; echo "got $n"; exit 4'`})
	p := shop.Start("task", "run", "ask")
	p.AwaitOutput("ready")
	task, daemon := harness.MustCall(shop, api.PaneList, api.None{})[0].PID, daemonPID(shop)
	harness.Must(t, proc.Signal(daemon, syscall.SIGSTOP))
	_, err := io.WriteString(p.Stdin, "it\n")
	harness.Must(t, err)
	harness.Until(t, "the task to end", func() bool { return !proc.Alive(task) })
	harness.Must(t, proc.Signal(daemon, syscall.SIGKILL))
	if r := p.Wait(); r != (harness.Result{Code: 4, Stdout: "ready\ngot it\n"}) {
		t.Errorf("got %+v", r)
	}
	harness.Contains(t, shop.Thole("history", "show", "1"), "ready\ngot it")
}

func TestASecretThatARestartSplitsStaysMaskedForAnAgent(t *testing.T) {
	shop := trusted(t, files{".env": "DB_PASSWORD=correct-horse-battery\n",
		"thole.toml": `tasks.leak.command = 'printf "is correct-hor"; read n; echo "se-battery."'`})
	p := shop.AsAgent().Start("task", "run", "leak")
	p.AwaitOutput("is ")
	crash(shop)
	p.Stdin.Close()
	r := p.Wait()
	if r.Code != 0 || !strings.HasPrefix(r.Stdout, "is ") || !strings.HasSuffix(r.Stdout, ".\n") || strings.Count(r.Stdout, "is ") != 1 {
		t.Errorf("got %+v", r)
	}
	harness.Lacks(t, r.Stdout, "correct", "battery")
}

func TestKillingTheCallerEndsTheRunAfterARestartToo(t *testing.T) {
	shop := trusted(t, files{"thole.toml": lingering})
	for _, backAgain := range []bool{true, false} {
		p := shop.Start("task", "run", "linger")
		p.AwaitOutput("started")
		pid := awaitLingering(shop)
		if !backAgain {
			harness.Must(t, proc.Signal(p.PID(), syscall.SIGSTOP))
		}
		shop.Thole("daemon", "restart")
		awaitStatus(shop, api.RunRunning)
		p.Kill()
		awaitStatus(shop, api.RunCancelled)
		harness.Until(t, "the grandchild to end", func() bool { return !proc.Alive(pid) })
	}
}

func TestARunAtATerminalCarriesOnThroughARestart(t *testing.T) {
	shop := trusted(t, files{"thole.toml": `tasks.ask.command = 'echo first; read a; echo "second $a"; read b; echo "got $a $b"; exit 6'`})
	pane := shop.Thole("new", "--", "sh", "-c", "thole task run ask; echo code $?; read end")
	shop.Thole("wait", pane, "--text", "first")
	shop.Thole("send", pane, "x")
	shop.Thole("wait", pane, "--text", "second x")
	shop.Thole("daemon", "restart")
	shop.Thole("send", pane, "y")
	shop.Thole("wait", pane, "--text", "code")
	harness.Contains(t, shop.Thole("capture", pane), "first\nx\nsecond x\ny\ngot x y\ncode 6")
}

func TestStoppingByForceTellsTheCallerAndLeavesNoDaemon(t *testing.T) {
	shop := trusted(t, files{"thole.toml": lingering})
	p := shop.Start("task", "run", "linger")
	p.AwaitOutput("started")
	shop.Thole("daemon", "stop", "--force")
	if r := p.Wait(); r.Code != 128+int(syscall.SIGTERM) {
		t.Errorf("got %+v", r)
	}
	shop.Fails(3, "daemon", "status")
}
