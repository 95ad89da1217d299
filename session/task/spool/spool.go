// Package spool keeps the recent part of an output stream in files, so that the next daemon can send
// what this one has not sent. A spool must outlive the daemon, not the machine, so it is never synced.
package spool

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// segmentBytes is the size of each file but the last. A file's name ends in its index, so the last file's name and size
// tell how long the stream is.
const segmentBytes = 1 << 20

// maxTake is the most that one call takes from a pipe.
const maxTake = 64 << 10

// A Spool is one stream. Its methods may be called concurrently.
type Spool struct {
	path string

	mu       sync.Mutex
	segments map[int64]*os.File
	size     int64
	// memory is the end of the stream. It is used once a write to a file has failed, as on a full disk.
	memory   []byte
	inMemory bool
}

// New returns an empty spool, whose files will be called path.0, path.1 and so on.
func New(path string) *Spool { return &Spool{path: path, segments: map[int64]*os.File{}} }

// Open returns the spool that an earlier daemon left at path.
func Open(path string) (*Spool, error) {
	s := New(path)
	entries, err := os.ReadDir(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		suffix, ours := strings.CutPrefix(entry.Name(), filepath.Base(path)+".")
		index, err := strconv.ParseInt(suffix, 10, 64)
		if !ours || err != nil {
			continue
		}
		file, err := s.segmentLocked(index)
		var info os.FileInfo
		if err == nil {
			info, err = file.Stat()
		}
		if err != nil {
			s.Close()
			return nil, err
		}
		s.size = max(s.size, index*segmentBytes+info.Size())
	}
	return s, nil
}

// Size returns how many bytes the stream has had.
func (s *Spool) Size() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.size
}

func (s *Spool) segmentLocked(index int64) (*os.File, error) {
	if file := s.segments[index]; file != nil {
		return file, nil
	}
	file, err := os.OpenFile(fmt.Sprint(s.path, ".", index), os.O_RDWR|os.O_CREATE, 0o600)
	if err == nil {
		s.segments[index] = file
	}
	return file, err
}

// Append adds bytes to the stream.
func (s *Spool) Append(p []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.appendLocked(p)
}

func (s *Spool) appendLocked(p []byte) {
	for len(p) > 0 && !s.inMemory {
		n, offset := 0, s.size%segmentBytes
		file, err := s.segmentLocked(s.size / segmentBytes)
		if err == nil {
			n, err = file.WriteAt(p[:min(int64(len(p)), segmentBytes-offset)], offset)
		}
		p = p[n:]
		s.size += int64(n)
		s.inMemory = err != nil
	}
	s.memory = append(s.memory, p...)
	s.size += int64(len(p))
}

// Take moves some of what a non-blocking pipe holds to the stream, and returns how much. On Linux
// that is one step, so a crash finds each byte either in the pipe or in the spool.
func (s *Spool) Take(pipe int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !readable(pipe) {
		return 0
	}
	if !s.inMemory {
		if n := s.spliceLocked(pipe); n > 0 {
			return n
		}
	}
	buffer := make([]byte, maxTake)
	n, _ := syscall.Read(pipe, buffer) // A failure leaves the bytes in the pipe.
	n = max(n, 0)
	s.appendLocked(buffer[:n])
	return n
}

func (s *Spool) spliceLocked(pipe int) int {
	file, err := s.segmentLocked(s.size / segmentBytes)
	if err != nil {
		return 0
	}
	offset := s.size % segmentBytes
	n := splice(pipe, file, offset, int(min(maxTake, segmentBytes-offset)))
	s.size += int64(n)
	return n
}

func readable(fd int) bool {
	for {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
		if !errors.Is(err, unix.EINTR) {
			return ready > 0
		}
	}
}

// ErrGone is the error for a part of the stream that the spool does not have.
var ErrGone = errors.New("that part of the output is no longer kept")

// Read returns the next bytes from a position on, or none at the end of the stream.
func (s *Spool) Read(position int64) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	inFiles := s.size - int64(len(s.memory))
	if position < 0 || position > s.size {
		return nil, ErrGone
	}
	if position >= inFiles {
		rest := s.memory[position-inFiles:]
		return rest[:min(len(rest), maxTake)], nil
	}
	file, offset := s.segments[position/segmentBytes], position%segmentBytes
	if file == nil {
		return nil, ErrGone
	}
	data := make([]byte, min(inFiles-position, segmentBytes-offset, maxTake))
	_, err := file.ReadAt(data, offset)
	return data, err
}

// Forget drops the bytes before a position, which must be before the last byte.
func (s *Spool) Forget(position int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	surplus := position - (s.size - int64(len(s.memory)))
	if surplus > 0 {
		s.memory = s.memory[surplus:]
	}
	for index, file := range s.segments {
		if surplus > 0 || (index+1)*segmentBytes <= position {
			file.Close()
			_ = os.Remove(file.Name()) // Otherwise it goes with its folder.
			delete(s.segments, index)
		}
	}
}

// Close closes the files. Whatever is added afterwards stays in memory.
func (s *Spool) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range s.segments {
		file.Close()
	}
	clear(s.segments)
	s.inMemory = true
}
