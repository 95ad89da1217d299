package output

import (
	"encoding/binary"
	"math"
	"os"
	"slices"
)

// In its file, a header is the count of all bytes written, followed by maxGaps pairs of positions. Room for the
// gaps is taken in advance, because they are recorded when the disk is full.
const (
	countBytes  = 8
	maxGaps     = 32
	headerBytes = countBytes + 16*maxGaps
	// hasGaps is a bit of the count. It is clear in a recording from an earlier release, whose header is only the count.
	hasGaps = 1 << 63
)

// A header describes a recording.
type header struct {
	// size is the header's own length in the file.
	size int64
	// total counts all output, whether or not it was stored.
	total int64
	gaps  []gap
}

// A gap is a range of the output that could not be written.
type gap struct{ from, to int64 }

func readHeader(file *os.File) header {
	var data [headerBytes]byte
	_, _ = file.ReadAt(data[:], 0) // What has not been written reads as zero.
	count := binary.BigEndian.Uint64(data[:])
	if count&hasGaps == 0 {
		return header{size: countBytes, total: int64(count)}
	}
	h := header{size: headerBytes, total: int64(count &^ hasGaps)}
	for rest := data[countBytes:]; len(rest) > 0; rest = rest[16:] {
		g := gap{int64(binary.BigEndian.Uint64(rest)), int64(binary.BigEndian.Uint64(rest[8:]))}
		if g.from < g.to {
			h.gaps = append(h.gaps, g)
		}
	}
	return h
}

func (h header) encode() []byte {
	if h.size == countBytes {
		return binary.BigEndian.AppendUint64(nil, uint64(h.total))
	}
	data := binary.BigEndian.AppendUint64(make([]byte, 0, headerBytes), uint64(h.total)|hasGaps)
	for _, g := range h.gaps {
		data = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(data, uint64(g.from)), uint64(g.to))
	}
	return data[:headerBytes]
}

// addGap records that the next n bytes are lost, and reports whether that begins a new gap. When the header is full, it
// merges the two gaps that lie closest together.
func (h *header) addGap(n int) (began bool) {
	if last := len(h.gaps) - 1; last >= 0 && h.gaps[last].to == h.total {
		h.gaps[last].to += int64(n)
		return false
	}
	h.gaps = append(h.gaps, gap{h.total, h.total + int64(n)})
	if len(h.gaps) > maxGaps {
		between := func(i int) int64 { return h.gaps[i+1].from - h.gaps[i].to }
		closest := 0
		for i := range maxGaps {
			if between(i) < between(closest) {
				closest = i
			}
		}
		h.gaps[closest+1].from = h.gaps[closest].from
		h.gaps = slices.Delete(h.gaps, closest, closest+1)
	}
	return true
}

// nextGap returns the gap that contains a position, or else the next gap after it. If there is none, it returns an
// empty gap beyond any output.
func (h header) nextGap(position int64) gap {
	for _, g := range h.gaps {
		if position < g.to {
			return g
		}
	}
	return gap{math.MaxInt64, math.MaxInt64}
}

// place converts a position in the output to an offset in the file. room is the number of bytes from there to the
// end of the ring.
func (h header) place(position int64) (offset int64, room int) {
	if position >= HeadBytes {
		position = HeadBytes + (position-HeadBytes)%ringBytes
	}
	return h.size + position, int(HeadBytes + ringBytes - position)
}
