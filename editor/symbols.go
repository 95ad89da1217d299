package editor

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"thole/internal/api"
	"thole/internal/text"
	"thole/session/language"
)

// maxSymbols is how many symbols of an outline or a search are looked at.
const maxSymbols = 2000

// plainName writes a qualified name with dots alone, so that gopls's (*Cart).Total becomes Cart.Total.
func plainName(name string) string {
	return strings.NewReplacer("(", "", ")", "", "*", "", "::", ".").Replace(name)
}

func lastName(name string) string {
	name = plainName(name)
	return name[strings.LastIndexByte(name, '.')+1:]
}

func isNamed(qualified, wanted string) bool {
	return strings.HasSuffix("."+qualified, "."+plainName(wanted))
}

// findName returns the line and column of the first use of a name between the lines first and last. The arguments count
// from 0, and the results from 1. The results are 0 if the name is not there.
func findName(doc *document, name string, first, last int) (line, column int) {
	pattern := regexp.MustCompile(`(?:^|[^\pL\pN_$])(` + regexp.QuoteMeta(strings.ToValidUTF8(lastName(name), "")) + `)(?:$|[^\pL\pN_$])`)
	for n := first; n <= min(last, len(doc.lines)-1); n++ {
		if match := pattern.FindStringSubmatchIndex(doc.line(n)); match != nil {
			return n + 1, utf8.RuneCountInString(doc.line(n)[:match[2]]) + 1
		}
	}
	return 0, 0
}

// symbolPlace describes a symbol, and leaves the path empty. With doc, the position is that of the symbol's name.
// Without doc, it is the position that the server gave.
func symbolPlace(sym language.Symbol, container string, doc *document) api.CodePlace {
	kinds := strings.Fields("symbol file module namespace package class method property field constructor enum interface function variable " +
		"constant string number boolean array object key null member struct event operator parameter")
	whole := cmp.Or(sym.Range, &sym.Location.Range)
	start := cmp.Or(sym.NameAt, whole).Start
	at := codePlace("", doc, start, false)
	at.Name, at.Kind = plainName(sym.Name), kinds[0]
	if sym.Kind > 0 && sym.Kind < len(kinds) {
		at.Kind = kinds[sym.Kind]
	}
	if container = plainName(container); container != "" && !strings.Contains(at.Name, ".") {
		at.Name = container[strings.LastIndexByte(container, '/')+1:] + "." + at.Name
	}
	at.Name = text.Shorten(at.Name, maxSymbolName)
	if whole.End.Line > start.Line {
		at.EndLine = int(whole.End.Line) + 1
	}
	if doc == nil {
		return at
	}
	// Some servers give the start of the declaration, and not that of the name.
	runes := []rune(doc.line(at.Line - 1))
	if !strings.HasPrefix(string(runes[min(at.Column-1, len(runes)):]), lastName(sym.Name)) {
		if line, column := findName(doc, sym.Name, int(start.Line), int(whole.End.Line)); line > 0 {
			at.Line, at.Column = line, column
		}
	}
	return at
}

func isBinding(sym language.Symbol) bool {
	return sym.Kind == int(protocol.SymbolKindVariable) || sym.Kind == int(protocol.SymbolKindConstant)
}

// outline lists a file's declarations and their members, without what is local to a function.
func (ws *Windows) outline(ctx context.Context, call api.Call, sub subject, doc *document) (api.Lookup, error) {
	answer, err := ws.lookUp(ctx, call, sub, language.Question{Kind: api.LookupOutline, URI: sub.uri})
	var out api.Lookup
	var add func(symbols []language.Symbol, container string)
	add = func(symbols []language.Symbol, container string) {
		for _, sym := range symbols {
			if len(out.Locations) == maxSymbols {
				return
			}
			at := symbolPlace(sym, cmp.Or(container, sym.Container), doc)
			at.Path = shownPath(call.Session, sub.path)
			out.Locations = append(out.Locations, at)
			switch at.Kind {
			case "function", "method", "constructor":
			case "variable", "constant": // If its value is a function, its children include that function's locals.
				add(slices.DeleteFunc(sym.Children, isBinding), at.Name)
			default:
				add(sym.Children, at.Name)
			}
		}
	}
	add(answer.Symbols, "")
	slices.SortStableFunc(out.Locations, func(a, b api.CodePlace) int { return a.Line - b.Line })
	out.Total = len(out.Locations)
	if out.Total == 0 {
		out.Note = "The language server found no symbols in the file."
	}
	return out, err
}

