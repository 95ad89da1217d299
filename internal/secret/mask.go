// Package secret keeps the values in a project's secret files from agents. It finds the files, reads
// the values that are secret, and masks them in text and in streams.
package secret

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"slices"
	"strings"
)

// Mask is what an agent gets in place of a value.
const Mask = "***"

const (
	// minValue is the length in bytes of the shortest value, and of the shortest part of one, that is masked.
	minValue = 4
	// maxValue is the length at which a value is split into several.
	maxValue = 2048
	// Reach is how many bytes of context on each side are enough to find a value that was cut in two.
	Reach = 4 * maxValue

	ellipsis = "…"
	esc      = 0x1b
)

// A fingerprint recognizes a value without holding it. Values are compared without their white space.
type fingerprint struct {
	// Anchor is a short hash of the first bytes, which many other texts share.
	Anchor uint16 `json:"anchor"`
	Length int    `json:"length"`
	Sum    uint64 `json:"sum"`
	// Spaced is set if the value has spaces. Any other value may be split only by a line break.
	Spaced bool `json:"spaced,omitzero"`
}

// A value is one secret. Its text is empty if only an earlier daemon has read it.
type value struct {
	fingerprint
	// File is where it was found.
	File string `json:"file"`
	text string
}

// newValue returns false if the text is too short to be masked.
func newValue(salt, file, text string) (value, bool) {
	visible := appendVisible(nil, text, len(text))
	if len(visible) < minValue {
		return value{}, false
	}
	return value{File: file, text: string(visible), fingerprint: fingerprint{
		Anchor: anchorOf(binary.BigEndian.Uint32(visible)), Length: len(visible), Sum: sumOf(salt, visible), Spaced: len(visible) < len(text),
	}}, true
}

func anchorOf(firstBytes uint32) uint16 { return uint16(firstBytes * 0x9e3779b1 >> 16) }

func sumOf(salt string, text []byte) uint64 {
	sum := sha256.Sum256(append([]byte(salt), text...))
	return binary.BigEndian.Uint64(sum[:])
}

// A Masker hides a fixed set of values, also where colour codes or line breaks run through them. It is
// safe for concurrent use. A nil Masker hides nothing.
type Masker struct {
	salt     string
	values   []value
	anchored [1 << 16 / 8]byte
	byAnchor map[uint16][]value
	// beginnings has the values' prefixes that are too short to have an anchor.
	beginnings map[string]bool
}

func newMasker(salt string, values []value) *Masker {
	if len(values) == 0 {
		return nil
	}
	m := &Masker{salt: salt, values: slices.Clone(values), byAnchor: map[uint16][]value{}, beginnings: map[string]bool{}}
	for _, v := range values {
		m.anchored[v.Anchor/8] |= 1 << (v.Anchor % 8)
		m.byAnchor[v.Anchor] = append(m.byAnchor[v.Anchor], v)
		for n := 1; n < min(minValue, len(v.text)); n++ {
			m.beginnings[v.text[:n]] = true
		}
	}
	return m
}

// Text masks the values in s. It keeps the line breaks, so lines keep their numbers.
func (m *Masker) Text(s string) string { return m.Part(s, false, false) }

// Part is [Masker.Text] for a part of a longer text. Where s was cut, it also masks a piece of a value.
func (m *Masker) Part(s string, cutAtStart, cutAtEnd bool) string {
	if m == nil {
		return s
	}
	return replace(s, m.spans(s, cutAtStart, cutAtEnd))
}

// spans returns where the values in s are, and the pieces of values at the ends where s was cut.
func (m *Masker) spans(s string, cutAtStart, cutAtEnd bool) []span {
	found := m.scan(s)
	if cutAtEnd {
		found.spans = append(found.spans, span{found.unfinished, len(s)})
	}
	if cutAtStart {
		found.spans = append(found.spans, span{0, m.leadingPiece(s)})
	}
	return merge(found.spans)
}

// Shortened is [Masker.Text] for text that was shortened earlier, with an ellipsis at each cut.
func (m *Masker) Shortened(s string) string {
	if m == nil {
		return s
	}
	parts := strings.Split(m.Text(s), ellipsis)
	for i := 0; len(parts) > 1 && i < len(parts); i++ {
		parts[i] = m.Part(parts[i], i > 0, i < len(parts)-1)
	}
	return strings.Join(parts, ellipsis)
}

// Blank overwrites with NUL bytes what [Masker.Part] would mask in plain text, for a caller that counts
// positions. [MaskBlanks] finishes the work. The masker must not be nil.
func (m *Masker) Blank(text []byte, cutAtStart, cutAtEnd bool) {
	for _, at := range m.spans(string(text), cutAtStart, cutAtEnd) {
		for i := at.start; i < at.end; i++ {
			if text[i] != '\n' {
				text[i] = 0
			}
		}
	}
}

// MaskBlanks puts [Mask] in place of each value that [Masker.Blank] has overwritten.
func MaskBlanks(s string) string {
	var masked strings.Builder
	for {
		before, after, found := strings.Cut(s, "\x00")
		if !found {
			return masked.String() + s
		}
		masked.WriteString(before + Mask)
		s = strings.TrimLeft(after, "\x00")
	}
}

// A span is a range of positions in a text.
type span struct{ start, end int }

