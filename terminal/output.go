package terminal

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"thole/internal/api"
	"thole/terminal/vt"
)

const (
	readSize = 32 << 10
	// drainLimit is more than a PTY can hold. It makes drain end even if the program never stops printing.
	drainLimit = 256 << 10
	// Output becomes a stream when streamSize bytes arrive together. The stream ends when the output pauses for
	// streamGap.
	streamSize = 2 << 10
	streamGap  = 5 * time.Millisecond
)

// A buffer is scratch space for one read or one capture.
type buffer struct {
	read    [readSize]byte
	scratch []byte
}

// read reads the pane's output until stopReading is called.
func (p *pane) read() {
	p.mu.Lock()
	p.scheduleCheckLocked(promptSettle)
	p.mu.Unlock()
	for p.awaitStream() {
		p.tty.control(p.followStream)
	}
}

// awaitStream reads output through Go's poller, so that a quiet pane needs no thread. It returns true
// once the output has become a stream.
func (p *pane) awaitStream() bool {
	waiter, err := p.tty.pollable()
	if err != nil { // out of descriptors, or closed
		time.Sleep(streamGap)
		return p.reading.Err() == nil
	}
	defer waiter.Close()
	defer context.AfterFunc(p.reading, func() { waiter.Close() })()
	// Reading fails while no process has the PTY open. A process may open it again, so keep waiting
	// in that case too.
	return waiter.raw.Read(func(fd uintptr) bool { return p.readUpTo(int(fd), streamSize) }) == nil
}

// followStream reads a stream until it pauses. It bypasses Go's poller, which would wake a second
// thread for every line.
func (p *pane) followStream(fd int) {
	for p.reading.Err() == nil {
		if p.readOnce(fd) == 0 && !ready(fd, unix.POLLIN, streamGap) {
			return
		}
	}
}

// drain reads everything that the program has printed so far.
func (p *pane) drain() {
	p.tty.control(func(fd int) { p.readUpTo(fd, drainLimit) })
}

// readUpTo reads until no output is left or limit bytes were read. It reports whether it reached the limit.
func (p *pane) readUpTo(fd, limit int) bool {
	for limit > 0 {
		n := p.readOnce(fd)
		if n == 0 {
			return false
		}
		limit -= n
	}
	return true
}

// readOnce makes one non-blocking read and returns the number of bytes read.
func (p *pane) readOnce(fd int) int {
	p.outputMu.Lock()
	defer p.outputMu.Unlock()
	if !p.started || p.stopped {
		return 0
	}
	buf := p.ps.buffers.Get().(*buffer)
	defer p.ps.buffers.Put(buf)
	n, err := syscall.Read(fd, buf.read[:])
	for errors.Is(err, syscall.EINTR) {
		n, err = syscall.Read(fd, buf.read[:])
	}
	if n > 0 {
		p.handleOutput(buf.read[:n], buf)
	} else if !errors.Is(err, syscall.EAGAIN) { // No process has the terminal open, so the keeper may have an exit to report.
		p.ps.keepers.Wake(p.id)
	}
	return max(n, 0)
}

// handleOutput passes output to the journal, the emulator, the clients and the tap. The caller holds outputMu.
func (p *pane) handleOutput(output []byte, buf *buffer) {
	p.journal.addOutput(output, buf)
	p.printed += len(output)
	if p.printed > compactAfter {
		p.printed = 0
		p.ps.needsCompaction.Notify()
	}

	p.mu.Lock()
	before := stableModes(p.term.Modes())
	flood := p.flood.add(len(output)) // A terminal may attach in the middle of a flood.
	if p.tap == nil && len(p.clients) == 0 {
		_, _ = p.term.Write(output) // never fails
	} else {
		buf.scratch = p.term.Relay(buf.scratch[:0], output)
		p.relayLocked(buf.scratch, flood)
	}
	p.sawOutputLocked()
	p.handleEventsLocked()
	if len(p.watches) > 0 {
		p.newlines += bytes.Count(output, []byte("\n"))
		p.checkWatchesLocked()
	}
	var modes []byte
	if !p.journal.behind.IsZero() && stableModes(p.term.Modes()) != before {
		modes = p.term.AppendModes(nil)
	}
	p.mu.Unlock()

	if modes != nil {
		p.journal.add(api.AppendFrames(nil, recordOutput, modes))
	}
	if p.tap != nil && len(buf.scratch) > 0 {
		if _, err := p.tap.Write(buf.scratch); err != nil {
			p.ps.opts.Log.Warn("passing on a pane's output", "pane", p.id, "error", err)
			p.tap = nil
		}
	}
}

