package vt_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"

	"thole/terminal/vt"
	"thole/test/harness"
)

// A recording is a terminal that keeps the bytes that it is sent.
type recording struct {
	keyboard *os.File

	mu     sync.Mutex
	output []byte
	term   *vt.Terminal
}

// recordOn runs a command on a terminal of the given size until the test ends.
func recordOn(t *testing.T, cmd *exec.Cmd, cols, rows int) *recording {
	r := &recording{keyboard: harness.OnTerminal(t, cmd, cols, rows), term: vt.New(cols, rows, 0)}
	go func() { _, _ = r.keyboard.WriteTo(r) }()
	t.Cleanup(func() {
		r.keyboard.Close()
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return r
}

func (r *recording) Write(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.output = append(r.output, p...)
	return r.term.Write(p)
}

func (r *recording) await(t *testing.T, text string) {
	t.Helper()
	harness.Await(t, text, func() error {
		r.mu.Lock()
		defer r.mu.Unlock()
		if screen := string(r.term.AppendScreen(nil, false)); !strings.Contains(screen, text) {
			return fmt.Errorf("the terminal shows:\n%s", screen)
		}
		return nil
	})
}

func (r *recording) press(t *testing.T, keys, shows string) {
	t.Helper()
	_, err := r.keyboard.WriteString(keys)
	harness.Must(t, err)
	r.await(t, shows)
}

// counts is a script that prints 30 numbered words, and then each range of them that is typed.
const counts = `stty -echo; seq -f "$0%g" 30; while read -r from to; do seq -f "$0%g" "$from" "$to"; done`

func TestARestartDoublesNothingInAnEditor(t *testing.T) {
	t.Parallel()
	h := harness.New(t).Repo("shop", map[string]string{"readme": ""})
	pane := h.Thole("new", "--", "sh", "-c", counts, "a-")
	r := recordOn(t, h.Command("thole", "attach", pane, "--no-detach-key"), cols, rows)
	r.await(t, "a-30")
	r.press(t, "31 50\r", "a-50")
	h.Thole("daemon", "restart")
	r.press(t, "51 51\r", "a-51")
	r.requireWords(t, h, numbered("a-", 1, 51))
}

func TestEachLineReachesTheScrollbackOnce(t *testing.T) {
	t.Parallel()
	h := harness.New(t).Repo("shop", map[string]string{"readme": ""})
	a, b := h.Thole("new", "--", "sh", "-c", counts, "a-"), h.Thole("new", "--", "sh", "-c", counts, "b-")
	script := h.Command("sh", "-c", `seq -f shell-%g 30; for pane; do thole attach "$pane"; echo "left $pane"; read -r _; done`, "sh", a, b, a)
	r := recordOn(t, script, cols, rows)
	r.await(t, "a-30")
	r.press(t, "31 60\r", "a-60")
	h.Thole("daemon", "restart")
	r.press(t, "61 90\r", "a-90")
	r.press(t, "\x1c", "left "+a)
	h.Thole("send", a, "91 130", "--wait")
	r.press(t, "\r", "b-30")
	r.press(t, "31 40\r", "b-40")
	r.press(t, "\x1c", "left "+b)
	h.Thole("daemon", "restart")
	r.press(t, "\r", "a-130")
	// A smaller terminal takes the pane for a while.
	recordOn(t, h.Command("thole", "attach", a), 40, 10).await(t, "a-130")
	h.Thole("send", a, "131 170")
	r.await(t, "a-170")
	r.press(t, "171 200\r", "a-200")
	h.Thole("kill", a)
	r.await(t, "left "+a)

	// The last screen of b is in no terminal's scrollback, as it is not in the pane's.
	want := numbered("shell-", 1, 30) + numbered("a-", 1, 91-rows) + numbered("b-", 1, 41-rows) + numbered("a-", 92-rows, 200)
	r.requireWords(t, h, want)
}

func TestATallerTerminalGetsNoLineAgain(t *testing.T) {
	t.Parallel()
	h := harness.New(t).Repo("shop", map[string]string{"readme": ""})
	pane := h.Thole("new", "--", "sh", "-c", counts, "a-")
	script := h.Command("sh", "-c", `stty rows 10; thole attach "$1"; echo left; read -r _; stty rows "$2"; thole attach "$1"`, "sh", pane, fmt.Sprint(rows))
	r := recordOn(t, script, cols, rows)
	r.await(t, "a-30")
	r.press(t, "31 50\r", "a-50")
	r.press(t, "\x1c", "left")
	r.mu.Lock()
	r.output = nil
	r.mu.Unlock()
	r.press(t, "\r", "a-50")
	h.Thole("daemon", "restart")
	r.press(t, "51 51\r", "a-51")
	r.requireWords(t, h, numbered("a-", 42, 51))
}

// requireWords plays the recording to several terminals, and checks the numbered words that each then has.
func (r *recording) requireWords(t *testing.T, h *harness.Home, want string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	ours := vt.New(cols, rows, vt.DefaultScrollback)
	_, _ = ours.Write(r.output)
	views := xterm(t, input{Cols: cols, Rows: rows, Output: r.output}, input{Cols: cols, Rows: rows, Output: r.output, VSCode: true})
	for name, lines := range map[string][]string{
		"Thole's emulator": {string(ours.AppendLines(nil, vt.DefaultScrollback, false))},
		"xterm.js":         append(views[0].Scrollback, views[0].Screen...),
		"VS Code":          append(views[1].Scrollback, views[1].Screen...),
		"Neovim":           inNeovim(t, cols, rows, r.output),
		"tmux":             {inTmux(h, r.output)},
	} {
		got := strings.Join(regexp.MustCompile(`\b(shell|a|b)-\d+`).FindAllString(strings.Join(lines, "\n"), -1), " ") + " "
		if got != want {
			t.Errorf("%s has\n%s\nand not\n%s", name, got, want)
		}
	}
}

func numbered(prefix string, from, to int) (words string) {
	for n := from; n <= to; n++ {
		words += fmt.Sprint(prefix, n, " ")
	}
	return words
}

// inTmux returns the text that a pane of tmux has after the output.
func inTmux(h *harness.Home, output []byte) (text string) {
	tmux := func(args ...string) string {
		return h.MustExec("tmux", append([]string{"-u", "-S", h.Root + "/tmux", "-f", "/dev/null"}, args...)...)
	}
	tmux("new-session", "-d", "-x", fmt.Sprint(cols), "-y", fmt.Sprint(rows),
		"sh", "-c", `stty raw -echo; cat "$0"; exec cat >/dev/null`, h.Write("output", string(output)+"END"))
	defer tmux("kill-server")
	harness.Until(h.T, "the end of the output", func() bool {
		text = tmux("capture-pane", "-p", "-S", "-")
		return strings.Contains(text, "END")
	})
	return text
}
