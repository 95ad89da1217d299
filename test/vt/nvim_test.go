package vt_test

import (
	"bytes"
	"os/exec"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"thole/terminal/vt"
)

// inNeovim returns the lines that Neovim's terminal has after the output.
func inNeovim(t *testing.T, cols, rows int, output []byte) []string {
	nvim := exec.CommandContext(t.Context(), "nvim", "--clean", "-l", "nvim.lua", strconv.Itoa(cols), strconv.Itoa(rows))
	nvim.Env, nvim.Stdin = []string{"HOME=" + t.TempDir()}, bytes.NewReader(append(output, "END"...))
	text, err := nvim.Output()
	if err != nil || !bytes.Contains(text, []byte("END")) {
		t.Fatalf("nvim showed %q: %v", text, err)
	}
	return trimmedRows(string(text))
}

// Neovim's terminal is the other client. Unlike xterm.js it has one saved cursor for both screens.
func TestAttachingFromNeovim(t *testing.T) {
	show := func(output []byte) []string { return inNeovim(t, 20, 5, output) }
	shell := "one\r\n" + strings.Repeat("0123456789", 14) + "漢\r\n$ vim\r\n"
	editor := "\x1b[?1049h\x1b[3;3H\x1b7\x1b[?1049l\x1b[H" + shell + "\x1b[?1049h\x1b[H👩\u200d💻 text\x1b[2;4r\x1b[3H"
	for name, c := range map[string]struct{ before, after string }{
		"a line that runs onto the screen": {shell, ""},
		"the alternate screen":             {editor, "\n\nscrolled "},
		"leaving the alternate screen":     {editor, "\x1b[r\x1b[?1049l$ "},
	} {
		term := vt.New(20, 5, vt.DefaultScrollback)
		_, _ = term.Write([]byte(c.before))
		attached := term.Relay(term.AppendRepaint(nil, 0), []byte(c.after))
		if diff := cmp.Diff(show([]byte(c.before+c.after)), show(attached)); diff != "" {
			t.Errorf("%s (-directly +attached):\n%s", name, diff)
		}
	}
}
