// Package faults tests that the user's work survives failures of the machine, such as a full disk or a crash.
package faults

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/internal/text"
	"thole/test/harness"
)

const project = "[tasks.hello]\ncommand = 'echo hello'\n[servers.web]\ncommand = 'cat'\n"

// newShop makes a trusted repository with a thole.toml.
func newShop(h *harness.Home, config string) *harness.Home {
	shop := h.Repo("shop", map[string]string{"thole.toml": config, "cart.go": "package cart\n"})
	shop.Thole("trust", "set", shop.Dir, "trusted")
	return shop
}

func daemon(h *harness.Home) int {
	h.T.Helper()
	return harness.MustCall(h, api.DaemonStatus, api.None{}).PID
}

func end(h *harness.Home, pid int, signal syscall.Signal) {
	harness.Must(h.T, proc.Signal(pid, signal))
	harness.Until(h.T, "the daemon to end", func() bool { return !proc.Alive(pid) })
}

// startEcho starts a pane that answers each line.
func startEcho(h *harness.Home) string { return h.Thole("new", "--", "sed", "s/^/heard /") }

// checkEchoes checks that the program of [startEcho] lives, and can be typed to and read.
func checkEchoes(h *harness.Home, pane, word string) {
	h.T.Helper()
	h.Thole("send", pane, word)
	h.Thole("wait", pane, "--text", "heard "+word)
}

func TestARemovedRuntimeFolderComesBack(t *testing.T) {
	t.Parallel()
	shop := newShop(harness.New(t), project)
	pane, agent, first := startEcho(shop), shop.Agent(), daemon(shop)
	for i := range 2 {
		// While the daemon is stopped, it cannot recreate the folder before another daemon starts.
		harness.Must(t, proc.Signal(first, syscall.SIGSTOP))
		harness.Must(t, os.RemoveAll(shop.Root+"/thole/run"))
		second := shop.Exec("tholed", "--detach")
		harness.Must(t, proc.Signal(first, syscall.SIGCONT))
		harness.Contains(t, second.Stderr, "another daemon is running")

		harness.Contains(t, shop.Thole("session", "list"), "shop")
		if daemon(shop) != first {
			t.Fatal("another daemon took over")
		}
		checkEchoes(shop, pane, fmt.Sprint("mended", i))
	}
	agent.Info()
	harness.Contains(t, shop.Read(shop.Root+"/thole/data/logs/tholed.log"), "the runtime folder was removed")

	shop.Thole("daemon", "restart") // The next daemon has to find the keeper.
	checkEchoes(shop, pane, "restarted")
}

func TestADamagedStoreIsLeftAsItIsAndNoPaneIsLost(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func([]byte) []byte{
		"overwritten": func(data []byte) []byte { return bytes.Repeat([]byte("not a database"), len(data)/14) },
		"cut short":   func(data []byte) []byte { return data[:len(data)/3] },
		"bad pages": func(data []byte) []byte {
			return append(data[:8192:8192], bytes.Repeat([]byte{0xa5}, len(data)-8192)...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shop := newShop(harness.New(t), project+"[tasks.other]\ncommand = 'echo other'\n")
			fix := shop.In(shop.Thole("session", "new", "fix"))
			work, pane := fix.Write("work.txt", "unsaved work"), startEcho(fix)
			checkEchoes(fix, pane, "before")
			fix.Thole("task", "run", "hello")
			end(shop, daemon(shop), syscall.SIGTERM)

			store := shop.Root + "/thole/data/store.db"
			damaged := string(damage([]byte(shop.Read(store))))
			shop.Write(store, damaged)
			harness.Contains(t, shop.Fails(3, "session", "list"), "The store is damaged", store, "move that file away")
			if shop.Read(store) != damaged {
				t.Error("the damaged store was written to")
			}

			harness.Must(t, os.Rename(store, store+".damaged"))
			harness.Contains(t, shop.Thole("session", "list"), "fix")
			harness.Contains(t, shop.Thole("capture", pane), "heard before")
			checkEchoes(shop, pane, "after")
			harness.Contains(t, shop.Read(work), "unsaved work")
			if startEcho(shop) == pane {
				t.Error("a new pane has the old one's id")
			}
			shop.Thole("task", "run", "other")
			harness.Lacks(t, shop.Thole("history", "show", "1"), "hello")
		})
	}
}

func TestWithANewStoreNoProjectInheritsAnothersLogs(t *testing.T) {
	t.Parallel()
	h := harness.New(t)
	serve := func(name string) *harness.Home {
		repo := h.Repo(name, map[string]string{"thole.toml": "[servers.web]\ncommand = 'echo log of " + name + "; exec cat'\n"})
		repo.Thole("server", "start", "web", "--no-wait")
		harness.Until(t, "the log", func() bool { return strings.Contains(repo.Thole("server", "logs", "web"), "log of "+name) })
		repo.Thole("server", "stop", "web")
		return repo
	}
	first := serve("first")
	id := harness.MustCall(first, api.SessionOpen, api.Target{}).ID
	end(h, daemon(h), syscall.SIGTERM)
	harness.Must(t, os.Remove(h.Root+"/thole/data/store.db"))

	second := serve("second")
	harness.Lacks(t, second.Thole("server", "logs", "web"), "log of first")
	if harness.MustCall(second, api.SessionOpen, api.Target{}).ID <= id {
		t.Error("the new session has an id that was in use")
	}
}

