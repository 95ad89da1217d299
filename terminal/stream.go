package terminal

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"thole/internal/api"
	"thole/internal/wake"
	"thole/terminal/vt"
)

const (
	// maxBacklog is how many bytes a client may fall behind before it stops following.
	maxBacklog = 1 << 20
	// Clients stop following once the pane has printed floodBurst bytes more than floodRate bytes a second.
	// Copying such output to a terminal would slow the program down, and nobody can read it.
	floodRate  = 8 << 20
	floodBurst = 1 << 20
	// sketchInterval is the shortest time between two sketches.
	sketchInterval = 25 * time.Millisecond
)

// A stream is what goes to one client. A client that follows the pane gets the program's own bytes. It
// stops following while it is too slow, the output is too fast, or its size is not the pane's. Until a
// repaint lets it follow again, it gets sketches of the screen, which leave its scrollback alone. The
// repaint adds the lines that it missed, so each line reaches its scrollback only once.
type stream struct {
	following bool
	// painted is set once the terminal's old content has been scrolled away.
	painted bool
	// output holds the unsent bytes for the terminal, and backlog holds the other unsent frames.
	output, backlog []byte
	// held is how much of the pane's scrollback the terminal will have once the bytes in output are sent.
	held vt.Mark

	// These are what the client was last sent.
	sentHeld            vt.Mark
	sentUndo, sentSetup []byte

	changed wake.Signal
}

// A floodMeter tells whether output is too fast for terminals.
type floodMeter struct {
	// paidUntil is when a terminal that reads floodRate bytes a second would finish the output so far.
	paidUntil time.Time
}

const floodLimit = floodBurst * time.Second / floodRate

// add counts n bytes, and reports whether they are part of a flood.
func (f *floodMeter) add(n int) bool {
	now := time.Now()
	owed := max(f.paidUntil.Sub(now), 0) + time.Duration(n)*time.Second/floodRate
	f.paidUntil = now.Add(min(owed, floodLimit))
	return owed > floodLimit
}

func (f *floodMeter) calm() bool { return time.Until(f.paidUntil) < floodLimit-sketchInterval }

// fitsLocked reports whether the program's own bytes would look right on the client's terminal.
func (p *pane) fitsLocked(c *client) bool { return c.size == p.info.Size || c.size == api.Size{} }

// relayLocked queues output for the attached clients.
func (p *pane) relayLocked(output []byte) {
	flood := p.flood.add(len(output))
	for _, c := range p.clients {
		if len(c.output) > maxBacklog || flood && c.size != (api.Size{}) {
			c.following = false
		}
		if c.following {
			c.output, c.held = append(c.output, output...), p.term.Marks().End
			if p.endsFocusReportsLocked(output) {
				c.output = append(c.output, reportFocus...)
			}
		} else if len(c.output) < 4*maxBacklog {
			c.output = append(c.output, p.term.Effects()...)
		}
		c.changed.Notify()
	}
}

func (p *pane) endsFocusReportsLocked(output []byte) bool {
	return bytes.IndexByte(output, '\x1b') >= 0 && !p.term.Modes().Focus &&
		slices.ContainsFunc([]string{"1004l", "1004;", "\x1bc", "\x1b[!p"},
			func(reset string) bool { return bytes.Contains(output, []byte(reset)) })
}

// noteSizesLocked is called after the size of the pane or of a client has changed.
func (p *pane) noteSizesLocked() {
	for _, c := range p.clients {
		c.following = c.following && p.fitsLocked(c)
		if c.following { // The terminal has wrapped its lines again, as the pane has.
			c.held = p.term.Marks().End
		}
		c.changed.Notify()
	}
}

// streamTo writes frames to the client until the client or the pane is gone. No other goroutine waits
// for a slow client.
func (p *pane) streamTo(ctx context.Context, c *client, out io.Writer) {
	var frames []byte
	changed := c.changed.Pending()
	for {
		p.mu.Lock()
		frames = p.takeFramesLocked(c, frames[:0])
		ended, following := p.info.ExitCode != nil, c.following
		if !following && p.fitsLocked(c) { // Nothing else announces the end of a flood.
			c.changed.Notify()
		}
		p.mu.Unlock()
		if _, err := out.Write(frames); err != nil || ended {
			return
		}
		if cap(frames) > maxBacklog/4 {
			frames = nil
		}
		if !following {
			time.Sleep(sketchInterval)
		}
		select {
		case <-changed:
		case <-p.done:
		case <-ctx.Done():
			return
		}
	}
}

// takeFramesLocked appends all that is due to the client.
func (p *pane) takeFramesLocked(c *client, frames []byte) []byte {
	code := p.info.ExitCode
	if !c.following {
		p.paintLocked(c)
	}
	var scratch [512]byte
	undo := p.term.AppendDetach(scratch[:0])
	if code == nil && c.plain && c.size != (api.Size{}) { // The next attach paints these rows again.
		undo = append(undo, vt.EraseScreen...)
	}
	if !bytes.Equal(undo, c.sentUndo) {
		c.sentUndo = append(c.sentUndo[:0], undo...)
		frames = api.AppendFrames(frames, api.FrameUndo, undo)
	}
	frames = api.AppendOutput(frames, c.output, int64(c.sentHeld), int64(c.held))
	frames = append(frames, c.backlog...)
	c.output, c.backlog, c.sentHeld = c.output[:0], nil, c.held
	if cap(c.output) > maxBacklog/4 {
		c.output = nil
	}
	if code != nil {
		frames = appendRecord(frames, api.FrameExit, *code)
	}
	return frames
}

// paintLocked queues a repaint if the client can follow the pane again, and otherwise a sketch.
func (p *pane) paintLocked(c *client) {
	if !c.painted {
		if c.held > 0 { // The user may have erased those lines since.
			c.output = fmt.Appendf(c.output, "\r\x1b[2m[pane %d continues from above; thole capture prints all of it]\x1b[m", p.id)
		}
		c.output, c.painted = append(c.output, bytes.Repeat([]byte("\n"), c.size.Rows)...), true
	}
	ended := p.info.ExitCode != nil
	if ended || c.size == (api.Size{}) || p.fitsLocked(c) && p.flood.calm() {
		term := p.term
		if !p.fitsLocked(c) {
			term = term.Resized(c.size.Cols, c.size.Rows)
		}
		c.output = term.AppendRepaint(c.output, c.held)
		c.following, c.held, c.sentSetup = true, term.Marks().End, nil
		if !ended {
			c.output = append(c.output, reportFocus...)
		}
		return
	}
	if setup := p.term.AppendSketchSetup(nil); !bytes.Equal(setup, c.sentSetup) {
		c.output, c.sentSetup = append(append(c.output, setup...), reportFocus...), setup
	}
	c.output = p.term.AppendSketch(c.output, c.size.Cols, c.size.Rows)
}
