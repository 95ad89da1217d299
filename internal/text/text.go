// Package text prepares text from other people and programs for display. It escapes control characters, and
// it shortens text without splitting a character.
package text

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Line makes s safe to show as one line of a terminal, a prompt or a notification. Control
// characters, line separators and direction overrides appear as escapes such as \n and \x1b.
func Line(s string) string {
	if !strings.ContainsFunc(s, needsEscape) {
		return strings.ToValidUTF8(s, "\uFFFD")
	}
	var b strings.Builder
	for _, r := range s {
		if needsEscape(r) {
			quoted := strconv.QuoteRuneToASCII(r)
			b.WriteString(quoted[1 : len(quoted)-1])
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Lines is [Line] for text that keeps its newlines and tabs.
func Lines(s string) string {
	var b strings.Builder
	for {
		i := strings.IndexAny(s, "\n\t")
		if i < 0 {
			return b.String() + Line(s)
		}
		b.WriteString(Line(s[:i]))
		b.WriteByte(s[i])
		s = s[i+1:]
	}
}

// JSON escapes the same characters as [Line] in encoded JSON, without changing its meaning. Encoders
// escape only the control characters below U+0020.
func JSON(data []byte) []byte {
	if !slices.ContainsFunc(data, func(b byte) bool { return b >= 0x7f }) {
		return data
	}
	unescaped := func(r rune) bool { return r >= 0x7f && needsEscape(r) }
	var out []byte
	for i := bytes.IndexFunc(data, unescaped); i >= 0; i = bytes.IndexFunc(data, unescaped) {
		r, size := utf8.DecodeRune(data[i:])
		out, data = fmt.Appendf(append(out, data[:i]...), `\u%04x`, r), data[i+size:]
	}
	if out == nil {
		return data
	}
	return append(out, data...)
}

// needsEscape reports whether r can move the cursor or change how other text is shown.
func needsEscape(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return unicode.IsControl(r)
	}
	return unicode.In(r, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}

// Head returns the longest start of s that has at most n bytes and ends between characters.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:max(n, 0)]
}

// Tail returns the longest end of s that has at most n bytes and starts between characters.
func Tail(s string, n int) string {
	i := max(len(s)-max(n, 0), 0)
	for i < len(s) && !utf8.RuneStart(s[i]) {
		i++
	}
	return s[i:]
}

// Shorten returns s, or its start and an ellipsis if it has more than n bytes.
func Shorten(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return Head(s, n-len("…")) + "…"
}

// Elide is [Shorten] for text whose end matters as much as its start.
func Elide(s string, n int) string {
	if len(s) <= n {
		return s
	}
	return Shorten(s, n/2) + Tail(s, n/2)
}

// Count writes a number with its noun: "1 pane", "3 panes".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Size writes a number of bytes in the unit that fits it: "512 B", "3.4 MB".
func Size(bytes int64) string {
	size, unit := float64(bytes), ""
	for _, prefix := range "kMGT" {
		if size >= 999.95 {
			size, unit = size/1000, string(prefix)
		}
	}
	return strings.TrimSuffix(strconv.FormatFloat(size, 'f', 1, 64), ".0") + " " + unit + "B"
}

// ShellWord quotes s, if it needs it, as one word of a command for a POSIX shell.
func ShellWord(s string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("@%+=:,./_-", r)
	}
	if s != "" && !strings.ContainsFunc(s, special) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// ShownWord is [ShellWord] for a command that someone reads and then pastes. What [Line] would escape
// is written with $'…', which bash and zsh turn back into the same bytes.
func ShownWord(s string) string {
	if Line(s) == s {
		return ShellWord(s)
	}
	word := []byte("$'")
	for _, b := range []byte(s) {
		if b < ' ' || b > '~' || b == '\'' || b == '\\' {
			word = fmt.Appendf(word, `\%03o`, b)
		} else {
			word = append(word, b)
		}
	}
	return string(word) + "'"
}
