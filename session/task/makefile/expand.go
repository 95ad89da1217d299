package makefile

import (
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// unknown stands for text that only running a command would give.
	unknown = "\x00"

	maxSteps   = 4 << 20
	maxDepth   = 200
	tooComplex = "expands or includes too much to be read without running make"
)

// lookUp matches a command such as `which gcc`. Its output is unknown, but ends with the program's name.
var lookUp = regexp.MustCompile(`^\s*(?:which|command -v|type -[pP])\s+([\w.-]+)`)

type variable struct {
	text string
	// simple says that text is already expanded.
	simple bool
	// expanding is set while the variable is being expanded, to catch one that refers to itself.
	expanding bool
	// fixed says that the command line set it.
	fixed bool
}

// spend adds steps to the work done, and reports whether the work is still within maxSteps and maxDepth.
func (m *Makefile) spend(steps int) bool {
	m.steps += steps
	if m.depth > maxDepth {
		m.steps += maxSteps
	}
	return m.steps <= maxSteps
}

// assign sets a variable. If doubtful says that the assignment might not happen, the variable holds both the old value
// and the new one.
func (m *Makefile) assign(a assignment, doubtful bool) {
	name := strings.TrimSpace(m.expand(a.name))
	old, defined := m.variables[name]
	v := variable{text: a.value, simple: strings.HasPrefix(a.operator, ":") || a.operator == "+=" && old.simple}
	switch {
	case old.fixed:
		return
	case a.operator == "?=" && defined && !m.cautious:
		m.branched = true
		return
	case a.operator == "!=":
		v = variable{text: m.function("shell", a.value), simple: true}
	case v.simple:
		v.text = m.expand(a.value)
	}
	if old.text != "" && (doubtful || a.operator == "+=" || a.operator == "?=") {
		if v.simple && !old.simple {
			old.text = m.expand(old.text)
		}
		if doubtful && a.operator != "+=" {
			old.text += " " + unknown
		}
		v.text = old.text + " " + v.text
		m.spend(len(v.text) / 1024)
	}
	m.variables[name] = v
}

// bind gives variables plain values until restore is called.
func (m *Makefile) bind(names, values []string) (restore func()) {
	old := make([]variable, len(names))
	for i, name := range names {
		old[i], m.variables[name] = m.variables[name], variable{text: values[i], simple: true}
	}
	return func() {
		for i, name := range names {
			m.variables[name] = old[i]
		}
	}
}

func (m *Makefile) expand(s string) string {
	if !strings.Contains(s, "$") {
		return s
	}
	m.depth++
	defer func() { m.depth-- }()
	var b strings.Builder
	for {
		i := strings.IndexByte(s, '$')
		if i < 0 {
			return b.String() + s
		}
		n := referenceLen(s[i:])
		value := m.reference(s[i+1 : i+n])
		if !m.spend(1 + (n+len(value))/16) {
			return ""
		}
		b.WriteString(s[:i])
		b.WriteString(value)
		s = s[i+n:]
	}
}

// reference expands what follows a $.
func (m *Makefile) reference(ref string) string {
	switch {
	case ref == "$" || !m.spend(0):
		return "$"
	case len(ref) < 2:
		return m.value(ref)
	}
	inner := ref[1 : len(ref)-1]
	if i := indexOutside(inner, " \t\n"); i > 0 && !strings.ContainsAny(inner[:i], ":$") {
		return m.function(inner[:i], strings.TrimLeft(inner[i:], " \t\n"))
	}
	name, change, _ := strings.Cut(m.expand(inner), ":")
	from, to, substitutes := strings.Cut(change, "=")
	if !substitutes {
		return m.value(name)
	}
	if !strings.Contains(from, "%") {
		from, to = "%"+from, "%"+to
	}
	return m.textFunction("patsubst", from, to, m.value(name))
}

func (m *Makefile) value(name string) string {
	v := m.variables[name]
	switch {
	case strings.Contains(name, unknown) || v.expanding:
		return unknown
	case v.simple || !strings.Contains(v.text, "$"):
		return v.text
	}
	m.variables[name] = variable{expanding: true}
	defer func() { m.variables[name] = v }()
	return m.expand(v.text)
}

// arguments splits at the commas outside brackets, into at most limit parts.
func arguments(s string, limit int) []string {
	var args []string
	depth, start := 0, 0
	for i := 0; i < len(s) && len(args) < limit-1; i++ {
		switch s[i] {
		case '(', '{':
			depth++
		case ')', '}':
			depth--
		case ',':
			if depth == 0 {
				args, start = append(args, s[start:i]), i+1
			}
		}
	}
	return append(args, s[start:])
}

