package vt

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

// piece generates a bit of output: text, a control character or a sequence, valid or malformed.
func piece() *rapid.Generator[string] {
	number := rapid.SampledFrom([]string{"", "0", "1", "1", "2", "2", "3", "4", "5", "7", "12", "99"})
	oneOf := func(s ...string) *rapid.Generator[string] { return rapid.SampledFrom(s) }
	format := func(format string, parts ...*rapid.Generator[string]) *rapid.Generator[string] {
		return rapid.Custom(func(t *rapid.T) string {
			args := make([]any, len(parts))
			for i, part := range parts {
				args[i] = part.Draw(t, "part")
			}
			return fmt.Sprintf(format, args...)
		})
	}
	text := rapid.StringMatching(`[a-q #]{1,14}`)
	unicode := oneOf("é", "漢", "漢字かな", "😀", "e\u0301", "\u0301", "❤", "\ufe0f", "👩\u200d💻", "\u200d", "🏽", "🇩", "🇩🇪", "\xff", "\xe6\xbc", "\u009b")
	return rapid.OneOf(
		text, text, unicode, unicode,
		oneOf("\r\n", "\r\n", "\n", "\r", "\b", "\t", "\a", "\x0e", "\x0f", "\x18", "\x1b", "\x1b[", "\x1b[1", "\x1b]0;cut"),
		format("\x1b%s", oneOf("7", "8", "D", "E", "H", "M", "c", "n", "=", ">", "(0", "(B", ")0", "*A", "#8")),
		format("\x1b[%s%s", number, oneOf(strings.Split("@,A,B,C,D,E,F,G,I,J,K,L,M,P,S,T,X,Z,b,d,e,g,s,u, @, A, q,'},'~,!p,\nC", ",")...)),
		format("\x1b[%s;%s%s", number, number, oneOf("H", "H", "r")),
		format("\x1b[%sm", oneOf("", "1", "2;3", "4:3", "7", "22", "31", "44", "49", "103", "38;5;200", "48;2;1;2;3", "58:2::9:8:7", "53")),
		format("\x1b[%s%s", oneOf("4", "20", "?1", "?6", "?7", "?25", "?45", "?47", "?1048", "?1049", "?1002;1006", "?1004", "?2004;2048", "?2026"), oneOf("h", "l")),
		format("\x1b[%s", oneOf(">1u", ">5u", "<u", "=3;2u", ">4;2m", "22t", "23t", "c", "6n", "?u", "?2026$p", ">q")),
		format("\x1b]%s%s", oneOf("0;one", "2;twö", "7;file://h/a%20b", "8;;http://a", "8;id=1;http://b", "8;;", "9;hi", "4;1;#102030", "11;?", "104"), oneOf("\a", st)),
		oneOf("\x1bP$qm"+st, "\x1b_Ga=q"+st),
	)
}

func drawOutput(t *rapid.T, label string) []byte {
	return []byte(strings.Join(rapid.SliceOfN(piece(), rapid.IntRange(0, 40).Draw(t, "least"), 80).Draw(t, label), ""))
}

func drawSize(t *rapid.T) (cols, rows int) {
	return rapid.IntRange(2, 14).Draw(t, "cols"), rapid.IntRange(1, 7).Draw(t, "rows")
}

// state describes everything about a terminal that is visible or can affect what it does next.
func state(t *Terminal) []string {
	lines := []string{
		fmt.Sprintf("cursor %+v, after a character %v", t.cursor, t.printed),
		fmt.Sprintf("modes %+v", t.Modes()),
		fmt.Sprint("tabs ", t.tabs),
		fmt.Sprintf("title %q %q, dir %q, colours %v", t.title, t.titles, t.dirURL, t.colors),
	}
	for _, s := range []*screen{&t.main, &t.alt} {
		saved := s.saved
		if saved.origin { // restoring it goes no further than the region
			saved.y = clamp(saved.y, s.top, s.bottom)
		}
		lines = append(lines, fmt.Sprintf("region %d-%d, saved %+v, kitty %v %d", s.top, s.bottom, saved, s.kitty, s.kittyFlags))
		for y, r := range s.rows {
			line := fmt.Sprint("joined ", r.joined && y > 0, " ")
			for x := range t.cols {
				c := r.at(x)
				if c.content == tail {
					line += "<"
					continue
				}
				look := t.tables.styles[c.style]
				line += fmt.Sprintf("[%s%s%s]", t.appendContent(nil, c.content), look.appendParams(nil), look.link)
			}
			lines = append(lines, line)
		}
	}
	p := painter{styled: true, newline: "\n"}
	for r := range t.history.from(t.history.last(t.history.limit)) {
		p.add(r)
	}
	p.endLine()
	return append(lines, strings.Fields(visibleStyles(string(p.out)))...)
}

// visibleStyles puts the SGR sequence in force before each character, so that how text is cut into runs does not show.
func visibleStyles(text string) string {
	var out strings.Builder
	for i, run := range strings.Split(text, "\x1b[") {
		params := ""
		if i > 0 {
			params, run, _ = strings.Cut(run, "m")
			params = strings.TrimPrefix(strings.TrimPrefix(params, "0"), ";")
		}
		for _, r := range run {
			if r != ' ' {
				out.WriteString(params + string(r))
			}
		}
	}
	return out.String()
}

type fataler interface {
	Helper()
	Fatalf(format string, args ...any)
}

