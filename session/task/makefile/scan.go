package makefile

import "strings"

// An assignment is NAME = VALUE, or the like with another operator.
type assignment struct{ name, operator, value string }

func cutAssignment(code string) (assignment, bool) {
	i := indexOutside(code, "=")
	if i < 0 {
		return assignment{}, false
	}
	name := strings.TrimRight(code[:i], ":+?!")
	a := assignment{strings.TrimSpace(name), code[len(name) : i+1], strings.TrimLeft(code[i+1:], " \t")}
	return a, a.name != "" && indexOutside(a.name, " \t:;") < 0
}

func trimModifiers(code string) string {
	for {
		word, rest := cutWord(code)
		if word != "export" && word != "override" && word != "private" {
			return code
		}
		code = rest
	}
}

// cutComment returns a line's code, trimmed, and its comment with the #.
func cutComment(line string) (code, comment string) {
	if i := indexOutside(line, "#"); i >= 0 {
		line, comment = line[:i], line[i:]
	}
	return strings.ReplaceAll(strings.TrimSpace(line), `\#`, "#"), comment
}

func cutWord(s string) (word, rest string) {
	s = strings.TrimSpace(s)
	if i := strings.IndexAny(s, " \t"); i >= 0 {
		return s[:i], strings.TrimSpace(s[i:])
	}
	return s, ""
}

// cutOperands splits the (A,B) or "A" "B" of an ifeq.
func cutOperands(s string) (left, right string) {
	if inner, ok := strings.CutPrefix(s, "("); ok {
		left, right, _ = cutOutside(strings.TrimSuffix(inner, ")"), ",")
		return strings.TrimSpace(left), strings.TrimSpace(right)
	}
	if s == "" {
		return "", ""
	}
	left, right, _ = strings.Cut(s[1:], s[:1])
	return left, strings.Trim(strings.TrimSpace(right), `"'`)
}

func cutOutside(s, chars string) (before, after string, found bool) {
	if i := indexOutside(s, chars); i >= 0 {
		return s[:i], s[i+1:], true
	}
	return s, "", false
}

// indexOutside finds the first of chars that is neither escaped nor inside a reference.
func indexOutside(s, chars string) int {
	for i := 0; i < len(s); i++ {
		switch {
		case s[i] == '$':
			i += referenceLen(s[i:]) - 1
		case s[i] == '\\' && i+1 < len(s) && strings.IndexByte(`\#:`, s[i+1]) >= 0:
			i++
		case strings.IndexByte(chars, s[i]) >= 0:
			return i
		}
	}
	return -1
}

// referenceLen returns the length of the $X, $(…) or ${…} that s starts with.
func referenceLen(s string) int {
	if len(s) < 2 || s[1] != '(' && s[1] != '{' {
		return min(len(s), 2)
	}
	closer, depth := byte(')'), 0
	if s[1] == '{' {
		closer = '}'
	}
	for i := 1; i < len(s); i++ {
		switch s[i] {
		case s[1]:
			depth++
		case closer:
			depth--
			if depth == 0 {
				return i + 1
			}
		}
	}
	return len(s)
}
