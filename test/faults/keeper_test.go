package faults

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/test/harness"
)

func status(h *harness.Home) api.Status {
	h.T.Helper()
	return harness.MustCall(h, api.DaemonStatus, api.None{})
}

// parentOf returns the keeper that started a pane.
func parentOf(h *harness.Home, pane string) int {
	h.T.Helper()
	for _, p := range harness.MustCall(h, api.PaneList, api.None{}) {
		if fmt.Sprint(p.ID) == pane {
			root, err := proc.Get(p.PID)
			harness.Must(h.T, err)
			return root.Parent
		}
	}
	h.T.Fatalf("pane %s is not listed", pane)
	return 0
}

// crash kills the daemon, and waits until a keeper has started the next.
func crash(h *harness.Home) {
	old := daemon(h)
	end(h, old, syscall.SIGKILL)
	harness.Until(h.T, "a new daemon", func() bool {
		now, err := harness.Call(h, api.DaemonStatus, api.None{})
		return err == nil && now.PID != old
	})
}

func TestAKilledKeeperIsReportedAndReplaced(t *testing.T) {
	t.Parallel()
	for name, next := range map[string]func(*harness.Home){
		"restart": func(h *harness.Home) { h.Thole("daemon", "restart") },
		"SIGTERM": func(h *harness.Home) { end(h, daemon(h), syscall.SIGTERM); h.Thole("session", "list") },
		"crash":   crash,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shop := newShop(harness.New(t), project)
			pane := startEcho(shop)
			for i := range 2 { // The second keeper is not the pane's parent.
				end(shop, status(shop).Keeper, syscall.SIGKILL)
				next(shop)
				checkEchoes(shop, pane, fmt.Sprint("round", i))
			}
			const note = "a keeper died, so the exit code of 1 running pane will be unknown"
			harness.Contains(t, shop.Thole("daemon", "status"), note)
			if name == "restart" {
				harness.Contains(t, shop.Run("doctor").Stdout, note)
			}
			shop.Thole("kill", pane)
			harness.Until(t, "the note to go", func() bool { return len(status(shop).Notes) == 0 })
		})
	}
}

func TestAKilledKeeperIsReplacedUnasked(t *testing.T) {
	t.Parallel()
	shop := newShop(harness.New(t), "[tasks.talk]\ncommand = 'echo before; until [ -e go ]; do sleep 0.05; done; echo after'\n")
	run := shop.Start("task", "run", "talk")
	run.AwaitOutput("before")
	first := status(shop)
	end(shop, first.Keeper, syscall.SIGKILL)
	harness.Until(t, "a new keeper", func() bool {
		return strings.Contains(shop.Exec("pgrep", "-P", fmt.Sprint(first.PID), "-f", "tholed keeper").Stdout, "\n")
	})
	shop.Thole("daemon", "restart") // The task's pipes have to outlive the daemon too.
	shop.Write("go", "")
	run.AwaitOutput("after")
}

func TestAStoppedKeeperBlocksNothing(t *testing.T) {
	t.Parallel()
	shop := newShop(harness.New(t), project)
	pane, brief := startEcho(shop), shop.Thole("new", "--", "sh", "-c", "read go; exit 7")
	keeper := status(shop).Keeper
	stop := func() { harness.Must(t, proc.Signal(keeper, syscall.SIGSTOP)) }
	t.Cleanup(func() { _ = proc.Signal(keeper, syscall.SIGCONT) })

	stop()
	shop.Thole("send", brief, "go")
	harness.Contains(t, shop.Thole("wait", brief, "--for", "exit"), "7")
	stop()
	other := startEcho(shop)
	stop()
	harness.Contains(t, shop.Thole("list"), "sed")
	shop.Thole("kill", other)
	harness.Contains(t, shop.Thole("wait", other, "--for", "exit"), "143")

	end(shop, daemon(shop), syscall.SIGTERM)
	stop()
	shop.Thole("daemon", "restart")
	checkEchoes(shop, pane, "restarted")
	stop()
	shop.Thole("daemon", "stop", "--force")
	harness.Until(t, "the keeper to exit", func() bool { return !proc.Alive(keeper) })
}

