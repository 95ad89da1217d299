package vt

import (
	"slices"
	"unicode/utf8"
)

const (
	bel = 0x07
	can = 0x18
	sub = 0x1a
	esc = 0x1b
	del = 0x7f
	st  = "\x1b\\"

	maxSequence = 1 << 10 // bytes in an escape or control sequence
	maxString   = 1 << 20 // bytes in an OSC, DCS, APC, PM or SOS string
	maxParams   = 32
	resumeStep  = 128 // bytes of a write that are copied at a time to finish a piece
	maxParam    = 1<<16 - 1
)

// parser holds what splitting the input needs. Sequences are only ever parsed
// whole: one that a write cuts short waits in pending for the rest.
type parser struct {
	pending []byte
	csi     csi

	relaying bool
	relayed  []byte
	withheld bool   // clients do not get the piece being acted on
	instead  []byte // but this
}

// csi is a parsed control sequence.
type csi struct {
	prefix, intermediate, final byte

	n      int
	params [maxParams]int
	colons uint64 // bit i is set if a colon came before params[i]
}

// arg returns parameter i, or fallback if it is missing or zero.
func (c *csi) arg(i, fallback int) int {
	if i < c.n && c.params[i] != 0 {
		return c.params[i]
	}
	return fallback
}

// Write acts on a program's output, which may be split anywhere. It never fails.
func (t *Terminal) Write(p []byte) (int, error) {
	rest := p
	for len(t.pending) > 0 && len(rest) > 0 {
		n := min(len(rest), resumeStep)
		t.resume(rest[:n])
		rest = rest[n:]
	}
	if len(rest) > 0 {
		t.hold(append(t.pending, rest[t.run(rest):]...))
	}
	return len(p), nil
}

// resume goes on with the unfinished piece.
func (t *Terminal) resume(more []byte) {
	held := len(t.pending)
	input := append(t.pending, more...)
	if held > 2 && opensString(input) && stringEnd(input[held-1:], input[1]) < 0 {
		t.hold(input) // without searching a long string from its start again
		return
	}
	rest := input[t.run(input):]
	if cap(input) > maxText {
		input = nil
	}
	t.hold(append(input[:0], rest...))
}

// Relay is Write for a terminal with clients: it also appends to dst what they
// should be sent. That is p without the queries, which have one answer in Drain
// however many clients there are, and without modes that AppendDetach would not
// undo. It never ends inside a sequence or a character.
func (t *Terminal) Relay(dst, p []byte) []byte {
	t.relaying, t.relayed = true, dst
	_, _ = t.Write(p)
	dst = t.relayed
	t.relaying, t.relayed = false, nil
	return dst
}

// hold keeps an unfinished piece. An overlong one will be ignored, so it loses
// its middle: just enough stays to show that it is overlong and how it may end.
func (t *Terminal) hold(piece []byte) {
	limit := maxSequence
	if opensString(piece) {
		limit = maxString
	}
	if len(piece) > limit+1 {
		piece = append(piece[:limit], piece[len(piece)-1])
	}
	t.pending = piece
}

// withhold keeps the present piece from clients.
func (t *Terminal) withhold() { t.withheld = true }

// substitute sends clients s in place of the present piece.
func (t *Terminal) substitute(s string) {
	t.withheld, t.instead = true, append(t.instead, s...)
}

// run acts on the whole pieces at the start of p and returns their length.
func (t *Terminal) run(p []byte) int {
	i, sent := 0, 0
	for i < len(p) {
		n, printed := 1, t.printed
		switch b := p[i]; {
		case b == esc:
			n = t.sequence(p[i:])
		case b < ' ' || b == del:
			t.control(b)
		case b < del:
			n = t.printASCII(p[i:])
		default:
			n = t.printUTF8(p[i:])
		}
		if n == 0 {
			break
		}
		if t.withheld {
			if len(t.instead) == 0 { // for clients it never came between two characters
				t.printed = printed
			}
			if t.relaying {
				t.relayed = append(append(t.relayed, p[sent:i]...), t.instead...)
			}
			t.withheld, t.instead, sent = false, t.instead[:0], i+n
		}
		i += n
	}
	if t.relaying {
		t.relayed = append(t.relayed, p[sent:i]...)
	}
	return i
}

// printUTF8 prints the characters beyond ASCII at the start of p.
func (t *Terminal) printUTF8(p []byte) int {
	i := 0
	for i < len(p) && p[i] >= utf8.RuneSelf {
		r, n := utf8.DecodeRune(p[i:])
		if n > 1 && r >= 0xa0 {
			t.printRune(r)
			i += n
			continue
		}
		// Terminals disagree on broken UTF-8 and on C1 controls, so clients get neither.
		switch {
		case i > 0 || !utf8.FullRune(p):
			return i
		case n == 1:
			t.printRune(utf8.RuneError)
			t.substitute(string(utf8.RuneError))
		default:
			t.withhold()
		}
		return n
	}
	return i
}

