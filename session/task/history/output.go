package history

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"thole/internal/api"
	"thole/internal/plain"
)

// Of each run's output, the first HeadBytes and the last TailBytes are kept.
const (
	HeadBytes = 512 << 10
	TailBytes = 1536 << 10
)

// An output's file has a header, then the head, then the tail as a ring. The header is the count of
// all bytes written, so the file can be read at any moment, and after a crash.
const (
	headerBytes = 8
	// The ring has room for one write more than the tail, so that a write in progress spoils nothing.
	maxWrite  = 64 << 10
	ringBytes = TailBytes + maxWrite
)

// An Output takes a run's raw output. It is not safe for concurrent use, but [Store.Text] may read
// what it has written meanwhile.
type Output struct {
	file  *os.File
	total int64
}

// Append opens a run's output, to write after what it already has.
func (s *Store) Append(id api.RunID) (*Output, error) {
	if err := os.MkdirAll(s.Dir, 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(s.path(id), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	return &Output{file, readTotal(file)}, nil
}

func (o *Output) Write(p []byte) (written int, err error) {
	for written < len(p) {
		offset, room := place(o.total)
		n, err := o.file.WriteAt(p[written:][:min(len(p)-written, room, maxWrite)], offset)
		if err != nil {
			return written, err
		}
		written, o.total = written+n, o.total+int64(n)
		if _, err := o.file.WriteAt(binary.BigEndian.AppendUint64(nil, uint64(o.total)), 0); err != nil {
			return written, err
		}
	}
	return written, nil
}

// Size returns how many bytes have been written, also by earlier daemons.
func (o *Output) Size() int64 { return o.total }

// Close ends the writing.
func (o *Output) Close() error { return o.file.Close() }

// place returns where in the file a byte of the output is, and how many can follow it there.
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

// Text returns what is kept of a run's output, as plain text. A line says what was left out.
func (s *Store) Text(id api.RunID) (string, error) {
	file, err := os.Open(s.path(id))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	total := readTotal(file)
	head, err := readRange(file, 0, min(total, HeadBytes))
	if err != nil {
		return "", err
	}
	start := max(total-TailBytes, int64(len(head)))
	tail, err := readRange(file, start, total)
	if err != nil {
		return "", err
	}
	if overwritten := readTotal(file) - TailBytes - start; overwritten > 0 {
		tail = tail[min(overwritten, int64(len(tail))):]
	}
	if int64(len(head)+len(tail)) < total {
		// Whole lines are kept, unless that would lose much.
		if i := bytes.LastIndexByte(head, '\n'); i > len(head)-maxWrite {
			head = head[:i+1]
		}
		tail = tail[bytes.IndexByte(tail[:min(len(tail), maxWrite)], '\n')+1:]
		lost := total - int64(len(head)+len(tail))
		head = fmt.Appendf(bytes.TrimRight(head, "\r\n"), "\n[… %d bytes of output were not kept …]\n", lost)
	}
	var text strings.Builder
	lines := plain.NewWriter(&text)
	_, err = io.Copy(lines, io.MultiReader(bytes.NewReader(head), bytes.NewReader(tail)))
	err = errors.Join(err, lines.Flush())
	return text.String(), err
}

func readRange(file *os.File, from, to int64) ([]byte, error) {
	data := make([]byte, to-from)
	for n := 0; n < len(data); {
		offset, room := place(from + int64(n))
		read, err := file.ReadAt(data[n:min(len(data), n+room)], offset)
		if n += read; errors.Is(err, io.EOF) { // A power cut may leave the header ahead of the bytes.
			return data[:n], nil
		} else if err != nil {
			return nil, err
		}
	}
	return data, nil
}

// LastOutput returns when a run last printed, or the zero time.
func (s *Store) LastOutput(id api.RunID) time.Time {
	if info, err := os.Stat(s.path(id)); err == nil {
		return info.ModTime()
	}
	return time.Time{}
}
