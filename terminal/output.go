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
	// drainLimit is more than a PTY can hold, so a drain of a flooding pane ends.
	drainLimit = 256 << 10
	// Output is a stream from when streamSize bytes come at once until none come for streamGap.
	streamSize = 2 << 10
	streamGap  = 5 * time.Millisecond
)

// A buffer is scratch space for one read or one capture.
type buffer struct {
	read    [readSize]byte
	scratch []byte
}

// read takes in output as it comes, until the pane stops being read.
func (p *pane) read() {
	p.mu.Lock()
	p.checkLocked(promptSettle)
	p.mu.Unlock()
	for p.awaitStream() {
		p.tty.control(p.followStream)
	}
}

// awaitStream takes in output through Go's poller, where a quiet pane costs no thread, and returns
// true once it comes in bulk.
func (p *pane) awaitStream() bool {
	waiter, err := p.tty.pollable()
	if err != nil { // out of descriptors, or closed
		time.Sleep(streamGap)
		return p.reading.Err() == nil
	}
	defer waiter.Close()
	defer context.AfterFunc(p.reading, func() { waiter.Close() })()
	// A PTY that nobody has open fails to read, but can be opened again, so that too is waited out.
	return waiter.raw.Read(func(fd uintptr) bool {
		for total := 0; total < streamSize; {
			n := p.takeIn(int(fd))
			if total += n; n == 0 {
				return false
			}
		}
		return true
	}) == nil
}

// followStream takes in bulk output until there is a gap. It keeps the PTY out of the poller, where
// each line would wake a second thread for nothing.
func (p *pane) followStream(fd int) {
	for p.reading.Err() == nil {
		if p.takeIn(fd) == 0 && !ready(fd, unix.POLLIN, streamGap) {
			return
		}
	}
}

// drain takes in all that the program has printed by now.
func (p *pane) drain() {
	p.tty.control(func(fd int) {
		for total := 0; total < drainLimit; {
			n := p.takeIn(fd)
			if total += n; n == 0 {
				return
			}
		}
	})
}

// takeIn makes one read, which never blocks, and returns its length.
func (p *pane) takeIn(fd int) int {
	p.intake.Lock()
	defer p.intake.Unlock()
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
		p.absorb(buf.read[:n], buf)
	}
	return max(n, 0)
}

// absorb needs the intake.
func (p *pane) absorb(output []byte, buf *buffer) {
	p.journal.addOutput(output, buf)
	if p.printed += len(output); p.printed > tidyAfter {
		p.printed = 0
		p.ps.untidy.Notify()
	}

	p.mu.Lock()
	before := lasting(p.term.Modes())
	if p.tap == nil && len(p.clients) == 0 {
		_, _ = p.term.Write(output) // never fails
	} else {
		buf.scratch = p.term.Relay(buf.scratch[:0], output)
		p.passLocked(buf.scratch)
	}
	p.sawOutputLocked()
	p.reactLocked()
	if len(p.watches) > 0 {
		p.newlines += bytes.Count(output, []byte("\n"))
		p.wakeLocked()
	}
	var modes []byte
	if !p.journal.behind.IsZero() && lasting(p.term.Modes()) != before {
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

// lasting leaves out the modes that programs flip with every frame.
func lasting(m vt.Modes) vt.Modes {
	m.Sync, m.CursorHidden = false, false
	return m
}

func (p *pane) reactLocked() {
	replies, events := p.term.Drain()
	if len(replies) > 0 {
		p.replyLocked(replies)
	}
	for _, e := range events {
		switch e.Kind {
		case vt.Bell:
			p.ringLocked()
		case vt.Notification:
			p.raiseLocked(strings.Trim(e.Title+": "+e.Text, ": "))
		case vt.PromptStart:
			p.prompter, p.inCommand = p.tty.foreground(), false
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
	p.intake.Lock()
	defer p.intake.Unlock()
	if ps.ctx.Err() != nil {
		return errClosing
	}
	p.absorb(output, buf)
	if p.stopped {
		p.journal.close()
	}
	return nil
}

// Resize gives a pane a size, which holds until a client asks for another.
func (ps *Panes) Resize(id api.PaneID, size api.Size) error {
	p, err := ps.find(id)
	if err == nil && fit(size) != (api.Size{}) {
		p.resize(func() api.Size { return fit(size) })
	}
	return err
}

// resize calls choose with the pane's lock.
func (p *pane) resize(choose func() api.Size) {
	p.drain() // that was printed for the old size
	p.intake.Lock()
	defer p.intake.Unlock()
	p.mu.Lock()
	size := choose()
	changed := size != p.info.Size
	if changed {
		p.info.Size, p.poked = size, time.Now()
		p.term.Resize(size.Cols, size.Rows)
		p.announceLocked()
	}
	for _, c := range p.clients {
		if c.misfit && c.size == size {
			c.repaint()
		}
	}
	p.mu.Unlock()
	if changed && !p.stopped {
		p.journal.addSize(size)
		p.tty.resize(size)
	}
}

// save brings the journal up to date as far as is due, and reports whether the pane is still being read.
func (p *pane) save() bool {
	p.intake.Lock()
	defer p.intake.Unlock()
	if !p.stopped {
		p.saveLocked(p.journal.needsCheckpoint())
	}
	return !p.stopped
}

// saveLocked needs the intake.
func (p *pane) saveLocked(checkpoint bool) {
	j := &p.journal
	p.mu.Lock()
	status, size := p.status, p.info.Size
	var screen []byte
	if checkpoint {
		screen = p.term.AppendCheckpoint(nil)
	} else if !j.behind.IsZero() {
		p.checkLocked(floodCheck)
	}
	p.mu.Unlock()
	if checkpoint {
		frames := appendRecord(appendRecord(nil, recordSize, size), recordStatus, status)
		if err := j.replace(api.AppendFrames(frames, recordOutput, screen)); err != nil {
			p.ps.opts.Log.Error("saving a pane's screen", "pane", p.id, "error", err)
		}
	} else if status != j.status {
		j.add(appendRecord(nil, recordStatus, status))
	}
	j.status = status
}

// stopReading saves all that has been read, and closes the daemon's copy of the PTY.
func (p *pane) stopReading() {
	p.intake.Lock()
	if !p.stopped {
		p.stopped = true
		p.saveLocked(!p.journal.behind.IsZero())
		p.journal.close()
	}
	p.intake.Unlock()
	p.check.Stop()
	p.endReading()
	p.tty.Close()
}
