// Package nvim drives a real Neovim, with its real interface, in a private tmux server. Its own tests
// check the plugin; other suites, the benchmarks and the demo import it.
package nvim

import (
	"encoding/json"
	"os/exec"
	"strconv"

	"thole/internal/proc"
	"thole/test/tmux"
)

// Options say how to start an [Editor].
type Options struct {
	// Dir is the working directory.
	Dir string
	// Env is the whole environment. Its HOME must be a scratch folder.
	Env []string
	// Thole is the path of the thole program. If it is set, `thole install nvim` runs first, and Start
	// returns only once the plugin has connected.
	Thole string
	// Args are Neovim's arguments, such as files to open.
	Args []string
}

// An Editor is a running Neovim on a screen of 120 by 36 cells. A failure of any method is fatal.
type Editor struct {
	*tmux.Terminal
	t   tmux.T
	pid int
}

// Start opens Neovim, which ends at t's cleanup. It finds nvim and tmux on this process's PATH.
func Start(t tmux.T, o Options) *Editor {
	t.Helper()
	program, err := exec.LookPath("nvim")
	if err != nil {
		t.Fatalf("%v: run scripts/need nvim", err)
	}
	e := &Editor{Terminal: tmux.New(t, o.Env), t: t}
	// Neovim's two processes race to make the default log folder, and the loser writes its log into the project.
	e.Env = append([]string{"NVIM_LOG_FILE=" + e.Path("log")}, e.Env...)
	if o.Thole != "" {
		e.Must(e.Run(o.Thole, "install", "nvim"))
	}
	e.Start(o.Dir, 120, 36, append([]string{program, "--listen", e.Path("nvim")}, o.Args...)...)
	t.Cleanup(e.Close)
	e.Until("Neovim to start", func() bool {
		out, err := e.eval("vim.v.vim_did_enter * vim.fn.getpid()")
		e.pid, _ = strconv.Atoi(out)
		return err == nil && e.pid != 0
	})
	if o.Thole != "" {
		e.AwaitLua(`require('thole.client').problem() == nil`)
	}
	return e
}

// Close ends Neovim without saving, and waits until it has gone. It may be called twice.
func (e *Editor) Close() {
	e.Terminal.Close()
	e.Until("Neovim to end", func() bool { return e.pid == 0 || !proc.Alive(e.pid) })
}

// PID returns the process id of the editor, which is the parent of its jobs.
func (e *Editor) PID() int { return e.pid }

// Command goes to Normal mode, also from a terminal, and types an Ex command.
func (e *Editor) Command(command string) {
	e.t.Helper()
	e.Type("\x1c\x0e:" + command + "\r")
}

// Lua evaluates an expression and returns its value as JSON. Neovim does not answer while it waits at
// a prompt, and may answer before keys that were just sent.
func (e *Editor) Lua(expression string) string {
	e.t.Helper()
	return e.Must(e.eval(expression))
}

// AwaitLua waits until an expression is true.
func (e *Editor) AwaitLua(expression string) {
	e.t.Helper()
	e.Until(expression, func() bool { return e.Lua(expression) == "true" })
}

func (e *Editor) eval(expression string) (string, error) {
	// A JSON string is also a valid string in Vim script.
	quoted, err := json.Marshal("vim.json.encode((" + expression + "))")
	if err != nil {
		return "", err
	}
	return e.Run("nvim", "--clean", "--headless", "--server", e.Path("nvim"), "--remote-expr", "luaeval("+string(quoted)+")")
}
