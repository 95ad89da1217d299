package mcp

import (
	"cmp"
	"fmt"
	"strings"

	"thole/internal/api"
	"thole/internal/text"
)

func editorTools() []Tool {
	return []Tool{
		fittedTool("editor_read", api.EditorRead, Reads, limitRead, cutBuffer,
			"The live text of a file that is open in the user's editor, with unsaved changes."),
		fittedTool("editor_diagnostics", api.EditorDiagnostics, Reads, nil, cutProblems,
			"Errors and warnings from language servers, also in callers and unsaved text."),
		fittedTool("editor_lookup", api.EditorLookup, Reads, nil, cutLookup,
			"From language servers: a symbol's definition, references, type and docs or implementations; a file's outline; a search of the project's symbols."),
	}
}

func limitRead(p *api.ReadParams) { p.MaxBytes = api.MaxAnswer }

func cutBuffer(p api.ReadParams, b api.BufferText, room int) api.BufferText {
	if len(b.Text) > room {
		end := strings.LastIndexByte(b.Text[:room+1], '\n')
		if end < 0 {
			end, b.Omitted = room, fmt.Sprintf("The end of line %d, which is too long.", b.StartLine)
		}
		b.Text = text.Head(b.Text, end)
		b.EndLine = b.StartLine + strings.Count(b.Text, "\n")
	}
	if b.EndLine < min(cmp.Or(p.EndLine, b.Lines), b.Lines) {
		b.Omitted = sentences(b.Omitted, fmt.Sprintf("Call again with start_line %d for more.", b.EndLine+1))
	}
	return b
}

func cutProblems(_ api.ProblemsParams, all api.Problems, room int) api.Problems {
	kept := all
	kept.Diagnostics, kept.Clean, kept.Unchecked = leading(all.Diagnostics, room), leading(all.Clean, room/8), leading(all.Unchecked, room/8)
	kept.Pending, kept.Note = leading(all.Pending, room/8), text.Shorten(all.Note, room/4)
	if left := len(all.Diagnostics) - len(kept.Diagnostics); left > 0 {
		kept.Note = sentences(text.Count(left, "more diagnostic")+" left out; give a path, or mend these first.", kept.Note)
	}
	return kept
}

func cutLookup(_ api.LookupParams, l api.Lookup, room int) api.Lookup {
	l.Hover, l.Locations, l.Note = text.Shorten(l.Hover, room), leading(l.Locations, room), text.Shorten(l.Note, room/4)
	if left := l.Total - len(l.Locations); left > 0 {
		l.Note = sentences(l.Note, text.Count(left, "more location")+" left out; search the code for the rest.")
	}
	return l
}