// sequence acts on the sequence at the start of p and returns its length, or
// zero if it is unfinished.
func (t *Terminal) sequence(p []byte) int {
	if len(p) < 2 {
		return 0
	}
	if opensString(p) {
		return t.controlString(p)
	}
	if p[1] == '[' {
		if n := t.csi.parse(p); n > 0 {
			t.controlSequence(&t.csi)
			return n
		}
	} else if p[1] >= '0' && p[1] < del {
		t.escape(0, p[1])
		return 2
	}
	return t.unusualSequence(p)
}

// parse reads a whole, well-formed control sequence and returns its length, or else zero.
func (c *csi) parse(p []byte) int {
	p = p[:min(len(p), maxSequence)]
	c.prefix, c.intermediate, c.colons = 0, 0, 0
	i := 2
	if i < len(p) && p[i] >= '<' && p[i] <= '?' {
		c.prefix = p[i]
		i++
	}
	n, value := 0, 0
	for ; i < len(p); i++ {
		b := p[i]
		if b-'0' < 10 {
			value = min(value*10+int(b-'0'), maxParam)
			continue
		}
		if n < maxParams {
			c.params[n] = value
			n++
		}
		value = 0
		if b == ':' {
			c.colons |= 1 << n
		} else if b != ';' {
			break
		}
	}
	if i < len(p) && p[i] >= ' ' && p[i] < '0' {
		c.intermediate = p[i]
		i++
	}
	if i == len(p) || p[i] < '@' || p[i] >= del {
		return 0
	}
	c.n, c.final = n, p[i]
	return i + 1
}

// unusualSequence is sequence for the rest: those with intermediate bytes or with
// controls inside them, and those that are unfinished, cut off or malformed.
func (t *Terminal) unusualSequence(p []byte) int {
	lowestFinal, n := byte('0'), 1
	if p[1] == '[' {
		lowestFinal, n = '@', 2
	}
	for n < len(p) && (p[n] < lowestFinal || p[n] == del) && !cancels(p[n]) {
		n++
	}
	if n == len(p) {
		return 0
	}
	finished := p[n] < del && !cancels(p[n])
	if finished {
		n++
	}
	if n > maxSequence {
		t.withhold()
		return n
	}
	seq := p[:n]
	if slices.ContainsFunc(seq[1:], isControl) {
		return t.untangle(seq, finished)
	}
	if finished && n == 3 && p[1] != '[' {
		t.escape(p[1], p[2])
	} else {
		t.withhold()
	}
	return n
}

// untangle acts on the controls inside seq and then on what is left of it.
func (t *Terminal) untangle(seq []byte, finished bool) int {
	var controls, rest []byte
	for _, b := range seq[1:] {
		if isControl(b) {
			controls = append(controls, b)
		} else {
			rest = append(rest, b)
		}
	}
	if finished {
		controls = append(append(controls, esc), rest...)
	}
	relaying, relayed := t.relaying, t.relayed
	t.relaying, t.relayed = true, nil
	t.run(controls)
	t.substitute(string(t.relayed))
	t.relaying, t.relayed = relaying, relayed
	return len(seq)
}

func isControl(b byte) bool { return b < ' ' || b == del }

// cancels reports whether b ends any sequence that it falls into.
func cancels(b byte) bool { return b == esc || b == can || b == sub }

func opensString(p []byte) bool {
	// ESC k is the title sequence of screen and tmux.
	return len(p) >= 2 && p[0] == esc && (p[1] == ']' || p[1] == 'P' || p[1] == '_' || p[1] == '^' || p[1] == 'X' || p[1] == 'k')
}

// stringEnd returns the index of the byte that ends a string of the given kind, or -1.
func stringEnd(p []byte, kind byte) int {
	for i, b := range p {
		if b < ' ' && (cancels(b) || b == bel && kind == ']') {
			return i
		}
	}
	return -1
}

// controlString is sequence for OSC, DCS and their like.
func (t *Terminal) controlString(p []byte) int {
	end := 2 + stringEnd(p[2:], p[1])
	if end < 2 || p[end] == esc && end+1 == len(p) {
		return 0
	}
	t.printed = false
	n, terminator := end+1, "\a"
	if p[end] == esc {
		n, terminator = end, st
		if p[end+1] == '\\' {
			n += 2
		}
	}
	switch {
	case end >= maxString || p[end] == can || p[end] == sub:
		t.withhold()
	case p[1] == ']':
		t.operatingSystemCommand(string(p[2:end]), terminator)
	case p[1] == 'P':
		t.deviceControl(string(p[2:end]))
	default: // kitty's graphics among them, which each client would answer
		t.withhold()
	}
	if n == end && !t.withheld { // the next sequence ended it, and that may be withheld
		t.substitute(string(p[:end]) + st)
	}
	return n
}
