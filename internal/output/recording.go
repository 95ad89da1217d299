package output

import (
	"errors"
	"os"
	"path/filepath"
)

// A recording keeps the first HeadBytes and the last TailBytes of a run's output.
const (
	HeadBytes = 512 << 10
	TailBytes = 1536 << 10
)

// A recording's file has a [header], then the head, then the tail as a ring buffer. The header is rewritten after
// each write, so the file can be read at any moment, and after a crash.
const (
	// The ring is maxWrite bytes larger than the tail, so that a write in progress overwrites none of the tail.
	maxWrite  = 64 << 10
	ringBytes = TailBytes + maxWrite
)

// A Recording stores a run's raw output. It is not safe for concurrent use, but a [Transcript] may read
// its file meanwhile.
type Recording struct {
	file *os.File
	header
	// unsaved is set while the file's header is out of date.
	unsaved bool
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
	r := &Recording{file: file, header: readHeader(file)}
	if r.total == 0 {
		r.size = headerBytes
		_ = r.save() // This takes the header's room while the disk has some. Each write tries again.
	}
	return r, nil
}

// Write stores output. Output that cannot be stored becomes a gap, and the recording goes on after it. Write returns an
// error only when a new gap begins.
func (r *Recording) Write(p []byte) (written int, err error) {
	for written < len(p) {
		offset, room := r.place(r.total)
		part := p[written:][:min(len(p)-written, room, maxWrite)]
		_, failure := r.file.WriteAt(part, offset)
		if failure != nil {
			if began := r.addGap(len(part)); began {
				err = failure
			}
		}
		written += len(part)
		r.total += int64(len(part))
		_ = r.save() // The next write and Close try again.
	}
	return written, err
}

func (r *Recording) save() error {
	_, err := r.file.WriteAt(r.encode(), 0)
	r.unsaved = err != nil
	return err
}

// Size returns how many bytes have been written, also by earlier daemons.
func (r *Recording) Size() int64 { return r.total }

// Close closes the file.
func (r *Recording) Close() (err error) {
	if r.unsaved {
		err = r.save()
	}
	return errors.Join(err, r.file.Close())
}
