package dashboard

import (
	"fmt"
	"strings"
	"testing"
	"unicode"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"thole/internal/api"
)

func TestEveryScreenFitsAndHasNoSequenceButColors(t *testing.T) {
	const hostile = "界\x1b]52;c;eA==\a\x1b[2J\u009b6n\r\u202e\x1b[>4;2m, and so on for longer than a small terminal is wide"
	for _, script := range []string{"", "?", "o", "/ paste:\x1b[2J", "a SHOWN TEXT PAUSE", "c INPUT paste:\x1b[2J", "c MANY", "L CONFIRM", "LOST"} {
		for _, size := range [][2]int{{80, 24}, {200, 60}, {71, 10}, {20, 5}, {3, 2}} {
			r := newRig(t)
			r.sessions.setView(project(sessionRow(hostile, 1, hostile)))
			r.sessions.move(2)
			r.notify(api.Notice{Text: hostile})
			r.Update(tea.WindowSizeMsg{Width: size[0], Height: size[1]})
			r.preview.add(api.PageChunk{Tail: hostile})
			r.play(script)
			lines := r.draw()
			if len(lines) != size[1] {
				t.Errorf("after %q, a screen of %v has %d lines", script, size, len(lines))
			}
			for _, line := range lines {
				bare := colorSequence.ReplaceAllString(line, "")
				if ansi.StringWidth(line) > size[0] || strings.ContainsFunc(bare, unicode.IsControl) || strings.Contains(bare, "\u202e") {
					t.Errorf("after %q, a screen of %v has the line %q", script, size, line)
				}
			}
		}
	}
}

func TestPagingShowsEveryLineOfARequest(t *testing.T) {
	r := newRig(t)
	r.play("a SHOWN")
	var text, seen strings.Builder
	for i := range 60 {
		fmt.Fprintf(&text, "<%d>\n", i)
	}
	r.reader.add(api.PageChunk{Tail: text.String() + strings.Repeat("x", 200) + "<60>"})
	for range 5 {
		seen.WriteString(r.View().Content)
		r.play("pgdown")
	}
	for i := range 61 {
		if !strings.Contains(seen.String(), fmt.Sprintf("<%d>", i)) {
			t.Errorf("line %d was never shown", i)
		}
	}
}
