package text

import (
	"slices"
	"strings"
	"unicode/utf16"
)

// A Position is a place in a buffer as LSP gives it: a line, and a count of UTF-16 units in that line. Both start at 0.
type Position struct {
	Line      uint32 `json:"line"`
	Character uint32 `json:"character"`
}

// Locate returns the line and byte offset of a position, or of the nearest place that exists. lines is a text that was
// split at its line feeds.
func Locate(lines []string, p Position) (line, offset int) {
	line = int(p.Line)
	if line >= len(lines) {
		line = len(lines) - 1
		return line, len(lines[line])
	}
	units := 0
	for i, r := range lines[line] {
		if units >= int(p.Character) {
			return line, i
		}
		units += utf16.RuneLen(r)
	}
	if units == int(p.Character) {
		return line, len(lines[line])
	}
	return line, len(strings.TrimSuffix(lines[line], "\r"))
}

// Span is [Locate] for both ends of a range, in the order of the text.
func Span(lines []string, start, end Position) (first, from, last, to int) {
	first, from = Locate(lines, start)
	last, to = Locate(lines, end)
	if last < first || last == first && to < from {
		return last, to, first, from
	}
	return first, from, last, to
}

// Edit replaces the text between two positions, and changes lines in place. It also returns by how many bytes
// the text has grown.
func Edit(lines []string, start, end Position, with string) (edited []string, growth int) {
	first, from, last, to := Span(lines, start, end)
	merged := lines[first][:from] + with + lines[last][to:]
	growth = len(merged) + 1
	for _, old := range lines[first : last+1] {
		growth -= len(old) + 1
	}
	return slices.Replace(lines, first, last+1, strings.Split(merged, "\n")...), growth
}