func TestARestartReplacesTheKeeperFromItsCaller(t *testing.T) {
	t.Parallel()
	shop := newShop(harness.New(t), project)
	shop.Thole("daemon", "stop")
	nice := func(pid int) string { return shop.MustExec("ps", "-o", "nice=", "-p", fmt.Sprint(pid)) }
	old := shop.MustExec("nice", "-n", "7", "thole", "new", "--", "sh", "-c", "read go; exit 7")
	shop.Agent().Info() // Its bridge would start a daemon too.
	first := parentOf(shop, old)
	niced := nice(first)

	shop.Thole("daemon", "restart")
	shop.Thole("daemon", "restart")
	pane, now := startEcho(shop), status(shop)
	if parentOf(shop, pane) != now.Keeper || nice(now.Keeper) == niced || nice(now.PID) != nice(now.Keeper) || now.Notes != nil {
		t.Errorf("after keeper %d with nice value %s, the daemon has %s and the keeper %s: %+v", first, niced, nice(now.PID), nice(now.Keeper), now)
	}
	crash(shop)
	if after := status(shop); after.Keeper != now.Keeper || nice(after.PID) == niced {
		t.Errorf("the retired keeper took over after a crash: %+v", after)
	}
	shop.Thole("send", old, "go")
	harness.Contains(t, shop.Thole("wait", old, "--for", "exit"), "7")
	harness.Until(t, "the retired keeper to exit", func() bool { return !proc.Alive(first) })
	checkEchoes(shop, pane, "still")
}

func TestAtTheLimitOfDescriptorsAPaneIsRefusedWholeAndKillWorks(t *testing.T) {
	t.Parallel()
	shop := newShop(harness.New(t), project)
	shop.Thole("daemon", "stop")
	shop.MustExec("sh", "-c", "ulimit -n 128; thole session list")
	var panes []string
	for {
		r := shop.Run("new", "--", "cat")
		if r.Code != 0 {
			harness.Contains(t, r.Stderr, "too many open files", "limit of 128", "end some panes")
			break
		}
		panes = append(panes, strings.TrimSpace(r.Stdout))
		if len(panes) > 128 {
			t.Fatal("no pane is refused")
		}
	}
	if children := strings.Fields(shop.MustExec("pgrep", "-P", fmt.Sprint(status(shop).Keeper))); len(children) != len(panes) {
		t.Errorf("%d panes have %d processes", len(panes), len(children))
	}
	harness.Contains(t, shop.Exec("sh", "-c", "ulimit -n 64; thole daemon restart").Stderr, "too many open files", "higher `ulimit")
	shop.MustExec("sh", "-c", "ulimit -n 128; thole daemon restart")
	for { // Agents and editors cannot take the last descriptors either.
		conn, err := shop.Dialer().Dial(t.Context(), api.ConnMCP)
		if err != nil {
			harness.Contains(t, err.Error(), "too many open files")
			break
		}
		t.Cleanup(func() { conn.Close() })
	}
	harness.Contains(t, shop.Thole("daemon", "status"), "limit of 128")
	for _, pane := range panes[:12] {
		shop.Thole("kill", pane)
	}
	checkEchoes(shop, startEcho(shop), "room")
}

func TestWaitingCommandsLeaveRoomToSteer(t *testing.T) {
	t.Parallel()
	shop := newShop(harness.New(t), project)
	shop.Thole("daemon", "stop")
	shop.MustExec("sh", "-c", "ulimit -n 96; thole session list")
	first, second := startEcho(shop), startEcho(shop)
	crowd := func() {
		for {
			conn, err := shop.Dialer().Dial(t.Context(), api.ConnControl)
			if err != nil {
				harness.Contains(t, err.Error(), "too many open files", "programs that run thole")
				return
			}
			t.Cleanup(func() { conn.Close() })
		}
	}
	crowd()
	harness.Contains(t, shop.Thole("list"), "sed")
	harness.Contains(t, shop.Thole("daemon", "status"), "limit of 96")
	shop.Thole("kill", first)
	crowd()
	shop.MustExec("sh", "-c", "ulimit -n 96; thole daemon restart")
	checkEchoes(shop, second, "restarted")
	crowd()
	shop.Thole("daemon", "stop", "--force")
}
