package vt

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf8"

	"github.com/clipperhouse/displaywidth"
	"github.com/clipperhouse/uax29/v2/graphemes"
)

const (
	maxCluster    = 64 // bytes; further marks are dropped
	joiner        = "\u200d"
	emojiSelector = 0xfe0f
)

// printASCII prints the plain characters at the start of p and returns how many.
func (t *Terminal) printASCII(p []byte) int {
	if charset := t.charsets[t.shift]; charset != 0 || t.modes.Insert || t.x == t.cols {
		t.put(cell{content(translate(charset, p[0])), t.penID})
		return 1
	}
	p = p[:min(len(p), t.cols-t.x)]
	n := plainPrefix(p)
	cells, style := t.screen.rows[t.y].span(t.x, t.x+n, t.cols, t.penID), t.penID
	for i, b := range p[:len(cells)] {
		cells[i] = cell{content(b), style}
	}
	t.x += n
	t.printed = true
	return n
}

// plainPrefix returns how many bytes at the start of p are printable ASCII.
func plainPrefix(p []byte) int {
	const ones = 0x0101010101010101
	n := 0
	for ; n+8 <= len(p); n += 8 {
		// A byte's top bit comes out set if it is below a space or above a tilde.
		word := binary.LittleEndian.Uint64(p[n:])
		if other := (word - ' '*ones | (word + ones) | word) & (0x80 * ones); other != 0 {
			return n + bits.TrailingZeros64(other)/8
		}
	}
	for n < len(p) && p[n]-' ' < del-' ' {
		n++
	}
	return n
}

// translate returns the character that b stands for in a character set.
func translate(charset, b byte) rune {
	switch {
	case charset == '0' && b >= '`':
		return [...]rune{
			'◆', '▒', '␉', '␌', '␍', '␊', '°', '±', '␤', '␋', '┘', '┐', '┌', '└', '┼', '⎺',
			'⎻', '─', '⎼', '⎽', '├', '┤', '┴', '┬', '│', '≤', '≥', 'π', '≠', '£', '·',
		}[b-'`']
	case charset == 'A' && b == '#':
		return '£'
	}
	return rune(b)
}

func (t *Terminal) printRune(r rune) {
	c, width := content(r), commonWidth(r)
	if width == 0 {
		width = rareWidth(r)
		if (width == 0 || t.printed) && t.join(r, width) || width == 0 {
			return
		}
	}
	if width == 2 {
		c |= wide
	}
	t.put(cell{c, t.penID})
}

// commonWidth returns the width of a frequent character that never joins another, and zero for all others.
func commonWidth(r rune) int {
	switch {
	case r >= 0x4e00 && r <= 0x9fff, r >= 0xac00 && r <= 0xd7a3, // ideographs, Hangul
		r >= 0x3041 && r <= 0x3096, r >= 0x30a0 && r <= 0x30ff: // kana
		return 2
	case r < 0x300, r >= 0x370 && r <= 0x482, r >= 0x2500 && r <= 0x259f: // Latin, Greek, Cyrillic, boxes
		return 1
	}
	return 0
}

func rareWidth(r rune) int {
	switch {
	case r >= 0x1160 && r <= 0x11ff: // the vowels and finals of decomposed Hangul
		return 0
	case isFlagHalf(r):
		return 1
	}
	return displaywidth.Rune(r)
}

func isFlagHalf(r rune) bool { return r >= 0x1f1e6 && r <= 0x1f1ff }

// attaches reports whether c may join the previous character although it has a width of its own. That
// is true of half a flag, of a skin tone, and of any cluster, since a cluster may start with one of
// those.
func attaches(c content) bool {
	r := rune(c & valueMask)
	return c&clustered != 0 || isFlagHalf(r) || r >= 0x1f3fb && r <= 0x1f3ff
}

// previousX returns the column of the character before the cursor. The cursor must not be in column 0.
func (t *Terminal) previousX() int {
	return t.x - 1 - count(t.screen.rows[t.y].at(t.x-1).content == tail)
}

func (t *Terminal) previous() cell { return t.screen.rows[t.y].at(t.previousX()) }

// join adds r to the character before the cursor, if they make one grapheme.
func (t *Terminal) join(r rune, width int) bool {
	if t.x == 0 || width > 0 && !attaches(content(r)) && t.previous().content&clustered == 0 {
		return false
	}
	t.compactTablesIfLarge()
	x, c, line := t.previousX(), t.previous(), t.screen.rows[t.y]
	pair := [2]content{c.content, content(r)}
	joined, known := t.tables.joins[pair]
	if !known {
		joined = t.combine(c.content, r, width)
		t.tables.joins[pair] = joined
	}
	if joined == 0 {
		return false
	}
	if joined&wide == c.content&wide {
		line.extend(x + 1)
		line.cells[x].content = joined
		return true
	}
	if t.x == t.cols && t.modes.NoWrap { // there is no room to grow
		return true
	}
	if t.modes.Insert {
		line.remove(x, 1, t.cols, cell{})
	}
	printed := t.printed
	t.x = x
	t.put(cell{joined, c.style})
	t.printed = printed
	return true
}

// combine returns the cluster that c and r make, or zero if they make none.
func (t *Terminal) combine(c content, r rune, width int) content {
	before := t.appendContent(nil, c)
	text := utf8.AppendRune(before, r)
	if len(text) > maxCluster || width > 0 && !isEmojiSequence(before, text, r) {
		return 0
	}
	if width > 0 || r == emojiSelector && c&clustered == 0 && hasEmojiForm(before[0]) {
		c |= wide
	}
	return c&wide | t.tables.cluster(string(text))
}

// hasEmojiForm reports whether the character that starts with b may be shown as an emoji.
func hasEmojiForm(b byte) bool {
	return b == 0xc2 || b >= 0xe2 || strings.IndexByte("#*0123456789", b) >= 0
}

// isEmojiSequence reports whether text, which is before followed by r, is a single emoji. In other
// writing systems each spacing character keeps its own cell, as it does in the clients.
func isEmojiSequence(before, text []byte, r rune) bool {
	if before[0] != 0xe2 && before[0] != 0xf0 || !attaches(content(r)) && !bytes.HasSuffix(before, []byte(joiner)) {
		return false
	}
	return len(graphemes.FromBytes(text).First()) == len(text)
}

// put writes one character at the cursor and moves past it.
func (t *Terminal) put(c cell) {
	width := 1 + count(c.content&wide != 0)
	if t.x+width > t.cols {
		switch {
		case !t.modes.NoWrap:
			t.wrap()
		case width == 2:
			t.x, t.printed = t.cols-1, false
			return
		default:
			t.x = t.cols - 1
		}
	}
	line := t.screen.rows[t.y]
	if t.modes.Insert {
		line.insert(t.x, width, t.cols, cell{})
	}
	cells := line.span(t.x, t.x+width, t.cols, c.style)
	cells[0] = c
	if width == 2 {
		cells[1] = cell{tail, c.style}
	}
	t.x += width
	t.printed = true
}

func (t *Terminal) wrap() {
	s := t.screen
	if t.x < t.cols {
		s.rows[t.y].span(t.x, t.cols, t.cols, t.penID)[0] = cell{content: gap}
		t.x = t.cols
	}
	stuck := t.y == t.rows-1 && t.y != s.bottom // below the region, where nothing scrolls
	t.index()
	t.x = 0
	if !stuck {
		s.rows[t.y].joined = true
	}
}

// repeat prints the last character n more times.
func (t *Terminal) repeat(n int) {
	c := t.previous()
	for range n {
		t.put(c)
	}
}
