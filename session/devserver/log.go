package devserver

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"thole/internal/plain"
	"thole/internal/text"
)

// segmentSize is the size in bytes at which a log goes on in a new file. The last two are kept.
const segmentSize = 2 << 20

// A log is all that one server has printed, as plain lines. A position in it counts bytes from the
// first ever written, so it stays valid when old ones are dropped. Each file is named by its first position.
type log struct {
	dir string

	// mu keeps the writers in order, and so is held while a file is appended to.
	mu    sync.Mutex
	lines *plain.Writer
	file  *os.File
	// The older file has the positions from start to middle, the newer one those from middle to end.
	start, middle, end int64
	grown              chan struct{}
}

func openLog(dir string) *log {
	l := &log{dir: dir, grown: make(chan struct{})}
	l.lines = plain.NewWriter(appender{l})
	files, _ := os.ReadDir(dir) // A server that has printed nothing has no folder.
	for i, file := range files {
		first, _ := strconv.ParseInt(file.Name(), 10, 64)
		if l.start, l.middle, l.end = l.middle, first, first; i == 0 {
			l.start = first
		}
		if info, err := file.Info(); err == nil {
			l.end += info.Size()
		}
	}
	return l
}

func (l *log) path(first int64) string { return filepath.Join(l.dir, fmt.Sprintf("%019d", first)) }

// Write takes a terminal's raw output.
func (l *log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.lines.Write(p)
}

// note adds a line of Thole's own, and returns the position after it. A full disk must not keep a
// server from starting or stopping, so it cannot fail.
func (l *log) note(format string, args ...any) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.lines.Flush()
	_, _ = fmt.Fprintf(l.lines, "[thole] %s\n", text.Line(fmt.Sprintf(format, args...)))
	return l.end
}

// An appender writes whole lines to a log whose lock is held.
type appender struct{ *log }

func (a appender) Write(lines []byte) (n int, err error) {
	if a.end-a.middle >= segmentSize {
		a.closeFileLocked()
		if a.start < a.middle {
			_ = os.Remove(a.path(a.start)) // It goes with the folder at the latest.
		}
		a.start, a.middle = a.middle, a.end
	}
	if a.file == nil {
		if err := os.MkdirAll(a.dir, 0o700); err != nil {
			return 0, err
		}
		if a.file, err = os.OpenFile(a.path(a.middle), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
			return 0, err
		}
	}
	n, err = a.file.Write(lines)
	a.end += int64(n)
	close(a.grown)
	a.grown = make(chan struct{})
	return n, err
}

func (l *log) closeFileLocked() {
	if l.file != nil {
		l.file.Close()
		l.file = nil
	}
}

// close lets go of the file. A pane's last output may still follow, and opens it again.
func (l *log) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.lines.Flush()
	l.closeFileLocked()
}

// An extent is a log at one moment.
type extent struct {
	start, middle, end int64
	unfinished         string
	// grown is closed when a line is added.
	grown <-chan struct{}
}

func (l *log) extent() extent {
	l.mu.Lock()
	defer l.mu.Unlock()
	return extent{l.start, l.middle, l.end, l.lines.Pending(), l.grown}
}

// read returns what is still kept of the text between two positions of e, and where that starts.
func (l *log) read(e extent, from, to int64) (data []byte, start int64, err error) {
	start, to = max(from, e.start), min(to, e.end)
	for _, segment := range [][2]int64{{e.start, e.middle}, {e.middle, e.end}} {
		first, last := max(start, segment[0]), min(to, segment[1])
		if first >= last {
			continue
		}
		file, err := os.Open(l.path(segment[0]))
		if errors.Is(err, os.ErrNotExist) { // It has just been dropped.
			data, start = nil, last
			continue
		}
		if err != nil {
			return nil, 0, err
		}
		part := make([]byte, last-first)
		_, err = file.ReadAt(part, first-segment[0])
		if file.Close(); err != nil {
			return nil, 0, err
		}
		data = append(data, part...)
	}
	return data, start, nil
}
