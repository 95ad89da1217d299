package editor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"thole/internal/api"
	"thole/internal/text"
	"thole/session/language"
)

const (
	// maxLocations limits how many files one lookup reads. An answer has room for fewer locations than this.
	maxLocations = 200
	maxLineText  = 160
)

// Lookup is [api.EditorLookup].
func (ws *Windows) Lookup(ctx context.Context, call api.Call, p api.LookupParams) (api.Lookup, error) {
	s := call.Session
	if p.Kind == api.LookupSymbols {
		return ws.search(ctx, call, p, func(api.CodePlace) bool { return true })
	}
	if p.Symbol != "" && p.Path == "" && p.Kind != api.LookupOutline {
		found, err := ws.search(ctx, call, p, func(at api.CodePlace) bool { return isNamed(at.Name, p.Symbol) })
		if err == nil && found.Total > 1 {
			found.Note = strings.TrimSpace("Several symbols have that name. Call again with the path and line of one. " + found.Note)
		}
		if err != nil || found.Total != 1 {
			return found, err
		}
		p.Path, p.Line, p.Column = found.Locations[0].Path, found.Locations[0].Line, found.Locations[0].Column
	}
	sub, err := ws.subjectAt(s, p.Path)
	if err != nil {
		return api.Lookup{}, err
	}
	path, why := shownPath(s, sub.path), ws.withheld(ctx, s, sub.place)
	if why != "" && (p.Kind == api.LookupHover || p.Kind == api.LookupOutline || p.Symbol != "") {
		return api.Lookup{}, fmt.Errorf("the editor gives no text of %s: %s. Hover where the session's code uses the symbol", path, why)
	}
	doc, err := sub.content()
	if err != nil {
		return api.Lookup{}, err
	}
	if p.Kind == api.LookupOutline {
		return ws.outline(ctx, call, sub, doc)
	}
	if p.Symbol != "" && p.Column == 0 {
		p.Line, p.Column, err = ws.placeOfName(ctx, call, sub, doc, p)
		if err != nil {
			return api.Lookup{}, err
		}
	}
	position, err := positionOf(doc, sub.cursor, p)
	if err != nil {
		return api.Lookup{}, err
	}
	answer, err := ws.lookUp(ctx, call, sub, language.Question{Kind: p.Kind, URI: sub.uri, Position: position})
	if err != nil {
		return api.Lookup{}, err
	}
	if answer.Hover != "" && ws.declaredInSecret(ctx, call, sub, position) {
		return api.Lookup{}, errors.New("that symbol is declared in a secret file, so no tool describes it. Ask the user for what you need from it")
	}
	found, total, err := ws.locations(ctx, s, answer.Locations)
	if err != nil {
		return api.Lookup{}, err
	}
	out := api.Lookup{At: codePlace(path, doc, position, why == ""), Hover: answer.Hover, Locations: found, Total: total}
	if total == 0 && out.Hover == "" {
		out.Note = "The language server found nothing. Check that line and column are on the symbol's name."
	}
	return out, nil
}

// declaredInSecret reports whether the symbol at a position is declared in a secret file. A hover would show such a
// symbol's value and comment. It reports false if the server finds no definition.
func (ws *Windows) declaredInSecret(ctx context.Context, call api.Call, sub subject, at protocol.Position) bool {
	answer, _ := ws.lookUp(ctx, call, sub, language.Question{Kind: api.LookupDefinition, URI: sub.uri, Position: at})
	return slices.ContainsFunc(answer.Locations, func(l protocol.Location) bool { return l.URI.IsFile() && ws.secret(newPlace(l.URI)) })
}

// lookUp asks the window's language servers, or the daemon's if the window has none for the question.
func (ws *Windows) lookUp(ctx context.Context, call api.Call, sub subject, q language.Question) (language.Answer, error) {
	var answer struct {
		language.Answer
		Covered bool `json:"covered"`
	}
	if sub.w != nil && sub.w.plugin {
		if err := sub.w.ask(ctx, methodLookup, q, &answer); err != nil || answer.Covered {
			return answer.Answer, err
		}
	}
	if q.URI != "" {
		q.URI = uri.File(sub.path)
	}
	if sub.unsaved && q.Kind != api.LookupSymbols {
		return answer.Answer, fmt.Errorf("no language server in %s gives the %s for this file, which has unsaved changes. Search the code instead", sub.w.name, q.Kind)
	}
	return ws.Languages.Lookup(ctx, call, q)
}

// positionOf returns the position that the parameters name. Without a line, it is the cursor's position. With a line
// but no column, it is the start of that line's first word.
func positionOf(doc *document, cursor *cursorReport, p api.LookupParams) (protocol.Position, error) {
	switch {
	case p.Line == 0 && cursor == nil:
		return protocol.Position{}, errors.New("the user has no cursor in that file. Give line and column")
	case p.Line == 0:
		return cursor.Position, nil
	case p.Line > len(doc.lines):
		return protocol.Position{}, fmt.Errorf("the file has no line %d. Read it again", p.Line)
	case p.Column == 0:
		p.Column = max(slices.IndexFunc([]rune(doc.line(p.Line-1)), func(r rune) bool { return !unicode.IsSpace(r) }), 0) + 1
	}
	return doc.position(p.Line-1, p.Column-1), nil
}

// locations drops the locations that the session's agent may not know of. It returns the first maxLocations of the
// rest, and how many there are in all.
func (ws *Windows) locations(ctx context.Context, s api.Session, all []protocol.Location) (found []api.CodePlace, total int, err error) {
	slices.SortFunc(all, func(a, b protocol.Location) int {
		return cmp.Or(cmp.Compare(a.URI, b.URI), cmp.Compare(a.Range.Start.Line, b.Range.Start.Line), cmp.Compare(a.Range.Start.Character, b.Range.Start.Character))
	})
	places := map[uri.URI]*place{}
	all = slices.DeleteFunc(slices.Compact(all), func(l protocol.Location) bool {
		if places[l.URI] == nil {
			places[l.URI] = newPlace(l.URI)
		}
		return !l.URI.IsFile() || ws.foreign(s, places[l.URI])
	})
	uris := make([]uri.URI, min(len(all), maxLocations))
	for i := range uris {
		uris[i] = all[i].URI
	}
	readable, err := ws.readable(ctx, s, uris)
	var doc *document
	for i, l := range all[:len(uris)] {
		at := places[l.URI]
		if i == 0 || l.URI != all[i-1].URI {
			sub, _ := ws.find(s, at) // If the window has gone, the file on disk is read.
			sub.place = at
			doc, _ = sub.content() // A file that cannot be read still has its position.
		}
		found = append(found, codePlace(shownPath(s, at.path), doc, l.Range.Start, readable[l.URI] != nil))
	}
	return found, len(all), err
}

func codePlace(path string, doc *document, p protocol.Position, withText bool) api.CodePlace {
	l := api.CodePlace{Path: path, Line: int(p.Line) + 1, Column: int(p.Character) + 1}
	if doc != nil {
		l.Column = doc.column(p) + 1
		if withText {
			l.Text = text.Shorten(strings.TrimSpace(doc.line(int(p.Line))), maxLineText)
		}
	}
	return l
}