// stableModes leaves out the modes that programs switch with every frame.
func stableModes(m vt.Modes) vt.Modes {
	m.Sync, m.CursorHidden = false, false
	return m
}

func (p *pane) handleEventsLocked() {
	replies, events := p.term.Drain()
	if len(replies) > 0 {
		p.replyLocked(replies)
	}
	for _, e := range events {
		switch e.Kind {
		case vt.Bell:
			p.handleBellLocked()
		case vt.Notification:
			p.requestAttentionLocked(strings.Trim(e.Title+": "+e.Text, ": "))
		case vt.PromptStart:
			p.promptPID, p.inCommand = p.tty.foreground(), false
		case vt.OutputStart:
			p.inCommand = true
		case vt.CommandEnd:
			p.inCommand = false
		}
	}
}

// Print shows output in a pane as if its program had printed it.
func (ps *Panes) Print(id api.PaneID, output []byte) error {
	p, err := ps.find(id)
	if err != nil {
		return err
	}
	buf := ps.buffers.Get().(*buffer)
	defer ps.buffers.Put(buf)
	p.outputMu.Lock()
	defer p.outputMu.Unlock()
	if ps.ctx.Err() != nil {
		return errClosing
	}
	p.handleOutput(output, buf)
	if p.stopped {
		p.journal.close()
	}
	return nil
}

// Resize sets a pane's size, until a client asks for another.
func (ps *Panes) Resize(id api.PaneID, size api.Size) error {
	p, err := ps.find(id)
	if err == nil && clampSize(size) != (api.Size{}) {
		p.resize(0, func() api.Size { return clampSize(size) })
	}
	return err
}

// resize sets the size that choose returns. choose runs with p.mu held. The scrollback before kept does not
// move back onto a larger screen.
func (p *pane) resize(kept vt.Mark, choose func() api.Size) {
	p.drain() // pending output was printed for the old size
	p.outputMu.Lock()
	defer p.outputMu.Unlock()
	p.mu.Lock()
	size := choose()
	changed := size != p.info.Size
	if changed {
		p.info.Size, p.lastRedrawCause = size, time.Now()
		p.term.ResizeKeeping(size.Cols, size.Rows, kept)
		p.publishChangeLocked()
	}
	p.noteSizesLocked()
	p.mu.Unlock()
	if changed && !p.stopped {
		if kept == 0 {
			p.journal.addSize(size)
		} else {
			p.saveLocked(true) // Replaying the size alone would fill the screen.
		}
		p.tty.resize(size)
	}
}

// save writes any pending status or keyframe to the journal, and reports whether the pane is still
// being read.
func (p *pane) save() bool {
	p.outputMu.Lock()
	defer p.outputMu.Unlock()
	if !p.stopped {
		p.saveLocked(p.journal.needsKeyframe())
	}
	return !p.stopped
}

// saveLocked does the work of save. The caller holds outputMu.
func (p *pane) saveLocked(keyframe bool) {
	j := &p.journal
	p.mu.Lock()
	status, size, marks, drafted := p.status, p.info.Size, p.term.Marks(), p.draft.exists()
	var screen []byte
	if keyframe {
		screen = p.term.AppendKeyframe(nil)
	} else if !j.behind.IsZero() {
		p.scheduleCheckLocked(floodCheck)
	}
	p.mu.Unlock()
	if keyframe {
		frames := appendRecord(appendRecord(nil, recordSize, size), recordStatus, status)
		frames = appendRecord(api.AppendFrames(frames, recordOutput, screen), recordMarks, marks)
		if err := j.replace(frames); err != nil {
			p.ps.opts.Log.Error("saving a pane's screen", "pane", p.id, "error", err)
		}
	} else if status != j.status {
		j.add(appendRecord(nil, recordStatus, status))
	}
	if drafted != j.drafted || keyframe && drafted {
		j.add(appendRecord(nil, recordDraft, drafted))
	}
	j.status, j.drafted = status, drafted
}

// stopReading saves all that has been read, and closes the daemon's copy of the PTY.
func (p *pane) stopReading() {
	p.outputMu.Lock()
	if !p.stopped {
		p.stopped = true
		p.saveLocked(!p.journal.behind.IsZero())
		p.journal.close()
	}
	p.outputMu.Unlock()
	p.check.Stop()
	p.endReading()
	p.tty.Close()
}
