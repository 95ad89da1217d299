package vt

import "fmt"

// AppendSketchSetup appends the bytes that prepare a terminal for AppendSketch. They set the colours,
// and the modes that decide what keys and the mouse send.
func (t *Terminal) AppendSketchSetup(dst []byte) []byte {
	m := t.modes
	m.Sync, m.CursorHidden, m.Insert, m.NoWrap = false, false, false, true
	return t.screen.appendKittyFlags(appendSetModes(t.appendOSCState(append(dst, Reset...)), m))
}

// AppendSketch appends bytes that draw the visible screen on a terminal of any size, and add nothing to
// its scrollback. A screen that does not fit is cropped so that the cursor's row shows. The output of
// Relay cannot follow a sketch; a repaint must come first.
func (t *Terminal) AppendSketch(dst []byte, cols, rows int) []byte {
	s, p := t.screen, newTerminalPainter(append(dst, "\x1b[?25l"...))
	top := clamp(t.usedRows(s)-rows, max(t.y+1-rows, 0), t.y)
	for y := range rows {
		p.out = fmt.Appendf(p.out, "\x1b[%dH\x1b[K", y+1)
		if top+y < t.rows {
			if line := s.rows[top+y]; len(line.cells) > cols {
				p.write(t.pack(line, 0, cols-count(line.at(cols).content == tail)))
			} else {
				p.write(t.packRest(line, 0))
			}
			p.plain()
		}
	}
	return fmt.Appendf(p.out, "\x1b[%d;%dH%s", t.y-top+1, t.x+1, mode{true, 25}.sequence(!t.modes.CursorHidden))
}

// Effects returns the sequences in the last result of Relay that a repaint or a sketch cannot
// reproduce, such as bells, notifications and copies to the clipboard. It is valid until the next
// Relay.
func (t *Terminal) Effects() []byte { return t.effects }

// noteEffect adds a sequence to the effects.
func (t *Terminal) noteEffect(sequence string) {
	if t.relaying {
		t.effects = append(t.effects, sequence...)
	}
}
