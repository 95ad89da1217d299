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

// LSP serves an editor on in and out until it says `exit` or in ends.
func LSP(ctx context.Context, dialer client.Dialer, in io.Reader, out io.Writer) error {
	b := bridge{dialect: &lsp{files: map[string]*file{}}, dialer: dialer, kind: api.ConnLSP, out: out}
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
	// text is the didOpen message and the changes since. Like an undo history, it is dropped when the file is closed.
	text    []api.Message
	reports map[string]api.Message
}

type fileParams struct {
	URI          string `json:"uri"`
	TextDocument struct {
		URI string `json:"uri"`
	} `json:"textDocument"`
	ContentChanges []struct {
		Range json.RawMessage `json:"range"`
	} `json:"contentChanges"`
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
		d.file(decodeFileParams(m).URI).text = []api.Message{m}
	case "textDocument/didChange", "textDocument/didSave":
		p := decodeFileParams(m)
		f := d.file(p.URI)
		if len(f.text) > 0 && len(p.ContentChanges) > 0 && p.ContentChanges[0].Range == nil {
			f.text = slices.Delete(f.text, 1, len(f.text))
		}
		f.text = append(f.text, m)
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
		all = append(all, f.text...)
		for _, m := range f.reports {
			all = append(all, m)
		}
	}
	return all
}

// tooLarge closes a document whose change cannot be sent, or the daemon would keep stale text.
func (*lsp) tooLarge(m api.Message) (api.Message, bool) {
	params := map[string]any{"textDocument": decodeFileParams(m).TextDocument}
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
