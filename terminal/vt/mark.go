package vt

import (
	"bytes"
	"encoding/binary"
)

// A Mark is a place in the scrollback: the amount of text that came before it, including text that has
// since been dropped. Wrapping the lines again does not move it. Zero is the start.
type Mark int64

// Marks are the places in the scrollback that must be saved beside a keyframe, because replaying its bytes
// cannot restore them.
type Marks struct {
	End Mark `json:"end"`
	// Cleared is where the program last erased the scrollback.
	Cleared Mark `json:"cleared"`
}

// Marks returns the marks of the scrollback.
func (t *Terminal) Marks() Marks { return t.history.Marks }

// SetMarks gives a terminal that has read a keyframe the marks of the terminal that wrote it.
func (t *Terminal) SetMarks(m Marks) { t.history.Marks = m }

// length is how far a record moves the end of the scrollback. The start of a line counts as one. Spaces do not
// count, because wrapping a line again drops those at its end.
func (r record) length() Mark {
	return Mark(len(r.text) - bytes.Count(r.text, []byte(" ")) + count(!r.joined))
}

// after returns the part of a record that follows a mark inside it. The mark counts from the record's start.
func (r record) after(mark Mark) record {
	skip := 0
	for left := int(mark) - count(!r.joined); left > 0; skip++ {
		left -= count(r.text[skip] != ' ')
	}
	rest := record{text: r.text[skip:], joined: true}
	for runs := r.runs; len(runs) > 0; {
		n, w := binary.Uvarint(runs)
		_, _, next := cutCode(runs[w:])
		if n == 0 || int(n) > skip {
			rest.runs = append(binary.AppendUvarint(rest.runs, uint64(max(int(n)-skip, 0))), runs[w:len(runs)-len(next)]...)
		}
		skip, runs = max(skip-int(n), 0), next
	}
	return rest
}

// markOf returns the mark of a position.
func (h *history) markOf(at position) Mark {
	mark := h.End
	for r := range h.from(at) {
		mark -= r.length()
	}
	return mark
}
