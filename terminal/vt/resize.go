package vt

// Resize changes the size. Lines on the main screen and in the scrollback are wrapped again. The
// alternate screen is only cropped, because its program will redraw it.
func (t *Terminal) Resize(cols, rows int) { t.ResizeKeeping(cols, rows, 0) }

// ResizeKeeping is like Resize, but it does not fill a larger screen with the scrollback from before a mark.
func (t *Terminal) ResizeKeeping(cols, rows int, kept Mark) {
	cols, rows = clampSize(cols, rows)
	if cols == t.cols && rows == t.rows {
		return
	}
	onAlt := t.screen == &t.alt
	anchor := &t.cursor
	if onAlt {
		anchor = &t.main.saved
		t.cropAlt(cols, rows)
	} else {
		t.alt.rows = newScreen(rows).rows
	}
	anchor.x, anchor.y = t.reflow(cols, rows, anchor.x, anchor.y, kept)
	for _, s := range []*screen{&t.main, &t.alt} {
		s.top, s.bottom = 0, rows-1
		s.saved.x, s.saved.y = min(s.saved.x, cols-1), min(s.saved.y, rows-1)
	}
	t.tabs = extendTabs(t.tabs, cols)
}

// Resized returns a copy of the terminal at another size.
func (t *Terminal) Resized(cols, rows int) *Terminal {
	other := New(t.cols, t.rows, t.history.limit)
	_, _ = other.Write(t.AppendKeyframe(nil)) // never fails
	other.SetMarks(t.Marks())
	other.Resize(cols, rows)
	return other
}

// cropAlt resizes the alternate screen and keeps the cursor's row on it.
func (t *Terminal) cropAlt(cols, rows int) {
	above := max(t.y+1-rows, 0)
	kept := newScreen(rows).rows
	copy(kept, t.alt.rows[above:])
	for _, r := range kept {
		r.erase(cols, t.cols, t.cols, cell{})
		r.joined = false
	}
	t.alt.rows = kept
	t.x, t.y = min(t.x, t.cols-1, cols-1), t.y-above
}

// reflow prints the main screen's lines again on a blank screen of the new size, and returns where
// the cell at x, y has gone.
func (t *Terminal) reflow(cols, rows, x, y int, kept Mark) (int, int) {
	before, after, textFollows := t.takeLines(rows, x, y, kept)

	live, modes, active := t.cursor, t.modes, t.screen
	t.cols, t.rows, t.screen = cols, rows, &t.main
	t.main.rows, t.main.top, t.main.bottom = newScreen(rows).rows, 0, rows-1
	t.cursor, t.penID, t.modes, t.printed = cursor{}, 0, Modes{}, false

	t.run(before)
	x, y = t.x, t.y+t.history.pushed
	t.run(after)
	y -= t.history.pushed
	if x == cols && textFollows {
		x, y = 0, y+1
	}

	t.cursor, t.modes, t.screen, t.printed = live, modes, active, false
	t.penChanged()
	return x, clamp(y, 0, rows-1)
}

// takeLines returns bytes that paint the main screen, split at the cell x, y. It also moves some
// lines from the history to the start of before. These are the line that continues onto the screen
// and, if the screen is full, enough lines to fill the new number of rows, unless some of them come before kept.
func (t *Terminal) takeLines(rows, x, y int, kept Mark) (before, after []byte, textFollows bool) {
	s, p := &t.main, newTerminalPainter(nil)
	end := max(t.usedRows(s), y+1)
	lines := count(s.rows[0].joined)
	if y == t.rows-1 && t.history.markOf(t.history.last(lines+rows)) >= kept {
		lines += rows
	}
	from := t.history.last(lines)
	for r := range t.history.from(from) {
		p.add(r)
	}
	t.history.truncate(from)
	for i := range y {
		p.add(t.packRow(s, i))
	}

	line := s.rows[y]
	x -= count(line.at(x).content == tail)
	p.add(t.pack(line, 0, x))
	before, p.out, p.start = p.out, nil, 0

	var rest record
	if width := t.wrapWidth(s, y); width > 0 {
		rest = t.pack(line, x, width)
	} else {
		rest = t.packRest(line, x)
	}
	textFollows = len(rest.text) > 0
	p.write(rest)
	for i := y + 1; i < end; i++ {
		p.add(t.packRow(s, i))
	}
	return before, p.out, textFollows
}
