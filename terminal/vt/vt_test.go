package vt

import (
	"fmt"
	"strings"
	"testing"
)

func written(cols, rows int, output string) *Terminal {
	term := New(cols, rows, DefaultScrollback)
	_, _ = term.Write([]byte(output))
	return term
}

func lines(t *Terminal, n int) string { return string(t.AppendLines(nil, n, false)) }

// picture returns the rows, separated by bars, and the cursor.
func picture(t *Terminal) string {
	x, y := t.Cursor()
	return fmt.Sprintf("%s%d,%d", strings.ReplaceAll(string(t.AppendScreen(nil, false)), "\n", "|"), x, y)
}

func numbered(from, to int, newline string) string {
	var b strings.Builder
	for i := from; i <= to; i++ {
		fmt.Fprint(&b, "line ", i, newline)
	}
	return b.String()
}

func TestCharacters(t *testing.T) {
	for name, c := range map[string]struct{ output, want string }{
		"wide at the edge":          {"abcde漢", "abcde|漢|2,1"},
		"half a wide overwritten":   {"漢字\x1b[2Gxy", " xy||3,0"},
		"wide pushed off the edge":  {"abcd漢\r\x1b[@", " abcd||0,0"},
		"combining mark":            {"e\u0301x", "e\u0301x||2,0"},
		"mark on the last column":   {"abcdee\u0301", "abcdee\u0301||5,0"},
		"family":                    {"👨\u200d👩\u200d👧x", "👨\u200d👩\u200d👧x||3,0"},
		"skin tone":                 {"👍🏽x", "👍🏽x||3,0"},
		"two flags":                 {"🇩🇪🇫🇷x", "🇩🇪🇫🇷x||5,0"},
		"emoji form widens":         {"❤\ufe0fx", "❤\ufe0fx||3,0"},
		"emoji form wraps":          {"abcde❤\ufe0f", "abcde|❤\ufe0f|2,1"},
		"decomposed Hangul":         {"\u1112\u1161\u11abx", "\u1112\u1161\u11abx||3,0"},
		"broken UTF-8":              {"a\xffb\xe6\xbcc", "a\ufffdb\ufffd\ufffdc||5,0"},
		"line drawing":              {"\x1b(0lqk\x1b(Bq\x1b)0\x0eq\x0fq", "┌─┐q─q||5,0"},
		"repeat":                    {"漢\x1b[3b", "漢漢漢|漢|2,1"},
		"control within a sequence": {"ab\x1b[\r2Cx", "abx||3,0"},
		"cancelled sequence":        {"\x1b[3\x18x\x1b]0;a\x1ay", "xy||2,0"},
		"strings are not shown":     {"\x1bktitle\x1b\\a\x1b_G\ab\x1b\\c", "ac||2,0"},
	} {
		requireSame(t, name, c.want, picture(written(6, 2, c.output)))
	}
}

func TestResize(t *testing.T) {
	for name, c := range map[string]struct {
		output     string
		cols, rows int
		then, want string
	}{
		"wider":                     {"0123456789ab", 15, 3, "", "0123456789ab|||12,0"},
		"narrower":                  {"012345678", 6, 3, "", "012345|678||3,1"},
		"cursor within a line":      {"012345678\x1b[7G", 6, 3, "", "012345|678||0,1"},
		"cursor after a prompt":     {"$ ", 6, 3, "x", "$ x|||3,0"},
		"wide characters":           {"a漢字漢字漢", 12, 3, "", "a漢字漢字漢|||11,0"},
		"taller takes lines back":   {"1\r\n2\r\n3\r\n4\r\n5", 10, 4, "", "2|3|4|5|1,3"},
		"a cleared screen stays so": {"1\r\n2\r\n3\r\n4\x1b[H\x1b[2J$", 10, 4, "", "$||||1,0"},
		"shorter drops blank rows":  {"1\r\n2", 10, 2, "", "1|2|1,1"},
		"backgrounds do not wrap":   {"\x1b[44ma\x1b[K\r\nb\x1b[K", 4, 3, "", "a|b||1,1"},
		"alternate screen is cut":   {"\x1b[?1049h012漢\r\n2\r\n3", 4, 3, "", "012|2|3|1,2"},
		"under the alternate":       {"012345678\x1b[?1049hvim", 6, 3, "\x1b[?1049lx", "012345|678x||4,1"},
	} {
		term := written(10, 3, c.output)
		term.Resize(c.cols, c.rows)
		_, _ = term.Write([]byte(c.then))
		requireSame(t, name, c.want, picture(term))
	}
}

