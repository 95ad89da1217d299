package vt

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// AppendLines appends the last n lines of the scrollback and the visible screen,
// each with a newline. Wrapped rows are joined, and the blank rows at the bottom
// of the screen and the spaces at the end of a line are left out. With color,
// styles are given as SGR sequences, and each line ends in the default style.
func (t *Terminal) AppendLines(dst []byte, n int, color bool) []byte {
	if n <= 0 {
		return dst
	}
	s := t.screen
	end := t.usedRows(s)
	first := end
	for first > 0 && n > 0 {
		first--
		n -= count(!s.rows[first].joined)
	}
	from := t.history.last(n)
	p := painter{out: slices.Grow(dst, t.history.sizeFrom(from)+(end-first)*t.cols), styled: color, newline: "\n"}
	for r := range t.history.from(from) {
		p.add(r)
	}
	for y := first; y < end; y++ {
		r := t.packRow(s, y)
		r.joined = r.joined && (y > 0 || s == &t.main)
		p.add(r)
	}
	p.endLine()
	return p.out
}

// AppendScreen appends each visible row with a newline, without joining wrapped rows.
func (t *Terminal) AppendScreen(dst []byte, color bool) []byte {
	p := painter{out: dst, styled: color, newline: "\n"}
	for _, r := range t.screen.rows {
		p.write(t.packRest(r, 0))
		p.endLine()
	}
	return p.out
}

// usedRows returns the number of rows up to and including the last row that has text.
func (t *Terminal) usedRows(s *screen) int {
	n := len(s.rows)
	for n > 0 && !slices.ContainsFunc(s.rows[n-1].cells, func(c cell) bool { return c.content&^gap > ' ' }) {
		n--
	}
	return n
}

// painter turns records into text.
type painter struct {
	out     []byte
	newline string
	styled  bool // write SGR sequences
	exact   bool // also write hyperlinks and the background of blank cells, for a repaint

	open    bool // a line has begun
	start   int  // where the line starts in out
	colored bool // the style is not the default
	link    []byte
}

// add writes a record on a new line, unless the record continues the previous one.
func (p *painter) add(r record) {
	if !r.joined {
		p.endLine()
	}
	p.write(r)
}

func (p *painter) write(r record) {
	if !p.open {
		p.open, p.start = true, len(p.out)
	}
	if !p.styled || len(r.runs) == 0 {
		if len(r.text) > 0 {
			p.plain()
		}
		p.out = append(p.out, r.text...)
		return
	}
	for text, runs := r.text, r.runs; len(runs) > 0; {
		n, w := binary.Uvarint(runs)
		s, link, rest := cutCode(runs[w:])
		switch {
		case n > 0:
			p.setStyle(&s, link, len(text) < len(r.text))
			p.out = append(p.out, text[:n]...)
		case p.exact:
			p.setStyle(&s, nil, false)
			p.out = append(p.out, "\x1b[K"...)
		}
		text, runs = text[n:], rest
	}
}

// setStyle changes the style. In a repaint, separate writes a sequence even if the style is the same,
// so that the text on either side of it does not join into one grapheme cluster.
func (p *painter) setStyle(s *style, link []byte, separate bool) {
	colored := !s.equal(&style{})
	switch {
	case colored && !p.colored:
		first := len(p.out) + 1
		p.out = append(s.appendParams(append(p.out, esc)), 'm')
		p.out[first] = '[' // instead of a semicolon
	case p.colored || separate && p.exact:
		p.out = s.appendSGR(p.out)
	}
	p.colored = colored
	if p.exact && !bytes.Equal(link, p.link) {
		p.link = append(p.link[:0], link...)
		p.out = appendLink(p.out, string(link))
	}
}

func appendLink(dst []byte, link string) []byte {
	if link == "" {
		link = ";"
	}
	return append(append(append(dst, "\x1b]8;"...), link...), st...)
}

// plain returns to the default style.
func (p *painter) plain() {
	if p.colored || len(p.link) > 0 {
		p.setStyle(&style{}, nil, false)
	}
}

func (p *painter) endLine() {
	if !p.open {
		return
	}
	p.plain()
	for n := len(p.out); n > p.start && p.out[n-1] == ' '; n-- {
		p.out = p.out[:n-1]
	}
	p.out, p.open = append(p.out, p.newline...), false
}
