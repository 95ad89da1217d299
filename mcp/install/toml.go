package install

import (
	"bytes"
	"iter"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"thole/internal/api"
)

// A tomlKey is a key whose value is written the same way in JSON and TOML: a string, a number, a boolean or a list of those.
type tomlKey struct {
	name  string
	value any
}

// An expression is a table's header, or a key with its value.
type expression struct {
	// table is the table that the expression opens or belongs to. key is nil for a header.
	table, key []string
	// start and end bound a key and its value, or a header's whole line. next is where the following line starts.
	start, end, next int
}

// expressions lists the expressions of a valid TOML file.
func expressions(content []byte) iter.Seq[expression] {
	return func(yield func(expression) bool) {
		var parser unstable.Parser
		var table []string
		for parser.Reset(content); parser.NextExpression(); {
			node := parser.Expression()
			var e expression
			for parts := node.Key(); parts.Next(); e.end = int(parts.Node().Raw.Offset) {
				e.key = append(e.key, string(parts.Node().Data))
			}
			if node.Kind == unstable.KeyValue {
				e.start, e.end = int(node.Raw.Offset), int(node.Raw.Offset+node.Raw.Length)
			} else {
				table, e.key, e.start = e.key, nil, bytes.LastIndexByte(content[:e.end], '\n')+1
			}
			rest, _, _ := bytes.Cut(content[e.end:], []byte("\n"))
			e.table, e.next = table, min(e.end+len(rest)+1, len(content))
			if !yield(e) {
				return
			}
		}
	}
}

// withKeys sets keys of a table. It changes an existing key in place, and adds a new one after the table's last key.
func withKeys(content []byte, keys []tomlKey, table ...string) []byte {
	for _, k := range keys {
		value, _ := api.Marshal(k.value) // It was read from TOML.
		line := k.name + " = " + string(value)
		last := -1
		for e := range expressions(content) {
			if !slices.Equal(e.table, table) {
				continue
			}
			last = e.next
			if slices.Equal(e.key, []string{k.name}) {
				content, last = slices.Concat(content[:e.start], []byte(line), content[e.end:]), -1
				break
			}
		}
		if last >= 0 {
			content = slices.Concat(endedLine(content[:last], content), []byte(line+newlineOf(content)), content[last:])
		}
	}
	return content
}

// withTable adds a table's lines at the end.
func withTable(content []byte, lines ...string) []byte {
	newline := newlineOf(content)
	return slices.Concat(endedLine(content, content), []byte(strings.Join(lines, newline)+newline))
}

// endedLine returns part, and adds content's kind of line ending if part does not end with one.
func endedLine(part, content []byte) []byte {
	if bytes.HasSuffix(part, []byte("\n")) {
		return part
	}
	return slices.Concat(part, []byte(newlineOf(content)))
}

// withoutTables cuts out the tables at and below a key. Comments that follow their last value stay, as
// those are about what comes next.
func withoutTables(content []byte, key ...string) []byte {
	var kept []byte
	from := 0
	for e := range expressions(content) {
		if len(e.table) < len(key) || !slices.Equal(e.table[:len(key)], key) {
			continue
		}
		if e.key == nil {
			before := content[from:e.start]
			// The installation put one newline before the header.
			if trimmed := bytes.TrimSuffix(before, []byte(newlineOf(content))); len(trimmed) == 0 || bytes.HasSuffix(trimmed, []byte("\n")) {
				before = trimmed
			}
			kept = append(kept, before...)
		}
		from = e.next
	}
	return append(kept, content[from:]...)
}