// findings are what a scan found in a text.
type findings struct {
	spans []span
	// If the text ends partway through what may be a value, these say where that value begins. Otherwise they are the
	// text's length. unfinished is set if at least minValue bytes of the value are there. doubtful is set already for
	// one byte, or for an incomplete escape sequence.
	unfinished, doubtful int
}

// scan finds the values in one pass. Only the places whose next bytes have a value's anchor are compared.
func (m *Masker) scan(s string) findings {
	found := findings{unfinished: len(s), doubtful: len(s)}
	if m == nil {
		return found
	}
	var (
		last      uint32 // the last minValue visible bytes
		positions [minValue]int
		count     uint
		scratch   []byte
	)
	for i := 0; i < len(s); i++ {
		if s[i] <= ' ' {
			if s[i] == esc {
				end, whole := escapeEnd(s, i)
				if !whole {
					found.doubtful = i
				}
				i = end - 1
			}
			continue
		}
		last, positions[count%minValue] = last<<8|uint32(s[i]), i
		count++
		anchor := anchorOf(last)
		if m.anchored[anchor/8]&(1<<(anchor%8)) == 0 || count < minValue {
			continue
		}
		start := positions[count%minValue]
		for _, v := range m.byAnchor[anchor] {
			scratch = appendVisible(scratch[:0], s[start:], v.Length)
			if v.text != "" && v.text[:len(scratch)] != string(scratch) {
				continue
			}
			end := start + visibleEnd(s[start:], len(scratch))
			switch {
			case !v.Spaced && splitBySpace(s[start:end]):
			case len(scratch) < v.Length:
				found.unfinished = min(found.unfinished, start)
			case v.text != "" || sumOf(m.salt, scratch) == v.Sum:
				found.spans = append(found.spans, span{start, end})
			}
		}
	}
	tail := binary.BigEndian.AppendUint32(nil, last)
	for n := uint(1); n < minValue && n <= count; n++ {
		if m.beginnings[string(tail[minValue-n:])] {
			found.doubtful = min(found.doubtful, positions[(count-n)%minValue])
		}
	}
	found.doubtful = min(found.doubtful, found.unfinished)
	return found
}

// leadingPiece returns the length of the longest prefix of s that is the end of a value, or 0.
func (m *Masker) leadingPiece(s string) int {
	start, longest := string(appendVisible(nil, s, maxValue)), 0
	for _, v := range m.values {
		for i := 1; len(v.text)-i >= max(minValue, longest+1); i++ {
			if strings.HasPrefix(start, v.text[i:]) {
				longest = len(v.text) - i
			}
		}
	}
	return visibleEnd(s, longest)
}

// escapeEnd returns the end of the escape sequence at s[i], and whether s holds all of it. The text of a
// title or a link counts as visible, since it may hold a value.
func escapeEnd(s string, i int) (end int, whole bool) {
	end = i + 1
	lowestFinal := byte('0')
	if end < len(s) && s[end] == '[' {
		end, lowestFinal = end+1, '@'
	}
	for ; end < len(s); end++ {
		if s[end] < ' ' || end-i > 64 {
			return end, true
		}
		if s[end] >= lowestFinal {
			return end + 1, true
		}
	}
	return end, false
}

// nextVisible returns the first position from i on that is not white space, a control or an escape sequence.
func nextVisible(s string, i int) int {
	for i < len(s) && s[i] <= ' ' {
		if s[i] == esc {
			i, _ = escapeEnd(s, i)
		} else {
			i++
		}
	}
	return i
}

// appendVisible appends the first n visible bytes of s, or all if it has fewer.
func appendVisible(dst []byte, s string, n int) []byte {
	for i := nextVisible(s, 0); i < len(s) && n > 0; i, n = nextVisible(s, i+1), n-1 {
		dst = append(dst, s[i])
	}
	return dst
}

// visibleEnd returns the position after the first n visible bytes of s, which must have that many.
func visibleEnd(s string, n int) (end int) {
	for range n {
		end = nextVisible(s, end) + 1
	}
	return end
}

// splitBySpace reports whether s has a gap of spaces that is not the padding around a line break.
func splitBySpace(s string) bool {
	for i := 0; i < len(s); i++ {
		next := nextVisible(s, i)
		if gap := s[i:next]; strings.ContainsAny(gap, " \t") && !strings.ContainsAny(gap, "\r\n") {
			return true
		}
		i = next
	}
	return false
}

// merge sorts spans, joins those that overlap, and drops empty ones.
func merge(spans []span) (merged []span) {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	for _, next := range spans {
		if last := len(merged) - 1; last >= 0 && next.start < merged[last].end {
			merged[last].end = max(merged[last].end, next.end)
		} else if next.start < next.end {
			merged = append(merged, next)
		}
	}
	return merged
}

// replace puts the mask in place of each merged span, and keeps the line breaks and escape sequences in it.
func replace(s string, spans []span) string {
	if len(spans) == 0 {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	done := 0
	for _, at := range spans {
		out.WriteString(s[done:at.start])
		out.WriteString(Mask)
		for i := at.start; i < at.end; i++ {
			next := min(nextVisible(s, i), at.end)
			out.WriteString(strings.Trim(s[i:next], " \t"))
			i = next
		}
		done = at.end
	}
	out.WriteString(s[done:])
	return out.String()
}
