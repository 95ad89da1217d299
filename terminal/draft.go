package terminal

import (
	"bytes"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"thole/internal/api"
)

const (
	// maxDraft is how many characters of a draft are remembered.
	maxDraft = 4096
	// draftEcho is how long typed text counts as a draft even though the screen does not show it.
	draftEcho = 2 * time.Second
	ctrl      = 0x1f
)

// A draft is what has been typed at a program's prompt and not submitted. No agent reports its draft, so Thole works it
// out from the keys. When unsure, Thole assumes that there is a draft: delaying a message does less harm than
// submitting the user's unfinished text with it. The text is never written to disk.
type draft struct {
	text []rune
	// unknown says that the prompt may hold more than the text field does. For example, an agent may put the
	// last prompt back after an interrupt.
	unknown bool
	// recalled counts the steps back into the program's history.
	recalled int
	// moved says that the cursor may not be at the end of the text.
	moved           bool
	pasting, pasted bool
	// completing says that the last key was an Enter, which either submitted the text or only completed an @name.
	completing bool
	typedAt    time.Time
}

// escapeSequence matches a CSI sequence, with its parameters and final byte, an SS3 key, a terminal's reply in a
// string, or a key with Alt.
var escapeSequence = regexp.MustCompile(`^\x1b(?:\[([0-?]*)[ -/]*([@-~])|O([@-~])|[\]P_][^\a\x1b]*(?:\a|\x1b\\)|[^\x1b])`)

func (d *draft) exists() bool { return len(d.text) > 0 || d.unknown || d.recalled > 0 }

// note updates the draft for the typed keys. inTurn says that the program is at work, so Escape or Ctrl-C
// interrupts it.
func (d *draft) note(keys []byte, inTurn bool) {
	for len(keys) > 0 {
		var match [][]byte
		if keys[0] == '\x1b' {
			match = escapeSequence.FindSubmatch(keys)
		}
		if match != nil {
			d.sequence(match, inTurn)
			keys = keys[len(match[0]):]
			continue
		}
		key, size := utf8.DecodeRune(keys)
		d.press(key, inTurn)
		keys = keys[size:]
	}
	d.typedAt = time.Now()
}

func (d *draft) sequence(match [][]byte, inTurn bool) {
	whole, params, final := string(match[0]), strings.Split(string(match[1]), ";"), string(match[2])+string(match[3])
	switch {
	case whole == pasteStart:
		d.pasting, d.pasted = true, true
	case whole == pasteEnd:
		d.pasting = false
	case whole == "\x1b\r":
		d.add('\n')
	case whole == "\x1b\x7f":
		d.press('W'&ctrl, inTurn)
	case final == "u" && !bytes.HasPrefix(match[1], []byte("?")): // the kitty keyboard protocol
		d.modified(params[0], append(params, "1")[1], inTurn)
	case final == "~" && len(params) == 3 && params[0] == "27": // xterm's modifyOtherKeys
		d.modified(params[2], params[1], inTurn)
	case final == "A":
		d.press('P'&ctrl, inTurn)
	case final == "B":
		d.press('N'&ctrl, inTurn)
	case final == "D" || final == "H" || whole == "\x1b[1~" || whole == "\x1bb":
		d.press('B'&ctrl, inTurn)
	}
}

// modified updates the draft for a key that was sent as its code and its modifiers.
func (d *draft) modified(code, modifiers string, inTurn bool) {
	const shift, alt, control, release = 1, 2, 4, "3"
	code, _, _ = strings.Cut(code, ":")
	modifiers, event, _ := strings.Cut(modifiers, ":")
	number, err := strconv.ParseInt(code, 10, 32)
	held, _ := strconv.Atoi(modifiers) // Without a number, no modifier is held.
	key, held := rune(number), max(held-1, 0)
	switch {
	case err != nil || event == release || unicode.Is(unicode.Co, key): // Keys without a character have private-use code points.
	case key == '\r' && held&(shift|alt|control) != 0:
		d.add('\n')
	case key == 0x7f && held&(alt|control) != 0:
		d.press('W'&ctrl, inTurn)
	case held&control != 0:
		d.press(key&ctrl, inTurn)
	case held&alt == 0:
		d.press(key, inTurn)
	}
}

func (d *draft) press(key rune, inTurn bool) {
	if d.pasting || key == '\n' || !unicode.IsControl(key) {
		d.add(key)
		return
	}
	typed := string(d.text)
	switch key {
	case '\r':
		lastWord := typed[strings.LastIndexAny(typed, " \n")+1:]
		if strings.HasSuffix(typed, `\`) {
			d.add('\n')
		} else if strings.HasPrefix(lastWord, "@") && !d.completing {
			d.completing = true
		} else {
			*d = draft{}
		}
	case 'C' & ctrl:
		*d = draft{unknown: inTurn}
	case '\x1b':
		d.unknown = d.unknown || inTurn
	case 'U' & ctrl: // It erases only from the cursor to the start of its line.
		if !d.moved && !strings.ContainsAny(typed, "\r\n") {
			*d = draft{}
		}
	case 'W' & ctrl:
		if !d.moved {
			start := strings.LastIndexFunc(strings.TrimRightFunc(typed, unicode.IsSpace), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
			d.text = []rune(strings.ToValidUTF8(typed[:start+1], "?"))
		}
	case 0x7f, '\b':
		if !d.moved {
			d.text = d.text[:max(len(d.text)-1, 0)]
		}
	case 'P' & ctrl:
		d.recalled++
	case 'N' & ctrl:
		d.recalled = max(d.recalled-1, 0)
	case 'A' & ctrl, 'B' & ctrl:
		d.moved = d.exists()
	case 'G' & ctrl, 'R' & ctrl, 'V' & ctrl, 'Y' & ctrl: // An editor, a search, the clipboard or a yank may add text.
		d.unknown = true
	}
}

func (d *draft) add(key rune) {
	d.completing = false
	if len(d.text) == maxDraft {
		d.unknown = true
		return
	}
	d.text = append(d.text, key)
}

// showsOn reports whether the draft may still be in the prompt. Programs have more ways to erase text than
// [draft.note] knows, so a draft is gone once none of its words is on the screen.
func (d *draft) showsOn(screen string) bool {
	if !d.exists() || d.unknown || d.recalled > 0 || time.Since(d.typedAt) < draftEcho {
		return d.exists()
	}
	words := strings.Fields(string(d.text))
	if d.pasted {
		words = append(words, "Pasted", "Image")
	}
	screen = letters(screen)
	return slices.ContainsFunc(words, func(word string) bool {
		start := []rune(letters(word))
		return strings.Contains(screen, string(start[:min(len(start), echoLetters)]))
	})
}

// noteDraft updates the draft for input that is about to be typed. What is typed at a question does not reach
// the prompt.
func (p *pane) noteDraft(keys []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.inputs++
	if p.Asking && p.Agent != 0 && !p.tty.canonical() {
		p.answered = lastLines(string(p.term.AppendScreen(nil, false)), dialogLines)
	} else if p.Declared != "" {
		p.answered = nil
	}
	if !p.Asking && p.term.Modes().Paste {
		p.draft.note(keys, p.Declared == api.PaneBusy)
	} else if !p.Asking {
		p.draft = draft{}
	}
}
