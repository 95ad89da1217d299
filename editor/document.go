package editor

import (
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"go.lsp.dev/protocol"
)

// maxDocument is the size in bytes of the largest buffer whose text is kept.
const maxDocument = 4 << 20

// A document is the live text of a buffer.
type document struct {
	language string
	// lines keep the carriage return of a CRLF, so that an edit whose range includes it applies correctly.
	lines []string
	size  int
}

func newDocument(language, content string) *document {
	return &document{language: language, lines: strings.Split(content, "\n"), size: len(content)}
}

// line returns a line without its ending. A line that does not exist is empty.
func (d *document) line(n int) string {
	if n < 0 || n >= len(d.lines) {
		return ""
	}
	return strings.TrimSuffix(d.lines[n], "\r")
}

// locate returns the line and byte offset of a position, or of the nearest place that exists.
func (d *document) locate(p protocol.Position) (line, offset int) {
	line = int(p.Line)
	if line >= len(d.lines) {
		line = len(d.lines) - 1
		return line, len(d.lines[line])
	}
	units := 0
	for i, r := range d.lines[line] {
		if units >= int(p.Character) {
			return line, i
		}
		units += utf16.RuneLen(r)
	}
	if units == int(p.Character) {
		return line, len(d.lines[line])
	}
	return line, len(d.line(line))
}

// span is [document.locate] for both ends of a range, in the order of the text.
func (d *document) span(r protocol.Range) (first, from, last, to int) {
	first, from = d.locate(r.Start)
	last, to = d.locate(r.End)
	if last < first || last == first && to < from {
		return last, to, first, from
	}
	return first, from, last, to
}

// column returns how many code points of its line lie before a position.
func (d *document) column(p protocol.Position) int {
	line, offset := d.locate(p)
	return utf8.RuneCountInString(d.lines[line][:offset])
}

// position is the opposite of [document.column].
func (d *document) position(line, column int) protocol.Position {
	runes := []rune(d.line(line))
	return protocol.Position{Line: uint32(line), Character: uint32(len(utf16.Encode(runes[:min(column, len(runes))])))}
}

func (d *document) replace(r protocol.Range, with string) {
	first, from, last, to := d.span(r)
	merged := d.lines[first][:from] + with + d.lines[last][to:]
	d.size += len(merged) + 1
	for _, old := range d.lines[first : last+1] {
		d.size -= len(old) + 1
	}
	d.lines = slices.Replace(d.lines, first, last+1, strings.Split(merged, "\n")...)
}

// text returns what a range holds, with LF endings. It stops early once it has more than limit bytes.
func (d *document) text(r protocol.Range, limit int) string {
	first, from, last, to := d.span(r)
	var b strings.Builder
	for n := first; n <= last && b.Len() <= limit; n++ {
		line := d.line(n)
		if n == last {
			line = line[:min(to, len(line))]
		}
		if n == first {
			line = line[min(from, len(line)):]
		} else {
			b.WriteByte('\n')
		}
		b.WriteString(line[:min(len(line), limit+utf8.UTFMax)])
	}
	return b.String()
}
