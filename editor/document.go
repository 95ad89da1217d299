package editor

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"go.lsp.dev/protocol"

	"thole/internal/text"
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

// span returns the lines and byte offsets of a range's ends, in the order of the text.
func (d *document) span(r protocol.Range) (first, from, last, to int) {
	return text.Span(d.lines, text.Position(r.Start), text.Position(r.End))
}

// locate returns the line and byte offset of a position, or of the nearest place that exists.
func (d *document) locate(p protocol.Position) (line, offset int) {
	return text.Locate(d.lines, text.Position(p))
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
	var growth int
	d.lines, growth = text.Edit(d.lines, text.Position(r.Start), text.Position(r.End), with)
	d.size += growth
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
