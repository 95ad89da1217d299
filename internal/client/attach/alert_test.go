package attach

import (
	"strings"
	"testing"
)

// A call may arrive after any byte of the pane's output. It must come at the next boundary.
func TestACallWaitsForTheEndOfASequenceOrCharacter(t *testing.T) {
	t.Setenv("TMUX", "")
	t.Setenv("TERM", "xterm")
	const call = "\x1b]2;title\x1b\\\x1b]9;Thole: notice\x1b\\\a"
	for _, whole := range []string{
		"é", "界", "🙂", "\x1b7", "\x1b(B", "\x1b[38;2;1;2;3m", "\x1b[?25l", "\x1b[4 q", "\x1b]52;c;aGk=\a", "\x1b]8;;http://é/\x1b\\",
		"\x1bPq#0\a~\x1b\\", "\x1b_Ga=T;AAAA\x1b\\", "\x1b]52;c;" + strings.Repeat("A", maxUnfinished) + "\x1b\\",
	} {
		for cut := 1; cut < len(whole); cut++ {
			if cut > 20 && cut < len(whole)-20 {
				continue
			}
			var out strings.Builder
			s := alerter{out: &out}
			_, _ = s.Write([]byte("a\x1b[m" + whole[:cut]))
			s.call("title", []string{"notice"})
			for i := cut; i < len(whole); i++ {
				_, _ = s.Write([]byte{whole[i]})
			}
			if want := "a\x1b[m" + whole + call; out.String() != want {
				t.Errorf("cut at %d, the terminal gets %.100q, not %.100q", cut, out.String(), want)
			}
		}
	}
}

func TestTheTextOfACallStaysText(t *testing.T) {
	t.Setenv("TMUX", "")
	t.Setenv("TERM", "xterm")
	const hostile, shown = "a\a\x1b\\\u009c\x9c\n", `a\a\x1b\\u009c` + "\uFFFD" + `\n`
	var out strings.Builder
	s := alerter{out: &out}
	s.call(hostile, []string{hostile})
	if want := "\x1b]2;" + shown + "\x1b\\\x1b]9;Thole: " + shown + "\x1b\\\a"; out.String() != want {
		t.Errorf("the terminal gets %q, not %q", out.String(), want)
	}
}
