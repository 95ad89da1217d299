package editor

import (
	"cmp"
	"context"
	"fmt"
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
	path := shownPath(call.Session, sub.path)
	if why := ws.withheld(ctx, call.Session, sub.place); why != "" {
		return api.BufferText{}, fmt.Errorf("the editor gives no text of %s: %s. Ask the user for what you need from it", path, why)
	}
	if sub.doc == nil {
		return api.BufferText{}, fmt.Errorf("%s is not open in the editor, or has more than 4 MiB. Read the file itself", path)
	}
	lines := len(sub.doc.lines)
	if lines > 1 && sub.doc.line(lines-1) == "" {
		lines-- // What follows the last newline is no line.
	}
	first, last := max(p.StartLine, 1), min(cmp.Or(p.EndLine, lines), lines)
	if first > last {
		return api.BufferText{}, fmt.Errorf("%s has only %s. Ask for earlier ones", path, text.Count(lines, "line"))
	}
	return fit(func(room int) api.BufferText {
		out := api.BufferText{Path: path, Unsaved: sub.unsaved, StartLine: first, EndLine: first, Lines: lines}
		var b strings.Builder
		b.WriteString(text.Head(sub.doc.line(first-1), room))
		if b.Len() < len(sub.doc.line(first-1)) {
			out.Omitted = fmt.Sprintf("The end of line %d, which is too long. ", first)
		}
		for ; out.EndLine < last && b.Len()+len(sub.doc.line(out.EndLine)) < room; out.EndLine++ {
			b.WriteString("\n" + sub.doc.line(out.EndLine))
		}
		if out.Text = b.String(); out.EndLine < last {
			out.Omitted += fmt.Sprintf("Call again with start_line %d for more.", out.EndLine+1)
		}
		return out
	})
}
