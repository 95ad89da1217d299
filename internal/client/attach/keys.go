package attach

import (
	"bytes"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"golang.org/x/sys/unix"

	"thole/internal/api"
)

// specialInput matches the input that may not simply be passed on.
const specialInput = `\x1b\[[IO]` + // a focus report
	`|\x1b\]1[01];[a-zA-Z0-9:/#]*(?:\a|\x1b\\|\x1b?\z)` + // a colour, or as much of it as has come
	`|\x1b\[[0-9:;]*(?:[u~]|\z)` + // a bracket of a paste, a key with modifiers, or the start of either
	`|[\x00-\x1a\x1c\x1d]` // Ctrl with a key, as plain terminals send it

const (
	// maxHeld is more than any report or key takes.
	maxHeld = 64
	// splitWait is how long the rest of a key's sequence may take to arrive, as over ssh.
	splitWait = 50 * time.Millisecond
	// chordWait is how long a full-screen program's user has to follow the detach key with a second key.
	chordWait = 500 * time.Millisecond
	// chordKeys are the keys that Vim and Neovim expect after Ctrl-\, each with Ctrl.
	chordKeys = "nog"
)

// A keyReader sorts the terminal's input into keys for the pane, reports, and the detach key.
type keyReader struct {
	*attachment
	pattern *regexp.Regexp
	colors  api.Colors
	pasting bool
	// held is the start of a sequence whose end has not come.
	held []byte
	// chord holds the bytes of the detach key while the reader waits for a second key. The wait ends at
	// chordEnd.
	chord    []byte
	chordEnd time.Time
}

// readKeys passes input on until the input ends or the user presses the detach key, and returns which.
func (a *attachment) readKeys() api.EndReason {
	r := keyReader{attachment: a, pattern: regexp.MustCompile(specialInput)}
	for buf := make([]byte, api.MaxFrame); ; {
		if r.chord != nil && !a.awaitInput(time.Until(r.chordEnd)) {
			return api.EndDetached
		}
		if r.chord == nil && bytes.HasPrefix(r.held, []byte("\x1b[")) && !a.awaitInput(splitWait) {
			a.sendKeys(r.held)
			r.held = nil
		}
		held := copy(buf, r.held)
		n, err := a.In.Read(buf[held:])
		if err != nil {
			if bytes.HasPrefix(r.held, []byte("\x1b[")) {
				a.sendKeys(r.held)
			}
			return api.EndClosed
		}
		if r.take(buf[:held+n]) {
			return api.EndDetached
		}
	}
}

// awaitInput reports whether input arrives in time. It uses select, because macOS cannot poll a terminal.
func (a *attachment) awaitInput(limit time.Duration) bool {
	fd := int(a.In.Fd())
	for end := time.Now().Add(limit); ; {
		var readable unix.FdSet
		readable.Set(fd)
		n, err := unix.Select(fd+1, &readable, nil, nil, new(unix.NsecToTimeval(max(time.Until(end), 0).Nanoseconds())))
		if !errors.Is(err, unix.EINTR) {
			return n != 0
		}
	}
}

// take acts on input, and reports whether the user has detached.
func (r *keyReader) take(input []byte) (detached bool) {
	r.held = nil
	sent := 0
	for _, at := range r.pattern.FindAllIndex(input, -1) {
		key := input[at[0]:at[1]]
		if r.chord != nil && at[0] > sent {
			return true
		}
		if !r.isForThole(key) {
			continue
		}
		r.sendKeys(input[sent:at[0]])
		sent = at[1]
		if r.act(key) {
			return true
		}
	}
	if r.chord != nil && sent < len(input) {
		return true
	}
	r.sendKeys(input[sent:])
	return false
}

// isForThole reports whether a match of [specialInput] is taken out of the input. It also notes where a paste
// starts and ends.
func (r *keyReader) isForThole(key []byte) bool {
	switch {
	case r.chord != nil, isPartialKey(key):
		return true
	case string(key) == "\x1b[200~", string(key) == "\x1b[201~":
		r.pasting = string(key) == "\x1b[200~"
		return false
	case r.pasting:
		return false
	}
	char, _ := controlKey(key)
	return isFocus(key) || isColor(key) || !r.Embedded && char == rune(r.DetachKey.Char())
}

