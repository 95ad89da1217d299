package editor

import (
	"slices"
	"strings"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"thole/internal/api"
	"thole/session/review"
)

// maxFiles is how many files of one window are tracked. Further files are ignored.
const maxFiles = 5000

// file returns the window's entry for u, and makes one if needed. It returns nil if u is not tracked.
func (c *connection) file(u uri.URI) *file {
	c.mu.Lock()
	f, full := c.w.files[u], len(c.w.files) >= maxFiles
	c.mu.Unlock()
	if f != nil || full || !u.IsFile() {
		return f
	}
	at := c.placeOf(u)
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.w.files[u] == nil {
		c.w.files[u] = &file{place: at, uri: u}
	}
	return c.w.files[u]
}

// update changes the entry for u under the lock.
func (c *connection) update(u uri.URI, change func(*file)) {
	if f := c.file(u); f != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		change(f)
		if f.doc != nil && f.doc.size > maxDocument {
			f.doc = nil
		}
	}
}

func (c *connection) didOpen(p protocol.DidOpenTextDocumentParams) {
	doc := newDocument(string(p.TextDocument.LanguageID), p.TextDocument.Text)
	// The file may have been made, or its link changed, since it was listed.
	at := c.placeOf(p.TextDocument.URI)
	c.update(p.TextDocument.URI, func(f *file) { f.place, f.doc = at, doc })
}

func (c *connection) didChange(p protocol.DidChangeTextDocumentParams) {
	c.update(p.TextDocument.URI, func(f *file) {
		if f.doc == nil {
			return
		}
		for _, change := range p.ContentChanges {
			switch change := change.(type) {
			case *protocol.TextDocumentContentChangePartial:
				f.doc.replace(change.Range, change.Text)
			case *protocol.TextDocumentContentChangeWholeDocument:
				f.doc = newDocument(f.doc.language, change.Text)
			}
		}
	})
}

func (c *connection) didClose(p protocol.DidCloseTextDocumentParams) {
	c.update(p.TextDocument.URI, func(f *file) {
		f.doc = nil
		if !f.listed {
			delete(c.w.files, p.TextDocument.URI)
		}
	})
}

func (c *connection) setScreen(r screenReport) {
	unsaved := make(map[*file]bool, len(r.Files))
	for _, listed := range r.Files {
		unsaved[c.file(listed.URI)] = listed.Unsaved
	}
	var marked, cleared []*file
	c.mu.Lock()
	for u, f := range c.w.files {
		if unsaved[f] && !f.unsaved {
			marked = append(marked, f)
		} else if f.unsaved && !unsaved[f] {
			cleared = append(cleared, f)
		}
		f.unsaved, f.listed = unsaved[f]
		if !f.listed {
			f.cursor = nil
			if f.doc == nil {
				delete(c.w.files, u)
			}
		}
	}
	// Only a change of focus counts as using the window. Files also open by themselves, as when an agent shares
	// one.
	was := c.w.reported
	c.w.hasReported = true
	moved := r.Active && (!was.Active || r.Focus != was.Focus || r.Pane != was.Pane || r.Browser != was.Browser || r.Host != was.Host)
	if moved {
		c.useLocked(c.w, r.Time)
	}
	c.w.reported, c.w.screen = r, r.on("")
	if c.w.remote {
		c.w.name = r.Editor
	}
	c.mu.Unlock()
	c.noteSaves(marked, cleared)
	c.Changed()
	if moved && r.Focus == api.FocusTerminal && r.Pane != 0 && r.Host == "" {
		c.Look(r.Pane)
	}
}

func (c *connection) setCursor(r cursorReport) {
	if r.OldText != nil {
		now := subject{place: newPlace(r.URI)}
		c.update(r.URI, func(f *file) {
			if f.doc != nil {
				now.doc = &document{lines: slices.Clone(f.doc.lines)}
			}
		})
		if doc, err := now.content(); err == nil { // If the file was deleted, there is no current text to map the position to.
			r.Position.Line = uint32(review.NewLine(*r.OldText, strings.Join(doc.lines, "\n"), int(r.Position.Line)))
		}
		r.OldText = nil
	}
	c.update(r.URI, func(f *file) {
		if f.cursor == nil || r.Time == 0 || r.Time != f.cursor.Time {
			f.visited = c.useLocked(c.w, r.Time)
		}
		f.cursor = &r
	})
}

func (c *connection) setDiagnostics(r diagnosticsReport) {
	c.update(r.URI, func(f *file) { f.diagnostics = r.Diagnostics })
}
