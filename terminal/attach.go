package terminal

import (
	"bytes"
	"encoding/json"
	"slices"
	"time"

	"thole/internal/api"
	"thole/terminal/vt"
)

const (
	focusIn, focusOut = "\x1b[I", "\x1b[O"
	// An attached terminal always reports its focus, whether or not the program has asked for that.
	reportFocus = "\x1b[?1004h"
)

// A client is an attached terminal. The pane's mu guards its fields.
type client struct {
	api.PaneClient
	size api.Size
	// agent is the name of the agent that has attached. It is empty for the user.
	agent string
	// used is when the user last typed or clicked in the terminal, or gave it the focus.
	used time.Time
	// plain is set for a terminal that goes back to the user's shell when it detaches.
	plain bool
	stream
}

// clampSize brings a terminal's size within a pane's limits. An unknown size stays zero.
func clampSize(size api.Size) api.Size {
	if size.Cols <= 0 || size.Rows <= 0 {
		return api.Size{}
	}
	return api.Size{Cols: min(max(size.Cols, api.MinCols), api.MaxCols), Rows: min(size.Rows, api.MaxRows)}
}

func (p *pane) join(open api.Attach, caller api.Caller) *client {
	c := &client{PaneClient: api.PaneClient{PID: caller.PID, Since: time.Now()}, size: clampSize(open.Size), plain: open.Plain, agent: caller.Agent}
	c.painted, c.sentHeld = open.Again, -1 // Every client is sent its mark at least once.
	p.mu.Lock()
	if open.Held != nil {
		c.held = vt.Mark(*open.Held)
	} else if open.Again { // We cannot tell which lines the terminal has, so its scrollback is replaced.
		c.output = []byte("\x1b[?1047l\x1b[3J")
	}
	if !open.Again && c.held < p.term.Marks().Cleared { // A repaint from this mark would erase the user's own lines too.
		c.held = 0
	}
	var kept vt.Mark
	if !open.Again { // The terminal has these lines in its scrollback, so they must not appear on the screen again.
		kept = c.held
	}
	p.clients = append(p.clients, c)
	if open.Seen {
		c.used = c.Since
		p.markSeenLocked()
	}
	p.publishLocked(api.EventPaneFocus)
	p.mu.Unlock()
	p.resize(kept, p.wantedSizeLocked)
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

// wantedSizeLocked returns the size of the client that was used last. If no client has been used, it returns
// the size of the client that attached last.
func (p *pane) wantedSizeLocked() api.Size {
	size, used := p.info.Size, time.Time{}
	for _, c := range p.clients {
		if c.size != (api.Size{}) && !c.used.Before(used) {
			size, used = c.size, c.used
		}
	}
	return size
}

func (p *pane) resizeToClients() { p.resize(0, p.wantedSizeLocked) }

// use records that the user is working in client c, and resizes the pane to fit c.
func (p *pane) use(c *client) {
	p.mu.Lock()
	c.used = time.Now()
	fits := p.fitsLocked(c)
	p.mu.Unlock()
	if !fits {
		p.resizeToClients()
	}
}

func (p *pane) handleFrame(c *client, kind api.Frame, payload []byte) {
	switch kind {
	case api.FrameInput:
		if bytes.HasPrefix(payload, []byte("\x1b[<")) { // a mouse report, which does not count as typing
			if bytes.HasPrefix(payload, []byte("\x1b[<0;")) { // the left button
				p.use(c)
			}
			p.typeForUser(payload, false)
			return
		}
		p.mu.Lock()
		p.info.LastKeyboard, p.info.Typist = time.Now(), c.agent
		p.mu.Unlock()
		p.use(c)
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
		focused := string(payload) == "true"
		changed := p.setFocusLocked(c, focused)
		if changed {
			p.publishLocked(api.EventPaneFocus)
		}
		p.mu.Unlock()
		// Some terminals repeat their focus report at each paint. Only a change of focus counts, or two such
		// terminals would take turns at resizing the pane for ever.
		if changed && focused {
			p.use(c)
		}
	}
}

// admitsAgent reports whether an attached agent may type. If not, the agent gets an error, which ends its attachment.
func (p *pane) admitsAgent(c *client) bool {
	err := p.admit(c.agent)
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
