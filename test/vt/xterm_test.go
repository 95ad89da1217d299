// Package vt_test compares the emulator with xterm.js: with its fixtures, and with xterm.js itself under Node.
package vt_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"thole/terminal/vt"
)

// input is output for a fresh xterm.js.
type input struct {
	Cols   int    `json:"cols"`
	Rows   int    `json:"rows"`
	Output []byte `json:"output"`
	// VSCode makes an erase of the screen move it into the scrollback, as VS Code has it.
	VSCode bool `json:"vscode"`
}

// view is what xterm.js shows after it.
type view struct {
	Title, Replies             string
	Scrollback, Screen, Styles []string
	X, Y                       int
	Modes                      map[string]any
}

func xterm(t *testing.T, inputs ...input) []view {
	t.Helper()
	request, err := json.Marshal(inputs)
	if err != nil {
		t.Fatal(err)
	}
	node := exec.CommandContext(t.Context(), "node", "xterm.mjs")
	node.Stdin, node.Stderr = bytes.NewReader(request), os.Stderr
	answer, err := node.Output()
	if err != nil {
		t.Fatalf("running xterm.js (is npm ci done in test/vt?): %v", err)
	}
	var views []view
	if err := json.Unmarshal(answer, &views); err != nil {
		t.Fatal(err)
	}
	return views
}

func screen(term *vt.Terminal) []string {
	return strings.Split(strings.TrimSuffix(string(term.AppendScreen(nil, false)), "\n"), "\n")
}

func same(t *testing.T, what string, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-xterm.js +ours):\n%s", what, diff)
	}
}

// compare compares the emulator with xterm.js after each of the given lengths of output, in three ways:
// directly, as a client that attaches at that point, and as a client that attached halfway and was
// relayed the rest.
func compare(t *testing.T, cols, rows int, output []byte, lengths ...int) {
	t.Helper()
	var inputs []input
	var terms []*vt.Terminal
	for _, n := range lengths {
		term := vt.New(cols, rows, vt.DefaultScrollback)
		_, _ = term.Write(output[:n/2])
		following := term.Relay(term.AppendRepaint(nil, 0), output[n/2:n])
		terms = append(terms, term)
		for _, sent := range [][]byte{output[:n], term.AppendRepaint(nil, 0), following, term.AppendDetach(slices.Clip(following))} {
			inputs = append(inputs, input{Cols: cols, Rows: rows, Output: sent})
		}
	}
	views := xterm(t, append(inputs, input{Cols: cols, Rows: rows})...)
	fresh := views[len(views)-1]
	for i, term := range terms {
		at := fmt.Sprintf(" after %d bytes", lengths[i])
		direct, attached, following, detached := views[4*i], views[4*i+1], views[4*i+2], views[4*i+3]
		x, y := term.Cursor()
		same(t, "screen"+at, direct.Screen, screen(term))
		same(t, "cursor"+at, []int{min(direct.X, cols-1), direct.Y}, []int{x, y})
		direct.Replies = "" // no query is relayed to a client
		same(t, "attaching"+at, direct, attached)
		same(t, "following"+at, direct, following)
		same(t, "modes on detaching"+at, fresh.Modes, detached.Modes)
	}
}

func TestStylesAndStateAgainstXterm(t *testing.T) {
	output := strings.Join([]string{
		"\x1b]2;title\a\x1b[1;2;3;4;5;7;8;9;53mall\x1b[22;23;24;25;27;28;29;55mnone\r\n",
		"\x1b[31;42ma\x1b[91;102mb\x1b[38;5;1;48;5;200mc\x1b[38;2;1;2;3;48:2::4:5:6md\x1b[38:5:7;4:3me\x1b[m\r\n",
		"\x1b[44mthis wraps with a background\x1b[m and ends without\r\n\x1b[45mfill\x1b[K\x1b[m\r\n",
		"a漢字漢字漢字漢字漢字漢字 e\u0301 😀 \x1b(0lqk\x1b(B\r\n",
		strings.Repeat("0123456789", 14), "\x1b[3g\x1b[3;6H\x1bH\r\tT\x1b[32m\x1b7\x1b[m\x1b[2;4r\x1b[4H\nregion",
		"\x1b8saved\x1b[?1049h\x1b[?1;1002;1006;1004;2004h\x1b=\x1b[41m\x1b[2Jalternate\x1b[4h\rinsert \x1b[4l",
		"\x1b[?1049l back\x1b[r\x1b[5;18Hend", "wrapped",
	}, "")
	var lengths []int
	for n := len(output); n > 0; n -= 7 {
		lengths = append(lengths, n)
	}
	compare(t, 20, 5, []byte(output), lengths...)
}
