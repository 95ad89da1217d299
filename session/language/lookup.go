package language

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"thole/internal/api"
)

// lookupLimit is how long a server may take over a lookup, with its start.
const lookupLimit = 25 * time.Second

// A Question is one lookup, for a window or for the daemon's servers. Kind is one of [api.LookupKinds].
type Question struct {
	Kind string `json:"kind"`
	// URI may be empty in a search for symbols.
	URI      uri.URI           `json:"uri,omitempty"`
	Position protocol.Position `json:"position"`
	Query    string            `json:"query,omitempty"`
}

// An Answer is the result of a lookup.
type Answer struct {
	Locations []protocol.Location `json:"locations"`
	Hover     string              `json:"hover"`
	Symbols   []Symbol            `json:"symbols"`
	// Note says which servers could not help with a search.
	Note string `json:"-"`
}

// A Symbol is LSP's SymbolInformation, or its DocumentSymbol.
type Symbol struct {
	Name      string `json:"name"`
	Kind      int    `json:"kind"`
	Container string `json:"containerName"`
	Location  struct {
		URI   string         `json:"uri"`
		Range protocol.Range `json:"range"`
	} `json:"location"`
	Range    *protocol.Range `json:"range"`
	NameAt   *protocol.Range `json:"selectionRange"`
	Children []Symbol        `json:"children"`
}

// Path returns the path of the symbol's file, or "" for a symbol of an outline.
func (s Symbol) Path() string { return pathOf(s.Location.URI) }

// Lookup asks the server of the question's file. A search with no file asks a server for each of the session's languages.
func (ss *Servers) Lookup(ctx context.Context, call api.Call, q Question) (Answer, error) {
	var targets []target
	if q.URI == "" {
		targets = ss.whole(call.Session)
	} else {
		targets, _ = ss.targets(call.Session, []string{q.URI.FsPath()})
	}
	if len(targets) == 0 {
		return Answer{}, ErrNoServer
	}
	if err := ss.admit(ctx, call, true); err != nil {
		return Answer{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, lookupLimit)
	defer cancel()
	var all Answer
	var failures []error
	for _, t := range targets {
		if err := ss.use(ctx, call.Session, t, func(srv *server) error { return srv.lookUp(ctx, t.paths, q, &all) }); err != nil {
			failures = append(failures, err)
		}
	}
	err := errors.Join(failures...)
	if err == nil || len(failures) == len(targets) {
		return all, err
	}
	all.Note = fmt.Sprintf("Some languages were not searched: %v.", err)
	return all, nil
}

func (srv *server) lookUp(ctx context.Context, named []string, q Question, all *Answer) error {
	err := srv.synced(ctx, named, func(generation int) {
		switch {
		case srv.language.style != perFile:
		case len(named) == 0:
			srv.openAll([]string{srv.sample}, generation) // Some servers load a project only for an open file.
		default:
			srv.openAll(named, generation)
		}
	})
	// A server that is still indexing gives only a part of the answer. One that reports its work waits by itself.
	if err == nil && srv.language.style == goesQuiet {
		err = srv.awaitQuiet(ctx)
	} else if err == nil && srv.language.style == perFile && q.Kind != api.LookupHover && q.Kind != api.LookupOutline {
		err = srv.await(ctx, func() bool { return len(srv.working) == 0 })
	}
	if err != nil {
		return err
	}
	params := object{"textDocument": object{"uri": q.URI}, "position": q.Position}
	method := protocol.MethodTextDocumentDefinition
	switch q.Kind {
	case api.LookupImplementations:
		method = protocol.MethodTextDocumentImplementation
	case api.LookupSymbols:
		var found []Symbol
		err := srv.ask(ctx, protocol.MethodWorkspaceSymbol, object{"query": q.Query}, &found)
		all.Symbols = append(all.Symbols, found...)
		return err
	case api.LookupOutline:
		return srv.ask(ctx, protocol.MethodTextDocumentDocumentSymbol, object{"textDocument": params["textDocument"]}, &all.Symbols)
	case api.LookupHover:
		var hover struct{ Contents any }
		err := srv.ask(ctx, protocol.MethodTextDocumentHover, params, &hover)
		all.Hover = srv.mask(hoverText(hover.Contents))
		return err
	case api.LookupReferences:
		method, params["context"] = protocol.MethodTextDocumentReferences, object{"includeDeclaration": true}
	}
	var answer json.RawMessage
	if err := srv.ask(ctx, method, params, &answer); err != nil {
		return err
	}
	all.Locations, err = locationsOf(answer)
	return err
}

// locationsOf reads a Location, or a list of Locations or of LocationLinks.
func locationsOf(answer json.RawMessage) (all []protocol.Location, err error) {
	if len(answer) == 0 || answer[0] == '{' {
		answer = json.RawMessage("[" + string(answer) + "]")
	}
	var found []struct {
		URI, TargetURI              string
		Range, TargetSelectionRange protocol.Range
	}
	err = json.Unmarshal(answer, &found)
	for _, l := range found {
		if path := pathOf(cmp.Or(l.TargetURI, l.URI)); path != "" {
			all = append(all, protocol.Location{URI: uri.File(path), Range: cmp.Or(l.TargetSelectionRange, l.Range)})
		}
	}
	return all, err
}

func hoverText(contents any) string {
	switch contents := contents.(type) {
	case string:
		return strings.TrimSpace(contents)
	case object:
		return hoverText(contents["value"])
	case []any:
		parts := make([]string, len(contents))
		for i, part := range contents {
			parts[i] = hoverText(part)
		}
		return strings.Join(parts, "\n\n")
	}
	return ""
}