func TestCapture(t *testing.T) {
	term := written(10, 4, "one\r\n"+strings.Repeat("long ", 9)+"end\r\n\r\n\x1b[1;31mred\x1b[m \x1b]8;;http://a\alink\x1b]8;;\a  \r\n")
	long := strings.Repeat("long ", 9) + "end\n"
	requireSame(t, "all", "one\n"+long+"\nred link\n", lines(term, 100))
	requireSame(t, "from a line that is partly on screen", long+"\nred link\n", lines(term, 3))
	requireSame(t, "coloured", "\x1b[1;31mred\x1b[0m link\n", string(term.AppendLines(nil, 1, true)))
	requireSame(t, "screen", "> long end\n\nred link\n\n", string(term.AppendScreen([]byte("> "), false)))
	requireSame(t, "blank", "", lines(New(10, 4, 10), 5))
}

func TestScrollbackKeepsItsLimitInLines(t *testing.T) {
	term := written(7, 4, numbered(1, 30_000, "\r\n")) // each takes two rows, so one is wholly on screen
	requireSame(t, "last lines", numbered(20_001, 30_000, "\n"), lines(term, 10_000))
	requireSame(t, "all lines", numbered(20_000, 30_000, "\n"), lines(term, 50_000))
	_, _ = term.Write([]byte("\x1b[H\x1b[2J\x1b[3J"))
	requireSame(t, "after clear", "", lines(term, 100))
}

func TestCompactSavesMemoryAndChangesNothing(t *testing.T) {
	output := workloads()[2].output(6000)
	plain, compacted := New(200, 500, DefaultScrollback), New(200, 500, DefaultScrollback)
	for _, cols := range []int{80, 200, 120} { // each resize takes back several chunks
		_, _ = plain.Write(output)
		_, _ = compacted.Write(output)
		before := liveHeap()
		compacted.Compact()
		if saved := before - liveHeap(); saved < len(output)/8 {
			t.Errorf("saved only %d bytes", saved)
		}
		plain.Resize(cols, 500)
		compacted.Resize(cols, 500)
		requireSame(t, "last lines", lines(plain, 3000), lines(compacted, 3000))
		requireSame(t, "repaint", string(plain.AppendRepaint(nil, 0)), string(compacted.AppendRepaint(nil, 0)))
	}
}

func TestOnlyARegionAtTheTopOfTheMainScreenFeedsTheScrollback(t *testing.T) {
	output := numbered(1, 300, "\r\n")
	term := written(20, 10, "\x1b[10Hfooter\x1b[1;9r"+output)
	requireSame(t, "at the top", numbered(1, 300, "\n")+"\nfooter\n", lines(term, 1000))
	requireSame(t, "lower down", "\nline 300\n", lines(written(20, 3, "\x1b[2;3r\x1b[2H"+output), 1000))
	requireSame(t, "alternate", "", lines(written(20, 3, "\x1b[?1049h"+output+"\x1b[?1049l"), 1000))
}