func TestADeletedWorktreeIsNamedAndItsBranchStays(t *testing.T) {
	t.Parallel()
	shop := newShop(harness.New(t), project)
	shop.Thole("consent", "grant", "control")
	fix := shop.In(shop.Thole("session", "new", "fix"))
	fix.Write("work.txt", "work")
	fix.Git("add", ".")
	fix.Git("commit", "-qm", "Work")
	tip, pane, agent := fix.Git("rev-parse", "HEAD"), startEcho(fix), fix.Agent()
	agent.Info()
	harness.Must(t, os.RemoveAll(fix.Dir))

	for tool, args := range map[string]harness.Args{
		"task_list": nil, "task_run": {"name": "hello"}, "server_restart": {"name": "web"},
	} {
		harness.Contains(t, agent.Fails(tool, args), fix.Dir, "is gone")
	}
	_, err := harness.Call(shop, api.PaneNew, api.NewPaneParams{Target: api.Target{Session: "fix"}})
	harness.Contains(t, fmt.Sprint(err), fix.Dir, "is gone", "thole session close fix")
	harness.Contains(t, agent.Call("session_info", nil), "fix")

	shop.Thole("daemon", "restart")
	checkEchoes(shop, pane, "still")
	harness.Contains(t, shop.Thole("session", "close", "fix"), "already gone")
	harness.Contains(t, shop.Git("rev-parse", "fix"), tip)

	harness.Contains(t, shop.Fails(1, "session", "restore", "fix"), "thole session new")
	harness.Contains(t, shop.Fails(1, "session", "new", "fix"), "git worktree remove "+fix.Dir)
	shop.Git("worktree", "remove", fix.Dir)
	harness.Contains(t, shop.In(shop.Thole("session", "new", "fix")).Read("work.txt"), "work")
}

func TestTheLastGoodConfigOutlivesTheDaemon(t *testing.T) {
	t.Parallel()
	shop := newShop(harness.New(t), project)
	shop.Thole("task", "list")
	shop.Write("thole.toml", "[tasks.hello\n")
	end(shop, daemon(shop), syscall.SIGKILL)
	harness.Contains(t, shop.Thole("task", "run", "hello"), "hello")
	harness.Contains(t, shop.Run("task", "list").Stderr, "thole.toml:1")

	shop.Thole("session", "close", "shop")
	shop.Fails(1, "task", "run", "hello") // A later session there inherits nothing.
}

func TestServersStartAfterASetupThatOutlivesTheDaemon(t *testing.T) {
	t.Parallel()
	shop := newShop(harness.New(t), "[worktree]\nsetup = 'read go'\n[servers.web]\ncommand = 'echo as approved; cat'\nautostart = true\n")
	made := harness.MustCall(shop, api.SessionNew, api.NewSessionParams{Name: "fix"})
	fix := shop.In(made.Dir)
	fix.Write("thole.toml", "[servers.web]\ncommand = 'echo changed since; cat'\nautostart = true\n")
	shop.Thole("daemon", "restart")
	end(shop, daemon(shop), syscall.SIGKILL)
	harness.Contains(t, fix.Thole("server", "list"), "stopped")

	shop.Thole("send", fmt.Sprint(made.SetupPane), "go")
	harness.Until(t, "the server to start", func() bool { return strings.Contains(fix.Run("server", "logs", "web").Stdout, "\nas approved") })

	fix.Thole("server", "stop", "web")
	shop.Thole("daemon", "restart")
	shop.Thole("daemon", "restart") // Once this returns, the previous daemon has finished all its work.
	harness.Contains(t, fix.Thole("server", "list"), "stopped")
}

func TestAStartThatACrashCutShortIsFinishedOrUndone(t *testing.T) {
	t.Parallel()
	git, err := exec.LookPath("git")
	harness.Must(t, err)
	for name, afterwards := range map[string]string{"finished": "", "undone": "exit 1"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := harness.New(t)
			// This git kills the daemon that asks it for a worktree, the first time.
			h.Write("spy/git", fmt.Sprintf("#!/bin/sh\ncase \"$*\" in *'worktree add'*) mkdir %s/struck && { kill -9 $PPID; %s\n};; esac\nexec %s \"$@\"\n",
				h.Root, afterwards, text.ShellWord(git)))
			path := h.Root + "/spy:" + harness.Bin(t) + ":" + os.Getenv("PATH")
			h.Write("home/.profile", "export PATH="+text.ShellWord(path)+"\n")
			shop := newShop(h.With("PATH="+path), project)
			harness.Contains(t, shop.Fails(3, "session", "new", "fix"), "went away")

			if name == "undone" {
				harness.Lacks(t, shop.Thole("session", "list"), "fix")
				shop.Thole("session", "new", "fix")
			}
			harness.Contains(t, shop.Thole("session", "list"), "/worktrees/shop/fix")
			harness.Lacks(t, shop.Thole("session", "list"), "fix-2")
			harness.Contains(t, shop.Thole("session", "close", "fix"), "and the branch fix")
		})
	}
}
