package faults

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"thole/internal/api"
	"thole/test/harness"
)

// inOwnMounts runs the test again in a mount namespace of its own, and reports whether this is that run.
func inOwnMounts(t *testing.T) bool {
	const variable = "THOLE_TEST_OWN_MOUNTS"
	if os.Getenv(variable) != "" {
		return true
	}
	cmd := exec.Command("/proc/self/exe", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), variable+"=1", "THOLE_BIN="+harness.Bin(t))
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS}
	if os.Getuid() != 0 {
		cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}}
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("in a mount namespace, which takes root or user namespaces: %v\n%s", err, out)
	}
	return false
}

// fill fills the disk that holds dir, until the returned function is called.
func fill(t *testing.T, dir string) (makeRoom func()) {
	if err := os.WriteFile(dir+"/filler", make([]byte, 16<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("filling the disk: %v", err)
	}
	return func() { harness.Must(t, os.Remove(dir+"/filler")) }
}

// onSmallDisk mounts a small filesystem at dir, and returns the path.
func onSmallDisk(h *harness.Home, dir string) string {
	t, dir := h.T, h.Path(dir)
	harness.Must(t, os.MkdirAll(dir, 0o700))
	harness.Must(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=8m"))
	t.Cleanup(func() {
		h.Run("daemon", "stop", "--force")
		harness.Lacks(t, h.Read(h.Root+"/thole/data/logs/crash.log"), "panic", "fatal")
		harness.Must(t, syscall.Unmount(dir, syscall.MNT_DETACH))
	})
	return dir
}

func TestAFullDiskIsReportedAndLosesNothing(t *testing.T) {
	t.Parallel()
	if !inOwnMounts(t) {
		return
	}
	h := harness.New(t)
	data := onSmallDisk(h, "thole/data")
	shop := newShop(h, project+"[tasks.slow]\ncommand = 'read go; seq 20000'\n")
	fix := shop.In(shop.Thole("session", "new", "fix"))
	work, pane := fix.Write("work.txt", "unsaved work"), startEcho(fix)
	slow := harness.MustCall(fix, api.TaskRun, api.TaskRunParams{Name: "slow", WaitSeconds: new(0.0)})
	report := shop.Write("report.txt", strings.Repeat("A long report.\n", 1000))

	makeRoom := fill(t, data)
	for _, args := range [][]string{
		{"session", "new", "other"}, {"session", "rename", "renamed"}, {"session", "close", "--force"}, {"share", report},
		{"new"}, {"task", "run", "hello"}, {"server", "start", "web"}, {"consent", "grant", "browser"}, {"trust", "set", "shop", "untrusted"},
	} {
		harness.Contains(t, fix.Fails(1, args...), "The disk is full; make room")
	}
	checkEchoes(fix, pane, "full")
	fix.Thole("send", fmt.Sprint(slow.Pane), "go")
	if run := harness.MustCall(fix, api.RunOutput, api.RunOutputParams{ID: slow.ID, WaitSeconds: 60}); run.Status != api.RunPassed {
		t.Errorf("the run that ended on a full disk is %s", run.Status)
	}
	harness.Lacks(t, shop.Thole("session", "list")+shop.Git("branch")+shop.Git("worktree", "list"), "other", "renamed")

	makeRoom()
	harness.Until(t, "the run's end to be recorded", func() bool { return strings.Contains(fix.Thole("history"), "passed") })
	shop.Thole("daemon", "restart")
	harness.Contains(t, fix.Thole("capture", pane), "heard full")
	harness.Contains(t, fix.Read(work), "unsaved work")
	shop.Thole("session", "new", "other")

	// Without its spare room, a daemon cannot start on a full disk. The panes wait for the next daemon.
	end(shop, daemon(shop), syscall.SIGTERM)
	harness.Must(t, os.Remove(data+"/spare-room"))
	makeRoom = fill(t, data)
	harness.Contains(t, shop.Fails(3, "session", "list"), "The disk is full")
	makeRoom()
	harness.Contains(t, shop.Thole("session", "list"), "fix", "other")
	checkEchoes(fix, pane, "again")
}

func TestOnAFullDiskTheTrashCanBeEmptiedAfterARestart(t *testing.T) {
	t.Parallel()
	if !inOwnMounts(t) {
		return
	}
	h := harness.New(t)
	disk := onSmallDisk(h, "thole") // It has the runtime folder too.
	h.Configure("")
	shop := newShop(h, project)
	pane, brief := startEcho(shop), shop.Thole("new", "--", "sh", "-c", "read go; exit 7")
	fix := shop.In(shop.Thole("session", "new", "fix"))
	fix.Write("large.bin", strings.Repeat("x", 2<<20))
	fix.Thole("session", "close", "--force")

	fill(t, disk)
	shop.Thole("send", brief, "go")
	shop.Thole("wait", brief, "--for", "exit")
	for i, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL, syscall.SIGTERM} {
		end(shop, daemon(shop), signal)
		// Another program takes whatever room the daemon has given back.
		_ = os.WriteFile(fmt.Sprint(disk, "/more", i), make([]byte, 16<<20), 0o600)
		harness.Contains(t, shop.Thole("session", "list", "--closed"), "fix")
	}
	shop.Thole("daemon", "restart")
	harness.Contains(t, shop.Thole("daemon", "status"), "is full", "empty-trash")
	harness.Contains(t, shop.Thole("wait", brief, "--for", "exit"), "7")
	harness.Contains(t, h.Thole("session", "empty-trash"), "Deleted 1 closed session")
	harness.Lacks(t, shop.Thole("daemon", "status"), "is full")
	shop.Thole("session", "new", "other")
	checkEchoes(shop, pane, "still")
}

func TestOutputGoesOnAfterAFullDiskWithAMark(t *testing.T) {
	t.Parallel()
	if !inOwnMounts(t) {
		return
	}
	h := harness.New(t)
	data := onSmallDisk(h, "thole/data")
	const command = "command = 'echo first words; read go; seq 20000; echo printed all; read go; echo last words; cat'\n"
	shop := newShop(h, "[tasks.talk]\n"+command+"[servers.web]\n"+command)
	shop.Thole("server", "start", "web", "--no-wait")
	run := harness.MustCall(shop, api.TaskRun, api.TaskRunParams{Name: "talk", WaitSeconds: new(0.0)})
	step := func(then string) {
		for _, p := range harness.MustCall(shop, api.PaneList, api.None{}) {
			if then != "first words" {
				shop.Thole("send", fmt.Sprint(p.ID), "go")
			}
			shop.Thole("wait", fmt.Sprint(p.ID), "--text", then)
		}
	}
	stored := func(parts ...string) {
		for _, read := range []func() string{
			func() string { return shop.Thole("server", "logs", "web", "--lines", "30000") },
			func() string {
				return harness.MustCall(shop, api.RunOutput, api.RunOutputParams{ID: run.ID, Lines: 30000}).Output
			},
		} {
			for _, part := range parts {
				harness.Until(t, part, func() bool { return strings.Contains(read(), part) })
			}
		}
	}
	step("first words")
	makeRoom := fill(t, data)
	step("printed all")
	stored("bytes of output were not kept")
	shop.Thole("daemon", "restart")
	stored("bytes of output were not kept")
	makeRoom()
	step("last words")
	stored("\nlast words", "first words\n", "bytes of output were not kept")
}
