package vt

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Reset returns a terminal in any state to its main screen and its default
// modes, and leaves the text and the cursor there as they are.
const Reset = "\x1b[?2026l" +
	"\x1b[<99u\x1b[?1047l\x1b[<99u\x1b[=0u" + // each screen has its own keyboard flags
	"\x1b7\x1b[r\x1b8\x1b[!p" + // not every terminal knows DECSTR, so the rest is spelled out
	"\x1b[m\x1b]8;;\x1b\\\x1b(B\x1b)B\x0f\x1b>\x1b[0 q\x1b[>4m\x1b[4l\x1b[20l\x1b[?7h\x1b[?25h" +
	"\x1b[?1l\x1b[?5l\x1b[?45l\x1b[?1004l\x1b[?2004l" +
	"\x1b[?9l\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1005l\x1b[?1006l\x1b[?1015l\x1b[?1016l"

// EraseScreen erases a terminal's screen and puts the cursor at the top left. It avoids CSI 2 J, and
// CSI J in the first cell, at which tmux and VS Code would move the screen into their scrollback.
const EraseScreen = "\x1b[1;2H\x1b[J\x1b[H\x1b[2K"

const skippedNote = "\x1b[2m[some lines are missing here: the pane no longer has them]\x1b[m\r\n"

// AppendDetach appends the bytes that restore a client's terminal when it detaches. They always include Reset.
// Settings that the user may have chosen, such as colours, are reset only if the program changed them.
func (t *Terminal) AppendDetach(dst []byte) []byte {
	if t.screen == &t.alt {
		dst = append(dst, "\x1b[<99u\x1b[?1049l"...)
	}
	dst = append(dst, Reset...)
	if t.modes.AltScroll {
		dst = append(dst, "\x1b[?1007l"...)
	}
	if t.modes.CursorBlink {
		dst = append(dst, "\x1b[?12l"...)
	}
	for _, key := range slices.Sorted(maps.Keys(t.colors)) {
		dst = append(dst, "\x1b]1"+strings.Replace(key, "4;", "04;", 1)+st...) // 4 is undone by 104, 10 by 110
	}
	if standard := extendTabs(nil, t.cols); !slices.Equal(t.tabs, standard) {
		dst = append(appendTabs(append(dst, "\x1b7"...), standard), "\x1b8"...)
	}
	return dst
}

// AppendKeyframe appends bytes that bring a new Terminal of the same size to
// this state, such that the program's further output can be written to it.
func (t *Terminal) AppendKeyframe(dst []byte) []byte {
	for _, title := range t.titles {
		dst = append(append(dst, titleSequence(title)...), "\x1b[22t"...)
	}
	return append(t.AppendRepaint(append(dst, titleSequence("")...), 0), t.pending...)
}

// AppendRepaint appends bytes that bring a terminal of the same size to this state, whatever its modes
// are, so that the output of Relay can follow. The bytes contain no query and no bell. They replace
// that terminal's screen. held says how much scrollback that terminal already has, and only the later
// lines are added. Its scrollback is erased only if the program has erased the scrollback since held.
func (t *Terminal) AppendRepaint(dst []byte, held Mark) []byte {
	dst = append(dst, Reset...)
	if 0 < held && held < t.history.Cleared {
		dst, held = append(dst, "\x1b[3J"...), 0
	}
	dst = append(dst, EraseScreen...)
	if !slices.Equal(t.tabs, extendTabs(nil, t.cols)) {
		dst = append(appendTabs(dst, t.tabs), '\r')
	}
	dst = t.appendOSCState(t.AppendTitle(dst))
	onAlt := t.screen == &t.alt
	// This comes first because some terminals have one saved cursor for both screens.
	if t.alt.saved != (cursor{}) || !onAlt && t.alt.kittyFlags+len(t.alt.kitty) > 0 {
		dst = append(appendCursor(append(dst, "\x1b[?47h"...), t.alt.saved, 0), "\x1b7"...)
		if !onAlt {
			dst = t.alt.appendKittyFlags(dst)
		}
		dst = appendCursor(append(dst, "\x1b[?47l"...), cursor{}, 0)
	}
	dst = append(appendCursor(t.appendMain(dst, held), t.main.saved, 0), "\x1b7"...)
	dst = t.main.appendKittyFlags(t.main.appendRegion(dst))
	if onAlt { // entering the alternate screen saves the cursor again
		dst = append(appendCursor(dst, t.main.saved, t.main.top), "\x1b[?1049h"...)
		dst = t.appendAlt(append(appendCursor(dst, cursor{}, 0), "\x1b[r\x1b[2J"...))
		dst = t.alt.appendKittyFlags(t.alt.appendRegion(dst))
	}
	return t.appendLiveCursor(appendSetModes(dst, t.modes))
}

