package output

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"

	"thole/internal/files"
	"thole/internal/plain"
	"thole/internal/text"
	"thole/internal/wake"
)

// SegmentBytes is the size at which a log continues in a new file. The last two files are kept.
const SegmentBytes = 2 << 20

// lostFile is a sparse file in a log's folder, whose size is the count of lost bytes. A count that is stored this way
// needs no room on a full disk.
const lostFile = "lost"

// A Log is the latest output of a dev server, stored as plain lines. Each of its files is named by its
// first position. It is safe for concurrent use.
type Log struct {
	dir     string
	changed wake.Signal

	// mu keeps the writes in order, and so is held while a file is appended to.
	mu    sync.Mutex
	lines *plain.Writer
	file  *os.File
	// The older file has the positions from start to middle, the newer one those from middle to end.
	start, middle, end int64
	// lost counts the bytes that could not be written since the last write that worked.
	lost int
}

// OpenLog returns the log in dir. The folder is made at the first write.
func OpenLog(dir string) *Log {
	l := &Log{dir: dir}
	l.lines = plain.NewWriter(appender{l})
	entries, _ := os.ReadDir(dir) // A server that has printed nothing has no folder.
	if info, err := os.Stat(filepath.Join(dir, lostFile)); err == nil {
		l.lost = int(info.Size())
	}
	for i, file := range slices.DeleteFunc(entries, func(e os.DirEntry) bool { return e.Name() == lostFile }) {
		first, _ := strconv.ParseInt(file.Name(), 10, 64)
		l.start, l.middle, l.end = l.middle, first, first
		if i == 0 {
			l.start = first
		}
		if info, err := file.Info(); err == nil {
			l.end += info.Size()
		}
	}
	return l
}

func (l *Log) path(first int64) string { return filepath.Join(l.dir, fmt.Sprintf("%019d", first)) }

// Write takes a terminal's raw output. It never fails. If output cannot be stored, a line in the log says how much is
// missing.
func (l *Log) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.changed.Notify()
	return l.lines.Write(p)
}

// Note adds a line of Thole's own, and returns the position after it. It ignores errors, because a full
// disk must not keep a server from starting or stopping.
func (l *Log) Note(format string, args ...any) int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	defer l.changed.Notify()
	_ = l.lines.Flush()
	_, _ = fmt.Fprintf(l.lines, "[thole] %s\n", text.Line(fmt.Sprintf(format, args...)))
	return l.end
}

// An appender writes whole lines to a log whose lock is held.
type appender struct{ *Log }

func (a appender) Write(lines []byte) (int, error) {
	marked := lines
	if a.lost > 0 {
		marked = append([]byte(a.gapLocked()), lines...)
	}
	if a.appendLocked(marked) != nil {
		a.lost += len(lines)
		a.saveLostLocked()
	} else if a.lost > 0 {
		a.lost = 0
		_ = os.Remove(filepath.Join(a.dir, lostFile)) // It may not have been made.
	}
	return len(lines), nil
}

// saveLostLocked stores the count of lost bytes for the next daemon. After a failure, the next write tries again.
func (l *Log) saveLostLocked() {
	file, err := os.OpenFile(filepath.Join(l.dir, lostFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err == nil {
		_ = file.Truncate(int64(l.lost))
		file.Close()
	}
}

// gapLocked returns the line that stands for the output that is being lost, if there is any.
func (l *Log) gapLocked() string {
	if l.lost == 0 {
		return ""
	}
	return fmt.Sprintf(gapFormat, l.lost)
}

// appendLocked stores all of the lines, or none.
func (l *Log) appendLocked(lines []byte) (err error) {
	if l.end-l.middle >= SegmentBytes {
		l.closeFileLocked()
		if l.start < l.middle {
			_ = os.Remove(l.path(l.start)) // If this fails, the file is removed later with its folder.
		}
		l.start, l.middle = l.middle, l.end
	}
	if l.file == nil {
		if err := os.MkdirAll(l.dir, 0o700); err != nil {
			return err
		}
		l.file, err = os.OpenFile(l.path(l.middle), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return err
		}
	}
	n, err := l.file.Write(lines)
	if err == nil || l.file.Truncate(l.end-l.middle) != nil {
		l.end += int64(n)
	}
	return err
}

func (l *Log) closeFileLocked() {
	if l.file != nil {
		l.file.Close()
		l.file = nil
	}
}

// Close closes the log's file. A pane's last output may still arrive, and writing it opens the file again.
func (l *Log) Close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.lines.Flush()
	if l.lost > 0 {
		_, _ = appender{l}.Write(nil) // There may be room for the mark by now.
	}
	l.closeFileLocked()
}

// Snapshot returns the log as it is now.
func (l *Log) Snapshot() Snapshot {
	l.mu.Lock()
	defer l.mu.Unlock()
	segments := [][2]int64{{l.start, l.middle}, {l.middle, l.end}}
	return Snapshot{Start: l.start, End: l.end, Changed: l.changed.Next(), unfinished: l.gapLocked() + l.lines.Pending(),
		read: func(from, to int64) (string, int64, error) { return l.read(segments, from, to) }}
}

func (l *Log) read(segments [][2]int64, from, to int64) (data string, start int64, err error) {
	start = max(from, segments[0][0])
	for _, segment := range segments {
		first, last := max(start, segment[0]), min(to, segment[1])
		if first >= last {
			continue
		}
		file, err := files.Open(l.path(segment[0]))
		if errors.Is(err, os.ErrNotExist) { // The file has just been dropped.
			data, start = "", segment[1]
			continue
		}
		if err != nil {
			return "", 0, err
		}
		part := make([]byte, last-first)
		_, err = file.ReadAt(part, first-segment[0])
		file.Close()
		if err != nil {
			return "", 0, err
		}
		data += string(part)
	}
	return data, start, nil
}
