// Package tmux runs a program in a real terminal: the one window of a private tmux server.
package tmux

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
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

// A Terminal takes keys and has a screen. A failure of any method is fatal.
type Terminal struct {
	// Env is the whole environment. Its HOME must be a scratch folder.
	Env    []string
	t      T
	folder string
}

// New prepares a terminal, which shows nothing until [Terminal.Start].
func New(t T, env []string) *Terminal {
	t.Helper()
	folder, err := os.MkdirTemp("", "tmux")
	if err != nil {
		t.Fatalf("%v", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })
	return &Terminal{Env: append([]string{"LANG=C.UTF-8"}, env...), t: t, folder: folder}
}

// Start runs a command in a directory, until the test's cleanup. It finds tmux on this process's PATH.
func (term *Terminal) Start(dir string, cols, rows int, command ...string) {
	term.t.Helper()
	// A shell changes to dir, because tmux would resolve its symbolic links and expand a # in it.
	term.Tmux(slices.Concat([]string{
		"-f", os.DevNull, "start-server", ";", "set", "-s", "escape-time", "0", ";", "set", "-s", "focus-events", "on", ";",
		"set", "-g", "status", "off", ";", "set", "-g", "prefix", "None", ";", "new-session", "-d", "-x", strconv.Itoa(cols), "-y", strconv.Itoa(rows),
	}, literal("sh", "-c", `cd "$0" && exec "$@"`, dir), literal(command...))...)
	term.t.Cleanup(term.Close)
}

// Close hangs up on the program. It may be called twice.
func (term *Terminal) Close() { _, _ = term.Run("tmux", term.tmuxArgs("kill-server")...) }

// Keys presses keys. Each is tmux's name for a key, such as Enter, Escape or C-w, or else text to type.
func (term *Terminal) Keys(keys ...string) {
	term.t.Helper()
	term.Tmux(append([]string{"send-keys", "--"}, literal(keys...)...)...)
}

// Type types text literally.
func (term *Terminal) Type(text string) {
	term.t.Helper()
	term.Tmux(append([]string{"send-keys", "-l", "--"}, literal(text)...)...)
}

// Typist returns a function that types letters and digits without running a program, for timings.
func (term *Terminal) Typist() func(text string) {
	term.t.Helper()
	cmd := exec.Command("tmux", term.tmuxArgs("-C", "attach-session", "-f", "no-output,ignore-size")...)
	cmd.Env = term.Env
	commands, err := cmd.StdinPipe()
	term.Must("", err)
	term.Must("", cmd.Start())
	term.t.Cleanup(func() {
		_ = commands.Close()
		_ = cmd.Wait()
	})
	return func(text string) {
		_, err := fmt.Fprintln(commands, "send-keys -l", text)
		term.Must("", err)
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

// Screen returns the text on the screen.
func (term *Terminal) Screen() string {
	term.t.Helper()
	return term.Tmux("capture-pane", "-p")
}

// ColorScreen returns the screen with the escape sequences of its colours.
func (term *Terminal) ColorScreen() string {
	term.t.Helper()
	return term.Tmux("capture-pane", "-p", "-e", "-N")
}

// Resize changes the size of the terminal.
func (term *Terminal) Resize(cols, rows int) {
	term.t.Helper()
	term.Tmux("resize-window", "-x", strconv.Itoa(cols), "-y", strconv.Itoa(rows))
}

// Await waits until the screen shows text, and returns the screen.
func (term *Terminal) Await(text string) (screen string) {
	term.t.Helper()
	term.Until(fmt.Sprintf("%q", text), func() bool {
		screen = term.Screen()
		return strings.Contains(screen, text)
	})
	return screen
}

// AwaitGone waits until the screen does not show text.
func (term *Terminal) AwaitGone(text string) {
	term.t.Helper()
	term.Until(fmt.Sprintf("%q to go", text), func() bool { return !strings.Contains(term.Screen(), text) })
}

// Attach returns the command that fills the caller's terminal with this one, until its program ends.
func (term *Terminal) Attach() *exec.Cmd {
	cmd := exec.Command("tmux", term.tmuxArgs("set", "-wu", "window-size", ";", "attach-session")...)
	cmd.Env = append(slices.Clone(term.Env), "TERM="+os.Getenv("TERM"))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd
}

// Until waits until a condition holds. If it never does, the failure shows the screen.
func (term *Terminal) Until(what string, holds func() bool) {
	term.t.Helper()
	tick := time.NewTicker(interval)
	defer tick.Stop()
	for deadline := time.Now().Add(patience); !holds(); <-tick.C {
		if time.Now().After(deadline) {
			term.t.Fatalf("gave up waiting for %s; the screen is:\n%s", what, term.Screen())
		}
	}
}

// Path returns a path in a scratch folder, short enough for a socket.
func (term *Terminal) Path(name string) string { return filepath.Join(term.folder, name) }

func (term *Terminal) tmuxArgs(args ...string) []string {
	return append([]string{"-u", "-S", term.Path("tmux")}, args...)
}

// Tmux runs a command of tmux, and returns its output.
func (term *Terminal) Tmux(args ...string) string {
	term.t.Helper()
	return term.Must(term.Run("tmux", term.tmuxArgs(args...)...))
}

// Run runs a program outside the terminal, in its environment.
func (term *Terminal) Run(program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, args...)
	// A Neovim that cannot open its log in the home writes one where it runs.
	cmd.Env, cmd.Dir = term.Env, term.folder
	out, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%s: %w: %s", cmd, err, exit.Stderr)
	}
	return string(out), err
}

// Must returns the output of [Terminal.Run], which has to succeed.
func (term *Terminal) Must(out string, err error) string {
	term.t.Helper()
	if err != nil {
		term.t.Fatalf("%v", err)
	}
	return out
}
