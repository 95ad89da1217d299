package vt

// controlSequence acts on a CSI sequence.
func (t *Terminal) controlSequence(c *csi) {
	printed := t.printed
	t.printed = false
	if c.prefix != 0 || c.intermediate != 0 {
		t.extendedSequence(c)
		return
	}
	n, s := c.arg(0, 1), t.screen
	switch c.final {
	case 'm': // SGR
		t.pen.apply(c)
		t.penChanged()
	case 'A': // CUU
		t.moveDown(-n)
	case 'B': // CUD
		t.moveDown(n)
	case 'C', 'a': // CUF, HPR
		t.moveTo(t.x+n, t.y)
	case 'D': // CUB
		t.moveTo(min(t.x, t.cols-1)-n, t.y)
	case 'E': // CNL
		t.x = 0
		t.moveDown(n)
	case 'F': // CPL
		t.x = 0
		t.moveDown(-n)
	case 'G', '`': // CHA, HPA
		t.moveTo(n-1, t.y)
	case 'H', 'f': // CUP, HVP
		t.moveTo(c.arg(1, 1)-1, t.homeRow()+n-1)
	case 'd': // VPA
		t.moveTo(t.x, t.homeRow()+n-1)
	case 'e': // VPR
		t.moveTo(t.x, t.y+n)
	case 'I': // CHT
		t.tab(n)
	case 'Z': // CBT
		t.tab(-n)
	case 'g': // TBC
		switch c.params[0] {
		case 0:
			t.tabs[min(t.x, t.cols-1)] = false
		case 3:
			clear(t.tabs)
		}
	case 'J': // ED
		t.eraseDisplay(c.params[0])
	case 'K': // EL
		t.eraseLine(c.params[0])
	case 'X': // ECH
		t.cancelWrap()
		s.rows[t.y].erase(t.x, min(t.x+n, t.cols), t.cols, t.blank())
	case '@': // ICH
		t.cancelWrap()
		s.rows[t.y].insert(t.x, n, t.cols, t.blank())
	case 'P': // DCH
		t.cancelWrap()
		s.rows[t.y].remove(t.x, n, t.cols, t.blank())
	case 'L': // IL
		t.cancelWrap()
		if t.inRegion() {
			t.insertRows(t.y, n)
			t.x = 0
		}
	case 'M': // DL
		t.cancelWrap()
		if t.inRegion() {
			t.deleteRows(t.y, n)
			t.x = 0
		}
	case 'S': // SU
		t.scrollUp(n)
	case 'T': // SD
		t.insertRows(s.top, n)
	case 'b': // REP
		if printed {
			t.repeat(n)
		}
	case 'r': // DECSTBM
		if bottom := min(c.arg(1, t.rows), t.rows); n < bottom {
			s.top, s.bottom = n-1, bottom-1
			t.moveTo(0, 0)
		}
	case 's': // SCOSC
		t.saveCursor()
	case 'u': // SCORC
		t.restoreCursor()
	case 'h', 'l': // SM, RM
		t.setModes(c)
	case 't': // XTWINOPS
		t.windowOperation(c)
	default:
		t.query(c)
	}
}

// extendedSequence acts on a CSI sequence with a prefix or an intermediate byte.
func (t *Terminal) extendedSequence(c *csi) {
	switch c.name() {
	case "?h", "?l": // DECSET, DECRST
		t.setModes(c)
	case "?J": // DECSED
		t.eraseDisplay(c.params[0])
	case "?K": // DECSEL
		t.eraseLine(c.params[0])
	case "!p": // DECSTR
		t.softReset()
	case " q": // DECSCUSR
		if c.params[0] <= 6 {
			t.modes.CursorShape = c.params[0]
		}
	case " @": // SL
		t.shiftColumns((*row).remove, 0, c.arg(0, 1))
	case " A": // SR
		t.shiftColumns((*row).insert, 0, c.arg(0, 1))
	case "'}": // DECIC
		t.shiftColumns((*row).insert, min(t.x, t.cols-1), c.arg(0, 1))
	case "'~": // DECDC
		t.shiftColumns((*row).remove, min(t.x, t.cols-1), c.arg(0, 1))
	case ">m": // XTMODKEYS
		if c.params[0] == 4 || c.params[0] == 0 && c.n == 1 {
			t.modes.ModifyOtherKeys = c.arg(1, 0)
		}
	case ">u", "<u", "=u":
		t.screen.setKittyFlags(c)
	default:
		t.query(c)
	}
}

// name returns the sequence without its introducer and parameters.
func (c *csi) name() string {
	name := make([]byte, 0, 3)
	for _, b := range [...]byte{c.prefix, c.intermediate, c.final} {
		if b != 0 {
			name = append(name, b)
		}
	}
	return string(name)
}

func (t *Terminal) inRegion() bool { return t.y >= t.screen.top && t.y <= t.screen.bottom }

func (t *Terminal) shiftColumns(shift func(r *row, x, n, cols int, blank cell), x, n int) {
	if !t.inRegion() {
		return
	}
	for _, r := range t.screen.rows[t.screen.top : t.screen.bottom+1] {
		shift(r, x, n, t.cols, t.blank())
		r.joined = false
	}
}

func (t *Terminal) eraseLine(part int) {
	from, to := 0, t.cols
	switch part {
	case 0:
		from = t.x
	case 1:
		to = min(t.x+1, t.cols)
	case 2:
	default:
		return
	}
	s := t.screen
	s.rows[t.y].erase(from, to, t.cols, t.blank())
	if from == 0 && to == t.cols {
		s.unjoin(t.y)
	}
	if from < to && to == t.cols {
		s.unjoin(t.y + 1)
	}
}

func (t *Terminal) eraseDisplay(part int) {
	rows := t.screen.rows
	switch part {
	case 0:
		t.eraseLine(0)
		rows = rows[t.y+1:]
	case 1:
		t.eraseLine(1)
		t.screen.unjoin(t.y)
		rows = rows[:t.y]
	case 2:
	case 3:
		if t.screen == &t.main {
			t.history.clear()
		}
		return
	default:
		return
	}
	blank := t.blank()
	for _, r := range rows {
		r.clear(t.cols, blank)
	}
}
