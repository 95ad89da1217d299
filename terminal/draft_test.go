package terminal

import (
	"testing"
	"time"
)

func TestDraft(t *testing.T) {
	const screen = "> half typed [Pasted text #1]"
	for _, c := range []struct {
		name, keys   string
		inTurn, want bool
	}{
		{name: "nothing"},
		{name: "text", keys: "half typed", want: true},
		{name: "submitted", keys: "half\r"},
		{name: "text after a submit", keys: "one\rhalf", want: true},
		{name: "a continued line", keys: "half\\\r", want: true},
		{name: "Alt-Enter", keys: "half\x1b\r", want: true},
		{name: "Shift-Enter in kitty's protocol", keys: "half\x1b[13;2u", want: true},
		{name: "Shift-Enter in xterm's", keys: "half\x1b[27;2;13~", want: true},
		{name: "Enter in kitty's protocol", keys: "half\x1b[13u"},
		{name: "an Enter that may complete a name", keys: "half @car\r", want: true},
		{name: "the Enter after that", keys: "half @car\r\r"},
		{name: "a newline in a paste", keys: pasteStart + "unseen\r" + pasteEnd, want: true},
		{name: "backspaces", keys: "hä\x7f\x7f"},
		{name: "too few backspaces", keys: "hal\x7f\x7f", want: true},
		{name: "backspaces at the start", keys: "ha\x01\x7f\x7f", want: true},
		{name: "Ctrl-U", keys: "half\x15"},
		{name: "Ctrl-U within the line", keys: "half\x1b[D\x15", want: true},
		{name: "Ctrl-U on a second line", keys: "half\ntyped\x15", want: true},
		{name: "Ctrl-W", keys: "half\x17"},
		{name: "Ctrl-W after two words", keys: "half typed\x17", want: true},
		{name: "Ctrl-W after two indented words", keys: "      half typed\x17", want: true},
		{name: "Ctrl-C in kitty's protocol", keys: "half\x1b[99;5u"},
		{name: "erased in an unknown way", keys: "vanished\x01\x0b"},
		{name: "a sign that changes the mode", keys: "!", want: true},
		{name: "a recalled prompt", keys: "\x1b[A", want: true},
		{name: "back from the history", keys: "\x1bOA\x1bOB"},
		{name: "an interrupt may put the prompt back", keys: "\x1b", inTurn: true, want: true},
		{name: "Escape at rest", keys: "\x1b"},
		{name: "a terminal's replies", keys: "\x1b[?1u\x1b[?62;c\x1b]11;rgb:0/0/0\x1b\\"},
	} {
		var d draft
		d.note([]byte(c.keys), c.inTurn)
		d.typedAt = time.Time{}
		if got := d.showsOn(screen); got != c.want {
			t.Errorf("%s: the draft shows: %v", c.name, got)
		}
	}
}
