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
	// sketchInterval is the shortest time between two sketches.
	sketchInterval = 25 * time.Millisecond
	// floodSketchInterval applies during a flood, when each sketch makes the terminal draw every row again.
	floodSketchInterval = 100 * time.Millisecond
)

// A stream is what goes to one client. A client that follows the pane gets the program's own bytes. It
// stops following while it is too slow, the output is too fast, or its size is not the pane's. Until a
// repaint lets it follow again, it gets sketches of the screen, which leave its scrollback alone. The
// repaint adds the lines that it missed, so each line reaches its scrollback only once.
type stream struct {
	following bool
	// overrun is set if the client stopped following because it could not keep up. It then follows again only when
	// the output has eased. Otherwise each brief pause in a flood would send it all of the scrollback.
	overrun bool
	// painted is set once the terminal's old content has been scrolled away.
	painted bool
	// output holds the unsent bytes for the terminal, and backlog holds the other unsent frames.
	output, backlog []byte
	// held is how much of the pane's scrollback the terminal will have once the bytes in output are sent.
	held vt.Mark

	// These are what the client was last sent.
	sentHeld            vt.Mark
	sentUndo, sentSetup []byte
	sentTitle           string
	sketched            time.Time

	changed wake.Signal
}

// fitsLocked reports whether the program's own bytes would look right on the client's terminal.
func (p *pane) fitsLocked(c *client) bool { return c.size == p.info.Size || c.size == api.Size{} }

// relayLocked queues output for the attached clients.
func (p *pane) relayLocked(output []byte, flood bool) {
	for _, c := range p.clients {
		if len(c.output) > maxBacklog || flood && c.size != (api.Size{}) {
			c.following, c.overrun = false, true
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
	tooFast := p.flood.flooding() || c.overrun && !p.flood.eased()
	if ended || c.size == (api.Size{}) || p.fitsLocked(c) && !tooFast {
		term := p.term
		if !p.fitsLocked(c) {
			term = term.Resized(c.size.Cols, c.size.Rows)
		}
		c.output = term.AppendRepaint(c.output, c.held)
		c.following, c.overrun, c.held, c.sentSetup = true, false, term.Marks().End, nil
		if !ended {
			c.output = append(c.output, reportFocus...)
		}
		return
	}
	if p.flood.flooding() && time.Since(c.sketched) < floodSketchInterval {
		c.changed.Notify()
		return
	}
	if setup := p.term.AppendSketchSetup(nil); !bytes.Equal(setup, c.sentSetup) {
		c.output, c.sentSetup, c.sentTitle = append(append(c.output, setup...), reportFocus...), setup, ""
	}
	if title := p.term.Title(); title != c.sentTitle {
		c.output, c.sentTitle = p.term.AppendTitle(c.output), title
	}
	c.output, c.sketched = p.term.AppendSketch(c.output, c.size.Cols, c.size.Rows), time.Now()
}
