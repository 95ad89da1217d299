package attach

import (
	"regexp"
	"strings"

	"thole/internal/api"
)

// specialInput matches the input that is not simply passed on.
const specialInput = `\x1b\[[IO]` + // a focus report
	`|\x1b\[20[01]~` + // a bracket of a paste
	`|\x1b\]1[01];[a-zA-Z0-9:/#]*(?:\a|\x1b\\|\x1b?\z)` + // a colour, or as much of it as has come
	// Ctrl-\ as plain terminals, the kitty protocol (with any locks) and xterm send it
	`|\x1c|\x1b\[92(?::\d*)*;(?:5|69|133|197)(?::1)?u|\x1b\[27;5;92~`

// readKeys passes input on until the input ends or the user presses the detach key, and then detaches.
func (a *attachment) readKeys() {
	defer a.detach()
	pattern := regexp.MustCompile(specialInput)
	var colors api.Colors
	pasting, held := false, 0
	for buf := make([]byte, api.MaxFrame); ; {
		n, err := a.In.Read(buf[held:])
		if err != nil {
			return
		}
		input, sent := buf[:held+n], 0
		held = 0
		for _, at := range pattern.FindAllIndex(input, -1) {
			key := string(input[at[0]:at[1]])
			isFocus, isColor := key == "\x1b[I" || key == "\x1b[O", strings.HasPrefix(key, "\x1b]")
			if key == "\x1b[200~" || key == "\x1b[201~" {
				pasting = key == "\x1b[200~"
				continue
			}
			if pasting || a.Embedded && !isFocus && !isColor {
				continue
			}
			a.sendKeys(input[sent:at[0]])
			sent = at[1]
			switch {
			case isFocus:
				a.report(api.FrameFocus, key == "\x1b[I")
			case !isColor:
				return
			case !strings.HasSuffix(key, "\a") && !strings.HasSuffix(key, `\`):
				held = copy(buf[:maxAnswer], key)
			default:
				a.noteColor(&colors, key)
			}
		}
		a.sendKeys(input[sent:])
	}
}

// maxAnswer is more than any report of a colour takes.
const maxAnswer = 64

func (a *attachment) noteColor(colors *api.Colors, answer string) {
	which, color, _ := strings.Cut(strings.TrimRight(answer, "\a\x1b\\"), ";")
	if which == "\x1b]10" {
		colors.Foreground = color
		return
	}
	colors.Background = color
	a.report(api.FrameColors, *colors)
	select {
	case a.answered <- struct{}{}:
	default:
	}
}