func TestQueriesAreAnsweredOnceAndNotRelayed(t *testing.T) {
	for _, c := range []struct{ setup, query, want string }{
		{"", "\x1b[c", "\x1b[?62;22c"},
		{"", "\x1b[>c", "\x1b[>1;10;0c"},
		{"", "\x1b[>0q", "\x1bP>|thole" + st},
		{"", "\x1b[5n", "\x1b[0n"},
		{"\x1b[3;4H", "\x1b[6n", "\x1b[3;4R"},
		{"\x1b[2;5r\x1b[?6h\x1b[2;99H!", "\x1b[?6n", "\x1b[?2;20R"},
		{"", "\x1b[18t", "\x1b[8;5;20t"},
		{"\x1b[?2004h", "\x1b[?2004$p", "\x1b[?2004;1$y"},
		{"", "\x1b[?2026$p", "\x1b[?2026;2$y"},
		{"", "\x1b[?2048$p", "\x1b[?2048;0$y"},
		{"\x1b[4h", "\x1b[4$p", "\x1b[4;1$y"},
		{"\x1b[>1u\x1b[>7u\x1b[<u", "\x1b[?u", "\x1b[?1u"},
		{"\x1b[>1u\x1b[?1049h", "\x1b[?u", "\x1b[?0u"},
		{"\x1b[>4;2m", "\x1b[?4m", "\x1b[>4;2m"},
		{"\x1b[4:3;48:2::1:2:3m", "\x1bP$qm" + st, "\x1bP1$r0;4:3;48;2;1;2;3m" + st},
		{"", "\x1bP+q436f;4d73" + st, "\x1bP1+r436F=323536" + st + "\x1bP0+r" + st},
		{"", "\x1b]11;?\a", "\x1b]11;rgb:ffff/ffff/ffff\a"},
		{"\x1b]4;1;#102030\a", "\x1b]4;1;?" + st, "\x1b]4;1;rgb:1010/2020/3030" + st},
		{"", "\x1b]10;?\a", ""},
		{"", "\x1b]52;c;?\a", ""},
		{"\x1b]0;rm -rf\a", "\x1b[21t", ""},
		{"", "\x1b[14t\x1b[?996n\x1b[?2048h\x1b_Ga=q\x1b\\\x1b]99;p=?;\a\x05", ""},
	} {
		term := written(20, 5, c.setup)
		term.SetColors("", "rgb:ffff/ffff/ffff")
		requireSame(t, fmt.Sprintf("relayed of %q", c.query), "ab", string(term.Relay(term.Relay(nil, []byte(c.query+"a")), []byte("b"))))
		replies, _ := term.Drain()
		requireSame(t, fmt.Sprintf("reply to %q", c.query), c.want, string(replies))
		replies, _ = term.Drain()
		requireSame(t, "second reply", "", string(replies))
	}
}

func TestRelayPassesTheRestAsItCame(t *testing.T) {
	output := "é\x1b[1;38:5:9mx\r\n\x1b[?1000;1006h\x1b]52;c;aGk=\a\x1b]8;;http://a\x1b\\\x1b(0\a\x1b[>1u"
	term := New(20, 5, 0)
	requireSame(t, "whole pieces", output, string(term.Relay(nil, []byte(output+"\x1b[3"))))
	requireSame(t, "the held piece", "\x1b[31m", string(term.Relay(nil, []byte("1m"))))
}

func TestEvents(t *testing.T) {
	for output, want := range map[string][]Event{
		"\a\a":                               {{Kind: Bell}},
		"\x1b]9;3 tests; done\a":             {{Kind: Notification, Text: "3 tests; done"}},
		"\x1b]9;4;1;50\a\x1b]9;9;/tmp\a":     nil,
		"\x1b]777;notify;Build;it; passed\a": {{Kind: Notification, Title: "Build", Text: "it; passed"}},
		"\x1b]99;;hello\x1b\\":               {{Kind: Notification, Text: "hello"}},
		"\x1b]99;i=1:p=close;\a":             nil,
		"\x1b]99;i=1:d=0:p=title;Agent\a\x1b]99;i=1:d=0:p=body:e=1;aGk=\a\x1b]99;i=1:d=1:a=focus;\a": {
			{Kind: Notification, Title: "Agent", Text: "hi"},
		},
		"\x1b]133;A\a\x1b]133;B\a\x1b]133;C\a\x1b]133;D;2;aid=7\a": {
			{Kind: PromptStart}, {Kind: OutputStart}, {Kind: CommandEnd},
		},
	} {
		_, got := written(20, 5, output).Drain()
		requireSame(t, fmt.Sprintf("%q", output), want, got)
	}
}

