package output

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"thole/internal/plain"
	"thole/internal/secret"
	"thole/internal/text"
)

// A recording keeps the first HeadBytes and the last TailBytes of a run's output.
const (
	HeadBytes = 512 << 10
	TailBytes = 1536 << 10
)

// A recording's file has a header, then the head, then the tail as a ring buffer. The header is the count
// of all bytes written, so the file can be read at any moment, and after a crash.
const (
	headerBytes = 8
	// The ring is maxWrite bytes larger than the tail, so that a write in progress overwrites none of the tail.
	maxWrite  = 64 << 10
	ringBytes = TailBytes + maxWrite
)

// A Recording stores a run's raw output. It is not safe for concurrent use, but a [Transcript] may read
// its file meanwhile.
type Recording struct {
	file  *os.File
	total int64
}

// Record opens the recording at path, to write after what it already has.
func Record(path string) (*Recording, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return &Recording{file, readTotal(file)}, nil
}

func (r *Recording) Write(p []byte) (written int, err error) {
	for written < len(p) {
		offset, room := place(r.total)
		n, err := r.file.WriteAt(p[written:][:min(len(p)-written, room, maxWrite)], offset)
		if err != nil {
			return written, err
		}
		written, r.total = written+n, r.total+int64(n)
		if _, err := r.file.WriteAt(binary.BigEndian.AppendUint64(nil, uint64(r.total)), 0); err != nil {
			return written, err
		}
	}
	return written, nil
}

// Size returns how many bytes have been written, also by earlier daemons.
func (r *Recording) Size() int64 { return r.total }

// Close closes the file.
func (r *Recording) Close() error { return r.file.Close() }

// place converts a position in the output to an offset in the file. room is the number of bytes from there to the
// end of the ring.
func place(position int64) (offset int64, room int) {
	if position >= HeadBytes {
		position = HeadBytes + (position-HeadBytes)%ringBytes
	}
	return headerBytes + position, int(HeadBytes + ringBytes - position)
}

func readTotal(file *os.File) int64 {
	var header [headerBytes]byte
	if _, err := file.ReadAt(header[:], 0); err != nil {
		return 0 // Nothing has been written.
	}
	return int64(binary.BigEndian.Uint64(header[:]))
}

func readRange(file *os.File, from, to int64) ([]byte, error) {
	data := make([]byte, max(to-from, 0))
	for n := 0; n < len(data); {
		offset, room := place(from + int64(n))
		read, err := file.ReadAt(data[n:min(len(data), n+room)], offset)
		n += read
		if errors.Is(err, io.EOF) { // A power cut may leave the header ahead of the bytes.
			return data[:n], nil
		} else if err != nil {
			return nil, err
		}
	}
	return data, nil
}

// A Transcript reads a recording as plain text. Where output was not kept, it inserts a line that says so.
type Transcript struct {
	path string
	// next counts the raw bytes that have been read.
	next  int64
	plain *plain.Writer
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
	total := readTotal(file)
	head, err := readRange(file, t.next, min(total, HeadBytes))
	if err != nil {
		return err
	}
	start := max(total-TailBytes, t.next+int64(len(head)))
	tail, err := readRange(file, start, total)
	if err != nil {
		return err
	}
	if overwritten := readTotal(file) - TailBytes - start; overwritten > 0 {
		tail = tail[min(overwritten, int64(len(tail))):]
	}
	unread := total - t.next
	t.next = total
	if int64(len(head)+len(tail)) >= unread {
		_, err = t.plain.Write(append(head, tail...))
		return err
	}
	// Drop the partial line on each side of the gap, unless it is maxWrite bytes or longer.
	if i := bytes.LastIndexByte(head, '\n'); i > len(head)-maxWrite {
		head = head[:i+1]
	}
	tail = tail[bytes.IndexByte(tail[:min(len(tail), maxWrite)], '\n')+1:]
	_, _ = t.plain.Write(head) // A Builder takes everything.
	_ = t.plain.Flush()
	fmt.Fprintf(&t.lines, gapFormat, unread-int64(len(head)+len(tail)))
	_, err = t.plain.Write(tail)
	return err
}
