package attach

import (
	"bytes"
	"io"
	"os"
	"strings"
	"sync"
	"unicode/utf8"

	"thole/internal/text"
)

const (
	saveTitle, restoreTitle = "\x1b[22;0t", "\x1b[23;0t"
	// maxUnfinished is how much of the start of an unfinished sequence is kept. The rest of a longer title is lost.
	maxUnfinished = 8 << 10
)

// An alerter passes a pane's output to a plain terminal, and adds calls for attention. It never inserts one in the
// middle of an escape sequence or a character. Its mutex orders the writes.
type alerter struct {
	mu  sync.Mutex
	out io.Writer
	// unfinished holds the incomplete escape sequence or character at the end of the output so far.
	unfinished []byte
	// waiting is written once nothing is unfinished.
	waiting []byte
	// While callTitle is set, it is shown in place of paneTitle, the last sequence with which the pane set its title.
	callTitle, paneTitle string
}

func (s *alerter) Write(output []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, err := s.out.Write(output)
	if len(s.unfinished) > 0 {
		output = append(s.unfinished, output...)
	}
	end := finished(output)
	if title := lastTitle(output[:end]); title != nil {
		s.paneTitle = string(title)
		s.waiting = append(s.waiting, s.callTitle...)
	}
	s.unfinished = append(s.unfinished[:0], output[end:min(len(output), end+maxUnfinished)]...)
	if len(output)-end > maxUnfinished { // The last byte may begin the terminator.
		s.unfinished[maxUnfinished-1] = output[len(output)-1]
	}
	s.flushLocked()
	return n, err
}

// call sets the terminal's title. An empty title brings back the pane's own. If there are notices, it rings
// the bell and sends them.
func (s *alerter) call(title string, notices []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if title != "" {
		title = titleSequence(title)
	}
	switch {
	case title == s.callTitle:
	case title != "":
		s.waiting = append(s.waiting, title...)
	default:
		s.waiting = append(s.waiting, s.ownTitleLocked()...)
	}
	s.callTitle = title
	for _, notice := range notices {
		s.waiting = append(s.waiting, notification(notice)...)
	}
	if len(notices) > 0 {
		s.waiting = append(s.waiting, '\a')
	}
	s.flushLocked()
}

// ownTitleLocked returns the sequence that brings back the pane's title. If the pane has set no title, the
// sequence brings back the title from before the attachment.
func (s *alerter) ownTitleLocked() string {
	if s.paneTitle != "" {
		return s.paneTitle
	}
	return titleSequence("") + restoreTitle + saveTitle // Not every terminal can save a title.
}

// leavePane undoes a pane's modes and its title. CAN ends any sequence in which the output was cut off.
func (s *alerter) leavePane(undo []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.unfinished) > 0 {
		_, _ = s.out.Write([]byte{0x18})
	}
	s.unfinished, s.waiting = nil, append(s.waiting, undo...)
	if s.paneTitle != "" {
		s.paneTitle = ""
		s.waiting = append(append(s.waiting, s.ownTitleLocked()...), s.callTitle...)
	}
	s.flushLocked()
}

func (s *alerter) flushLocked() {
	if len(s.waiting) > 0 && len(s.unfinished) == 0 {
		_, _ = s.out.Write(s.waiting) // The pane's next output reports a closed terminal.
		s.waiting = s.waiting[:0]
	}
}

func titleSequence(title string) string { return "\x1b]2;" + text.Line(title) + "\x1b\\" }

// notification returns OSC 9. Its text starts with a word, because a number would make it another command.
func notification(notice string) string {
	sequence := "\x1b]9;Thole: " + text.Line(notice) + "\x1b\\"
	// tmux drops OSC 9, unless it is wrapped. Over ssh, only TERM tells of tmux.
	if os.Getenv("TMUX") != "" || strings.HasPrefix(os.Getenv("TERM"), "tmux") {
		return "\x1bPtmux;" + strings.ReplaceAll(sequence, "\x1b", "\x1b\x1b") + "\x1b\\"
	}
	return sequence
}

// finished returns the length of output, not counting an incomplete escape sequence or character at its end.
func finished(output []byte) int {
	if bytes.IndexByte(output, 0x1b) >= 0 { // This search is much faster than the one from the end.
		start := bytes.LastIndexByte(output, 0x1b)
		if start == len(output)-1 { // It may be the first half of the terminator of a string.
			if before := bytes.LastIndexByte(output[:start], 0x1b); before >= 0 && !isWhole(output[before:start]) {
				return before
			}
		}
		if !isWhole(output[start:]) {
			return start
		}
	}
	for start := len(output) - 1; start >= max(len(output)-utf8.UTFMax, 0); start-- {
		if utf8.RuneStart(output[start]) && !utf8.FullRune(output[start:]) {
			return start
		}
	}
	return len(output)
}

// isWhole reports whether the sequence at the start of output is complete. The caller ensures that output has
// no second ESC.
func isWhole(output []byte) bool {
	if len(output) < 2 {
		return false
	}
	switch output[1] {
	case ']':
		return bytes.ContainsAny(output, "\a\x18\x1a")
	case 'P', '_', '^', 'X':
		return bytes.ContainsAny(output, "\x18\x1a")
	case '[':
		return bytes.ContainsFunc(output[2:], func(r rune) bool { return r >= '@' })
	}
	return bytes.ContainsFunc(output[1:], func(r rune) bool { return r >= '0' })
}

// lastTitle returns the last sequence in output that sets the title, or nil.
func lastTitle(output []byte) (title []byte) {
	for {
		start := bytes.Index(output, []byte("\x1b]"))
		if start < 0 {
			return title
		}
		sequence := output[start:]
		output = sequence[2:]
		if !bytes.HasPrefix(output, []byte("0;")) && !bytes.HasPrefix(output, []byte("2;")) {
			continue
		}
		if end := bytes.IndexAny(output, "\a\x1b"); end >= 0 {
			title = append(sequence[:2+end:2+end], "\x1b\\"...)
		}
	}
}
