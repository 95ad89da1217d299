package editor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

// Read is [api.EditorRead]. It asks no editor.
func (ws *Windows) Read(ctx context.Context, call api.Call, p api.ReadParams) (api.BufferText, error) {
	sub, err := ws.subjectAt(call.Session, p.Path)
	if err != nil {
		return api.BufferText{}, err
	}
	if sub.w == nil {
		return api.BufferText{}, errors.New("no editor window shows this session. Read the file itself")
	}
	path := shownPath(call.Session, sub.path)
	if why := ws.withheld(ctx, call.Session, sub.place); why != "" {
		return api.BufferText{}, fmt.Errorf("the editor gives no text of %s: %s. Ask the user for what you need from it", path, why)
	}
	if sub.doc == nil {
		sub.doc, err = ws.unloadedText(sub, path)
		if err != nil {
			return api.BufferText{}, err
		}
	}
	lines := len(sub.doc.lines)
	if lines > 1 && sub.doc.line(lines-1) == "" {
		lines-- // The empty text after the final newline is not a line.
	}
	first, last := max(p.StartLine, 1), min(cmp.Or(p.EndLine, lines), lines)
	if first > last {
		return api.BufferText{}, fmt.Errorf("%s has only %s. Ask for earlier ones", path, text.Count(lines, "line"))
	}
	var read []string
	for n, size := first, 0; n <= last && (p.MaxBytes <= 0 || size < p.MaxBytes); n++ {
		read = append(read, sub.doc.line(n-1))
		size += len(sub.doc.line(n-1)) + 1
	}
	return api.BufferText{Path: path, Unsaved: sub.unsaved, StartLine: first, EndLine: first + len(read) - 1, Lines: lines, Text: strings.Join(read, "\n")}, nil
}

// unloadedText returns the text of an open file that the editor has not sent. That happens, for example, when the
// editor has restored a tab but not yet shown it.
func (ws *Windows) unloadedText(sub subject, path string) (*document, error) {
	ws.mu.Lock()
	f := sub.w.files[sub.uri]
	listed := f != nil && f.listed
	ws.mu.Unlock()
	switch {
	case !listed:
		return nil, fmt.Errorf("%s is not open in the editor. Read the file itself", path)
	case sub.unsaved:
		return nil, fmt.Errorf("%s has unsaved changes, but the editor has not loaded it, or it has more than 4 MiB. Ask the user to save it", path)
	}
	doc, err := sub.content()
	if err == nil && slices.ContainsFunc(doc.lines, func(line string) bool { return strings.Contains(line, "\x00") }) {
		return nil, fmt.Errorf("%s is open, but is not UTF-8 text. Read the file itself", path)
	}
	return doc, err
}
