package language

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"thole/internal/files"
)

const (
	// maxOpen is how many files one question opens in a server that checks file by file.
	maxOpen = 400
	// keptOpen is how many files stay open in a server that checks the whole project. Each makes every check slower.
	keptOpen  = 8
	maxSource = 4 << 20
)

// A document is a file that is open in a server.
type document struct {
	version int
	// generation is the server's generation at the time when the text was last sent.
	generation int
}

func readSource(path string) (string, error) {
	data, err := files.ReadSmall(path, maxSource)
	return strings.TrimPrefix(string(data), "\uFEFF"), err
}

func identify(path string) object { return object{"uri": uri.File(path)} }

// synced tells the server what has changed on disk, and then calls do. No other question can send it files until do
// returns.
func (srv *server) synced(ctx context.Context, named []string, do func(generation int)) error {
	select {
	case srv.turn <- struct{}{}:
		defer func() { <-srv.turn }()
	case <-ctx.Done():
		return ctx.Err()
	case <-srv.ctx.Done():
		return srv.ctx.Err()
	}
	changes := srv.tree.refresh(srv.ctx, named)
	var generation int
	srv.update(func() {
		if len(changes) > 0 {
			srv.generation, srv.active = srv.generation+1, time.Now()
			clear(srv.pulled)
		}
		generation, srv.secrets = srv.generation, slices.Concat(slices.Collect(maps.Values(srv.tree.secrets))...)
		for path, change := range changes {
			if change == protocol.FileChangeTypeDeleted {
				delete(srv.published, path)
			}
		}
	})
	var events []object
	for path, change := range changes {
		// Some servers take a while to notice a new file, unless it is opened.
		isNew := change == protocol.FileChangeTypeCreated && srv.language.style == perFile && srv.language.covers(path) && len(changes) < maxOpen
		if srv.open[path] != nil || isNew {
			srv.sendText(path, generation)
		}
		events = append(events, object{"uri": uri.File(path), "type": change})
	}
	if len(events) > 0 {
		srv.send(protocol.MethodWorkspaceDidChangeWatchedFiles, object{"changes": events})
	}
	if len(events) > 0 && srv.language.style == goesQuiet {
		srv.send(protocol.MethodTextDocumentDidSave, object{"textDocument": identify(srv.sample)})
	}
	do(generation)
	return nil
}

// openAll opens the files that are not open yet, and closes the others if there are too many.
func (srv *server) openAll(paths []string, generation int) {
	limit := keptOpen
	if srv.language.style == perFile {
		limit = maxOpen
	}
	for _, path := range paths {
		if srv.open[path] == nil {
			srv.sendText(path, generation)
		}
	}
	for _, path := range slices.Collect(maps.Keys(srv.open)) {
		if len(srv.open) > limit && !slices.Contains(paths, path) {
			srv.closeFile(path)
		}
	}
}

// sendText gives the server a file's present text, or closes the file if it cannot be read.
func (srv *server) sendText(path string, generation int) {
	content, err := readSource(path)
	doc := srv.open[path]
	switch {
	case err != nil:
		srv.closeFile(path)
	case doc == nil:
		srv.open[path] = &document{version: 1, generation: generation}
		srv.update(func() {
			srv.active = time.Now()
			if srv.language.style == perFile {
				delete(srv.published, path)
			}
		})
		srv.send(protocol.MethodTextDocumentDidOpen, object{"textDocument": object{"uri": uri.File(path), "languageId": srv.language.id(path), "version": 1, "text": content}})
	default:
		doc.version, doc.generation = doc.version+1, generation
		change := object{"textDocument": object{"uri": uri.File(path), "version": doc.version}, "contentChanges": []object{{"text": content}}}
		if srv.name == "c" {
			change["forceRebuild"], change["wantDiagnostics"] = true, true // Otherwise clangd is silent about unchanged text.
		}
		srv.send(protocol.MethodTextDocumentDidChange, change)
		if srv.language.style == perFile && !srv.language.alwaysPulls {
			srv.send(protocol.MethodTextDocumentDidSave, object{"textDocument": identify(path)})
		}
	}
}

func (srv *server) closeFile(path string) {
	if srv.open[path] != nil {
		delete(srv.open, path)
		srv.send(protocol.MethodTextDocumentDidClose, object{"textDocument": identify(path)})
	}
}
