package vt

// A Mark is a place in the scrollback: the amount of text that came before it, including text that has
// since been dropped. Wrapping the lines again does not move it. Zero is the start.
type Mark int64

// Marks are what a checkpoint's bytes cannot restore.
type Marks struct {
	End Mark `json:"end"`
	// Cleared is where the program last erased the scrollback.
	Cleared Mark `json:"cleared"`
}

// Marks returns the marks of the scrollback.
func (t *Terminal) Marks() Marks { return t.history.Marks }

// SetMarks gives a terminal that has read a checkpoint the marks of the terminal that wrote it.
func (t *Terminal) SetMarks(m Marks) { t.history.Marks = m }

// length is how far a record moves the end of the scrollback. The start of a line counts as one.
func (r record) length() Mark { return Mark(len(r.text) + count(!r.joined)) }

// markOf returns the mark of a position.
func (h *history) markOf(at position) Mark {
	mark := h.End
	for r := range h.from(at) {
		mark -= r.length()
	}
	return mark
}
