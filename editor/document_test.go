package editor

import (
	"strings"
	"testing"
	"unicode/utf16"

	"go.lsp.dev/protocol"
	"pgregory.net/rapid"
)

// The model is one flat string, edited by offsets.
func TestEditsAgreeWithAFlatString(t *testing.T) {
	pieces := rapid.SliceOf(rapid.SampledFrom([]string{"a", "é", "😀", "中", "\n", "\r\n", "\t"}))
	position := func(before []string) protocol.Position {
		lines := strings.Split(strings.Join(before, ""), "\n")
		return protocol.Position{Line: uint32(len(lines) - 1), Character: uint32(len(utf16.Encode([]rune(lines[len(lines)-1]))))}
	}
	rapid.Check(t, func(t *rapid.T) {
		model := pieces.Draw(t, "text")
		d := newDocument("", strings.Join(model, ""))
		for range rapid.IntRange(1, 10).Draw(t, "edits") {
			from := rapid.IntRange(0, len(model)).Draw(t, "from")
			to := rapid.IntRange(from, len(model)).Draw(t, "to")
			r := protocol.Range{Start: position(model[:from]), End: position(model[:to])}
			if got, want := d.text(r, 1<<20), strings.ReplaceAll(strings.Join(model[from:to], ""), "\r", ""); got != want {
				t.Fatalf("the range holds %q, not %q", got, want)
			}
			with := pieces.Draw(t, "with")
			d.replace(r, strings.Join(with, ""))
			model = append(model[:from:from], append(with, model[to:]...)...)
			if got, want := strings.Join(d.lines, "\n"), strings.Join(model, ""); got != want || d.size != len(want) {
				t.Fatalf("the text is %q (%d bytes), not %q", got, d.size, want)
			}
		}
	})
}

func TestPositionsPastTheEndAreClamped(t *testing.T) {
	d := newDocument("", "ab\r\ncd")
	d.replace(protocol.Range{Start: protocol.Position{Character: 99}, End: protocol.Position{Character: 99}}, "!")
	d.replace(protocol.Range{Start: protocol.Position{Line: 9}, End: protocol.Position{Line: 1, Character: 1}}, "?")
	if got := strings.Join(d.lines, "\n"); got != "ab!\r\nc?" {
		t.Errorf("the text is %q", got)
	}
}

func FuzzAnyEdit(f *testing.F) {
	f.Add("a😀\r\nb\xff", "é\n", uint32(0), uint32(2), uint32(9), uint32(1))
	f.Fuzz(func(t *testing.T, content, with string, line, character, endLine, endCharacter uint32) {
		d := newDocument("", content)
		r := protocol.Range{Start: protocol.Position{Line: line, Character: character}, End: protocol.Position{Line: endLine, Character: endCharacter}}
		d.position(int(line), d.column(r.Start))
		d.text(r, int(character%64))
		d.replace(r, with)
		if got := strings.Join(d.lines, "\n"); !strings.Contains(got, with) || d.size != len(got) {
			t.Errorf("the text is %q, and is taken for %d bytes", got, d.size)
		}
	})
}
