package terminal

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"slices"
	"time"

	"thole/internal/api"
	"thole/internal/wake"
	"thole/terminal/vt"
)

// maxBacklog is how many bytes a client may fall behind. After that it gets a repaint instead.
const maxBacklog = 1 << 20

const (
	focusIn, focusOut = "\x1b[I", "\x1b[O"
	// An attached terminal always reports its focus, whether or not the program has asked for that.
	reportFocus = "\x1b[?1004h"
)

// A client is an attached terminal. Its pane's lock guards it.
type client struct {
	api.PaneClient
	size  api.Size
	typed time.Time
	// wrongSize is set once the client has been sent output for a size other than its own.
	wrongSize bool

	// backlog holds the frames that have not been sent yet. While stale is set, a repaint replaces them.
	backlog []byte
	stale   bool
	changed wake.Signal
}

func (c *client) queue(kind api.Frame, payload []byte) {
	if len(c.backlog) > maxBacklog {
		c.repaint()
	} else if !c.stale {
		c.backlog = api.AppendFrames(c.backlog, kind, payload)
		c.changed.Notify()
	}
}

func (c *client) repaint() {
	c.backlog, c.stale = nil, true
	c.changed.Notify()
}

// clampSize brings a terminal's size within a pane's limits. An unknown size stays zero.
func clampSize(size api.Size) api.Size {
	if size.Cols <= 0 || size.Rows <= 0 {
		return api.Size{}
	}
	return api.Size{Cols: min(max(size.Cols, api.MinCols), api.MaxCols), Rows: min(size.Rows, api.MaxRows)}
}

func (p *pane) join(open api.Attach, pid int) *client {
	c := &client{PaneClient: api.PaneClient{PID: pid, Since: time.Now()}, size: clampSize(open.Size), stale: true}
	p.mu.Lock()
	p.clients = append(p.clients, c)
	if open.Seen {
		p.markSeenLocked()
	}
	p.publishLocked(api.EventPaneFocus)
	p.mu.Unlock()
	p.resizeToClients()
	return c
}

func (p *pane) leave(c *client) {
	p.mu.Lock()
	p.setFocusLocked(c, false)
	p.clients = slices.DeleteFunc(p.clients, func(other *client) bool { return other == c })
	p.publishLocked(api.EventPaneFocus)
	p.mu.Unlock()
	p.resizeToClients()
}

// wantedSizeLocked returns the size of the client that typed last or, if none has typed, that attached last.
func (p *pane) wantedSizeLocked() api.Size {
	size, typed := p.info.Size, time.Time{}
	for _, c := range p.clients {
		if c.size != (api.Size{}) && !c.typed.Before(typed) {
			size, typed = c.size, c.typed
		}
	}
	return size
}

func (p *pane) resizeToClients() { p.resize(p.wantedSizeLocked) }

func (p *pane) handleFrame(c *client, kind api.Frame, payload []byte) {
	switch kind {
	case api.FrameInput:
		if bytes.HasPrefix(payload, []byte("\x1b[<")) { // a mouse report, which does not count as typing
			p.typeForUser(payload, false)
			return
		}
		p.mu.Lock()
		c.typed = time.Now()
		p.info.LastKeyboard = c.typed
		fits := c.size == p.info.Size
		p.mu.Unlock()
		if !fits {
			p.resizeToClients()
		}
		p.typeForUser(payload, true)
	case api.FrameResize:
		var size api.Size
		if json.Unmarshal(payload, &size) == nil {
			p.mu.Lock()
			c.size = clampSize(size)
			p.mu.Unlock()
			p.resizeToClients()
		}
	case api.FrameColors:
		var colors api.Colors
		if json.Unmarshal(payload, &colors) == nil {
			p.setColors(colors)
		}
	case api.FrameFocus:
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.setFocusLocked(c, string(payload) == "true") {
			p.publishLocked(api.EventPaneFocus)
		}
	}
}

// admitsAgent reports whether an attached agent may type. If not, the agent gets an error, which ends its attachment.
func (p *pane) admitsAgent(c *client) bool {
	err := p.refuseAtQuestion()
	if err != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		c.backlog = appendRecord(c.backlog, api.FrameError, api.Error{Code: api.CodeOf(err), Message: err.Error()})
		c.changed.Notify()
	}
	return err == nil
}

func (p *pane) setColors(colors api.Colors) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.term.SetColors(colors.Foreground, colors.Background)
	p.ps.mu.Lock()
	defer p.ps.mu.Unlock()
	p.ps.colors = colors
}

func (p *pane) focusedLocked() bool {
	return slices.ContainsFunc(p.clients, func(c *client) bool { return c.Focused })
}

func (p *pane) setFocusLocked(c *client, focused bool) (changed bool) {
	if c.Focused == focused {
		return false
	}
	was := p.focusedLocked()
	c.Focused, c.Since = focused, time.Now()
	report := focusOut
	if focused {
		report, p.info.LastKeyboard = focusIn, c.Since
		p.markSeenLocked()
	}
	if p.focusedLocked() != was && p.term.Modes().Focus {
		p.lastRedrawCause = c.Since
		p.replyLocked([]byte(report))
	}
	return true
}

// relayLocked queues output for the attached clients.
func (p *pane) relayLocked(output []byte) {
	if len(p.clients) == 0 {
		return
	}
	endsReports := !p.term.Modes().Focus && slices.ContainsFunc([]string{"1004l", "1004;", "\x1bc", "\x1b[!p"},
		func(reset string) bool { return bytes.Contains(output, []byte(reset)) })
	var scratch [512]byte
	undo := p.term.AppendDetach(scratch[:0])
	for _, c := range p.clients {
		c.wrongSize = c.wrongSize || c.size != p.info.Size
		c.queue(api.FrameOutput, output)
		if endsReports {
			c.queue(api.FrameOutput, []byte(reportFocus))
		}
		if !bytes.Equal(undo, p.undo) {
			c.queue(api.FrameUndo, undo)
		}
	}
	p.undo = append(p.undo[:0], undo...)
}

// streamTo writes frames to the client until the client or the pane is gone. No other goroutine waits
// for a slow client.
func (p *pane) streamTo(ctx context.Context, c *client, out io.Writer, painted bool) {
	var frames []byte
	changed := c.changed.Pending()
	for {
		p.mu.Lock()
		frames, c.backlog = c.backlog, frames[:0]
		if c.stale {
			frames = p.paintLocked(c, painted)
			c.stale, c.wrongSize, painted = false, c.size != p.info.Size, true
		}
		code := p.info.ExitCode
		p.mu.Unlock()
		if code != nil {
			frames = appendRecord(frames, api.FrameExit, *code)
		}
		if _, err := out.Write(frames); err != nil || code != nil {
			return
		}
		if cap(frames) > maxBacklog/4 {
			frames = nil
		}
		select {
		case <-changed:
		case <-p.done:
		case <-ctx.Done():
			return
		}
	}
}

// paintLocked returns the frames that make a terminal show the pane. The first paint scrolls the
// terminal's old content away. A later paint erases the scrollback, which would otherwise appear twice.
func (p *pane) paintLocked(c *client, painted bool) []byte {
	paint := []byte(vt.ClearScrollback)
	if !painted {
		paint = bytes.Repeat([]byte("\n"), c.size.Rows)
	}
	paint = p.term.AppendRepaint(paint)
	if p.info.ExitCode == nil {
		paint = append(paint, reportFocus...)
	}
	p.undo = p.term.AppendDetach(p.undo[:0])
	return api.AppendFrames(api.AppendFrames(nil, api.FrameUndo, p.undo), api.FrameOutput, paint)
}
