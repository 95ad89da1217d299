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
	resumeStep  = 128 // bytes of a write that are copied at a time to finish a token
	maxParam    = 1<<16 - 1
)

// parser is the state of splitting the input into tokens. A sequence is parsed only when it is
// complete. If a write ends inside one, its start waits in pending.
type parser struct {
	pending []byte
	csi     csi

	relaying    bool
	relayed     []byte
	effects     []byte
	suppressed  bool   // the current token is not relayed to clients
	replacement []byte // what clients get for a suppressed token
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

// resume continues the unfinished token with more input.
func (t *Terminal) resume(more []byte) {
	held := len(t.pending)
	input := append(t.pending, more...)
	if held > 2 && opensString(input) && stringEnd(input[held-1:], input[1]) < 0 {
		t.hold(input) // this avoids searching a long string from its start again
		return
	}
	rest := input[t.run(input):]
	if cap(input) > maxText {
		input = nil
	}
	t.hold(append(input[:0], rest...))
}

// Relay is like Write, and also appends to dst the bytes to send to clients. Those bytes are p without its
// queries and without the modes that AppendDetach cannot undo. Drain returns one reply to each query, however
// many clients there are. The result never ends inside a sequence or a character.
func (t *Terminal) Relay(dst, p []byte) []byte {
	t.relaying, t.relayed, t.effects = true, dst, t.effects[:0]
	_, _ = t.Write(p)
	dst = t.relayed
	t.relaying, t.relayed = false, nil
	return dst
}

// hold saves an unfinished token. A token that is too long will be ignored, so hold keeps only enough
// of its start to exceed the limit, and its last byte, which may begin the terminator.
func (t *Terminal) hold(token []byte) {
	limit := maxSequence
	if opensString(token) {
		limit = maxString
	}
	if len(token) > limit+1 {
		token = append(token[:limit], token[len(token)-1])
	}
	t.pending = token
}

// suppress stops the current token from being relayed to clients.
func (t *Terminal) suppress() { t.suppressed = true }

// substitute relays s to clients instead of the current token.
func (t *Terminal) substitute(s string) {
	t.suppressed, t.replacement = true, append(t.replacement, s...)
}

// run acts on the complete tokens at the start of p and returns their total length.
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
		if t.suppressed {
			if len(t.replacement) == 0 { // clients never see the token, so it does not separate two characters
				t.printed = printed
			}
			if t.relaying {
				t.relayed = append(append(t.relayed, p[sent:i]...), t.replacement...)
			}
			t.suppressed, t.replacement, sent = false, t.replacement[:0], i+n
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
			t.suppress()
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

// parse reads a complete, well-formed control sequence and returns its length. Otherwise it returns zero.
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

// unusualSequence handles the sequences that the fast path in sequence does not: those with
// intermediate bytes or control characters inside them, and those that are unfinished, cancelled or
// malformed.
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
		t.suppress()
		return n
	}
	seq := p[:n]
	if slices.ContainsFunc(seq[1:], isControl) {
		return t.splitControls(seq, finished)
	}
	if finished && n == 3 && p[1] != '[' {
		t.escape(p[1], p[2])
	} else {
		t.suppress()
	}
	return n
}

// splitControls acts on the control characters inside seq, and then on the sequence without them.
func (t *Terminal) splitControls(seq []byte, finished bool) int {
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
	if !relaying {
		t.effects = t.effects[:0]
	}
	t.substitute(string(t.relayed))
	t.relaying, t.relayed = relaying, relayed
	return len(seq)
}

func isControl(b byte) bool { return b < ' ' || b == del }

// cancels reports whether b aborts a sequence in progress.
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

// controlString acts on an OSC, DCS or similar string. It returns the length, or zero if the string is
// unfinished.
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
		t.suppress()
	case p[1] == ']':
		t.operatingSystemCommand(string(p[2:end]), terminator)
	case p[1] == 'P':
		t.deviceControl(string(p[2:end]))
	default: // this includes kitty's graphics, which every client would answer
		t.suppress()
	}
	if n == end && !t.suppressed { // the next sequence ended the string, but clients may never get that sequence
		t.substitute(string(p[:end]) + st)
	}
	return n
}
