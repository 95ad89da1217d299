package terminal

import (
	"fmt"
	"strings"

	"thole/terminal/vt"
)

// The flags of the kitty keyboard protocol that change how the named keys are sent.
const (
	kittyDisambiguate = 1
	kittyAllKeys      = 8
)

// encodeKey returns what a terminal in these modes sends for one of [api.Keys].
func encodeKey(name string, modes vt.Modes) string {
	kitty := modes.KittyFlags&(kittyDisambiguate|kittyAllKeys) != 0
	if letter, ok := strings.CutPrefix(name, "c-"); ok {
		if kitty {
			return fmt.Sprintf("\x1b[%d;5u", letter[0])
		}
		return string(letter[0] & 0x1f)
	}
	if final, ok := map[string]string{"up": "A", "down": "B", "right": "C", "left": "D", "home": "H", "end": "F"}[name]; ok {
		if modes.CursorKeys && !kitty {
			return "\x1bO" + final
		}
		return "\x1b[" + final
	}
	switch name {
	case "shift-tab":
		if kitty {
			return "\x1b[9;2u"
		}
		return "\x1b[Z"
	case "delete":
		return "\x1b[3~"
	case "page-up":
		return "\x1b[5~"
	case "page-down":
		return "\x1b[6~"
	}
	code := map[string]rune{"enter": '\r', "tab": '\t', "escape": 0x1b, "backspace": 0x7f, "space": ' '}[name]
	if modes.KittyFlags&kittyAllKeys != 0 || kitty && name == "escape" {
		return fmt.Sprintf("\x1b[%du", code)
	}
	return string(code)
}
