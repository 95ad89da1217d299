// Package plain turns what a program prints to a terminal into a log: lines of text without
// escape sequences. Unlike a screen, a log keeps what the program clears.
package plain

import (
	"bytes"
	"io"
	"unicode/utf8"

	"thole/internal/text"
)

// maxLine is the length in bytes at which a line is broken, so that memory stays bounded.
const maxLine = 64 << 10

// maxBlanks is the most empty lines that are held back. It is more than any screen has.
const maxBlanks = 1000

type state int

const (
	inText state = iota
	inEscape
	inCSI
	inString // OSC, DCS and the like, which end with BEL or ESC \
)

// A Writer passes on each finished line. Text after a carriage return replaces its line, so a progress
// bar leaves only its last state. Empty lines are dropped if the cursor then jumps elsewhere, which is
// how Vite clears the screen. It is not safe for concurrent use.
type Writer struct {
	to    io.Writer
	state state
	// first is the first parameter of the control sequence being read.
	first int
	line  []byte
	// atStart is set while the cursor is back at the start of the line.
	atStart bool
	// blanks counts the empty lines that are held back until text follows them.
	blanks int
	out    []byte
}

// NewWriter returns a Writer that writes to w, at most once for each Write.
func NewWriter(w io.Writer) *Writer { return &Writer{to: w} }

func (w *Writer) Write(p []byte) (int, error) {
	for i := 0; i < len(p); i++ {
		if w.state != inText || isControl(p[i]) {
			w.control(p[i])
			continue
		}
		end := i + 1
		for end < len(p) && end-i < maxLine && !isControl(p[end]) {
			end++
		}
		w.print(p[i:end])
		i = end - 1
	}
	return len(p), w.send()
}

// Pending returns the line that is not finished yet, such as a prompt.
func (w *Writer) Pending() string { return text.Lines(string(w.line)) }

// Flush finishes the last line.
func (w *Writer) Flush() error {
	if len(w.line) > 0 {
		w.endLine()
	}
	w.releaseBlanks()
	w.state = inText
	return w.send()
}

func isControl(b byte) bool { return b < ' ' && b != '\t' || b == 0x7f }

func (w *Writer) print(run []byte) {
	w.releaseBlanks()
	if w.atStart {
		w.line, w.atStart = w.line[:0], false
	}
	if len(w.line) >= maxLine && utf8.RuneStart(run[0]) || len(w.line) >= 2*maxLine {
		w.endLine()
	}
	w.line = append(w.line, run...)
}

func (w *Writer) control(b byte) {
	switch {
	case b == 0x1b:
		w.state = inEscape
	case b == '\n': // A newline also ends an unfinished escape sequence, so that a stray sequence hides one line at most.
		w.state = inText
		w.endLine()
	case w.state == inString:
		if b == '\a' {
			w.state = inText
		}
	case b == '\r':
		w.atStart = true
	case b == '\b':
		_, size := utf8.DecodeLastRune(w.line)
		w.line = w.line[:len(w.line)-size]
	case w.state == inEscape:
		w.escape(b)
	case w.state == inCSI:
		w.csi(b)
	}
}

func (w *Writer) escape(b byte) {
	switch {
	case b == '[':
		w.state, w.first = inCSI, 0
	case bytes.IndexByte([]byte("]PX^_"), b) >= 0:
		w.state = inString
	case b >= '0':
		w.state = inText
	}
}

func (w *Writer) csi(b byte) {
	if '0' <= b && b <= '9' {
		w.first = min(w.first*10+int(b-'0'), 999)
	}
	if b < '@' {
		return
	}
	w.state = inText
	switch {
	case b == 'G' && w.first <= 1:
		w.atStart = true
	case b == 'K' && (w.first == 2 || w.atStart):
		w.line = w.line[:0]
	case b == 'C', b == 'G':
		w.print([]byte{' '})
	case (b == 'H' || b == 'f') && len(w.line) > 0:
		w.endLine()
	case b == 'H' || b == 'f':
		w.blanks = 0
	}
}

func (w *Writer) releaseBlanks() {
	for ; w.blanks > 0; w.blanks-- {
		w.out = append(w.out, '\n')
	}
}

func (w *Writer) endLine() {
	if len(w.line) == 0 && w.blanks < maxBlanks {
		w.blanks, w.atStart = w.blanks+1, false
		return
	}
	if bytes.ContainsFunc(w.line, func(r rune) bool { return r >= utf8.RuneSelf }) {
		w.out = append(w.out, w.Pending()...)
	} else {
		w.out = append(w.out, w.line...)
	}
	w.out = append(w.out, '\n')
	w.line, w.atStart = w.line[:0], false
}

func (w *Writer) send() error {
	if len(w.out) == 0 {
		return nil
	}
	_, err := w.to.Write(w.out)
	w.out = w.out[:0]
	return err
}