// act handles what [keyReader.isForThole] has taken out, and reports whether the user has detached.
func (r *keyReader) act(key []byte) (detached bool) {
	char, pressed := controlKey(key)
	switch {
	case isFocus(key):
		r.report(api.FrameFocus, key[2] == 'I')
	case isPartialKey(key), isColor(key) && !bytes.HasSuffix(key, []byte("\a")) && !bytes.HasSuffix(key, []byte(`\`)):
		r.held = bytes.Clone(key[:min(len(key), maxHeld)])
	case isColor(key):
		r.noteColor(string(key))
	case !pressed:
	case r.chord == nil:
		r.chord, r.chordEnd = bytes.Clone(key), time.Now().Add(chordWait)
		return !r.fullScreen.Load()
	case char == rune(r.DetachKey.Char()):
		r.sendKeys(key)
		r.chord = nil
	case r.DetachKey.Char() == '\\' && strings.ContainsRune(chordKeys, char):
		r.sendKeys(append(r.chord, key...))
		r.chord = nil
	default:
		return true
	}
	return false
}

func isFocus(key []byte) bool { return string(key) == "\x1b[I" || string(key) == "\x1b[O" }
func isColor(key []byte) bool { return bytes.HasPrefix(key, []byte("\x1b]")) }

func isPartialKey(key []byte) bool {
	return len(key) < maxHeld && bytes.HasPrefix(key, []byte("\x1b[")) && bytes.IndexByte([]byte("IOu~"), key[len(key)-1]) < 0
}

// The modifiers of xterm and of the kitty keyboard protocol, and kitty's codes for the keys that are modifiers.
const (
	modShift, modCtrl, modLocks = 1, 4, 64 | 128
	firstModifier, lastModifier = 57441, 57454
)

// controlKey returns the character of a key that is held with Ctrl alone, or else 0. It reads what plain terminals,
// xterm's modifyOtherKeys and the kitty protocol send. pressed is false for a release, a repeat or a mere modifier.
func controlKey(key []byte) (char rune, pressed bool) {
	switch {
	case len(key) == 1 && key[0] == 0:
		return ' ', true
	case len(key) == 1:
		return unicode.ToLower(rune(key[0]) + '@'), true
	case len(key) < 4:
		return 0, true
	}
	fields := append(strings.Split(string(key[2:len(key)-1]), ";"), "", "")
	if key[len(key)-1] == '~' {
		if fields[0] != "27" {
			return 0, true
		}
		fields[0] = fields[2]
	}
	code, shifted, base := numbers(fields[0])
	modifiers, event, _ := numbers(fields[1])
	pressed = event <= 1 && (code < firstModifier || code > lastModifier)
	switch modifiers = (modifiers - 1) &^ modLocks; {
	case modifiers == modCtrl && code > unicode.MaxASCII && base != 0: // a layout without Latin letters
		return base, pressed
	case modifiers == modCtrl:
		return unicode.ToLower(code), pressed
	case modifiers == modCtrl|modShift && (shifted == '\\' || shifted == ']'): // a layout that needs Shift for these
		return shifted, pressed
	}
	return 0, pressed
}

// numbers reads up to three numbers with colons between them. One that is missing is 0.
func numbers(field string) (first, second, third rune) {
	var all [3]rune
	for i, part := range strings.SplitN(field, ":", len(all)) {
		n, _ := strconv.ParseInt(part, 10, 32)
		all[i] = rune(n)
	}
	return all[0], all[1], all[2]
}

func (r *keyReader) noteColor(answer string) {
	which, color, _ := strings.Cut(strings.TrimRight(answer, "\a\x1b\\"), ";")
	if which == "\x1b]10" {
		r.colors.Foreground = color
		return
	}
	r.colors.Background = color
	r.report(api.FrameColors, r.colors)
	select {
	case r.answered <- struct{}{}:
	default:
	}
}
