package vt

import (
	"iter"
	"slices"

	"github.com/golang/snappy"
)

const (
	chunkSize = 16 << 10
	// lineBudget is the memory allowed per line, on average. With longer lines, fewer lines are kept.
	lineBudget = 1 << 10
	minBudget  = 1 << 20
)

// history is the scrollback. Its records are packed into chunks, and a chunk is dropped as a whole.
// Rows keep the width at which they were written, because every reader joins them into lines.
type history struct {
	limit  int // the most lines to keep
	chunks []chunk
	lines  int
	size   int
	pushed int // the number of rows pushed so far, including dropped ones
	Marks
}

type chunk struct {
	data       []byte
	lines      int  // the number of lines that start in this chunk
	size       int  // the uncompressed capacity, which counts against the budget
	compressed bool // never true of the last chunk
}

// records returns the chunk's records. If it must decompress them, it does so into scratch.
func (c *chunk) records(scratch *[]byte) []byte {
	if !c.compressed {
		return c.data
	}
	*scratch, _ = snappy.Decode((*scratch)[:cap(*scratch)], c.data) // Compact encoded it
	return *scratch
}

// Compact compresses the scrollback that was added since the last call. It has no visible effect. Call
// it when the output has paused.
func (t *Terminal) Compact() {
	var scratch []byte
	for i := range len(t.history.chunks) - 1 {
		if c := &t.history.chunks[i]; !c.compressed {
			scratch = snappy.Encode(scratch[:cap(scratch)], c.data)
			c.data, c.compressed = slices.Clone(scratch), true
		}
	}
}

// position is where a record starts.
type position struct{ chunk, offset int }

func (h *history) clear() {
	marks := h.Marks
	if marks.End > marks.Cleared { // Adding 1 separates the marks from before the erasure from those after it.
		marks = Marks{End: marks.End + 1, Cleared: marks.End + 1}
	}
	*h = history{limit: h.limit, Marks: marks}
}

func (h *history) push(r record) {
	h.pushed++
	h.End += r.length()
	if h.limit == 0 {
		return
	}
	const headers = 8
	need := len(r.text) + len(r.runs) + headers
	if n := len(h.chunks); n == 0 || cap(h.chunks[n-1].data)-len(h.chunks[n-1].data) < need {
		h.grow(need)
	}
	c := &h.chunks[len(h.chunks)-1]
	c.data = r.appendTo(c.data)
	if !r.joined {
		c.lines++
		h.lines++
	}
}

// grow adds a chunk, reusing the memory of one that is no longer needed.
func (h *history) grow(need int) {
	var data []byte
	for len(h.chunks) > 0 && (h.lines-h.chunks[0].lines >= h.limit || h.size > max(h.limit*lineBudget, minBudget)) {
		data = h.chunks[0].data[:0]
		h.drop(0, 1)
	}
	need = max(need, chunkSize)
	if cap(data) < need {
		data = make([]byte, 0, need)
	}
	h.chunks = append(h.chunks, chunk{data: data, size: cap(data)})
	h.size += cap(data)
}

func (h *history) drop(from, to int) {
	for _, c := range h.chunks[from:to] {
		h.lines -= c.lines
		h.size -= c.size
	}
	h.chunks = slices.Delete(h.chunks, from, to)
}

// last returns where the last n lines start.
func (h *history) last(n int) position {
	n = min(n, h.limit)
	if n <= 0 {
		return position{chunk: len(h.chunks)}
	}
	for i, c := range slices.Backward(h.chunks) {
		if n > c.lines {
			n -= c.lines
			continue
		}
		data := c.records(new([]byte))
		for p, skip := data, c.lines-n; ; {
			r, rest := cutRecord(p)
			skip -= count(!r.joined)
			if skip < 0 {
				return position{i, len(data) - len(p)}
			}
			p = rest
		}
	}
	return position{}
}

// from yields the records from a position to the end. Each record is valid until the next is yielded.
func (h *history) from(at position) iter.Seq[record] {
	return func(yield func(record) bool) {
		var scratch []byte
		for _, c := range h.chunks[at.chunk:] {
			for p := c.records(&scratch)[at.offset:]; len(p) > 0; {
				r, rest := cutRecord(p)
				if !yield(r) {
					return
				}
				p = rest
			}
			at.offset = 0
		}
	}
}

// sizeFrom estimates the size in bytes of the records from a position to the end.
func (h *history) sizeFrom(at position) int {
	n := -at.offset
	for _, c := range h.chunks[at.chunk:] {
		n += c.size
	}
	return n
}

// truncate drops the records from a position to the end.
func (h *history) truncate(at position) {
	if at.chunk == len(h.chunks) {
		return
	}
	h.End = h.markOf(at)
	h.drop(at.chunk+1, len(h.chunks))
	c := &h.chunks[at.chunk]
	for r := range h.from(at) {
		c.lines -= count(!r.joined)
		h.lines -= count(!r.joined)
	}
	data := make([]byte, 0, c.size)
	c.data, c.compressed = c.records(&data)[:at.offset], false
}
