package hook

import (
	"bufio"
	"context"
	"io"
	"path/filepath"
	"time"

	"thole/internal/files"
	"thole/internal/wake"
)

const (
	// lookBack is how much of a transcript's end is read first, since the awaited line may have just been written.
	lookBack = 1 << 20
	// folderPause is the time between two looks for a transcript's folder, which the agent makes at its first write.
	folderPause = time.Second
)

// awaitLine follows a transcript until it has a line that matches. It reports false if ctx ends first.
func (h *Hooks) awaitLine(ctx context.Context, path string, match func(line []byte) bool) bool {
	if !filepath.IsAbs(path) {
		return false
	}
	var grown wake.Signal
	stop, watching := h.watchFile(ctx, path, grown.Notify)
	if !watching {
		return false
	}
	defer stop()
	offset := int64(-1)
	for {
		next, found := scanLines(path, offset, match)
		if found {
			return true
		}
		offset = next
		select {
		case <-grown.Pending():
		case <-ctx.Done():
			return false
		}
	}
}

// watchFile waits until a file's folder exists, and then calls changed at each write. It reports false if ctx ends first.
func (h *Hooks) watchFile(ctx context.Context, path string, changed func()) (stop func(), watching bool) {
	for {
		dir, err := files.RealPath(filepath.Dir(path))
		if err == nil {
			stop, err = h.Watcher.Dir(dir, func(entry string) {
				if entry == dir || filepath.Base(entry) == filepath.Base(path) {
					changed()
				}
			})
		}
		if err == nil {
			return stop, true
		}
		if !wake.Sleep(ctx, folderPause) {
			return nil, false
		}
	}
}

// scanLines reads the whole lines from an offset, or from near the end if the file has no such offset. It returns the
// offset of the first line that it has not read.
func scanLines(path string, offset int64, match func([]byte) bool) (next int64, found bool) {
	file, err := files.Open(path)
	if err != nil {
		return offset, false
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return offset, false
	}
	if offset < 0 || offset > info.Size() {
		offset = max(0, info.Size()-lookBack)
	}
	lines := bufio.NewReader(io.NewSectionReader(file, offset, info.Size()-offset))
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return offset, false
		}
		offset += int64(len(line))
		if match(line) {
			return offset, true
		}
	}
}
