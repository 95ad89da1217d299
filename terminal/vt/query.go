package vt

import (
	"encoding/hex"
	"fmt"
	"strings"
)

// deviceAttributes claims a VT220 with ANSI colour, and no graphics.
const deviceAttributes = "\x1b[?62;22c"

// reply answers the current sequence and keeps it from clients.
func (t *Terminal) reply(format string, args ...any) {
	t.suppress()
	if len(t.replies) < maxReplies {
		t.replies = fmt.Appendf(t.replies, format, args...)
	}
}

// query answers a CSI query. An unknown sequence may be a query too, so it is not relayed either.
func (t *Terminal) query(c *csi) {
	t.suppress()
	p := c.params[0]
	x, y := t.Cursor()
	switch name := c.name(); {
	case name == "c" && p == 0: // DA1
		t.reply(deviceAttributes)
	case name == ">c" && p == 0: // DA2
		t.reply("\x1b[>1;10;0c")
	case name == "=c" && p == 0: // DA3
		t.reply("\x1bP!|00000000" + st)
	case name == ">q" && p == 0: // XTVERSION
		t.reply("\x1bP>|thole" + st)
	case name == "n" && p == 5: // DSR
		t.reply("\x1b[0n")
	case (name == "n" || name == "?n") && p == 6: // CPR, DECXCPR
		t.reply("\x1b[%s%d;%dR", name[:len(name)-1], y-t.homeRow()+1, x+1)
	case name == "?u":
		t.reply("\x1b[?%du", t.screen.kittyFlags)
	case name == "?m" && p == 4: // XTQMODKEYS
		t.reply("\x1b[>4;%dm", t.modes.ModifyOtherKeys)
	case name == "$p" || name == "?$p": // DECRQM
		m, state := mode{c.prefix == '?', p}, 0
		if on, set := t.lookupMode(m); set != nil {
			state = 2 - count(on)
		}
		t.reply("\x1b[%v;%d$y", m, state)
	}
}

// windowOperation acts on XTWINOPS. A program may not move or read a client's window.
func (t *Terminal) windowOperation(c *csi) {
	t.suppress()
	switch op := c.params[0]; {
	case op == 18:
		t.reply("\x1b[8;%d;%dt", t.rows, t.cols)
	case op == 22 && c.arg(1, 2) == 2:
		t.pushTitle()
	case op == 23 && c.arg(1, 2) == 2:
		t.popTitle()
	}
}

// deviceControl acts on a DCS string.
func (t *Terminal) deviceControl(data string) {
	t.suppress()
	if name, ok := strings.CutPrefix(data, "$q"); ok {
		t.reportSetting(name)
	} else if names, ok := strings.CutPrefix(data, "+q"); ok {
		for name := range strings.SplitSeq(names, ";") {
			t.reportCapability(name)
		}
	}
}

// reportSetting is DECRQSS.
func (t *Terminal) reportSetting(name string) {
	switch name {
	case "m":
		t.reply("\x1bP1$r0%sm"+st, t.pen.appendParams(nil))
	case "r":
		t.reply("\x1bP1$r%d;%dr"+st, t.screen.top+1, t.screen.bottom+1)
	case " q":
		t.reply("\x1bP1$r%d q"+st, t.modes.CursorShape)
	default:
		t.reply("\x1bP0$r" + st)
	}
}

// reportCapability is XTGETTCAP. Names and values are in hexadecimal.
func (t *Terminal) reportCapability(encoded string) {
	var value string
	name, _ := hex.DecodeString(encoded)
	switch string(name) {
	case "TN", "name":
		value = "xterm-256color"
	case "Co", "colors":
		value = "256"
	case "RGB":
		value = "8/8/8"
	default:
		t.reply("\x1bP0+r" + st)
		return
	}
	t.reply("\x1bP1+r%X=%X"+st, name, value)
}
