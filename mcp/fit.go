package mcp

import (
	"encoding/json"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

// fittedTool is [tool] for a method whose result may be larger than [api.MaxAnswer].
//
// limit, which may be nil, changes the parameters so that the method reads little more than an answer holds. cut
// returns the result with its long parts cut to about room bytes, and with a note on what is missing and how to get it.
// cut must not modify the result that it is given. Secret values in that result are already masked.
func fittedTool[P, R any](name string, method api.Method[P, R], effect Effect, limit func(*P), cut func(p P, result R, room int) R, description string) Tool {
	t := tool(name, method, effect, description)
	t.prepare = func(params []byte) ([]byte, func(any, int) any) {
		var p P
		// A wrong type is passed on as it is, for the dispatcher to report.
		if json.Unmarshal(params, &p) == nil && limit != nil {
			limit(&p)
			params, _ = api.Marshal(p) // It was decoded from JSON.
		}
		return params, func(result any, room int) any { return cut(p, result.(R), room) }
	}
	return t
}

func unchanged(params []byte) ([]byte, func(any, int) any) {
	return params, func(result any, _ int) any { return result }
}

// fit encodes a result. It calls cut with less and less room until the answer is small enough.
func fit(result any, cut func(result any, room int) any) (string, error) {
	for room := api.MaxAnswer; ; room = room * 9 / 10 {
		data, err := api.Marshal(cut(result, room))
		data = text.JSON(data)
		if err != nil || len(data) <= api.MaxAnswer || room == 0 {
			return string(data), err
		}
	}
}

// The tags around the part of a text that came from a web page.
const pageOpening, pageClosing = "<" + api.PageTag + ">\n", "\n</" + api.PageTag + ">"

// fitPage cuts the part of a text that came from a web page, so that the tags around that part and
// Thole's notes after it stay whole.
func fitPage(s string) string {
	const note = "\nThe page's part was cut short; ask for less of it, with find or ref."
	start, end := strings.Index(s, pageOpening)+len(pageOpening), strings.Index(s, pageClosing)
	if len(s) <= api.MaxAnswer || end < start {
		return s
	}
	page := s[start:end]
	return s[:start] + text.Head(page, api.MaxAnswer-(len(s)-len(page))-len(note)) + s[end:] + note
}

// leading returns the first items that fit room as JSON.
func leading[T any](items []T, room int) []T {
	for i, item := range items {
		data, _ := api.Marshal(item) // The wire types always encode.
		room -= len(data) + len(",")
		if room < 0 {
			return items[:i]
		}
	}
	return items
}

// No answer can hold more than maxLines lines, because even an empty line takes two bytes of JSON.
const maxLines = api.MaxAnswer / 2

// keepLines returns the first lines of s that fit room, or with fromEnd the last ones, and their number.
// It keeps at least one, so that paging always advances. A line is first shortened to lineBytes.
func keepLines(s string, room, lineBytes int, fromEnd bool) (kept string, count int) {
	lines := strings.SplitAfter(s, "\n")
	if lines[len(lines)-1] == "" {
		lines = lines[:len(lines)-1]
	}
	lineBytes = min(lineBytes, max(room, 100))
	for ; count < len(lines); count++ {
		i := count
		if fromEnd {
			i = len(lines) - 1 - count
		}
		lines[i] = text.Elide(lines[i], lineBytes)
		room -= len(lines[i])
		if room < 0 && count > 0 {
			break
		}
	}
	if fromEnd {
		return strings.Join(lines[len(lines)-count:], ""), count
	}
	return strings.Join(lines[:count], ""), count
}

// sentences joins those of its arguments that are not empty.
func sentences(first, second string) string { return strings.TrimSpace(first + " " + second) }
