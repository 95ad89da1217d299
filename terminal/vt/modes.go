package vt

import (
	"fmt"
	"slices"
)

const maxKittyStack = 16

// Modes are the terminal modes that a program has set. All are zero at the start.
type Modes struct {
	CursorKeys   bool // arrows send SS3 sequences
	Keypad       bool // the keypad sends application sequences
	Paste        bool // pastes are bracketed
	Focus        bool // changes of focus are reported
	Sync         bool // a synchronised update is under way
	AltScreen    bool
	AltScroll    bool // the wheel sends arrows on the alternate screen
	CursorHidden bool
	CursorBlink  bool
	NewLine      bool // a line feed also returns the carriage, and Enter sends both
	Insert       bool
	NoWrap       bool
	ReverseWrap  bool
	ReverseVideo bool

	CursorShape     int // as in DECSCUSR
	Mouse           int // the mouse tracking mode: 0, 9, 1000, 1002 or 1003
	MouseEncoding   int // 0, 1005, 1006, 1015 or 1016
	KittyFlags      int // of the kitty keyboard protocol
	ModifyOtherKeys int // xterm's level
}

// Modes returns the current modes.
func (t *Terminal) Modes() Modes {
	m := t.modes
	m.AltScreen, m.KittyFlags = t.screen == &t.alt, t.screen.kittyFlags
	return m
}

// mode names a mode as SM or DECSET does.
type mode struct {
	private bool
	number  int
}

func (m mode) String() string {
	if m.private {
		return fmt.Sprint("?", m.number)
	}
	return fmt.Sprint(m.number)
}

func (m mode) sequence(on bool) string {
	if on {
		return "\x1b[" + m.String() + "h"
	}
	return "\x1b[" + m.String() + "l"
}

// toggle is a mode that is only a flag. If it is inverted, setting the mode clears the flag.
type toggle struct {
	mode
	flag     *bool
	inverted bool
}

func (m *Modes) toggles() [13]toggle {
	return [...]toggle{
		{mode{true, 2026}, &m.Sync, false},
		{mode{true, 25}, &m.CursorHidden, true},
		{mode{true, 1}, &m.CursorKeys, false},
		{mode{true, 5}, &m.ReverseVideo, false},
		{mode{true, 7}, &m.NoWrap, true},
		{mode{true, 12}, &m.CursorBlink, false},
		{mode{true, 45}, &m.ReverseWrap, false},
		{mode{true, 66}, &m.Keypad, false},
		{mode{true, 1004}, &m.Focus, false},
		{mode{true, 1007}, &m.AltScroll, false},
		{mode{true, 2004}, &m.Paste, false},
		{mode{false, 4}, &m.Insert, false},
		{mode{false, 20}, &m.NewLine, false},
	}
}

// lookupMode returns whether a mode is set, and a function that sets it. The function is nil for an
// unknown mode.
func (t *Terminal) lookupMode(m mode) (on bool, set func(on bool)) {
	for _, g := range t.modes.toggles() {
		if g.mode == m {
			return *g.flag != g.inverted, func(on bool) { *g.flag = on != g.inverted }
		}
	}
	if !m.private {
		return false, nil
	}
	switch n := m.number; n {
	case 6:
		return t.origin, func(on bool) {
			t.origin = on
			t.moveTo(0, 0)
		}
	case 9, 1000, 1002, 1003:
		return t.modes.Mouse == n, func(on bool) { t.modes.Mouse = n * count(on) }
	case 1005, 1006, 1015, 1016:
		return t.modes.MouseEncoding == n, func(on bool) {
			if on || t.modes.MouseEncoding == n {
				t.modes.MouseEncoding = n * count(on)
			}
		}
	case 47, 1047, 1048, 1049:
		return n == 1048 || t.screen == &t.alt, func(on bool) {
			if on && n >= 1048 {
				t.saveCursor()
			}
			if n != 1048 {
				t.switchScreen(on)
			}
			if !on && n >= 1048 {
				t.restoreCursor()
			}
		}
	}
	return false, nil
}

// setModes acts on SM, RM, DECSET and DECRST. Only known modes are relayed to clients: an unknown mode
// could not be restored, and some make the client's terminal send reports.
func (t *Terminal) setModes(c *csi) {
	on := c.final == 'h'
	known := make([]mode, 0, maxParams)
	for _, n := range c.params[:c.n] {
		m := mode{c.prefix == '?', n}
		if _, set := t.lookupMode(m); set != nil {
			set(on)
			known = append(known, m)
		}
	}
	if len(known) < c.n {
		t.suppress()
		for _, m := range known {
			t.substitute(m.sequence(on))
		}
	}
}

func (t *Terminal) switchScreen(alt bool) {
	if alt == (t.screen == &t.alt) {
		return
	}
	t.screen = &t.main
	fresh := newScreen(t.rows)
	t.alt.rows, t.alt.top, t.alt.bottom = fresh.rows, fresh.top, fresh.bottom
	if alt {
		t.screen = &t.alt
		t.eraseDisplay(2)
	} else if t.origin {
		t.moveTo(t.x, t.y)
	}
}

// softReset is DECSTR.
func (t *Terminal) softReset() {
	m, s := t.modes, t.screen
	t.modes = Modes{
		AltScroll: m.AltScroll, CursorBlink: m.CursorBlink, NewLine: m.NewLine, ReverseVideo: m.ReverseVideo,
		Mouse: m.Mouse, MouseEncoding: m.MouseEncoding, ModifyOtherKeys: m.ModifyOtherKeys,
	}
	s.top, s.bottom, s.saved = 0, t.rows-1, cursor{}
	t.cursor, t.penID = cursor{x: t.x, y: t.y}, 0
}

// setKittyFlags pushes, pops or changes the flags of the kitty keyboard protocol.
func (s *screen) setKittyFlags(c *csi) {
	flags := c.params[0] & 0b11111
	switch {
	case c.prefix == '>':
		if len(s.kitty) == maxKittyStack {
			s.kitty = slices.Delete(s.kitty, 0, 1)
		}
		s.kitty, s.kittyFlags = append(s.kitty, s.kittyFlags), flags
	case c.prefix == '<':
		depth := len(s.kitty) - c.arg(0, 1)
		s.kittyFlags = 0
		if depth >= 0 {
			s.kittyFlags = s.kitty[depth]
		}
		s.kitty = s.kitty[:max(depth, 0)]
	case c.arg(1, 1) == 1:
		s.kittyFlags = flags
	case c.arg(1, 1) == 2:
		s.kittyFlags |= flags
	case c.arg(1, 1) == 3:
		s.kittyFlags &^= flags
	}
}
