package bridge

import (
	"context"
	"encoding/json"
	"io"
	"slices"

	"thole/internal/api"
	"thole/internal/client"
	"thole/internal/frame"
)

// LSP serves an editor or the dashboard on in and out until it says `exit` or in ends.
func LSP(ctx context.Context, dialer client.Dialer, kind api.ConnKind, in io.Reader, out io.Writer) error {
	b := bridge{dialect: &lsp{files: map[string]*file{}}, dialer: dialer, kind: kind, out: out}
	return b.run(ctx, in)
}

// lsp remembers those of an editor's messages that still describe its state.
type lsp struct {
	frame.Headers
	lifecycle []api.Message
	screen    []api.Message
	files     map[string]*file
}

type file struct {
	// buffer is nil unless the editor has sent the text.
	buffer  *buffer
	reports map[string]api.Message
}

type fileParams struct {
	URI            string          `json:"uri"`
	TextDocument   documentItem    `json:"textDocument"`
	ContentChanges []contentChange `json:"contentChanges"`
}

func decodeFileParams(m api.Message) (p fileParams) {
	_ = json.Unmarshal(m.Params, &p) // The daemon reports malformed parameters.
	p.URI += p.TextDocument.URI
	return p
}

func (d *lsp) file(uri string) *file {
	if d.files[uri] == nil {
		d.files[uri] = &file{reports: map[string]api.Message{}}
	}
	return d.files[uri]
}

func (d *lsp) remember(m api.Message) bool {
	switch m.Method {
	case "initialize":
		d.lifecycle = []api.Message{m}
	case "initialized", "workspace/didChangeWorkspaceFolders":
		d.lifecycle = append(d.lifecycle, m)
	case "thole/screen":
		d.screen = []api.Message{m}
	case "textDocument/didOpen":
		p := decodeFileParams(m)
		d.file(p.URI).buffer = newBuffer(p.TextDocument)
	case "textDocument/didChange":
		p := decodeFileParams(m)
		if b := d.file(p.URI).buffer; b != nil {
			b.change(m, p.ContentChanges)
		}
	case "textDocument/didSave":
		if b := d.file(decodeFileParams(m).URI).buffer; b != nil {
			b.save = m
		}
	case "textDocument/didClose":
		delete(d.files, decodeFileParams(m).URI)
	case "thole/cursor", "thole/diagnostics":
		d.file(decodeFileParams(m).URI).reports[m.Method] = m
	}
	return m.Method == "exit"
}

func (d *lsp) replay() []api.Message {
	all := slices.Concat(d.lifecycle, d.screen)
	for _, f := range d.files {
		all = append(all, f.buffer.replay()...)
		for _, m := range f.reports {
			all = append(all, m)
		}
	}
	return all
}

// tooLarge closes a document whose change cannot be sent, or the daemon would keep stale text.
func (*lsp) tooLarge(m api.Message) (api.Message, bool) {
	params := map[string]any{"textDocument": map[string]string{"uri": decodeFileParams(m).URI}}
	return api.Message{Method: "textDocument/didClose", Params: encode(params)}, m.Method == "textDocument/didChange"
}

func (*lsp) refuse(m api.Message, cause error) api.Message {
	return failure(m.ID, api.CodeOf(cause), cause)
}

func (*lsp) announce(cause error) []api.Message {
	if cause == nil {
		return []api.Message{{Method: "thole/connection", Params: json.RawMessage(`{"connected":true}`)}}
	}
	return []api.Message{
		{Method: "thole/approvals", Params: json.RawMessage(`{"requests":[]}`)},
		{Method: "thole/connection", Params: encode(map[string]any{"connected": false, "message": cause.Error()})},
	}
}
