package terminal

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"thole/internal/api"
)

const (
	// dialogLines is how many lines at the bottom of the screen are taken for the dialog of a question.
	dialogLines = 6
	// maxQuestions limits the open questions of one pane.
	maxQuestions = 32
)

// A Question is what a program waits for an answer to. It is kept only in memory.
type Question struct {
	// Line is the question as one line, with secret values masked. It is empty if the program did not say.
	Line string
	// ID distinguishes this question from the program's other questions.
	ID uint64
	// Queued says that the program's earlier questions are still open. Otherwise this one replaces them.
	Queued bool
	// Reported says that the program itself reports when the question is answered. Enter does not close such
	// a question, because it may only lead to the next step of a form.
	Reported bool
}

// A keyKind says what some input can do to a question or a turn.
type keyKind int

const (
	// keyOther moves or edits: an arrow, Tab, Space or Backspace.
	keyOther keyKind = iota
	keyPaste
	// keyText is a character, which a dialog may take as the shortcut of an answer.
	keyText
	keyEnter
	// keyCancel is Esc, Ctrl-C or Ctrl-D.
	keyCancel
)

// Enter and the cancelling keys, as they are sent plainly, in kitty's keyboard protocol and with modifyOtherKeys.
var (
	enterKey  = regexp.MustCompile(`[\r\n]|\x1b\[13(;1)?u`)
	cancelKey = regexp.MustCompile(`\x1b$|[\x03\x04]|\x1b\[(27(;1)?u|(99|100);5u|27;5;(99|100)~)`)
)

func kindOfKeys(keys []byte) keyKind {
	first, _ := utf8.DecodeRune(keys)
	switch {
	case len(keys) == 1 && first > ' ' && first <= '~': // The commonest key skips the patterns.
		return keyText
	case bytes.HasPrefix(keys, []byte(pasteStart)):
		_, after, _ := bytes.Cut(keys, []byte(pasteEnd))
		return max(keyPaste, kindOfKeys(after))
	case cancelKey.Match(keys):
		return keyCancel
	case enterKey.Match(keys):
		return keyEnter
	case len(keys) > 0 && first != ' ' && unicode.IsPrint(first), string(keys) == "\x1b[Z", string(keys) == "\x1b[9;2u": // Shift-Tab is a shortcut too.
		return keyText
	}
	return keyOther
}

// sawKeysWhileAskingLocked closes the question if the keys have answered it.
func (p *pane) sawKeysWhileAskingLocked(kind keyKind) {
	switch {
	case kind == keyCancel:
		p.closeQuestionsLocked()
	case len(p.questions) > 0 && p.questions[0].Reported:
	case kind == keyEnter && p.Agent != 0 && len(p.questions) <= 1 && !p.tty.canonical():
		// An agent drops a key that comes just as it asks, so only the screen can tell whether this Enter
		// answered the question.
		p.dialog, p.entered = lastLines(string(p.term.AppendScreen(nil, false)), dialogLines), true
		if len(p.dialog) == 0 {
			p.closeQuestionsLocked()
		}
	case kind == keyEnter:
		p.closeQuestionLocked(0)
	case kind != keyText:
	case p.Agent != 0 || p.Stuck:
		// Only the screen can tell whether the key was a shortcut.
		if p.dialog == nil {
			p.dialog, p.entered = lastLines(string(p.term.AppendScreen(nil, false)), dialogLines), false
		}
	case !p.tty.canonical(): // A script that reads one key.
		p.closeQuestionLocked(0)
	}
}

// lastLines returns the letters of the last n lines that have any.
func lastLines(screen string, n int) (lines []string) {
	for line := range strings.Lines(screen) {
		if kept := letters(line); kept != "" {
			lines = append(lines, kept)
		}
	}
	return lines[max(len(lines)-n, 0):]
}

// checkDialogLocked closes the question if most of its dialog has left the screen since a key was typed.
func (p *pane) checkDialogLocked() {
	if p.dialog == nil || p.term.Modes().Sync {
		return
	}
	screen := letters(string(p.term.AppendScreen(nil, false)))
	gone := 0
	for _, line := range p.dialog {
		if !strings.Contains(screen, line) {
			gone++
		}
	}
	if 2*gone > len(p.dialog) {
		p.busy = p.busy || p.entered
		p.closeQuestionLocked(0)
	}
}

func (p *pane) openQuestionLocked(q Question) {
	if !q.Queued {
		p.questions = nil
	}
	// The program sends no report for a form that the user left unanswered, so drop such questions here.
	p.questions = slices.DeleteFunc(p.questions, func(open Question) bool { return open.Reported })
	known := slices.ContainsFunc(p.questions, func(open Question) bool { return open.ID == q.ID })
	if !known && len(p.questions) < maxQuestions {
		p.questions = append(p.questions, q)
	}
}

// closeQuestionLocked closes one question. The pane goes on asking if it has others.
func (p *pane) closeQuestionLocked(index int) {
	if len(p.questions) <= 1 {
		p.closeQuestionsLocked()
		return
	}
	p.questions, p.dialog = slices.Delete(p.questions, index, index+1), nil
}

func (p *pane) closeQuestionsLocked() {
	p.status, p.questions, p.dialog = p.unanswered(), nil, nil
}

// Answered closes the pane's question with this id, which was answered without a key. An id of 0 means the first question.
func (ps *Panes) Answered(pane api.PaneID, id uint64) {
	p, err := ps.find(pane)
	if err != nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	// After a restart, the daemon knows that the pane asks, but not what.
	index := 0
	if id != 0 && len(p.questions) > 0 {
		index = slices.IndexFunc(p.questions, func(q Question) bool { return q.ID == id })
	}
	if !p.Asking || index < 0 {
		return
	}
	p.closeQuestionLocked(index)
	if !p.Asking {
		p.busy, p.lastWork = true, time.Now()
	}
	p.publishChangeLocked()
}
