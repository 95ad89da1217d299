package vt

import (
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// A terminal is repainted now and then, while the pane prints at other sizes in between.
func TestRepaintsAddEachCharacterOnce(t *testing.T) {
	word := rapid.OneOf(rapid.StringMatching(`[a-q ]{1,14}`), rapid.SampledFrom([]string{"\r\n", "\r\n", "é", "漢字", "\x1b[31m", "\x1b[m"}))
	text := func(t *Terminal) string {
		return visibleStyles(strings.ReplaceAll(string(t.AppendLines(nil, 5000, true)), "\n", ""))
	}
	rapid.Check(t, func(t *rapid.T) {
		size := func() (cols, rows int) {
			return rapid.IntRange(4, 14).Draw(t, "cols"), rapid.IntRange(2, 7).Draw(t, "rows")
		}
		cols, rows := size()
		pane, client, held := New(cols, rows, 5000), New(cols, rows, 5000), Mark(0)
		for range 4 {
			pane.Resize(size())
			_, _ = pane.Write([]byte(strings.Join(rapid.SliceOfN(word, 0, 30).Draw(t, "output"), "")))
			pane.Resize(cols, rows)
			_, _ = client.Write(pane.AppendRepaint(nil, held))
			held = pane.Marks().End
			requireSame(t, "the text", text(pane), text(client))
		}
	})
}
