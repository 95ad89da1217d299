package vt

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// record is a row in packed form. The history stores records, and all output is made from them.
type record struct {
	text []byte
	// runs is empty if all the text has the default style. Otherwise it holds the length and the
	// encoded style of each stretch of text. A final run of length zero gives the background of the
	// rest of the row.
	runs   []byte
	joined bool
}

// packRow packs row y. The result is valid until the next pack.
func (t *Terminal) packRow(s *screen, y int) record {
	if width := t.wrapWidth(s, y); width > 0 {
		return t.pack(s.rows[y], 0, width)
	}
	return t.packRest(s.rows[y], 0)
}

// wrapWidth returns how many cells of row y belong to a line that goes on in
// the next row, or zero if the line ends here.
func (t *Terminal) wrapWidth(s *screen, y int) int {
	last := s.rows[y].at(t.cols - 1).content
	switch {
	case len(s.rows) == 1 && last != 0: // there is no next row whose joined flag could be checked
		return t.cols - count(last == gap)
	case y+1 == len(s.rows) || !s.rows[y+1].joined:
		return 0
	}
	return t.cols - count(last == gap && s.rows[y+1].at(0).content&wide != 0)
}

// count returns 1 for true and 0 for false.
func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

// packRest packs a row that ends its line, from column x and without the blanks at its end.
func (t *Terminal) packRest(r *row, x int) record {
	var fill cell
	if last := r.at(t.cols - 1); last.content == 0 {
		fill = last
	}
	end := len(r.cells)
	for end > x && (r.cells[end-1] == fill || r.cells[end-1] == cell{' ', 0} && fill.style == 0) {
		end--
	}
	if r.joined && fill.style != 0 { // erasing the whole row would detach it from its line
		end = max(end, 1)
	}
	rec := t.pack(r, x, max(x, end))
	// Wrapping at the bottom of the screen fills the new row with the pen's background.
	if end < t.cols && (fill.style != 0 || r.joined && t.tables.styles[r.at(0).style].bg != 0) {
		if len(rec.runs) == 0 && len(rec.text) > 0 {
			rec.runs = t.appendRun(rec.runs, len(rec.text), 0)
		}
		rec.runs = t.appendRun(rec.runs, 0, fill.style)
	}
	return rec
}

// pack packs the cells of r from column x up to end.
func (t *Terminal) pack(r *row, x, end int) record {
	r.extend(end)
	cells := r.cells[min(x, end):end]
	text, runs := t.packed.text[:0], t.packed.runs[:0]
	style, start, afterCluster := uint32(0), 0, false
	for len(cells) > 0 {
		c := cells[0]
		// A new run also separates characters that would join into one cluster if they were printed together.
		if c.style != style || c.content >= 0x80 && (afterCluster || attaches(c.content)) {
			if len(text) > start {
				runs = t.appendRun(runs, len(text)-start, style)
			}
			style, start = c.style, len(text)
		}
		afterCluster = c.content&clustered != 0
		if c.content-1 < 0x7f {
			text, cells = appendASCII(text, cells)
		} else {
			text, cells = t.appendContent(text, c.content), cells[min(1+count(c.content&wide != 0), len(cells)):]
		}
	}
	if len(runs) > 0 || style != 0 {
		runs = t.appendRun(runs, len(text)-start, style)
	}
	t.packed = record{text, runs, r.joined && x == 0}
	return t.packed
}

// appendASCII appends the leading cells that hold ASCII in one style, and returns the remaining cells.
func appendASCII(text []byte, cells []cell) ([]byte, []cell) {
	text = slices.Grow(text, len(cells))
	free, style := text[len(text):][:len(cells)], cells[0].style
	for i, c := range cells {
		if c.content-1 >= 0x7f || c.style != style {
			return text[:len(text)+i], cells[i:]
		}
		free[i] = byte(c.content)
	}
	return text[:len(text)+len(cells)], nil
}

func (t *Terminal) appendRun(runs []byte, length int, style uint32) []byte {
	return append(binary.AppendUvarint(runs, uint64(length)), t.tables.code(style)...)
}

func (t *Terminal) appendContent(dst []byte, c content) []byte {
	switch {
	case c&clustered != 0:
		return append(dst, t.tables.clusters[c&valueMask]...)
	case c&valueMask == 0:
		return append(dst, ' ')
	}
	return utf8.AppendRune(dst, rune(c&valueMask))
}

// appendTo appends the record as the history stores it.
func (r record) appendTo(dst []byte) []byte {
	dst = binary.AppendUvarint(dst, uint64(len(r.text)<<2|count(len(r.runs) > 0)<<1|count(r.joined)))
	dst = append(dst, r.text...)
	if len(r.runs) > 0 {
		dst = append(binary.AppendUvarint(dst, uint64(len(r.runs))), r.runs...)
	}
	return dst
}

// cutRecord reads the record at the start of p.
func cutRecord(p []byte) (r record, rest []byte) {
	head, w := binary.Uvarint(p)
	end := w + int(head>>2)
	r.text, r.joined, rest = p[w:end], head&1 != 0, p[end:]
	if head&2 != 0 {
		r.runs, rest = cutSized(rest)
	}
	return r, rest
}

// cutSized splits off a length-prefixed field.
func cutSized(p []byte) (field, rest []byte) {
	n, w := binary.Uvarint(p)
	return p[w : w+int(n)], p[w+int(n):]
}

// An encoded style starts with a byte that holds the kinds of its three colours, two bits each, and
// these flags. The values that differ from the default follow that byte.
const (
	hasAttributes = 1 << 6
	hasLink       = 1 << 7
)

func (s *style) appendCode(dst []byte) []byte {
	at := len(dst)
	dst = append(dst, 0)
	for i, k := range [...]color{s.fg, s.bg, s.underlineColor} {
		dst[at] |= byte(k>>24) << (2 * i)
		if k >= directColor {
			dst = append(dst, byte(k>>16), byte(k>>8))
		}
		if k != 0 {
			dst = append(dst, byte(k))
		}
	}
	if set := uint64(s.attributes) | uint64(s.underline)<<10 | uint64(count(s.overline)); set != 0 {
		dst[at] |= hasAttributes
		dst = binary.AppendUvarint(dst, set)
	}
	if s.link != "" {
		dst[at] |= hasLink
		dst = append(binary.AppendUvarint(dst, uint64(len(s.link))), s.link...)
	}
	return dst
}

// cutCode decodes the style at the start of p. It returns the link separately, to avoid copying it.
func cutCode(p []byte) (s style, link, rest []byte) {
	head, p := p[0], p[1:]
	for i, k := range [...]*color{&s.fg, &s.bg, &s.underlineColor} {
		switch kind := color(head>>(2*i)&3) << 24; kind {
		case basicColor, indexedColor:
			*k, p = kind|color(p[0]), p[1:]
		case directColor:
			*k, p = kind|color(p[0])<<16|color(p[1])<<8|color(p[2]), p[3:]
		}
	}
	if head&hasAttributes != 0 {
		set, w := binary.Uvarint(p)
		s.attributes, s.underline, s.overline, p = uint16(set&0x3fe), uint8(set>>10), set&1 != 0, p[w:]
	}
	if head&hasLink != 0 {
		link, p = cutSized(p)
	}
	return s, link, p
}
