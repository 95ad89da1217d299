// Package nvim drives a real Neovim, with its real interface, in a private tmux server. Its own tests
// check the plugin; other suites, the benchmarks and the demo import it.
package nvim

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"thole/internal/proc"
)

const (
	patience = time.Minute
	interval = 10 * time.Millisecond
)

// T is the part of testing.TB that the driver needs, so that a program can use it too.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
}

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
	t   T
	env []string
	// sockets is the folder of tmux's socket and Neovim's.
	sockets string
	pid     int
}

// Start opens Neovim, which ends at t's cleanup. It finds nvim and tmux on this process's PATH.
func Start(t T, o Options) *Editor {
	t.Helper()
	program, err := exec.LookPath("nvim")
	if err != nil {
		t.Fatalf("%v: run scripts/need nvim", err)
	}
	sockets, err := os.MkdirTemp("", "nvim")
	if err != nil {
		t.Fatalf("%v", err)
	}
	// Neovim's two processes race to make the default log folder, and the loser writes its log into the project.
	e := &Editor{t: t, env: append([]string{"LANG=C.UTF-8", "NVIM_LOG_FILE=" + sockets + "/log"}, o.Env...), sockets: sockets}
	t.Cleanup(func() { _ = os.RemoveAll(sockets) })
	if o.Thole != "" {
		e.must(e.run(o.Thole, "install", "nvim"))
	}
	// A shell changes to Dir, because tmux would resolve its symbolic links and expand a # in it.
	start := []string{"sh", "-c", `cd "$0" && exec "$@"`, o.Dir, program, "--listen", e.socket("nvim")}
	e.tmux(slices.Concat([]string{
		"-f", os.DevNull, "start-server", ";", "set", "-s", "escape-time", "0", ";", "set", "-s", "focus-events", "on", ";",
		"set", "-g", "status", "off", ";", "set", "-g", "prefix", "None", ";", "new-session", "-d", "-x", "120", "-y", "36",
	}, literal(start...), literal(o.Args...))...)
	t.Cleanup(e.Close)
	e.await("Neovim to start", func() bool {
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
	_, _ = e.run("tmux", e.tmuxArgs("kill-server")...)
	e.await("Neovim to end", func() bool { return e.pid == 0 || !proc.Alive(e.pid) })
}

// PID returns the process id of the editor, which is the parent of its jobs.
func (e *Editor) PID() int { return e.pid }

// Keys presses keys. Each is tmux's name for a key, such as Enter, Escape or C-w, or else text to type.
func (e *Editor) Keys(keys ...string) {
	e.t.Helper()
	e.tmux(append([]string{"send-keys", "--"}, literal(keys...)...)...)
}

// Type types text literally.
func (e *Editor) Type(text string) {
	e.t.Helper()
	e.tmux(append([]string{"send-keys", "-l", "--"}, literal(text)...)...)
}

// Typist returns a function that types letters and digits without running a program, for timings.
func (e *Editor) Typist() func(text string) {
	e.t.Helper()
	cmd := exec.Command("tmux", e.tmuxArgs("-C", "attach-session", "-f", "no-output,ignore-size")...)
	cmd.Env = e.env
	commands, err := cmd.StdinPipe()
	e.must("", err)
	e.must("", cmd.Start())
	e.t.Cleanup(func() {
		_ = commands.Close()
		_ = cmd.Wait()
	})
	return func(text string) {
		_, err := fmt.Fprintln(commands, "send-keys -l", text)
		e.must("", err)
	}
}

// literal escapes the final semicolons that tmux would take for the end of its command.
func literal(args ...string) (escaped []string) {
	for _, arg := range args {
		if cut, found := strings.CutSuffix(arg, ";"); found {
			arg = cut + `\;`
		}
		escaped = append(escaped, arg)
	}
	return escaped
}

// Command goes to Normal mode, also from a terminal, and types an Ex command.
func (e *Editor) Command(command string) {
	e.t.Helper()
	e.Type("\x1c\x0e:" + command + "\r")
}

// Screen returns the text on the screen.
func (e *Editor) Screen() string {
	e.t.Helper()
	return e.tmux("capture-pane", "-p")
}

// ColorScreen returns the screen with the escape sequences of its colours.
func (e *Editor) ColorScreen() string {
	e.t.Helper()
	return e.tmux("capture-pane", "-p", "-e", "-N")
}

// Resize changes the size of the terminal.
func (e *Editor) Resize(cols, rows int) {
	e.t.Helper()
	e.tmux("resize-window", "-x", strconv.Itoa(cols), "-y", strconv.Itoa(rows))
}

// Await waits until the screen shows text, and returns the screen.
func (e *Editor) Await(text string) (screen string) {
	e.t.Helper()
	e.await(fmt.Sprintf("%q", text), func() bool {
		screen = e.Screen()
		return strings.Contains(screen, text)
	})
	return screen
}

// AwaitGone waits until the screen does not show text.
func (e *Editor) AwaitGone(text string) {
	e.t.Helper()
	e.await(fmt.Sprintf("%q to go", text), func() bool { return !strings.Contains(e.Screen(), text) })
}

// Lua evaluates an expression and returns its value as JSON. Neovim does not answer while it waits at
// a prompt, and may answer before keys that were just sent.
func (e *Editor) Lua(expression string) string {
	e.t.Helper()
	return e.must(e.eval(expression))
}

// AwaitLua waits until an expression is true.
func (e *Editor) AwaitLua(expression string) {
	e.t.Helper()
	e.await(expression, func() bool { return e.Lua(expression) == "true" })
}

// Attach returns the command that fills the caller's terminal with the editor, until Neovim ends.
func (e *Editor) Attach() *exec.Cmd {
	cmd := exec.Command("tmux", e.tmuxArgs("set", "-wu", "window-size", ";", "attach-session")...)
	cmd.Env = append(slices.Clone(e.env), "TERM="+os.Getenv("TERM"))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd
}

func (e *Editor) eval(expression string) (string, error) {
	// A JSON string is also a valid string in Vim script.
	quoted, err := json.Marshal("vim.json.encode((" + expression + "))")
	if err != nil {
		return "", err
	}
	return e.run("nvim", "--clean", "--headless", "--server", e.socket("nvim"), "--remote-expr", "luaeval("+string(quoted)+")")
}

func (e *Editor) await(what string, holds func() bool) {
	e.t.Helper()
	tick := time.NewTicker(interval)
	defer tick.Stop()
	for deadline := time.Now().Add(patience); !holds(); <-tick.C {
		if time.Now().After(deadline) {
			e.t.Fatalf("gave up waiting for %s; the screen is:\n%s", what, e.Screen())
		}
	}
}

func (e *Editor) socket(name string) string { return filepath.Join(e.sockets, name) }

func (e *Editor) tmuxArgs(args ...string) []string {
	return append([]string{"-u", "-S", e.socket("tmux")}, args...)
}

func (e *Editor) tmux(args ...string) string {
	e.t.Helper()
	return e.must(e.run("tmux", e.tmuxArgs(args...)...))
}

func (e *Editor) run(program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	// A Neovim that cannot open its log in the home writes one where it runs.
	cmd.Env, cmd.Dir = e.env, e.sockets
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w: %s", cmd, err, exit.Stderr)
	}
	return string(out), err
}

func (e *Editor) must(out string, err error) string {
	e.t.Helper()
	if err != nil {
		e.t.Fatalf("%v", err)
	}
	return out
}
