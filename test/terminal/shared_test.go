package terminal

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"thole/internal/api"
	"thole/internal/proc"
	"thole/test/harness"
)

// processIn returns the process whose id a script writes to a file, and ends it with the test.
func processIn(h *harness.Home, file string) (p proc.Process) {
	h.T.Helper()
	harness.Await(h.T, "a process id in "+file, func() error {
		data, _ := os.ReadFile(h.Path(file))
		pid, err := strconv.Atoi(strings.TrimSpace(string(data)))
		if err == nil {
			p, err = proc.Get(pid)
		}
		return err
	})
	h.T.Cleanup(func() {
		if p.Lives() {
			_ = proc.Signal(p.PID, syscall.SIGTERM) // It may just have ended.
		}
	})
	return p
}

func TestEndingAPaneSparesSharedServersAndWhatRunsUnderThem(t *testing.T) {
	h := project(t)
	h = h.With("SCREENDIR="+h.Root+"/screens", "SHELL=/bin/sh")
	h.Write("work", `echo $$ >$1; echo $PPID >$1.parent; exec sleep 600`)
	p := script(h, `
		tmux -S ../tmux.sock -f /dev/null new -d '(trap "" HUP; sh work orphan &); exec sh work window'
		screen -dmS work sh -c 'exec sh work screen'
		eval "$(ssh-agent -s -a "$HOME/agent.sock")"; echo $SSH_AGENT_PID >agent
		setsid nvim --clean --headless --listen ../nvim.sock -c 'call writefile([getpid()], "editor")' </dev/null &
		nvim --clean --headless --listen ../attached.sock -c 'call writefile([getpid()], "attached")' </dev/null &
		setsid sh work daemon &
		exec nvim --clean -c 'call writefile([getpid()], "embedded")'`)
	spared, ended := map[string]proc.Process{}, map[string]proc.Process{}
	for _, name := range []string{"window", "window.parent", "orphan", "screen", "screen.parent", "agent", "editor"} {
		spared[name] = processIn(h, name)
	}
	for _, name := range []string{"attached", "daemon", "embedded"} {
		ended[name] = processIn(h, name)
	}
	said := h.Run("kill", p.id)
	equal(t, "the exit code", said.Code, 0)
	for name, file := range map[string]string{"tmux": "window.parent", "screen": "screen.parent", "Neovim": "editor"} {
		harness.Contains(t, said.Stderr, fmt.Sprintf("%s (process %d)", name, spared[file].PID))
	}
	for name, process := range spared {
		equal(t, "whether the "+name+" process lives", process.Lives(), true)
	}
	for name, process := range ended {
		equal(t, "whether the "+name+" process lives", process.Lives(), false)
	}
	h.Thole("daemon", "stop", "--force")
	equal(t, "whether tmux outlived the daemon", spared["window"].Lives(), true)
}

func TestAServerThatIsThePanesOwnProgramEnds(t *testing.T) {
	p := start(project(t), "tmux", "-S", "../tmux.sock", "-f", "/dev/null", "-D")
	pid := p.info().PID
	harness.Until(t, "tmux to listen", func() bool { return p.Exec("test", "-S", "../tmux.sock").Code == 0 })
	equal(t, "the answer", p.Run("kill", p.id), harness.Result{})
	equal(t, "whether it lives", proc.Alive(pid), false)
}

func TestAPasteWaitsForAProgramThatIsSlowToRead(t *testing.T) {
	h := project(t)
	paste := strings.Repeat("a long paste\n", 80_000)
	// The program does not read for longer than a send would wait.
	p := script(h, fmt.Sprintf("stty raw -echo; echo ready; sleep 11; head -c %d >got", len(paste)))
	p.shows("ready")
	o := p.attach(80, 24)
	o.press(paste)
	o.press("\x1c")
	equal(t, "the exit code of attach", o.wait(), 0)
	p.until("the terminal to detach before the program reads", func(p api.Pane) bool { return len(p.Clients) == 0 })
	equal(t, "the program's exit code", p.exitCode(), "0")
	equal(t, "what it read", h.Read("got"), paste)
}

func TestClosingASessionNamesTheServersThatItLeaves(t *testing.T) {
	h := project(t)
	// The pane that started the server has already ended.
	p := script(h, `tmux -S ../tmux.sock -f /dev/null new -d 'echo $PPID >server; exec sleep 600'`)
	server := processIn(h, "server")
	equal(t, "the pane's exit code", p.exitCode(), "0")
	closed := harness.Decode[api.Closing](t, h.Thole("session", "close", "--json"))
	equal(t, "what was left", fmt.Sprint(closed.Left), fmt.Sprintf("[{tmux %d}]", server.PID))
	harness.Contains(t, closed.Message, fmt.Sprintf("left running: tmux (process %d)", server.PID))
	equal(t, "whether it lives", server.Lives(), true)
}