// search returns the project's symbols that match p.Symbol and for which keep returns true. If p.Path is given, it
// chooses the language server.
func (ws *Windows) search(ctx context.Context, call api.Call, p api.LookupParams, keep func(api.CodePlace) bool) (api.Lookup, error) {
	s := call.Session
	sub, err := ws.subjectAt(s, cmp.Or(p.Path, s.Dir))
	if err != nil {
		return api.Lookup{}, err
	}
	question := language.Question{Kind: api.LookupSymbols, Query: lastName(p.Symbol)}
	if sub.path != s.Dir {
		question.URI = sub.uri
	}
	answer, err := ws.lookUp(ctx, call, sub, question)
	if err != nil {
		return api.Lookup{}, err
	}
	symbols := slices.DeleteFunc(answer.Symbols[:min(len(answer.Symbols), maxSymbols)], func(sym language.Symbol) bool {
		return sym.Path() == "" || !keep(symbolPlace(sym, sym.Container, nil))
	})
	uris := make([]uri.URI, len(symbols))
	for i, sym := range symbols {
		uris[i] = uri.File(sym.Path())
	}
	readable, err := ws.readable(ctx, s, uris)
	out, docs := api.Lookup{Note: answer.Note}, map[string]*document{}
	for _, sym := range symbols {
		at := readable[uri.File(sym.Path())]
		if at == nil {
			continue
		}
		if _, read := docs[at.path]; !read && len(docs) < maxLocations {
			file, _ := ws.find(s, at)         // find cannot fail when it is given a place.
			docs[at.path], _ = file.content() // A file that cannot be read still has its position.
		}
		found := symbolPlace(sym, sym.Container, docs[at.path])
		found.Path = shownPath(s, at.path)
		if !slices.Contains(out.Locations, found) {
			out.Locations = append(out.Locations, found)
		}
	}
	out.Total = len(out.Locations)
	if out.Total == 0 {
		out.Note = strings.TrimSpace("The language servers found no symbol of that name. Give the path of a file that uses it. " + out.Note)
	}
	return out, err
}

// placeOfName returns the position of p.Symbol in a file. If p.Line is given, it searches only that line. Otherwise it
// returns the symbol's declaration, or else its first use.
func (ws *Windows) placeOfName(ctx context.Context, call api.Call, sub subject, doc *document, p api.LookupParams) (line, column int, err error) {
	first, last := p.Line-1, p.Line-1
	if p.Line == 0 {
		outline, err := ws.outline(ctx, call, sub, doc)
		if err != nil {
			return 0, 0, err
		}
		named := slices.DeleteFunc(outline.Locations, func(at api.CodePlace) bool { return !isNamed(at.Name, p.Symbol) })
		if exact := slices.IndexFunc(named, func(at api.CodePlace) bool { return at.Name == plainName(p.Symbol) }); exact >= 0 || len(named) == 1 {
			return named[max(exact, 0)].Line, named[max(exact, 0)].Column, nil
		}
		if len(named) > 1 {
			return 0, 0, fmt.Errorf("the file has both %s and %s. Give the whole name", named[0].Name, named[1].Name)
		}
		first, last = 0, len(doc.lines)
	}
	line, column = findName(doc, p.Symbol, first, last)
	if line == 0 {
		return 0, 0, fmt.Errorf("%q is not there. Check the name, or leave out path and line to search the project", p.Symbol)
	}
	return line, column, nil
}
