package catalog

import (
	"regexp"
	"strconv"
	"strings"
)

// A justStatement is a line of a justfile outside recipes' bodies, with its continuation lines.
type justStatement struct {
	// masked is code with ~ for each byte inside a string, and spaces for line breaks.
	code, masked, comment string
	// size is the statement's length in the file, in bytes.
	size     int
	unclosed bool
	file     string
	line     int
}

// scanJust reads the statement that text starts with.
func scanJust(text string) justStatement {
	var s justStatement
	var code, masked []byte
	depth, i := 0, 0
	for ; i < len(text) && (text[i] != '\n' || depth > 0); i++ {
		switch c := text[i]; c {
		case '#':
			comment, _, _ := strings.Cut(text[i:], "\n")
			i += len(comment) - 1
			if !strings.HasPrefix(comment, "#!") {
				s.comment = strings.TrimSpace(comment[1:])
			}
		case '"', '\'', '`':
			n := justStringLen(text[i:])
			if n < 0 {
				return justStatement{size: len(text), unclosed: true}
			}
			code = append(code, text[i:i+n]...)
			masked = append(append(append(masked, c), strings.Repeat("~", n-2)...), c)
			i += n - 1
		case '\\', '\n':
			if strings.HasPrefix(text[i:], "\\\n") {
				i++
			}
			code, masked = append(code, ' '), append(masked, ' ')
		default:
			if strings.IndexByte("([{", c) >= 0 {
				depth++
			} else if strings.IndexByte(")]}", c) >= 0 {
				depth--
			}
			code, masked = append(code, c), append(masked, c)
		}
	}
	s.code, s.masked = strings.TrimSpace(string(code)), strings.TrimSpace(string(masked))
	s.size, s.unclosed = min(i+1, len(text)), depth > 0
	return s
}

// justStringLen returns the length of the string or backtick that text starts with, or -1.
func justStringLen(text string) int {
	quote := text[:1]
	if triple := strings.Repeat(quote, 3); strings.HasPrefix(text, triple) {
		quote = triple
	}
	for i := len(quote); i < len(text); i++ {
		if text[i] == '\\' && quote[0] == '"' {
			i++
		} else if strings.HasPrefix(text[i:], quote) {
			return i + len(quote)
		}
	}
	return -1
}

// match matches the masked statement, and returns the groups as they were written.
func (s justStatement) match(re *regexp.Regexp) []string {
	return s.groups(re.FindStringSubmatchIndex(s.masked))
}

func (s justStatement) groups(at []int) (groups []string) {
	for i := 0; i < len(at); i += 2 {
		groups = append(groups, s.code[max(at[i], 0):max(at[i+1], 0)])
	}
	return groups
}

// attributes adds the attributes of a [NAME, NAME("ARGUMENT")] line to those of the lines before it, and returns them
// all.
func (s justStatement) attributes(all map[string]string) map[string]string {
	if all == nil {
		all = map[string]string{}
	}
	for _, at := range justAttribute.FindAllStringSubmatchIndex(s.masked, -1) {
		m := s.groups(at)
		all[m[1]] = unquote(m[2])
	}
	return all
}

// justBody returns the indented and empty lines that text starts with. It also includes unindented lines that are
// inside a {{ }} interpolation.
func justBody(text string) string {
	size, open := 0, false
	for line := range strings.Lines(text) {
		if !open && !strings.ContainsAny(line[:1], " \t\n") {
			break
		}
		size += len(line)
		for found := true; found; {
			if open {
				_, line, found = strings.Cut(line, "}}")
				open = !found
				continue
			}
			_, line, found = strings.Cut(line, "{{")
			open = found && !strings.HasPrefix(line, "{{") // {{{{ is a literal {{.
			line = strings.TrimPrefix(line, "{{")
		}
	}
	return text[:size]
}

func unquote(s string) string {
	s = strings.TrimSpace(s)
	if cooked, err := strconv.Unquote(s); err == nil && s[0] == '"' {
		return cooked
	}
	return strings.Trim(s, s[:min(len(s), 1)])
}
