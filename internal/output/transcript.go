package output

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"thole/internal/plain"
	"thole/internal/secret"
	"thole/internal/text"
)

// A Transcript reads a recording as plain text. Where output was not kept, it inserts a line that says so.
type Transcript struct {
	path string
	// next counts the raw bytes that have been read.
	next int64
	// missing counts the bytes of a gap that has no line yet, because it may still grow.
	missing int64
	plain   *plain.Writer
	// lines holds the latest part of the plain text, and start is that part's offset in the whole text.
	lines strings.Builder
	start int64
}

// Transcribe returns a transcript of the recording at path. A recording that does not exist is empty.
func Transcribe(path string) *Transcript {
	t := &Transcript{path: path}
	t.plain = plain.NewWriter(&t.lines)
	return t
}

// ReadAll returns all that is kept of the recording at path, as plain text.
func ReadAll(path string) (string, error) {
	t := Transcribe(path)
	_, err := t.Snapshot(nil, false)
	return t.lines.String(), err
}

// Snapshot returns the lines that were recorded since the last call. changed is nil once the run has
// ended, and cutOff says that the run was cut short or is still going.
func (t *Transcript) Snapshot(changed <-chan struct{}, cutOff bool) (Snapshot, error) {
	// A little of the old text stays, because a secret value may begin there.
	old := text.Tail(t.lines.String(), secret.Reach)
	t.start += int64(t.lines.Len() - len(old))
	t.lines.Reset()
	t.lines.WriteString(old)
	err := t.readNew()
	if err == nil && changed == nil {
		t.markGap()
		err = t.plain.Flush()
	}
	s := ofText(t.lines.String(), t.start)
	s.Changed, s.unfinished, s.cutOff = changed, t.plain.Pending(), cutOff
	return s, err
}

func (t *Transcript) readNew() error {
	file, err := os.Open(t.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	h, from := readHeader(file), t.next
	head, err := h.readRange(file, from, min(h.total, HeadBytes))
	if err != nil {
		return err
	}
	start := max(h.total-TailBytes, from+int64(len(head)))
	tail, err := h.readRange(file, start, h.total)
	if err != nil {
		return err
	}
	end := start + int64(len(tail))
	// The run may have overwritten the start of the tail while it was being read.
	if overwritten := readHeader(file).total - TailBytes - start; overwritten > 0 {
		tail = tail[min(overwritten, int64(len(tail))):]
	}
	unread := h.total - from
	t.next = h.total
	if int64(len(head)+len(tail)) < unread {
		// Drop the partial line on each side of the gap, unless it is maxWrite bytes or longer.
		if i := bytes.LastIndexByte(head, '\n'); i > len(head)-maxWrite {
			head = head[:i+1]
		}
		tail = tail[bytes.IndexByte(tail[:min(len(tail), maxWrite)], '\n')+1:]
	}
	t.write(h, from, head)
	t.missing += max(unread-int64(len(head)+len(tail)), 0)
	t.write(h, end-int64(len(tail)), tail)
	return nil
}

// write adds the raw output that begins at a position, apart from what lies in the header's gaps.
func (t *Transcript) write(h header, position int64, data []byte) {
	for len(data) > 0 {
		gap, n := h.nextGap(position), int64(len(data))
		if gap.from <= position {
			n = min(n, gap.to-position)
			t.missing += n
		} else {
			n = min(n, gap.from-position)
			t.markGap()
			_, _ = t.plain.Write(data[:n]) // A Builder takes everything.
		}
		position, data = position+n, data[n:]
	}
}

func (t *Transcript) markGap() {
	if t.missing > 0 {
		_ = t.plain.Flush()
		fmt.Fprintf(&t.lines, gapFormat, t.missing)
		t.missing = 0
	}
}

func (h header) readRange(file *os.File, from, to int64) ([]byte, error) {
	data := make([]byte, max(to-from, 0))
	for n := 0; n < len(data); {
		offset, room := h.place(from + int64(n))
		read, err := file.ReadAt(data[n:min(len(data), n+room)], offset)
		n += read
		if errors.Is(err, io.EOF) {
			gap := h.nextGap(from + int64(n))
			if gap.from > from+int64(n) { // A power cut may leave the header ahead of the bytes.
				return data[:n], nil
			}
			n = int(gap.to - from)
		} else if err != nil {
			return nil, err
		}
	}
	return data, nil
}
