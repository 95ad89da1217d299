package editor

import (
	"cmp"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

const (
	// around is how many lines on each side of the cursor an excerpt has where there is no symbol.
	around         = 15
	maxDiagnostics = 10
	maxMessage     = 300
	maxSymbolName  = 200
)

// describe fills in the view's file. Its parts share the budget.
func (v *View) describe(s api.Session, f *file, withheld string, budget int) {
	cursor := f.cursor
	out := &api.File{Path: shownPath(s, f.path), Line: int(cursor.Position.Line) + 1, Column: int(cursor.Position.Character) + 1,
		Unsaved: f.unsaved, Withheld: withheld}
	v.Screen.File = out
	out.Selection = selectedLines(cursor)
	if f.doc == nil {
		out.Withheld = cmp.Or(withheld, "the editor has not sent it, as for a file of more than 4 MiB")
		return
	}
	out.Language, out.Column = text.Shorten(f.doc.language, api.MaxName), f.doc.column(cursor.Position)+1
	if withheld != "" {
		return
	}
	if out.Selection != nil {
		out.Selection.Text = v.selectedText(f, budget*3/8)
		budget -= len(out.Selection.Text)
	}
	line, offset := f.doc.locate(cursor.Position)
	first, last := line-around, line+around
	if sym := cursor.Symbol; sym != nil && sym.StartLine <= line && line <= sym.EndLine {
		first, last = sym.StartLine, sym.EndLine
		out.Symbol = &api.Symbol{Name: text.Shorten(sym.Name, maxSymbolName), Kind: text.Shorten(sym.Kind, api.MaxName),
			StartLine: first + 1, EndLine: last + 1}
	}
	out.Excerpt, out.ExcerptLine = v.excerpt(f.doc, line, offset, first, last, budget*5/8)
	out.Diagnostics = v.nearestDiagnostics(f.diagnostics, line, budget/5)
}

func selectedLines(cursor *cursorReport) (lines *api.Selection) {
	for _, r := range cursor.Selections {
		if r.End.Line < r.Start.Line {
			r.Start, r.End = r.End, r.Start
		}
		if r.Start == r.End {
			continue
		}
		first, last := int(r.Start.Line)+1, int(r.End.Line)+1
		if r.End.Character == 0 && last > first {
			last-- // Whole lines end at the start of the next one.
		}
		if lines == nil {
			lines = &api.Selection{StartLine: first}
		}
		lines.StartLine, lines.EndLine = min(lines.StartLine, first), max(lines.EndLine, last)
	}
	return lines
}

func (v *View) selectedText(f *file, room int) string {
	var b strings.Builder
	for i, r := range f.cursor.Selections {
		if i > 0 {
			b.WriteByte('\n')
		}
		if b.WriteString(f.doc.text(r, room)); b.Len() > room {
			v.Cut = append(v.Cut, "the end of the selection")
			break
		}
	}
	return text.Head(b.String(), room)
}

// excerpt returns as many of the lines from first to last as fit, growing out from the cursor, and
// the number of the first.
func (v *View) excerpt(d *document, line, offset, first, last, room int) (string, int) {
	first, last = max(first, 0), min(last, len(d.lines)-1)
	if whole := d.line(line); len(whole) > room {
		v.Cut = append(v.Cut, "the excerpt but for the text around the cursor")
		offset = min(offset, len(whole))
		return text.Tail(whole[:offset], room/2) + text.Head(whole[offset:], room/2), line + 1
	}
	room -= len(d.line(line))
	take := func(n int) bool {
		if n < first || n > last || len(d.line(n)) >= room {
			return false
		}
		room -= len(d.line(n)) + 1
		return true
	}
	from, to := line, line
	for grew := true; grew; {
		if grew = take(from - 1); grew {
			from--
		}
		if take(to + 1) {
			to, grew = to+1, true
		}
	}
	if from > first || to < last {
		v.Cut = append(v.Cut, "the excerpt's lines furthest from the cursor")
	}
	lines := make([]string, 0, to-from+1)
	for n := from; n <= to; n++ {
		lines = append(lines, d.line(n))
	}
	return strings.Join(lines, "\n"), from + 1
}

func (v *View) nearestDiagnostics(all []diagnosticReport, line, room int) (nearest []api.Diagnostic) {
	distance := func(d diagnosticReport) int { return max(d.Line-line, line-d.Line) }
	for _, d := range slices.SortedStableFunc(slices.Values(all), func(a, b diagnosticReport) int { return distance(a) - distance(b) }) {
		message := text.Shorten(d.Message, maxMessage)
		if room -= len(message) + len(`{"line":1000,"severity":"warning","message":""},`); room < 0 || len(nearest) == maxDiagnostics {
			v.Cut = append(v.Cut, text.Count(len(all)-len(nearest), "more diagnostic"))
			break
		}
		nearest = append(nearest, api.Diagnostic{Line: d.Line + 1, Severity: d.severity(), Message: message})
	}
	slices.SortStableFunc(nearest, func(a, b api.Diagnostic) int { return a.Line - b.Line })
	return nearest
}
