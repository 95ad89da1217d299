package vt

import (
	"iter"
	"slices"

	"github.com/golang/snappy"
)

const (
	chunkSize = 16 << 10
	// lineBudget is the average size of a line beyond which fewer lines are kept.
	lineBudget = 1 << 10
	minBudget  = 1 << 20
)

// history is the scrollback: records, packed into chunks that are dropped whole.
// Its rows keep the width at which they were written, because every reader
// joins them into lines.
type history struct {
	limit  int // of lines
	chunks []chunk
	lines  int
	size   int
	pushed int // rows so far, kept or not
}

type chunk struct {
	data       []byte
	lines      int  // that start here
	size       int  // what it counts for in the budget, compressed or not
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

// Compact compresses the scrollback that has built up since the last call. It
// changes nothing that can be seen, and is meant for when the output has paused.
func (t *Terminal) Compact() {
	var scratch []byte
	for i := range len(t.history.chunks) - 1 {
		if c := &t.history.chunks[i]; !c.compressed {
			scratch = snappy.Encode(scratch[:cap(scratch)], c.data)
			c.data, c.compressed = slices.Clone(scratch), true
		}
	}
}

// place is where a record starts.
type place struct{ chunk, offset int }

func (h *history) clear() { *h = history{limit: h.limit} }

func (h *history) push(r record) {
	h.pushed++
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
	if need = max(need, chunkSize); cap(data) < need {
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
func (h *history) last(n int) place {
	n = min(n, h.limit)
	if n <= 0 {
		return place{chunk: len(h.chunks)}
	}
	for i, c := range slices.Backward(h.chunks) {
		if n > c.lines {
			n -= c.lines
			continue
		}
		data := c.records(new([]byte))
		for p, skip := data, c.lines-n; ; {
			r, rest := cutRecord(p)
			if skip -= count(!r.joined); skip < 0 {
				return place{i, len(data) - len(p)}
			}
			p = rest
		}
	}
	return place{}
}

// from yields the records from a place to the end. Each is valid until the next.
func (h *history) from(at place) iter.Seq[record] {
	return func(yield func(record) bool) {
		var scratch []byte
		for _, c := range h.chunks[at.chunk:] {
			for p := c.records(&scratch)[at.offset:]; len(p) > 0; {
				var r record
				if r, p = cutRecord(p); !yield(r) {
					return
				}
			}
			at.offset = 0
		}
	}
}

// sizeFrom returns about how many bytes the records from a place on take.
func (h *history) sizeFrom(at place) int {
	n := -at.offset
	for _, c := range h.chunks[at.chunk:] {
		n += c.size
	}
	return n
}

// truncate drops the records from a place on.
func (h *history) truncate(at place) {
	if at.chunk == len(h.chunks) {
		return
	}
	h.drop(at.chunk+1, len(h.chunks))
	c := &h.chunks[at.chunk]
	for r := range h.from(at) {
		c.lines -= count(!r.joined)
		h.lines -= count(!r.joined)
	}
	data := make([]byte, 0, c.size)
	c.data, c.compressed = c.records(&data)[:at.offset], false
}