func appendTabs(dst []byte, tabs []bool) []byte {
	dst = append(dst, "\x1b[3g"...)
	for x, set := range tabs {
		if set {
			dst = fmt.Appendf(dst, "\x1b[%dG\x1bH", x+1)
		}
	}
	return dst
}

// AppendTitle appends the bytes that set a terminal's title, if the program has set one.
func (t *Terminal) AppendTitle(dst []byte) []byte {
	if t.title == "" {
		return dst
	}
	return append(dst, titleSequence(t.title)...)
}

func (t *Terminal) appendOSCState(dst []byte) []byte {
	if t.dirURL != "" {
		dst = append(dst, "\x1b]7;"+t.dirURL+st...)
	}
	for _, key := range slices.Sorted(maps.Keys(t.colors)) {
		dst = append(dst, colorSequence(key, t.colors[key])...)
	}
	return dst
}

func newTerminalPainter(dst []byte) painter {
	return painter{out: dst, newline: "\r\n", styled: true, exact: true}
}

// appendMain prints the scrollback after held, and the main screen, as lines that the client wraps and scrolls itself.
func (t *Terminal) appendMain(dst []byte, held Mark) []byte {
	from := t.history.last(t.history.limit)
	p := newTerminalPainter(slices.Grow(dst, t.history.sizeFrom(from)))
	at := t.history.markOf(from)
	if 0 < held && held < at {
		p.out = append(p.out, skippedNote...)
	}
	for r := range t.history.from(from) {
		end := at + r.length()
		if held == 0 || at >= held {
			p.add(r)
		} else if end > held { // The line has been wrapped at another width since.
			p.add(r.after(held - at))
		}
		at = end
	}
	if p.open && t.main.rows[0].joined {
		// Force a wrap: tabs move to the right margin unless a wrap is pending, and a wide space wraps
		// in both cases.
		p.plain()
		p.out = append(p.out, "\x1b[9999I\u3000\r\x1b[2X"...)
	} else {
		p.endLine()
	}
	for y := range t.main.rows {
		if y > 0 && !t.main.rows[y].joined {
			p.plain()
			p.out = append(p.out, "\r\n"...)
		}
		t.paintRow(&p, &t.main, y)
	}
	p.plain()
	return p.out
}

// appendAlt paints the alternate screen. It positions each line and turns wrapping on only for lines
// that wrap, so a client that draws a character wider than expected spoils only that line.
func (t *Terminal) appendAlt(dst []byte) []byte {
	p, autowrap := newTerminalPainter(dst), mode{true, 7}
	for y, r := range t.alt.rows {
		if y == 0 || !r.joined {
			p.out = fmt.Appendf(p.out, "\x1b[%dH%s", y+1, autowrap.sequence(t.wrapWidth(&t.alt, y) > 0))
		}
		t.paintRow(&p, &t.alt, y)
	}
	p.plain()
	return append(p.out, autowrap.sequence(true)...)
}

func (t *Terminal) paintRow(p *painter, s *screen, y int) {
	r := t.packRow(s, y)
	if y > 0 && r.joined {
		p.plain()
		p.out = append(p.out, "\x1b[m"...) // stops the row's first character from joining the last one above
		if len(r.text) == 0 {
			p.out = append(p.out, " \r"...) // only printing a character causes a wrap
		}
	}
	p.write(r)
}

