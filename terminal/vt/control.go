package vt

// control acts on a C0 control.
func (t *Terminal) control(b byte) {
	t.printed = false
	switch b {
	case '\r':
		t.x = 0
	case '\n', '\v', '\f':
		if t.modes.NewLine {
			t.x = 0
		}
		t.lineFeed()
	case '\b':
		t.backspace()
	case '\t':
		t.tab(1)
	case bel:
		t.emit(Event{Kind: Bell})
		t.noteEffect("\a")
	case 0x05: // ENQ asks for the answerback message
		t.suppress()
	case 0x0e: // SO
		t.shift = 1
	case 0x0f: // SI
		t.shift = 0
	}
}

// escape acts on an escape sequence.
func (t *Terminal) escape(intermediate, final byte) {
	t.printed = false
	switch intermediate {
	case '(', ')', '*', '+':
		if final != '0' && final != 'A' {
			final = 0
		}
		t.charsets[intermediate-'('] = final
	case '#':
		if final == '8' {
			t.alignmentPattern()
		}
	case 0:
		t.plainEscape(final)
	}
}

func (t *Terminal) plainEscape(final byte) {
	switch final {
	case '7': // DECSC
		t.saveCursor()
	case '8': // DECRC
		t.restoreCursor()
	case 'D': // IND
		t.lineFeed()
	case 'E': // NEL
		t.x = 0
		t.lineFeed()
	case 'H': // HTS
		t.tabs[min(t.x, t.cols-1)] = true
	case 'M': // RI
		t.cancelWrap()
		if t.y == t.screen.top {
			t.insertRows(t.y, 1)
		} else {
			t.y = max(t.y-1, 0)
		}
	case 'Z': // DECID
		t.reply(deviceAttributes)
	case 'c': // RIS
		t.reset()
	case 'n', 'o': // LS2, LS3
		t.shift = 2 + int(final-'n')
	case '=', '>': // DECKPAM, DECKPNM
		t.modes.Keypad = final == '='
	}
}

// cancelWrap cancels a pending wrap.
func (t *Terminal) cancelWrap() { t.x = min(t.x, t.cols-1) }

// index moves down a row, scrolling at the region's bottom.
func (t *Terminal) index() {
	if t.y == t.screen.bottom {
		t.scrollUp(1)
	} else if t.y < t.rows-1 {
		t.y++
	}
}

func (t *Terminal) lineFeed() {
	t.cancelWrap()
	t.index()
	t.screen.unjoin(t.y)
}

func (t *Terminal) backspace() {
	s := t.screen
	if !t.modes.ReverseWrap {
		t.cancelWrap()
	} else if t.x == 0 && t.y > s.top && t.y <= s.bottom && s.rows[t.y].joined {
		s.unjoin(t.y)
		t.x, t.y = t.cols, t.y-1
	}
	t.x = max(t.x-1, 0)
}

// tab moves by n tab stops, backwards if n is negative.
func (t *Terminal) tab(n int) {
	if t.x == t.cols {
		return
	}
	for n > 0 && t.x < t.cols-1 {
		t.x++
		n -= count(t.tabs[t.x])
	}
	for n < 0 && t.x > 0 {
		t.x--
		n += count(t.tabs[t.x])
	}
}

// moveTo moves the cursor to a cell, clamped to the screen, or to the scrolling region in origin mode.
func (t *Terminal) moveTo(x, y int) {
	t.x, t.y = clamp(x, 0, t.cols-1), clamp(y, 0, t.rows-1)
	if t.origin {
		t.y = clamp(y, t.screen.top, t.screen.bottom)
	}
}

// moveDown moves by n rows, up if n is negative, and stops at a margin that it meets.
func (t *Terminal) moveDown(n int) {
	y := t.y + n
	if t.y >= t.screen.top {
		y = max(y, t.screen.top)
	}
	if t.y <= t.screen.bottom {
		y = min(y, t.screen.bottom)
	}
	t.moveTo(t.x, y)
}

// homeRow returns the row that the program addresses as the first.
func (t *Terminal) homeRow() int { return t.screen.top * count(t.origin) }

func (t *Terminal) saveCursor() {
	saved := &t.screen.saved
	*saved = t.cursor
	saved.x, saved.pen.link = min(t.x, t.cols-1), ""
}

func (t *Terminal) restoreCursor() {
	link := t.pen.link
	t.cursor = t.screen.saved
	t.pen.link = link
	t.penChanged()
	t.moveTo(t.x, t.y)
}

// alignmentPattern is DECALN.
func (t *Terminal) alignmentPattern() {
	for _, r := range t.screen.rows {
		r.clear(t.cols, cell{content: 'E'})
	}
	t.moveTo(0, 0)
}