func TestRepaintHasTheTitleAndTheDirectory(t *testing.T) {
	paint := string(written(20, 5, "\x1b]2;a\x01\u009b\xffb\a\x1b]7;file://h/a%20b\a\x1b]7;http://h/c\a").AppendRepaint(nil, 0))
	if want := "\x1b]0;ab" + st + "\x1b]7;file://h/a%20b" + st; !strings.Contains(paint, want) {
		t.Errorf("%q is missing from %q", want, paint)
	}
}

func TestRepaintRestoresModesSetLongAgo(t *testing.T) {
	pane := written(80, 24, "\x1b[>1u\x1b[?2004h\x1b[?1002;1006h"+numbered(1, 500_000, "\r\n"))
	client := written(80, 24, "junk\x1b[?1049h\x1b[?1h\x1b[>9u\x1b[2;5r\x1b[?6h\x1b(0\x1b[44m")
	_, _ = client.Write(pane.AppendRepaint(nil, 0))
	requireSame(t, "modes", Modes{KittyFlags: 1, Paste: true, Mouse: 1002, MouseEncoding: 1006}, client.Modes())
	requireSame(t, "lines", lines(pane, 20_000), lines(client, 20_000))
}

func TestStylesAndClustersSurviveCompaction(t *testing.T) {
	kept := "\x1b[1;31me\u0301\x1b]8;;http://a\a\x1b[4m👍🏽\x1b]8;;\a\x1b[m"
	term := written(20, 3, kept)
	for i := range 5 * minTableLimit {
		fmt.Fprintf(term, "\x1b[2H\x1b[38;2;%d;%d;0m%c\u0301", i/256, i%256, 0x4e00+i)
	}
	_, _ = term.Write([]byte("\x1b[m\x1b[2K\x1b[H"))
	requireSame(t, "state", state(written(20, 3, kept+"\x1b[H")), state(term))
}

func TestMemoryIsBoundedWhateverIsPrinted(t *testing.T) {
	const flood, allowed = 24 << 20, 6 << 20
	filler := strings.Repeat("x", 4000)
	for name, c := range map[string]struct {
		start string
		next  func(i int) string
	}{
		"one endless line":    {"", func(int) string { return filler }},
		"an endless string":   {"\x1b]0;", func(int) string { return filler }},
		"an endless sequence": {"\x1b[", func(int) string { return strings.Repeat("1;", 2000) }},
		"repeats":             {"", func(int) string { return "x\x1b[65535b" + strings.Repeat("\x00", 65535) }},
		"combining marks":     {"a", func(int) string { return strings.Repeat("\u0301", 2000) }},
		"clusters":            {"", func(i int) string { return fmt.Sprintf("%c%c\x1b[%040dm", 0x4e00+i%20000, 0x300+i/20000, 0) }},
		"colours":             {"", func(i int) string { return fmt.Sprintf("\x1b[38;2;%d;%d;%dm%20d", i>>16, i>>8&255, i&255, i) }},
		"hyperlinks":          {"", func(i int) string { return fmt.Sprintf("\x1b]8;;http://%d/%s\ax", i, filler) }},
		"titles":              {"", func(i int) string { return fmt.Sprintf("\x1b]0;%d%s\a\x1b[22t\x1b[>1u", i, filler) }},
		"notifications":       {"", func(i int) string { return fmt.Sprintf("\x1b]9;n%d%s\a\x1b]99;d=0;%[2]s\a", i, filler) }},
		"queries":             {"", func(int) string { return "\x1bP+q" + strings.Repeat("544e;", 20) + filler[:100] + st }},
	} {
		before := liveHeap()
		term := New(80, 24, 1000)
		_, _ = term.Write([]byte(c.start))
		for i, n := 0, 0; n < flood; i++ {
			written, _ := term.Write([]byte(c.next(i)))
			n += written
		}
		if grown := liveHeap() - before; grown > allowed {
			t.Errorf("%s: holds %d KiB", name, grown>>10)
		}
		_, _ = term.Write([]byte("\x18\r\nstill here"))
		requireSame(t, name, "still here\n", lines(term, 1))
	}
}