// function applies one of make's functions. It handles those that expand only some of their arguments, and leaves the
// rest to textFunction.
func (m *Makefile) function(name, rest string) string {
	args := append(arguments(rest, 3), "", "")
	m.branched = m.branched || name == "if" || name == "or" || name == "and"
	switch name {
	case "shell":
		command := m.expand(rest)
		m.shells = append(m.shells, command)
		if found := lookUp.FindStringSubmatch(command); found != nil {
			return unknown + "/" + found[1]
		}
		return unknown
	case "info", "warning", "error":
		return ""
	case "eval":
		p := &parser{Makefile: m}
		if m.reading != nil {
			p.file, p.evalLine = m.reading.file, m.reading.line
		}
		p.read(m.expand(rest))
		return ""
	case "if":
		switch test := strings.TrimSpace(m.expand(args[0])); {
		case m.cautious || strings.Contains(test, unknown):
			return m.expand(args[1]) + " " + m.expand(args[2])
		case test != "":
			return m.expand(args[1])
		}
		return m.expand(args[2])
	case "or", "and":
		var values []string
		for _, arg := range arguments(rest, len(rest)) {
			values = append(values, strings.TrimSpace(m.expand(arg)))
			if !m.cautious && (values[len(values)-1] != "") == (name == "or") {
				break
			}
		}
		if m.cautious {
			return strings.Join(values, " ")
		}
		return values[len(values)-1]
	case "foreach":
		names := []string{strings.TrimSpace(m.expand(args[0]))}
		return m.each(m.expand(args[1]), func(word string) string {
			defer m.bind(names, []string{word})()
			return m.expand(args[2])
		})
	case "call":
		args = arguments(rest, len(rest))
		names, values := make([]string, max(len(args), 10)), make([]string, max(len(args), 10))
		for i := range names {
			names[i] = strconv.Itoa(i)
			if i < len(args) {
				values[i] = m.expand(args[i])
			}
		}
		defer m.bind(names, values)()
		if m.cautious { // With both branches of each $(if) taken, a recursion would never end.
			return m.value(strings.TrimSpace(values[0]))
		}
		return m.expand(m.variables[strings.TrimSpace(values[0])].text)
	}
	return m.textFunction(name, m.expand(args[0]), m.expand(args[1]), m.expand(args[2]))
}

// each maps the words of a list, and drops those that become empty.
func (m *Makefile) each(list string, change func(string) string) string {
	var words []string
	for word := range strings.FieldsSeq(list) {
		word = change(word)
		if !m.spend(1 + len(word)/16) {
			return ""
		} else if word != "" {
			words = append(words, word)
		}
	}
	return strings.Join(words, " ")
}

func (m *Makefile) textFunction(name, a, b, c string) string {
	words := strings.Fields(a)
	switch name {
	case "subst":
		if a == "" || !m.spend(strings.Count(c, a)*len(b)/16) {
			return c + b
		}
		return strings.ReplaceAll(c, a, b)
	case "patsubst":
		return m.each(c, func(word string) string {
			if stem, ok := match(strings.TrimSpace(a), word); ok {
				return fill(b, stem)
			}
			return word
		})
	case "filter", "filter-out":
		return m.each(b, func(word string) string {
			m.spend(len(words) / 16)
			found := slices.ContainsFunc(words, func(pattern string) bool { _, ok := match(pattern, word); return ok })
			if found == (name == "filter") || strings.Contains(a+word, unknown) {
				return word
			}
			return ""
		}) + ifUnknown(a)
	case "findstring":
		if strings.Contains(b, a) {
			return a
		}
		return ifUnknown(a + b)
	case "addprefix":
		return m.each(b, func(word string) string { return a + word })
	case "addsuffix":
		return m.each(b, func(word string) string { return word + a })
	case "strip":
		return strings.Join(words, " ")
	case "sort":
		slices.Sort(words)
		return strings.Join(slices.Compact(words), " ")
	case "words":
		return strconv.Itoa(len(words)) + ifUnknown(a)
	case "firstword":
		return wordRange("1", "1", a)
	case "lastword":
		return wordRange(strconv.Itoa(len(words)), strconv.Itoa(len(words)), a)
	case "word":
		return wordRange(a, a, b)
	case "wordlist":
		return wordRange(a, b, c)
	case "value":
		return m.variables[a].text
	case "origin":
		if _, ok := m.variables[a]; ok {
			return "file"
		}
		return "undefined"
	}
	return m.each(a, func(word string) string { return m.pathFunction(name, word) })
}

func (m *Makefile) pathFunction(name, word string) string {
	dir, base := filepath.Split(word)
	switch name {
	case "dir":
		if dir == "" {
			return "./" + ifUnknown(word)
		}
		return dir
	case "notdir":
		return base
	case "suffix":
		return filepath.Ext(word)
	case "basename":
		return strings.TrimSuffix(word, filepath.Ext(word))
	case "abspath", "realpath":
		if filepath.IsAbs(word) {
			return filepath.Clean(word)
		}
		return filepath.Join(m.dir, word)
	case "wildcard":
		return strings.Join(m.wildcard(word), " ") + ifUnknown(word)
	}
	return unknown
}

// ifUnknown returns the marker for unknown text if s contains it, and otherwise "".
func ifUnknown(s string) string {
	if strings.Contains(s, unknown) {
		return unknown
	}
	return ""
}

func wordRange(from, to, list string) string {
	words := strings.Fields(list)
	first, _ := strconv.Atoi(strings.TrimSpace(from)) // Text that is not a number selects nothing.
	last, _ := strconv.Atoi(strings.TrimSpace(to))
	last = min(last, len(words))
	if first < 1 || first > last {
		return ifUnknown(list)
	}
	return strings.Join(words[first-1:last], " ")
}

// wildcard returns the files that match, written relative to make's directory if the pattern is.
func (m *Makefile) wildcard(pattern string) []string {
	if !m.spend(200) {
		return nil
	}
	if filepath.IsAbs(pattern) {
		return m.files.Glob(pattern)
	}
	literal := strings.NewReplacer(`\`, `\\`, "[", `\[`, "*", `\*`, "?", `\?`).Replace(m.dir)
	var paths []string
	for _, path := range m.files.Glob(filepath.Join(literal, pattern)) {
		path, _ = filepath.Rel(m.dir, path) // Both are absolute.
		if strings.HasSuffix(pattern, "/") || strings.HasSuffix(pattern, "/.") {
			if len(m.files.Glob(filepath.Join(literal, path, "*"))) == 0 {
				continue
			}
			path += pattern[strings.LastIndex(pattern, "/"):]
		}
		paths = append(paths, path)
	}
	return paths
}
