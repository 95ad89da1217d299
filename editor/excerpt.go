package editor

import (
	"cmp"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

const (
	// contextLines is how many lines on each side of the cursor an excerpt has if the cursor is in no symbol.
	contextLines = 15
	// maxAround limits an excerpt to this many lines on each side of the cursor. maxSelection limits the selected text,
	// in bytes.
	maxAround      = 500
	maxSelection   = 32 << 10
	maxDiagnostics = 10
	maxMessage     = 300
	maxSymbolName  = 200
)

// describe fills in the view's file.
func (v *View) describe(s api.Session, f *file, withheld string) {
	cursor := f.cursor
	out := &api.File{Path: shownPath(s, f.path), Line: int(cursor.Position.Line) + 1, Column: int(cursor.Position.Character) + 1,
		Unsaved: f.unsaved, Withheld: withheld}
	if f.original != nil {
		out.CopyOf = shownPath(s, f.original.path)
	}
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
		out.Selection.Text = v.selectedText(f)
	}
	line, _ := f.doc.locate(cursor.Position)
	first, last := line-contextLines, line+contextLines
	if sym := cursor.Symbol; sym != nil && sym.StartLine <= line && line <= sym.EndLine {
		first, last = sym.StartLine, sym.EndLine
		out.Symbol = &api.Symbol{Name: text.Shorten(sym.Name, maxSymbolName), Kind: text.Shorten(sym.Kind, api.MaxName),
			StartLine: first + 1, EndLine: last + 1}
	}
	out.Excerpt, out.ExcerptLine = v.excerpt(f.doc, line, first, last)
	out.Diagnostics = v.nearestDiagnostics(f.diagnostics, line)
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
			last-- // A selection of whole lines ends at the start of the following line.
		}
		if lines == nil {
			lines = &api.Selection{StartLine: first}
		}
		lines.StartLine, lines.EndLine = min(lines.StartLine, first), max(lines.EndLine, last)
	}
	return lines
}

func (v *View) selectedText(f *file) string {
	var b strings.Builder
	for i, r := range f.cursor.Selections {
		if i > 0 {
			b.WriteByte('\n')
		}
		b.WriteString(f.doc.text(r, maxSelection))
		if b.Len() > maxSelection {
			v.Omitted = append(v.Omitted, api.OmittedSelection)
			break
		}
	}
	return text.Head(b.String(), maxSelection)
}

// excerpt returns the lines from first to last, but at most maxAround on each side of the cursor's line. It also
// returns the number of the excerpt's first line, counting from 1.
func (v *View) excerpt(d *document, line, first, last int) (string, int) {
	first, last = max(first, 0), min(last, len(d.lines)-1)
	if first < line-maxAround || last > line+maxAround {
		first, last = max(first, line-maxAround), min(last, line+maxAround)
		v.Omitted = append(v.Omitted, api.OmittedExcerpt)
	}
	lines := make([]string, 0, last-first+1)
	for n := first; n <= last; n++ {
		lines = append(lines, d.line(n))
	}
	return strings.Join(lines, "\n"), first + 1
}

func (v *View) nearestDiagnostics(all []diagnosticReport, line int) (nearest []api.Diagnostic) {
	distance := func(d diagnosticReport) int { return max(d.Line-line, line-d.Line) }
	for _, d := range slices.SortedStableFunc(slices.Values(all), func(a, b diagnosticReport) int { return distance(a) - distance(b) }) {
		if len(nearest) == maxDiagnostics {
			v.Omitted = append(v.Omitted, text.Count(len(all)-len(nearest), "more diagnostic"))
			break
		}
		nearest = append(nearest, api.Diagnostic{Line: d.Line + 1, Severity: d.severity(), Message: text.Shorten(d.Message, maxMessage)})
	}
	slices.SortStableFunc(nearest, func(a, b api.Diagnostic) int { return a.Line - b.Line })
	return nearest
}