func (s *screen) appendRegion(dst []byte) []byte {
	if s.top == 0 && s.bottom == len(s.rows)-1 {
		return dst
	}
	return fmt.Appendf(dst, "\x1b[%d;%dr", s.top+1, s.bottom+1)
}

func (s *screen) appendKittyFlags(dst []byte) []byte {
	for i, flags := range append(slices.Clip(s.kitty), s.kittyFlags) {
		if i > 0 {
			dst = fmt.Appendf(dst, "\x1b[>%du", flags)
		} else if flags != 0 {
			dst = fmt.Appendf(dst, "\x1b[=%du", flags)
		}
	}
	return dst
}

// appendCursor sets the position, the pen and the character sets, in a region that starts at top.
func appendCursor(dst []byte, c cursor, top int) []byte {
	dst = append(dst, mode{true, 6}.sequence(c.origin)...)
	dst = fmt.Appendf(dst, "\x1b[%d;%dH", max(c.y-top*count(c.origin), 0)+1, c.x+1)
	return appendPen(dst, c)
}

func appendPen(dst []byte, c cursor) []byte {
	dst = c.pen.appendSGR(dst)
	for i, charset := range c.charsets {
		if charset == 0 {
			charset = 'B'
		}
		dst = append(dst, esc, '('+byte(i), charset)
	}
	return appendLink(append(dst, [...]string{"\x0f", "\x0e", "\x1bn", "\x1bo"}[c.shift]...), c.pen.link)
}

// AppendModes appends bytes that give another Terminal the same Modes, whatever modes it had. The bytes stand
// in for output that could not be kept.
func (t *Terminal) AppendModes(dst []byte) []byte {
	m := t.Modes()
	dst = append(dst, mode{true, 1047}.sequence(m.AltScreen)...)
	for _, g := range m.toggles() {
		dst = append(dst, g.sequence(g.inverted)...)
	}
	dst = fmt.Appendf(dst, "\x1b[?1000l\x1b[?1006h\x1b[?1006l\x1b[0 q\x1b[>4m\x1b[=%du", m.KittyFlags)
	return appendSetModes(dst, t.modes)
}

// appendSetModes sets the modes that differ from the defaults, except for those kept per screen.
func appendSetModes(dst []byte, m Modes) []byte {
	for _, g := range m.toggles() {
		if *g.flag {
			dst = append(dst, g.sequence(!g.inverted)...)
		}
	}
	if m.Keypad {
		dst = append(dst, "\x1b="...) // more widely known than its mode
	}
	for _, n := range []int{m.Mouse, m.MouseEncoding} {
		if n != 0 {
			dst = append(dst, mode{true, n}.sequence(true)...)
		}
	}
	if m.CursorShape != 0 {
		dst = fmt.Appendf(dst, "\x1b[%d q", m.CursorShape)
	}
	if m.ModifyOtherKeys != 0 {
		dst = fmt.Appendf(dst, "\x1b[>4;%dm", m.ModifyOtherKeys)
	}
	return dst
}

// appendLiveCursor restores the cursor, and must come last. No escape sequence can restore a pending
// wrap, or a last character that can be repeated or joined, so in those cases it prints that character
// again.
func (t *Terminal) appendLiveCursor(dst []byte) []byte {
	if !t.printed && t.x < t.cols {
		return appendCursor(dst, t.cursor, t.screen.top)
	}
	last := t.previous()
	at := cursor{x: t.previousX(), y: t.y, origin: t.origin, pen: t.tables.styles[last.style].style}
	if t.printed {
		at.charsets, at.shift = t.charsets, t.shift
	}
	dst = appendCursor(dst, at, t.screen.top)
	if t.modes.Insert {
		dst = fmt.Appendf(dst, "\x1b[%dP", t.x-at.x)
	}
	dst = t.appendContent(dst, last.content)
	if t.printed {
		return dst
	}
	return appendPen(dst, t.cursor)
}