func requireSame(t fataler, what string, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// requireSplitsAgree checks that writing output at once and in pieces gives the same result. next sizes
// each piece.
func requireSplitsAgree(t fataler, cols, rows int, output []byte, next func() int) *Terminal {
	whole, split := New(cols, rows, 50), New(cols, rows, 50)
	want := whole.Relay(nil, output)
	var got []byte
	for len(output) > 0 {
		n := min(next(), len(output))
		got, output = split.Relay(got, output[:n]), output[n:]
	}
	requireSame(t, "state", state(whole), state(split))
	requireSame(t, "relayed", string(want), string(got))
	requireSame(t, "replies", string(whole.replies), string(split.replies))
	requireSame(t, "events", whole.events, split.events)
	return whole
}

func TestAnySplitGivesTheSameResult(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := drawSize(t)
		requireSplitsAgree(t, cols, rows, drawOutput(t, "output"), func() int { return rapid.IntRange(1, 9).Draw(t, "n") })
	})
}

func TestKeyframeThenReplayIsTheIdentity(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := drawSize(t)
		output := drawOutput(t, "output")
		cut := len(output) - rapid.IntRange(0, len(output)).Draw(t, "journalled")
		live := New(cols, rows, 1000)
		_, _ = live.Write(output[:cut])
		if rapid.Bool().Draw(t, "resized") {
			live.Resize(drawSize(t))
		}
		restored := New(live.cols, live.rows, 1000)
		_, _ = restored.Write(live.AppendKeyframe(nil))
		requireSame(t, "restored", state(live), state(restored))
		_, _ = live.Write(output[cut:])
		_, _ = restored.Write(output[cut:])
		requireSame(t, "after the journal", state(live), state(restored))
	})
}

func TestAClientFollowsAndIsNeverAsked(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := drawSize(t)
		output := drawOutput(t, "output")
		cut := rapid.IntRange(0, len(output)).Draw(t, "cut")
		pane, client := New(cols, rows, 1000), New(cols, rows, 1000)
		client.SetColors("rgb:0/0/0", "rgb:f/f/f")
		_, _ = pane.Write(output[:cut])
		_, _ = client.Write(pane.Relay(pane.AppendRepaint(nil, 0), output[cut:]))
		requireSame(t, "the client's replies", "", string(client.replies))
		requireSame(t, "unfinished at the client", "", string(client.pending))
		requireSame(t, "screen", string(pane.AppendScreen(nil, false)), string(client.AppendScreen(nil, false)))
		requireSame(t, "modes", pane.Modes(), client.Modes())

		_, _ = client.Write(pane.AppendDetach(nil))
		fresh := New(cols, rows, 0)
		requireSame(t, "modes after detaching", fresh.Modes(), client.Modes())
		requireSame(t, "tab stops after detaching", fresh.tabs, client.tabs)
		requireSame(t, "changed colours after detaching", 0, len(client.colors))
		requireSame(t, "pen after detaching", fmt.Sprint(cursor{x: client.x, y: client.y}), fmt.Sprint(client.cursor))
	})
}

func TestAppendModesOverridesAnyOthers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		from, to := New(10, 5, 0), New(10, 5, 0)
		_, _ = from.Write(drawOutput(t, "from"))
		_, _ = to.Write(drawOutput(t, "to"))
		_, _ = to.Write(from.AppendModes(nil))
		requireSame(t, "modes", from.Modes(), to.Modes())
	})
}

func TestResizingKeepsEveryLineAndTheCursorsPlaceInIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cols, rows := drawSize(t)
		term := New(cols, rows, 1000)
		lines := rapid.SliceOf(rapid.StringMatching(`([a-c ]|漢|👩\x{200d}💻|\x1b\[3[12]m|\x1b\[m){0,30}`)).Draw(t, "lines")
		text := strings.Join(lines, "\r\n")
		_, _ = term.Write([]byte(text))
		for range rapid.IntRange(1, 4).Draw(t, "resizes") {
			term.Resize(drawSize(t))
		}
		_, _ = term.Write([]byte("$"))
		unwrapped := New(100, 5, 1000)
		_, _ = unwrapped.Write([]byte(text + "$"))
		requireSame(t, "lines", string(unwrapped.AppendLines(nil, 1000, false)), string(term.AppendLines(nil, 1000, false)))
	})
}

// FuzzWrite checks that no output panics, depends on its split, or spoils the screen's structure.
func FuzzWrite(f *testing.F) {
	for seed := range 20 {
		f.Add([]byte(strings.Join(rapid.SliceOfN(piece(), 30, 30).Example(seed), "")), uint8(seed), uint8(seed*7))
	}
	f.Fuzz(func(t *testing.T, output []byte, a, b uint8) {
		term := requireSplitsAgree(t, 2+int(a%16), 1+int(a/16), output, func() int { return 1 + int(b%5) })
		term.Resize(2+int(b%16), 1+int(b/16))
		_, _ = term.Write(output)
		for _, r := range term.screen.rows {
			for x := range term.cols {
				if r.at(x).content&wide != 0 != (r.at(x+1).content == tail) || r.at(0).content == tail || len(r.cells) > term.cols {
					t.Fatalf("broken row %v", r.cells)
				}
			}
		}
		client := New(term.cols, term.rows, 50)
		_, _ = client.Write(term.AppendRepaint(nil, 0))
		requireSame(t, "the client's replies", "", string(client.replies))
		requireSame(t, "repainted screen", string(term.AppendScreen(nil, false)), string(client.AppendScreen(nil, false)))
	})
}
